"""log P(X <= x) and log P(X > x), in Stan's parameters. Neither underflows far in its tail.

A discrete distribution is given a whole or infinite x.
"""

import math

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import check_size
from qoicheck_core.language.distributions import densities, incomplete
from qoicheck_core.language.distributions.incomplete import Tails, from_smaller_tail, log1m_exp

_TERMS_AT_ONCE = 2**18


def _log(x: Array) -> Array:
    return np.log(np.maximum(x, 0))


def _symmetric(z: Array, outer: Array) -> Tails:
    inner = log1m_exp(outer)
    return np.where(z < 0, outer, inner), np.where(z < 0, inner, outer)


def _of_hazard(log_hazard: Array) -> Tails:
    """Both tails, from the logarithm of the cumulative hazard."""
    upper = -np.exp(log_hazard)
    return np.where(log_hazard < -40, log_hazard, log1m_exp(upper)), upper


def _of_count(x: Array, most: Array | float, tails: Tails) -> Tails:
    """A count's tails, corrected for x below 0 and for x from `most` on."""
    lower, upper = (np.where(x >= most, *pair) for pair in zip((0, -np.inf), tails, strict=True))
    return np.where(x < 0, -np.inf, lower), np.where(x < 0, 0, upper)


def normal(x: Array, mu: Array | float = 0, sigma: Array | float = 1) -> Tails:
    z = (x - mu) / sigma
    return special.log_ndtr(z), special.log_ndtr(-z)


def lognormal(x: Array, mu: Array, sigma: Array) -> Tails:
    return normal(_log(x), mu, sigma)


def student_t(x: Array, nu: Array, mu: Array, sigma: Array) -> Tails:
    z = (x - mu) / sigma
    both, _ = incomplete.beta(nu / 2, np.array(0.5), np.log(nu) - 2 * np.log(np.abs(z)))
    return _symmetric(z, both - math.log(2))


def cauchy(x: Array, mu: Array, sigma: Array) -> Tails:
    return _symmetric(x - mu, np.log(np.arctan2(sigma, np.abs(x - mu)) / math.pi))


def double_exponential(x: Array, mu: Array, sigma: Array) -> Tails:
    return _symmetric(x - mu, -np.abs(x - mu) / sigma - math.log(2))


def logistic(x: Array, mu: Array, sigma: Array) -> Tails:
    return special.log_expit((x - mu) / sigma), special.log_expit((mu - x) / sigma)


def gumbel(x: Array, mu: Array, beta: Array) -> Tails:
    return _of_hazard((mu - x) / beta)[::-1]


def skew_normal(x: Array, xi: Array, omega: Array, alpha: Array) -> Tails:
    return incomplete.skew_normal((x - xi) / omega, alpha)


def exponential(x: Array, beta: Array) -> Tails:
    return _of_hazard(_log(x) + np.log(beta))


def gamma(x: Array, alpha: Array, beta: Array | float) -> Tails:
    return incomplete.gamma(alpha, _log(x) + np.log(beta))


def inv_gamma(x: Array, alpha: Array, beta: Array) -> Tails:
    return incomplete.gamma(alpha, np.log(beta) - _log(x))[::-1]


def weibull(x: Array, alpha: Array, sigma: Array) -> Tails:
    return _of_hazard(alpha * (_log(x) - np.log(sigma)))


def pareto(x: Array, least: Array, alpha: Array) -> Tails:
    upper = -alpha * np.log1p(np.maximum(x - least, 0) / least)
    return log1m_exp(upper), upper


def beta(x: Array, a: Array, b: Array) -> Tails:
    return incomplete.beta(a, b, special.logit(np.clip(x, 0, 1)))


def uniform(x: Array, low: Array, high: Array, width: Array) -> Tails:
    return from_smaller_tail(*(np.log(np.clip(part / width, 0, 1)) for part in (x - low, high - x)))


def binomial_logit(x: Array, n: Array | int, alpha: Array) -> Tails:
    return _of_count(x, n, incomplete.beta(n - x, x + 1, -alpha))


def binomial(x: Array, n: Array | int, theta: Array) -> Tails:
    return binomial_logit(x, n, special.logit(theta))


def beta_binomial(x: Array, n: Array, a: Array, b: Array) -> Tails:
    """Both tails, by summing the probabilities on each side."""
    lower = upper = np.full(np.broadcast(x, n, a, b).shape, -np.inf)
    [terms] = check_size((int(n.max(initial=0)) + 1,))
    step = max(1, _TERMS_AT_ONCE // max(lower.size, 1))
    for start in range(0, terms, step):
        k = np.arange(start, min(start + step, terms), dtype=float).reshape(-1, *[1] * lower.ndim)
        each = densities.beta_binomial(k, n, a, b)
        lower = np.logaddexp(lower, np.logaddexp.reduce(np.where(k <= x, each, -np.inf)))
        upper = np.logaddexp(upper, np.logaddexp.reduce(np.where(k > x, each, -np.inf)))
    return from_smaller_tail(lower, upper)


def poisson_log(x: Array, alpha: Array) -> Tails:
    return _of_count(x, np.inf, incomplete.gamma(x + 1, alpha)[::-1])


def neg_binomial_2_log(x: Array, eta: Array, phi: Array) -> Tails:
    return _of_count(x, np.inf, incomplete.beta(phi, x + 1, np.log(phi) - eta))
