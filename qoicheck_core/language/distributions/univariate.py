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
    """`translate` gives the arguments of SciPy's law: its shape parameters, location and scale."""

    scipy_name: str
    translate: Callable[..., tuple[Any, ...]]
    tails: Callable[..., Tails]

    @property
    def is_discrete(self) -> bool:
        return self.scipy_name in _DISCRETE

    @property
    def law(self) -> Any:
        if self.scipy_name == "norm":
            return _NORMAL
        return getattr(stats, self.scipy_name)


def _family(
    scipy_name: str,
    sample: Sampler,
    log_density: Callable[..., Array],
    tails: Callable[..., Tails],
    translate: Callable[..., tuple[Any, ...]] = lambda *same: same,
    /,
    **parameters: Domain,
) -> Univariate:
    return Univariate(
        parameters, sample, log_density, scipy_name=scipy_name, translate=translate, tails=tails
    )


def _numpy(method: str) -> Sampler:
    """NumPy's parameters are Stan's."""
    return lambda rng, shape, *values: getattr(rng, method)(*values, size=shape)


def _width(low: Array, high: Array, least: float, draws: int = 1) -> Array:
    """Ends that are far from 0 may have been rounded to one number."""
    width = high - low
    if (wrong := width < least).any():
        none = np.zeros_like(wrong)
        if (width < 0).any() or not overflow.excuses(
            "beta", draws, rounded=wrong, infinite=none, undefined=none
        ):
            raise BadParameter("The lower end must be below the upper end.")
    return width


def _skew_normal(rng: Generator, shape: Shape, xi: Array, omega: Array, alpha: Array) -> Array:
    folded, plain = np.abs(rng.standard_normal(shape)), rng.standard_normal(shape)
    return xi + omega * (alpha * folded + plain) / np.hypot(1, alpha)


def _as_logit(rng: Generator, shape: Shape, n: Array | int, alpha: Array) -> Array:
    return rng.binomial(n, special.expit(alpha), shape)


def _poisson(rng: Generator, shape: Shape, rate: Array) -> Array:
    """Past NumPy's limit it is normal, to within the spacing of the floating-point numbers."""
    if not (beyond := rate > _MOST_RATE).any():
        return rng.poisson(rate, shape)
    counts = rng.poisson(np.where(beyond, 0, rate), shape)
    return np.where(beyond, rate * (1 + rng.standard_normal(shape) / np.sqrt(rate)), counts)


def _as_mixture(rng: Generator, shape: Shape, mu: Array, phi: Array) -> Array:
    """0 times a scale that has overflowed is 0."""
    return _poisson(rng, shape, np.fmax(rng.gamma(phi, mu / phi, shape), 0))


def _proportion(mu: Array, kappa: Array) -> tuple[Array, Array]:
    return np.maximum(mu * kappa, _TINY), np.maximum((1 - mu) * kappa, _TINY)


_PLACED = {"mu": REAL, "sigma": POSITIVE}
_SHAPED = {"alpha": POSITIVE, "beta": POSITIVE}
UNIVARIATE = {
    "normal": _family(
        "norm",
        lambda rng, n, mu, s: rng.standard_normal(n) * s + mu,
        densities.normal,
        tails.normal,
        **_PLACED,
    ),
    "std_normal": _family("norm", _numpy("standard_normal"), densities.normal, tails.normal),
    "student_t": _family(
        "t",
        lambda rng, n, nu, mu, s: rng.standard_t(nu, n) * s + mu,
        densities.student_t,
        tails.student_t,
        nu=POSITIVE,
        **_PLACED,
    ),
    "cauchy": _family(
        "cauchy",
        lambda rng, n, mu, s: rng.standard_cauchy(n) * s + mu,
        densities.cauchy,
        tails.cauchy,
        **_PLACED,
    ),
    "double_exponential": _family(
        "laplace",
        _numpy("laplace"),
        densities.double_exponential,
        tails.double_exponential,
        **_PLACED,
    ),
    "logistic": _family(
        "logistic", _numpy("logistic"), densities.logistic, tails.logistic, **_PLACED
    ),
    "gumbel": _family(
        "gumbel_r", _numpy("gumbel"), densities.gumbel, tails.gumbel, mu=REAL, beta=POSITIVE
    ),
    "skew_normal": _family(
        "skewnorm",
        _skew_normal,
        densities.skew_normal,
        tails.skew_normal,
        lambda xi, omega, a: (a, xi, omega),
        xi=REAL,
        omega=POSITIVE,
        alpha=REAL,
    ),
    "lognormal": _family(
        "lognorm",
        _numpy("lognormal"),
        densities.lognormal,
        tails.lognormal,
        lambda mu, s: (s, 0, np.exp(mu)),
        **_PLACED,
    ),
    "exponential": _family(
        "expon",
        lambda rng, n, b: rng.standard_exponential(n) / b,
        lambda x, b: densities.gamma(x, 1, b),
        tails.exponential,
        lambda b: (0, 1 / b),
        beta=POSITIVE,
    ),
    "gamma": _family(
        "gamma",
        lambda rng, n, a, b: rng.standard_gamma(a, n) / b,
        densities.gamma,
        tails.gamma,
        lambda a, b: (a, 0, 1 / b),
        **_SHAPED,
    ),
    "inv_gamma": _family(
        "invgamma",
        lambda rng, n, a, b: b / rng.standard_gamma(a, n),
        densities.inv_gamma,
        tails.inv_gamma,
        lambda a, b: (a, 0, b),
        **_SHAPED,
    ),
    "weibull": _family(
        "weibull_min",
        lambda rng, n, a, s: rng.weibull(a, n) * s,
        densities.weibull,
        tails.weibull,
        lambda a, s: (a, 0, s),
        alpha=POSITIVE,
        sigma=POSITIVE,
    ),
    "chi_square": _family(
        "chi2",
        _numpy("chisquare"),
        lambda x, nu: densities.gamma(x, nu / 2, 0.5),
        lambda x, nu: tails.gamma(x, nu / 2, 0.5),
        nu=POSITIVE,
    ),
    "pareto": _family(
        "pareto",
        lambda rng, n, low, a: (rng.pareto(a, n) + 1) * low,
        densities.pareto,
        tails.pareto,
        lambda low, a: (a, 0, low),
        y_min=POSITIVE,
        alpha=POSITIVE,
    ),
    "beta": _family("beta", _numpy("beta"), densities.beta, tails.beta, **_SHAPED),
    "beta_proportion": _family(
        "beta",
        lambda rng, n, *p: rng.beta(*_proportion(*p), n),
        lambda x, *p: densities.beta(x, *_proportion(*p)),
        lambda x, *p: tails.beta(x, *_proportion(*p)),
        _proportion,
        mu=PROPORTION,
        kappa=POSITIVE,
    ),
    "uniform": _family(
        "uniform",
        lambda rng, n, a, b: rng.random(n) * _width(a, b, _TINY, n[0]) + a,
        lambda x, a, b: densities.uniform(x, a, b, _width(a, b, _TINY)),
        lambda x, a, b: tails.uniform(x, a, b, _width(a, b, _TINY)),
        lambda a, b: (a, _width(a, b, _TINY)),
        alpha=replace(REAL, spare=lambda _: -overflow.HUGE),
        beta=replace(REAL, spare=lambda _: overflow.HUGE),
    ),
    "bernoulli": _family(
        "binom",
        lambda rng, n, p: rng.random(n) < p,
        lambda x, p: densities.binomial(x, 1, p),
        lambda x, p: tails.binomial(x, 1, p),
        lambda p: (1, p),
        theta=PROBABILITY,
    ),
    "bernoulli_logit": _family(
        "binom",
        lambda rng, n, a: rng.random(n) < special.expit(a),
        lambda x, a: densities.binomial_logit(x, 1, a),
        lambda x, a: tails.binomial_logit(x, 1, a),
        lambda a: (1, special.expit(a)),
        alpha=LOGIT,
    ),
    "binomial": _family(
        "binom", _numpy("binomial"), densities.binomial, tails.binomial, N=COUNT, theta=PROBABILITY
    ),
    "binomial_logit": _family(
        "binom",
        _as_logit,
        densities.binomial_logit,
        tails.binomial_logit,
        lambda n, a: (n, special.expit(a)),
        N=COUNT,
        alpha=LOGIT,
    ),
    "beta_binomial": _family(
        "betabinom",
        lambda rng, shape, n, a, b: rng.binomial(n, rng.beta(a, b, shape)),
        densities.beta_binomial,
        tails.beta_binomial,
        N=COUNT,
        **_SHAPED,
    ),
    "poisson": _family(
        "poisson",
        _poisson,
        densities.poisson,
        lambda x, rate: tails.poisson_log(x, np.log(rate)),
        **{"lambda": RATE},
    ),
    "poisson_log": _family(
        "poisson",
        lambda rng, n, a: _poisson(rng, n, np.exp(a)),
        densities.poisson_log,
        tails.poisson_log,
        lambda a: (np.exp(a),),
        alpha=LOGIT,
    ),
    "neg_binomial": _family(
        "nbinom",
        lambda rng, n, a, b: _as_mixture(rng, n, a / b, a),
        lambda x, a, b: densities.neg_binomial_2_log(x, np.log(a) - np.log(b), a),
        lambda x, a, b: tails.neg_binomial_2_log(x, np.log(a) - np.log(b), a),
        lambda a, b: (a, b / (1 + b)),
        **_SHAPED,
    ),
    "neg_binomial_2": _family(
        "nbinom",
        _as_mixture,
        densities.neg_binomial_2,
        lambda x, mu, phi: tails.neg_binomial_2_log(x, np.log(mu), phi),
        lambda mu, phi: (phi, phi / (phi + mu)),
        mu=POSITIVE,
        phi=POSITIVE,
    ),
    "neg_binomial_2_log": _family(
        "nbinom",
        lambda rng, n, eta, phi: _as_mixture(rng, n, np.exp(eta), phi),
        densities.neg_binomial_2_log,
        tails.neg_binomial_2_log,
        lambda eta, phi: (phi, phi / (phi + np.exp(eta))),
        eta=REAL,
        phi=POSITIVE,
    ),
    "discrete_range": _family(
        "randint",
        lambda rng, n, a, b: a + rng.integers(_width(a, b, 0) + 1, size=n),
        lambda x, a, b: densities.discrete_range(x, a, b, _width(a, b, 0)),
        lambda x, a, b: tails.uniform(x, a - 1, b, _width(a, b, 0) + 1),
        lambda a, b: (a, a + _width(a, b, 0) + 1),
        l=replace(INTEGER, spare=lambda _: -(2**61)),
        u=replace(INTEGER, spare=lambda _: 2**61),
    ),
}
