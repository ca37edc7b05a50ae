"""Distributions of one number: Stan's parameterisations mapped onto NumPy's and SciPy's.

NumPy draws, and the densities and CDFs are written out. `scipy.stats` takes longer to import than a
small check takes to run, so it is loaded only to draw within bounds.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special
lazy from scipy import stats

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadParameter, Shape
from qoicheck_core.language.distributions import densities, overflow, tails
from qoicheck_core.language.distributions.family import (
    COUNT,
    INTEGER,
    LOGIT,
    POSITIVE,
    PROBABILITY,
    PROPORTION,
    RATE,
    REAL,
    Domain,
    Family,
)
from qoicheck_core.language.distributions.incomplete import Tails
from qoicheck_core.language.distributions.overflow import HUGE

type Sampler = Callable[..., Array]  # Takes the generator, the shape, then Stan's parameters.

_MOST_RATE = 9.2e18  # NumPy's Poisson counts are 64-bit integers.
_TINY = 5e-324
_DISCRETE = "binom", "betabinom", "poisson", "nbinom", "randint"

# Most priors have a truncated normal.
_NORMAL = SimpleNamespace(
    cdf=lambda x, mu=0, sigma=1: special.ndtr((x - mu) / sigma),
    sf=lambda x, mu=0, sigma=1: special.ndtr((mu - x) / sigma),
    logcdf=lambda x, mu=0, sigma=1: special.log_ndtr((x - mu) / sigma),
    logsf=lambda x, mu=0, sigma=1: special.log_ndtr((mu - x) / sigma),
    ppf=lambda p, mu=0, sigma=1: special.ndtri(p) * sigma + mu,
    isf=lambda p, mu=0, sigma=1: mu - special.ndtri(p) * sigma,
    support=lambda *_: (-np.inf, np.inf),
)


@dataclass(frozen=True, kw_only=True)
class Univariate(Family):
    """A distribution of one number. `translate` gives SciPy's shapes, location and scale."""

    scipy_name: str
    translate: Callable[..., tuple[Any, ...]]
    tails: Callable[..., Tails]

    @property
    def is_discrete(self) -> bool:
        return self.scipy_name in _DISCRETE

    @property
    def law(self) -> Any:
        """SciPy's distribution, or a stand-in for the normal that spares the import."""
        return _NORMAL if self.scipy_name == "norm" else getattr(stats, self.scipy_name)


UNIVARIATE: dict[str, Univariate] = {}


def _add(
    name: str,
    parameters: dict[str, Domain],
    sample: Sampler,
    scipy_name: str,
    translate: Callable[..., tuple[Any, ...]] = lambda *same: same,
    *,
    density: Callable[..., Array] | None = None,
    log_tails: Callable[..., Tails] | None = None,
) -> None:
    """Lists a distribution. By default it takes the `densities` and `tails` of its name."""
    density, log_tails = density or getattr(densities, name), log_tails or getattr(tails, name)
    UNIVARIATE[name] = Univariate(
        parameters, sample, density, scipy_name=scipy_name, translate=translate, tails=log_tails
    )


def _numpy(method: str) -> Sampler:
    """The sampler for a method of NumPy's generator whose parameters are Stan's."""
    return lambda rng, shape, *values: getattr(rng, method)(*values, size=shape)


def _width(low: Array, high: Array, least: float, draws: int = 1) -> Array:
    """`high - low`, checked. Ends that are far from 0 may have been rounded to one number."""
    width = high - low
    wrong = width < least
    if wrong.any() and ((width < 0).any() or not overflow.explains("beta", draws, rounded=wrong)):
        raise BadParameter("The lower end must be below the upper end.")
    return width


def _skew_normal(rng: Generator, shape: Shape, xi: Array, omega: Array, alpha: Array) -> Array:
    folded, plain = np.abs(rng.standard_normal(shape)), rng.standard_normal(shape)
    return xi + omega * (alpha * folded + plain) / np.hypot(1, alpha)


def _poisson(rng: Generator, shape: Shape, rate: Array) -> Array:
    """Poisson draws. Past NumPy's limit they are normal, to within floating-point spacing."""
    if not (beyond := rate > _MOST_RATE).any():
        return rng.poisson(rate, shape)
    counts = rng.poisson(np.where(beyond, 0, rate), shape)
    return np.where(beyond, rate * (1 + rng.standard_normal(shape) / np.sqrt(rate)), counts)


def _neg_binomial(rng: Generator, shape: Shape, mu: Array, phi: Array) -> Array:
    """Negative binomial draws, as a gamma mixture. 0 times a scale that has overflowed is 0."""
    return _poisson(rng, shape, np.fmax(rng.gamma(phi, mu / phi, shape), 0))


def _beta_shapes(mu: Array, kappa: Array) -> tuple[Array, Array]:
    return np.maximum(mu * kappa, _TINY), np.maximum((1 - mu) * kappa, _TINY)


_MU_SIGMA = {"mu": REAL, "sigma": POSITIVE}
_ALPHA_BETA = {"alpha": POSITIVE, "beta": POSITIVE}
_add("normal", _MU_SIGMA, lambda rng, n, mu, s: rng.standard_normal(n) * s + mu, "norm")
_add(
    "std_normal",
    {},
    _numpy("standard_normal"),
    "norm",
    density=densities.normal,
    log_tails=tails.normal,
)
_add(
    "student_t",
    {"nu": POSITIVE, **_MU_SIGMA},
    lambda rng, n, nu, mu, s: rng.standard_t(nu, n) * s + mu,
    "t",
)
_add("cauchy", _MU_SIGMA, lambda rng, n, mu, s: rng.standard_cauchy(n) * s + mu, "cauchy")
_add("double_exponential", _MU_SIGMA, _numpy("laplace"), "laplace")
_add("logistic", _MU_SIGMA, _numpy("logistic"), "logistic")
_add("gumbel", {"mu": REAL, "beta": POSITIVE}, _numpy("gumbel"), "gumbel_r")
_add(
    "skew_normal",
    {"xi": REAL, "omega": POSITIVE, "alpha": REAL},
    _skew_normal,
    "skewnorm",
    lambda xi, omega, a: (a, xi, omega),
)
_add("lognormal", _MU_SIGMA, _numpy("lognormal"), "lognorm", lambda mu, s: (s, 0, np.exp(mu)))
_add(
    "exponential",
    {"beta": POSITIVE},
    lambda rng, n, b: rng.standard_exponential(n) / b,
    "expon",
    lambda b: (0, 1 / b),
    density=lambda x, b: densities.gamma(x, 1, b),
)
_add(
    "gamma",
    _ALPHA_BETA,
    lambda rng, n, a, b: rng.standard_gamma(a, n) / b,
    "gamma",
    lambda a, b: (a, 0, 1 / b),
)
_add(
    "inv_gamma",
    _ALPHA_BETA,
    lambda rng, n, a, b: b / rng.standard_gamma(a, n),
    "invgamma",
    lambda a, b: (a, 0, b),
)
_add(
    "weibull",
    {"alpha": POSITIVE, "sigma": POSITIVE},
    lambda rng, n, a, s: rng.weibull(a, n) * s,
    "weibull_min",
    lambda a, s: (a, 0, s),
)
_add(
    "chi_square",
    {"nu": POSITIVE},
    _numpy("chisquare"),
    "chi2",
    density=lambda x, nu: densities.gamma(x, nu / 2, 0.5),
    log_tails=lambda x, nu: tails.gamma(x, nu / 2, 0.5),
)
_add(
    "pareto",
    {"y_min": POSITIVE, "alpha": POSITIVE},
    lambda rng, n, low, a: (rng.pareto(a, n) + 1) * low,
    "pareto",
    lambda low, a: (a, 0, low),
)
_add("beta", _ALPHA_BETA, _numpy("beta"), "beta")
_add(
    "beta_proportion",
    {"mu": PROPORTION, "kappa": POSITIVE},
    lambda rng, n, *p: rng.beta(*_beta_shapes(*p), n),
    "beta",
    _beta_shapes,
    density=lambda x, *p: densities.beta(x, *_beta_shapes(*p)),
    log_tails=lambda x, *p: tails.beta(x, *_beta_shapes(*p)),
)
_add(
    "uniform",
    {"alpha": replace(REAL, spare=lambda _: -HUGE), "beta": replace(REAL, spare=lambda _: HUGE)},
    lambda rng, n, a, b: rng.random(n) * _width(a, b, _TINY, n[0]) + a,
    "uniform",
    lambda a, b: (a, _width(a, b, _TINY)),
    density=lambda x, a, b: densities.uniform(x, a, b, _width(a, b, _TINY)),
    log_tails=lambda x, a, b: tails.uniform(x, a, b, _width(a, b, _TINY)),
)
_add(
    "bernoulli",
    {"theta": PROBABILITY},
    lambda rng, n, p: rng.random(n) < p,
    "binom",
    lambda p: (1, p),
    density=lambda x, p: densities.binomial(x, 1, p),
    log_tails=lambda x, p: tails.binomial(x, 1, p),
)
_add(
    "bernoulli_logit",
    {"alpha": LOGIT},
    lambda rng, n, a: rng.random(n) < special.expit(a),
    "binom",
    lambda a: (1, special.expit(a)),
    density=lambda x, a: densities.binomial_logit(x, 1, a),
    log_tails=lambda x, a: tails.binomial_logit(x, 1, a),
)
_add("binomial", {"N": COUNT, "theta": PROBABILITY}, _numpy("binomial"), "binom")
_add(
    "binomial_logit",
    {"N": COUNT, "alpha": LOGIT},
    lambda rng, shape, n, a: rng.binomial(n, special.expit(a), shape),
    "binom",
    lambda n, a: (n, special.expit(a)),
)
_add(
    "beta_binomial",
    {"N": COUNT, **_ALPHA_BETA},
    lambda rng, shape, n, a, b: rng.binomial(n, rng.beta(a, b, shape)),
    "betabinom",
)
_add(
    "poisson",
    {"lambda": RATE},
    _poisson,
    "poisson",
    log_tails=lambda x, rate: tails.poisson_log(x, np.log(rate)),
)
_add(
    "poisson_log",
    {"alpha": LOGIT},
    lambda rng, n, a: _poisson(rng, n, np.exp(a)),
    "poisson",
    lambda a: (np.exp(a),),
)
_add(
    "neg_binomial",
    _ALPHA_BETA,
    lambda rng, n, a, b: _neg_binomial(rng, n, a / b, a),
    "nbinom",
    lambda a, b: (a, b / (1 + b)),
    density=lambda x, a, b: densities.neg_binomial_2_log(x, np.log(a) - np.log(b), a),
    log_tails=lambda x, a, b: tails.neg_binomial_2_log(x, np.log(a) - np.log(b), a),
)
_add(
    "neg_binomial_2",
    {"mu": POSITIVE, "phi": POSITIVE},
    _neg_binomial,
    "nbinom",
    lambda mu, phi: (phi, phi / (phi + mu)),
    log_tails=lambda x, mu, phi: tails.neg_binomial_2_log(x, np.log(mu), phi),
)
_add(
    "neg_binomial_2_log",
    {"eta": REAL, "phi": POSITIVE},
    lambda rng, n, eta, phi: _neg_binomial(rng, n, np.exp(eta), phi),
    "nbinom",
    lambda eta, phi: (phi, phi / (phi + np.exp(eta))),
)
_add(
    "discrete_range",
    {"l": replace(INTEGER, spare=lambda _: -(2**61)), "u": replace(INTEGER, spare=lambda _: 2**61)},
    lambda rng, n, a, b: a + rng.integers(_width(a, b, 0) + 1, size=n),
    "randint",
    lambda a, b: (a, a + _width(a, b, 0) + 1),
    density=lambda x, a, b: densities.discrete_range(x, a, b, _width(a, b, 0)),
    log_tails=lambda x, a, b: tails.uniform(x, a - 1, b, _width(a, b, 0) + 1),
)
