"""The incomplete gamma and beta functions, and the skew normal's, on the log scale in both tails.

SciPy gives each until it underflows. Beyond that, a continued fraction needs few terms.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array

type Tails = tuple[Array, Array]  # log P(X <= x) and log P(X > x).

_UNDERFLOW = -650.0  # A logarithm.
_TERMS = 12
_NODES = 40


def log1m_exp(x: Array) -> Array:
    return np.where(x > -math.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


def from_smaller_tail(lower: Array, upper: Array) -> Tails:
    """Both tails from the smaller, which has the precision."""
    is_lower = lower < upper
    return np.where(is_lower, lower, log1m_exp(upper)), np.where(is_lower, log1m_exp(lower), upper)


def _replace_where(
    values: Array, where: Array, f: Callable[..., Array], *arguments: Array
) -> Array:
    """The values, with `f` computed only `where` it replaces them."""
    if where.any():
        values[where] = f(*(np.broadcast_to(x, where.shape)[where] for x in arguments))
    return values


def gamma(a: Array, log_x: Array) -> Tails:
    x = np.exp(log_x)
    lower, upper = np.log(special.gammainc(a, x)), np.log(special.gammaincc(a, x))
    lower = _replace_where(lower, (lower < _UNDERFLOW) & (x > 0), _lower_gamma, a, x)
    upper = _replace_where(upper, (upper < _UNDERFLOW) & (x < np.inf), _upper_gamma, a, x)
    first_term = a * log_x - special.gammaln(a + 1)
    return from_smaller_tail(np.where(log_x < _UNDERFLOW, first_term, lower), upper)


def _lower_gamma(a: Array, x: Array) -> Array:
    """log P(a, x), by the continued fraction of DLMF 8.9.1."""
    rest = a + 2 * _TERMS
    for m in range(_TERMS, 0, -1):
        rest = a + 2 * m - 2 - (a + m - 1) * (x / (a + 2 * m - 1 + m * (x / rest)))
    return np.fmin(a * np.log(x) - x - special.gammaln(a) - np.log(rest), _UNDERFLOW)


def _upper_gamma(a: Array, x: Array) -> Array:
    """log Q(a, x), by the even part of the continued fraction of DLMF 8.9.2."""
    rest = x - a + 2 * _TERMS + 1
    for m in range(_TERMS, 0, -1):
        rest = x - a + 2 * m - 1 - m * (m - a) / rest
    return np.fmin(a * np.log(x) - x - special.gammaln(a) - np.log(rest), _UNDERFLOW)


def beta(a: Array, b: Array, logit: Array) -> Tails:
    """Both tails at the x that has this logit, so that neither x nor 1 - x is rounded."""
    flipped = logit > 0
    a, b, logit = np.where(flipped, b, a), np.where(flipped, a, b), -np.abs(logit)
    x = special.expit(logit)
    p = special.betainc(a, b, x)
    q = _replace_where(1 - p, p > 0.999, special.betaincc, a, b, x)  # It is the slower.
    lower, upper = np.log(p), np.log(q)
    lower = _replace_where(lower, np.minimum(lower, logit) < _UNDERFLOW, _lower_beta, a, b, logit)
    upper = _replace_where(upper, upper < _UNDERFLOW, _upper_beta, a, b, logit)
    lower, upper = from_smaller_tail(lower, upper)
    return np.where(flipped, upper, lower), np.where(flipped, lower, upper)


def _log_beta_front(a: Array, b: Array, logit: Array) -> Array:
    return a * special.log_expit(logit) + b * special.log_expit(-logit) - special.betaln(a, b)


def _lower_beta(a: Array, b: Array, logit: Array) -> Array:
    """log I_x(a, b), by the continued fraction of DLMF 8.17.22."""
    x, rest = special.expit(logit), np.ones_like(logit)
    for m in range(_TERMS, 0, -1):
        even = m * (b - m) * x / (a + 2 * m - 1) / (a + 2 * m)
        odd = (a + (m - 1)) / (a + (2 * m - 2)) * (a + b + m - 1) * x / (a + 2 * m - 1)
        rest = 1 - odd / (1 + even / rest)
    found = _log_beta_front(a, b, logit) - np.log(a * rest)
    return np.fmin(found, np.where(logit < _UNDERFLOW, 0, _UNDERFLOW))


def _upper_beta(a: Array, b: Array, logit: Array) -> Array:
    """The log upper tail, by Gauss's fraction for 2F1(1, 1 - a; b + 1; -odds): no 1 - x in it."""
    odds, rest = np.exp(-logit), np.ones_like(logit)
    for m in range(_TERMS, 0, -1):
        even = m * (a + b + m - 1) / (b + 2 * m - 1) * odds / (b + 2 * m)
        odd = (m - a) * (b + (m - 1)) / (b + (2 * m - 2)) * odds / (b + 2 * m - 1)
        rest = 1 + odd / (1 + even / rest)
    found = _log_beta_front(a, b, logit) - special.log_expit(logit) - np.log(b * rest)
    return np.fmin(found, _UNDERFLOW)


def skew_normal(z: Array, alpha: Array) -> Tails:
    z, alpha = np.broadcast_arrays(z, alpha)
    flipped = z > 0
    z, alpha = -np.abs(z), np.where(flipped, -alpha, alpha)
    normal, slant = special.log_ndtr(z), np.abs(alpha)
    light = normal + np.log1p(-2 * special.owens_t(z, slant) / special.ndtr(z))
    light = _replace_where(light, (z < -30) & (slant * z >= -2), _slightly_skewed, z, slant)
    light = _replace_where(light, slant * z < -2, _light_tail, z, slant)
    near = np.where(alpha < 0, normal + np.log(2 - np.exp(light - normal)), light)
    near = np.where(normal == -np.inf, -np.inf, near)
    return np.where(flipped, log1m_exp(near), near), np.where(flipped, near, log1m_exp(near))


def _slightly_skewed(z: Array, alpha: Array) -> Array:
    """Phi(z) - 2 T(z, alpha), with Owen's integral by Gauss and Legendre."""
    total = np.zeros_like(z)
    for node, weight in zip(*special.roots_sh_legendre(_TERMS), strict=True):
        height = np.exp(-np.square(z * alpha * node) / 2)
        total += weight * alpha * height / (1 + (alpha * node) ** 2)
    return special.log_ndtr(z) + np.log1p(-2 * total / math.pi / special.erfcx(-z / math.sqrt(2)))


def _light_tail(z: Array, alpha: Array) -> Array:
    """The rest of Owen's integral, from alpha on, by Gauss and Laguerre."""
    total = np.zeros_like(z)
    for node, weight in zip(*special.roots_laguerre(_NODES), strict=True):
        square = alpha**2 + 2 * node / z**2
        total += weight / (np.sqrt(square) * (1 + square))
    return np.log(total / math.pi / z**2) - z**2 * (1 + alpha**2) / 2
