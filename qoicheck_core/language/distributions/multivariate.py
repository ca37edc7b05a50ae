"""Distributions whose parameter or outcome is a vector or a matrix."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue, Shape, check_size, shared, size_of
from qoicheck_core.language.distributions.family import COUNT, POSITIVE, REAL, Domain, Family
from qoicheck_core.language.distributions.overflow import HUGE
from qoicheck_core.language.functions.matrices import cholesky, square_matrices

_TOLERANCE = 1e-8  # Stan's, for a simplex's sum.


def _is_simplex(x: Array) -> Array:
    return (x >= 0).all(axis=-1) & (np.abs(x.sum(axis=-1) - 1) < _TOLERANCE)


def _is_factor(m: Array) -> Array:
    return (_diagonal(m) > 0).all(axis=-1) & (np.triu(m, 1) == 0).all(axis=(-2, -1))


def _is_rounded_factor(m: Array) -> Array:
    is_triangular = ~(np.abs(np.triu(m, 1)) > 0).any(axis=(-2, -1))
    return is_triangular & (_diagonal(m) >= 0).all(axis=-1)


def _diagonal(m: Array) -> Array:
    return square_matrices(m).diagonal(axis1=-2, axis2=-1)


_VECTOR = replace(REAL, dimensions=1)
_SIMPLEX = Domain(
    "a vector of probabilities that sum to 1",
    _is_simplex,
    1,
    edge=_is_simplex,
    spare=lambda k: 1 / k,
)
_CUTPOINTS = Domain(
    "an increasing vector",
    lambda c: (np.diff(c) > 0).all(axis=-1) & np.isfinite(c).all(axis=-1),
    1,
    edge=lambda c: (c[..., 1:] >= c[..., :-1]).all(axis=-1),
    spare=np.arange,
)
_FACTOR = Domain(
    "lower triangular, with a positive diagonal",
    _is_factor,
    2,
    edge=_is_rounded_factor,
    spare=np.eye,
)
_COVARIANCE = Domain(
    "finite, with a positive diagonal",
    lambda m: (_diagonal(m) > 1 / HUGE).all(axis=-1) & np.isfinite(m).all(axis=(-2, -1)),
    2,
    edge=lambda m: (_diagonal(m) >= 0).all(axis=-1),
    spare=np.eye,
)
_ORDER = Domain("a whole number from 1", lambda k: COUNT.holds(k) & (k >= 1), whole=True)


def _same_length(*vectors: Array) -> int:
    lengths = list(dict.fromkeys(vector.shape[-1] for vector in vectors))
    if len(lengths) > 1:
        raise BadValue(f"The sizes differ: {lengths[0]} and {lengths[1]}.")
    return lengths[0]


def _categorical_family(log_probabilities: Callable[..., Array], /, **parameters: Domain) -> Family:
    def sample(rng: Generator, shape: Shape, *values: Array) -> Array:
        cumulative = np.exp(log_probabilities(*values)).cumsum(axis=-1)
        check_size((*shape, cumulative.shape[-1]))
        return 1 + (rng.random((*shape, 1)) >= cumulative[..., :-1]).sum(axis=-1)

    def log_density(x: Array, *values: Array) -> Array:
        table = log_probabilities(*values)
        valid = np.isin(x, np.arange(1, table.shape[-1] + 1))
        position = np.where(valid, x - 1, 0).astype(np.int64)[..., np.newaxis]
        return np.where(valid, np.take_along_axis(table, position, axis=-1)[..., 0], -np.inf)

    return Family(parameters, sample, log_density)


def _ordered_logistic(eta: Array, c: Array) -> Array:
    edge = np.full((*c.shape[:-1], 1), np.inf)
    low, high = np.concatenate([-edge, c], axis=-1), np.concatenate([c, edge], axis=-1)
    eta = eta[..., np.newaxis]
    gap = np.log(-np.expm1(low - high))
    return special.log_expit(eta - low) + special.log_expit(high - eta) + gap


def _dirichlet_sample(rng: Generator, shape: Shape, alpha: Array) -> Array:
    """Normalised gamma draws, each as Gamma(a + 1) U^(1/a) in logs, lest a small a underflow."""
    size = check_size((*shape, alpha.shape[-1]))
    logs = np.log(rng.standard_gamma(alpha + 1, size)) - rng.standard_exponential(size) / alpha
    return special.softmax(logs, axis=-1)


def _dirichlet_density(x: Array, alpha: Array) -> Array:
    _same_length(x, alpha)
    terms = (special.xlogy(alpha - 1, x) - special.gammaln(alpha)).sum(axis=-1)
    inside = _is_simplex(x) & ~((x == 0) & (alpha > 1)).any(axis=-1)
    return np.where(inside, terms + special.gammaln(alpha.sum(axis=-1)), -np.inf)


def _multinomial_sample(rng: Generator, shape: Shape, theta: Array, n: Array) -> Array:
    check_size((*shape, theta.shape[-1]))
    return rng.multinomial(n, theta / theta.sum(axis=-1, keepdims=True), size=shape)


def _multinomial_density(x: Array, theta: Array, n: Array) -> Array:
    _same_length(x, theta)
    terms = (special.xlogy(x, theta) - special.gammaln(x + 1)).sum(axis=-1)
    are_counts = ((x >= 0) & (x == np.floor(x))).all(axis=-1)
    return np.where(are_counts & (x.sum(axis=-1) == n), terms + special.gammaln(n + 1), -np.inf)


def _normal_sample(rng: Generator, shape: Shape, mu: Array, factor: Array) -> Array:
    z = rng.standard_normal(check_size((*shape, _same_length(mu, factor))))
    return mu + np.matvec(factor, z)


def _normal_density(x: Array, mu: Array, factor: Array) -> Array:
    k = _same_length(x, mu, factor)
    z = np.matvec(np.linalg.inv(factor), x - mu)
    log_scale = np.log(factor.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)
    return -0.5 * (k * np.log(2 * np.pi) + (z * z).sum(axis=-1)) - log_scale


def _order(k: Array) -> int:
    if size_of(k) != 1:
        raise BadValue("`K` must be a single number.")
    return int(shared(k).item())


def _lkj_factor_sample(rng: Generator, shape: Shape, order: Array, eta: Array) -> Array:
    """Factors by the onion method of Lewandowski, Kurowicka and Joe (2009), row by row."""
    k = _order(order)
    factor = np.zeros(check_size((*shape, k, k)))
    factor[..., 0, 0] = 1
    for i in range(1, k):
        rest = rng.beta(eta + (k - 1 - i) / 2, i / 2, shape)
        direction = rng.standard_normal((*shape, i))
        direction /= np.linalg.norm(direction, axis=-1, keepdims=True)
        factor[..., i, :i] = np.sqrt(1 - rest)[..., np.newaxis] * direction
        factor[..., i, i] = np.sqrt(rest)
    return factor


def _lkj_sample(rng: Generator, shape: Shape, order: Array, eta: Array) -> Array:
    factor = _lkj_factor_sample(rng, shape, order, eta)
    return factor @ factor.swapaxes(-1, -2)


def _lkj_density(factor: Array, order: Array, eta: Array, *, of_factor: bool) -> Array:
    k = _same_length(factor, np.empty(_order(order)))
    eta = eta[..., np.newaxis]
    j = np.arange(1, k)
    half = eta + (j - 1) / 2
    log_constant = (j * ((2 * half - 1) * np.log(2) + special.betaln(half, half))).sum(axis=-1)
    powers = 2 * eta - 2 + (k - 1 - j if of_factor else 0)
    diagonal = factor.diagonal(axis1=-2, axis2=-1)[..., 1:]
    density = special.xlogy(powers, diagonal).sum(axis=-1) - log_constant
    has_unit_rows = (np.abs(np.square(factor).sum(axis=-1) - 1) < _TOLERANCE).all(axis=-1)
    return np.where(has_unit_rows & _is_rounded_factor(factor), density, -np.inf)


def _permutation_sample(rng: Generator, shape: Shape, n: Array) -> Array:
    return rng.random(check_size((*shape, _order(n)))).argsort(axis=-1) + 1


MULTIVARIATE = {
    "categorical": _categorical_family(np.log, theta=_SIMPLEX),
    "categorical_logit": _categorical_family(partial(special.log_softmax, axis=-1), beta=_VECTOR),
    "ordered_logistic": _categorical_family(_ordered_logistic, eta=REAL, c=_CUTPOINTS),
    "dirichlet": Family(
        {"alpha": replace(POSITIVE, dimensions=1)}, _dirichlet_sample, _dirichlet_density, 1
    ),
    "multinomial": Family(
        {"theta": _SIMPLEX, "N": COUNT}, _multinomial_sample, _multinomial_density, 1
    ),
    "multi_normal": Family(
        {"mu": _VECTOR, "Sigma": _COVARIANCE},
        lambda rng, shape, mu, sigma: _normal_sample(rng, shape, mu, cholesky(sigma)),
        lambda x, mu, sigma: _normal_density(x, mu, cholesky(sigma)),
        1,
    ),
    "multi_normal_cholesky": Family(
        {"mu": _VECTOR, "L": _FACTOR}, _normal_sample, _normal_density, 1
    ),
    "lkj_corr": Family(
        {"K": _ORDER, "eta": POSITIVE},
        _lkj_sample,
        lambda x, k, eta: _lkj_density(cholesky(x), k, eta, of_factor=False),
        2,
    ),
    "lkj_corr_cholesky": Family(
        {"K": _ORDER, "eta": POSITIVE}, _lkj_factor_sample, partial(_lkj_density, of_factor=True), 2
    ),
    "permutation": Family({"n": _ORDER}, _permutation_sample, None, 1),
}
