"""The mean of each distribution, given its parameters."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue, Shape, lift, real
from qoicheck_core.language.distributions.family import Family
from qoicheck_core.language.distributions.multivariate import MULTIVARIATE
from qoicheck_core.language.distributions.univariate import UNIVARIATE, Univariate

_CATEGORICAL = "categorical", "categorical_logit", "ordered_logistic"
# The commonest are written out, since SciPy's are slow to import and to call.
_MEANS: dict[str, Callable[..., Array]] = {
    **dict.fromkeys(["normal", "logistic", "neg_binomial_2", "beta_proportion"], lambda mu, _: mu),
    **dict.fromkeys(["multi_normal", "multi_normal_cholesky"], lambda mu, _: mu),
    **dict.fromkeys(["bernoulli", "poisson"], lambda mu: mu),
    **dict.fromkeys(["poisson_log", "neg_binomial_2_log"], lambda eta, *_: np.exp(eta)),
    "std_normal": lambda: np.zeros(1),
    "student_t": lambda nu, mu, _: np.where(nu > 1, mu, np.nan),
    "lognormal": lambda mu, sigma: np.exp(mu + sigma**2 / 2),
    "bernoulli_logit": special.expit,
    "binomial": np.multiply,
    "binomial_logit": lambda n, alpha: n * special.expit(alpha),
    "dirichlet": lambda alpha: alpha / alpha.sum(axis=-1, keepdims=True),
    "multinomial": lambda theta, n: theta * n[..., np.newaxis],
}
_NAMES = {id(family): name for name, family in (UNIVARIATE | MULTIVARIATE).items()}


def of(family: Family, parameters: Sequence[Array]) -> Array:
    """NaN or infinite where there is none. That of categories is the mean of their numbers."""
    name = _NAMES[id(family)]
    if name in _MEANS:
        return real(_MEANS[name](*parameters))
    if isinstance(family, Univariate):
        return family.law.mean(*family.translate(*parameters))
    if name not in _CATEGORICAL or not family.log_density:
        raise BadValue(f"`{name}` has no mean here.")
    count, one = parameters[-1].shape[-1] + 1, np.ones([1] * (parameters[-1].ndim - 1))
    masses = (k * np.exp(family.log_density(k * one, *parameters)) for k in range(1, count + 1))
    return sum(masses, np.zeros(1))


def weighted_sum(parts: Iterable[tuple[Array, Array]], shape: Shape) -> Array:
    """The mean over `shape`, from each part's weight and mean. A weight of 0 leaves a part out."""
    terms = (lift(np.where(weight == 0, 0, weight * mean), len(shape)) for weight, mean in parts)
    return sum(terms, np.zeros((1, *shape)))
