"""The log densities of one number, in Stan's parameters."""

import math

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array


def _within(inside: Array, density: Array, x: Array) -> Array:
    """The density where x is `inside` the support or is NaN, and minus infinity elsewhere."""
    return density if inside.all() else np.where(inside | np.isnan(x), density, -np.inf)


def _is_count(x: Array) -> Array:
    return (x >= 0) & (x == np.floor(x)) & (x < np.inf)


def _log_multichoose(x: Array, phi: Array) -> Array:
    return -special.betaln(x + 1, phi) - np.log(x + phi)


def normal(x: Array, mu: Array | float = 0, sigma: Array | float = 1) -> Array:
    return np.square((x - mu) / sigma) * -0.5 - (np.log(sigma) + 0.5 * math.log(2 * math.pi))


def lognormal(x: Array, mu: Array, sigma: Array) -> Array:
    return _within(x > 0, normal(np.log(x), mu, sigma) - np.log(x), x)


def student_t(x: Array, nu: Array, mu: Array, sigma: Array) -> Array:
    constant = special.betaln(nu / 2, 0.5) + 0.5 * np.log(nu) + np.log(sigma)
    return -(nu + 1) / 2 * _log1p_square((x - mu) / (sigma * np.sqrt(nu))) - constant


def cauchy(x: Array, mu: Array, sigma: Array) -> Array:
    return -_log1p_square((x - mu) / sigma) - np.log(math.pi * sigma)


def _log1p_square(z: Array) -> Array:
    found = np.log1p(np.square(z))
    overflowed = found == np.inf
    return np.where(overflowed, 2 * np.log(np.abs(z)), found) if overflowed.any() else found


def double_exponential(x: Array, mu: Array, sigma: Array) -> Array:
    return -np.abs(x - mu) / sigma - np.log(2 * sigma)


def logistic(x: Array, mu: Array, sigma: Array) -> Array:
    size = np.abs(x - mu) / sigma
    return -size - 2 * np.log1p(np.exp(-size)) - np.log(sigma)


def gumbel(x: Array, mu: Array, beta: Array) -> Array:
    z = (mu - x) / beta
    return _within(x > -np.inf, z - np.exp(z) - np.log(beta), x)


def skew_normal(x: Array, xi: Array, omega: Array, alpha: Array) -> Array:
    skew = math.log(2) + special.log_ndtr(alpha * (x - xi) / omega)
    return _within(np.isfinite(x), normal(x, xi, omega) + skew, x)


def gamma(x: Array, alpha: Array | float, beta: Array | float) -> Array:
    constant = alpha * np.log(beta) - special.gammaln(alpha)
    return _within((x >= 0) & (x < np.inf), special.xlogy(alpha - 1, x) - beta * x + constant, x)


def inv_gamma(x: Array, alpha: Array, beta: Array) -> Array:
    constant = alpha * np.log(beta) - special.gammaln(alpha)
    return _within(x > 0, constant - (alpha + 1) * np.log(x) - beta / x, x)


def weibull(x: Array, alpha: Array, sigma: Array) -> Array:
    density = np.log(alpha / sigma) + special.xlogy(alpha - 1, x / sigma) - (x / sigma) ** alpha
    return _within((x >= 0) & (x < np.inf), density, x)


def pareto(x: Array, least: Array, alpha: Array) -> Array:
    return _within(x >= least, np.log(alpha) - np.log(x) - alpha * np.log(x / least), x)


def uniform(x: Array, low: Array, high: Array, width: Array) -> Array:
    return np.where((x >= low) & (x <= high), -np.log(width), np.where(np.isnan(x), x, -np.inf))


def beta(x: Array, a: Array, b: Array) -> Array:
    inside = (x > 0) & (x < 1)
    if inside.all():  # The logarithms are then taken once for all draws.
        return (a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - special.betaln(a, b)
    density = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
    return _within((x >= 0) & (x <= 1), density, x)


def _log_choose(x: Array, n: Array | int) -> Array:
    return _within(_is_count(x) & (x <= n), -np.log1p(n) - special.betaln(n - x + 1, x + 1), x)


def binomial(x: Array, n: Array | int, theta: Array) -> Array:
    ways = _log_choose(x, n)
    density = ways + special.xlogy(x, theta) + special.xlog1py(n - x, -theta)
    return _within(ways > -np.inf, density, x)


def binomial_logit(x: Array, n: Array | int, alpha: Array) -> Array:
    """The binomial's, kept on the logit scale because a probability would round to 0 or 1."""
    size = np.abs(alpha)
    against = np.where(alpha > 0, n - x, x)
    ways = _log_choose(x, n)
    density = ways - _times(against, size) - n * np.log1p(np.exp(-size))
    return _within(ways > -np.inf, density, x)


def _times(count: Array, log: Array) -> Array:
    """The product, which is 0 for a count of 0 even if the logarithm is infinite."""
    return count * log if np.isfinite(log).all() else np.where(count == 0, 0, count * log)


def beta_binomial(x: Array, n: Array, a: Array, b: Array) -> Array:
    """The density of a negative binomial given its sum with another: precise for large a and b."""
    ways = _log_multichoose(x, a) + _log_multichoose(n - x, b) - _log_multichoose(n, a + b)
    return _within(_is_count(x) & (x <= n), ways, x)


def poisson(x: Array, rate: Array) -> Array:
    return _within(_is_count(x), special.xlogy(x, rate) - rate - special.gammaln(x + 1), x)


def poisson_log(x: Array, alpha: Array) -> Array:
    density = _times(x, np.minimum(alpha, 1e3)) - np.exp(alpha) - special.gammaln(x + 1)
    return _within(_is_count(x), density, x)


def neg_binomial_2_log(x: Array, eta: Array, phi: Array) -> Array:
    logit = eta - np.log(phi)
    rest = np.log1p(np.exp(-np.abs(logit)))
    density = -phi * (np.maximum(logit, 0) + rest) - x * (np.maximum(-logit, 0) + rest)
    return _within(_is_count(x), _log_multichoose(x, phi) + density, x)


def neg_binomial_2(x: Array, mu: Array, phi: Array) -> Array:
    density = _log_multichoose(x, phi) - phi * np.log1p(mu / phi) - x * np.log1p(phi / mu)
    return _within(_is_count(x), density, x)


def discrete_range(x: Array, low: Array, high: Array, width: Array) -> Array:
    return _within(x == np.floor(x), uniform(x, low, high, width + 1), x)
