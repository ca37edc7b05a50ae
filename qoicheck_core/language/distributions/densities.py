"""The common log densities, in Stan's parameters. Terms without a parameter are computed once."""

import math

import numpy as np
from scipy import special

from qoicheck_core.language.arrays import Array


def _within(inside: Array, density: Array, x: Array) -> Array:
    return density if inside.all() else np.where(inside | np.isnan(x), density, -np.inf)


def _is_count(x: Array) -> Array:
    return (x >= 0) & (x == np.floor(x)) & (x < np.inf)


def normal(x: Array, mu: Array | float = 0, sigma: Array | float = 1) -> Array:
    return np.square((x - mu) / sigma) * -0.5 - (np.log(sigma) + 0.5 * math.log(2 * math.pi))


def lognormal(x: Array, mu: Array, sigma: Array) -> Array:
    return _within(x > 0, normal(np.log(x), mu, sigma) - np.log(x), x)


def student_t(x: Array, nu: Array, mu: Array, sigma: Array) -> Array:
    constant = special.betaln(nu / 2, 0.5) + 0.5 * np.log(nu) + np.log(sigma)
    return -(nu + 1) / 2 * np.log1p(np.square((x - mu) / sigma) / nu) - constant


def gamma(x: Array, alpha: Array | float, beta: Array) -> Array:
    constant = alpha * np.log(beta) - special.gammaln(alpha)
    return _within((x >= 0) & (x < np.inf), special.xlogy(alpha - 1, x) - beta * x + constant, x)


def beta(x: Array, a: Array, b: Array) -> Array:
    inside = (x > 0) & (x < 1)
    if inside.all():  # The logarithms are then taken once for all draws.
        return (a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - special.betaln(a, b)
    density = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
    return _within((x >= 0) & (x <= 1), density, x)


def _log_ways(x: Array, n: Array | int) -> Array:
    return _within(_is_count(x) & (x <= n), -np.log1p(n) - special.betaln(n - x + 1, x + 1), x)


def binomial(x: Array, n: Array | int, theta: Array) -> Array:
    ways = _log_ways(x, n)
    return _within(
        ways > -np.inf, ways + special.xlogy(x, theta) + special.xlog1py(n - x, -theta), x
    )


def binomial_logit(x: Array, n: Array | int, alpha: Array) -> Array:
    """On the logit scale, where a probability would round to 0 or 1."""
    size = np.minimum(np.abs(alpha), np.finfo(float).max)
    against = np.where(alpha > 0, n - x, x)
    return _log_ways(x, n) - against * size - n * np.log1p(np.exp(-size))


def poisson(x: Array, rate: Array) -> Array:
    return _within(_is_count(x), special.xlogy(x, rate) - rate - special.gammaln(x + 1), x)


def poisson_log(x: Array, alpha: Array) -> Array:
    return _within(_is_count(x), x * alpha - np.exp(alpha) - special.gammaln(x + 1), x)


def neg_binomial_2(x: Array, mu: Array, phi: Array) -> Array:
    ways = -special.betaln(x + 1, phi) - np.log(x + phi)
    return _within(_is_count(x), ways - phi * np.log1p(mu / phi) - x * np.log1p(phi / mu), x)
