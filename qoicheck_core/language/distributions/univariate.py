"""Distributions of one number: Stan's parameterisations mapped onto NumPy's and SciPy's.

NumPy draws, and the common densities are written out. `scipy.stats` takes longer to import than a
small check takes to run, so it is loaded only for the other densities and CDFs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special
lazy from scipy import stats

from qoicheck_core.language.arrays import Array, BadValue, Shape
from qoicheck_core.language.distributions import densities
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

type Sampler = Callable[..., Array]  # Takes the generator, the shape, then Stan's parameters.

# Most priors have a truncated normal.
_NORMAL = SimpleNamespace(
    cdf=lambda x, mu=0, sigma=1: special.ndtr((x - mu) / sigma),
    sf=lambda x, mu=0, sigma=1: special.ndtr((mu - x) / sigma),
    logcdf=lambda x, mu=0, sigma=1: special.log_ndtr((x - mu) / sigma),
    logsf=lambda x, mu=0, sigma=1: special.log_ndtr((mu - x) / sigma),
    ppf=lambda p, mu=0, sigma=1: special.ndtri(p) * sigma + mu,
    isf=lambda p, mu=0, sigma=1: mu - special.ndtri(p) * sigma,
)


@dataclass(frozen=True, kw_only=True)
class Univariate(Family):
    """`translate` gives the arguments of SciPy's law: its shape parameters, location and scale."""

    scipy_name: str
    translate: Callable[..., tuple[Any, ...]]

    @property
    def law(self) -> Any:
        if self.scipy_name == "norm":
            return _NORMAL
        return getattr(stats, self.scipy_name)


def _family(
    scipy_name: str,
    sample: Sampler,
    translate: Callable[..., tuple[Any, ...]] = lambda *same: same,
    log_density: Callable[..., Array] | None = None,
    /,
    **parameters: Domain,
) -> Univariate:
    def from_scipy(x: Array, *values: Array) -> Array:
        law = family.law
        return (law.logpmf if hasattr(law, "pmf") else law.logpdf)(x, *translate(*values))

    family = Univariate(
        parameters, sample, log_density or from_scipy, scipy_name=scipy_name, translate=translate
    )
    return family


def _numpy(method: str) -> Sampler:
    """NumPy's parameters are Stan's."""
    return lambda rng, shape, *values: getattr(rng, method)(*values, size=shape)


def _width(low: Array, high: Array, least: float) -> Array:
    if not (high - low >= least).all():
        raise BadValue("The lower end must be below the upper end.")
    return high - low


def _skew_normal(rng: Generator, shape: Shape, xi: Array, omega: Array, alpha: Array) -> Array:
    folded, plain = np.abs(rng.standard_normal(shape)), rng.standard_normal(shape)
    return xi + omega * (alpha * folded + plain) / np.hypot(1, alpha)


def _as_logit(rng: Generator, shape: Shape, n: Array | int, alpha: Array) -> Array:
    return rng.binomial(n, special.expit(alpha), shape)


def _as_mixture(rng: Generator, shape: Shape, mu: Array, phi: Array) -> Array:
    return rng.poisson(rng.gamma(phi, mu / phi, shape))


def _proportion(mu: Array, kappa: Array) -> tuple[Array, Array]:
    return mu * kappa, (1 - mu) * kappa


def _same(*values: Array) -> tuple[Array, ...]:
    return values


_PLACED = {"mu": REAL, "sigma": POSITIVE}
_SHAPED = {"alpha": POSITIVE, "beta": POSITIVE}
UNIVARIATE = {
    "normal": _family(
        "norm",
        lambda rng, n, mu, s: rng.standard_normal(n) * s + mu,
        _same,
        densities.normal,
        **_PLACED,
    ),
    "std_normal": _family("norm", _numpy("standard_normal"), _same, densities.normal),
    "student_t": _family(
        "t",
        lambda rng, n, nu, mu, s: rng.standard_t(nu, n) * s + mu,
        _same,
        densities.student_t,
        nu=POSITIVE,
        **_PLACED,
    ),
    "cauchy": _family("cauchy", lambda rng, n, mu, s: rng.standard_cauchy(n) * s + mu, **_PLACED),
    "double_exponential": _family("laplace", _numpy("laplace"), **_PLACED),
    "logistic": _family("logistic", _numpy("logistic"), **_PLACED),
    "gumbel": _family("gumbel_r", _numpy("gumbel"), mu=REAL, beta=POSITIVE),
    "skew_normal": _family(
        "skewnorm",
        _skew_normal,
        lambda xi, omega, a: (a, xi, omega),
        xi=REAL,
        omega=POSITIVE,
        alpha=REAL,
    ),
    "lognormal": _family(
        "lognorm",
        _numpy("lognormal"),
        lambda mu, s: (s, 0, np.exp(mu)),
        densities.lognormal,
        **_PLACED,
    ),
    "exponential": _family(
        "expon",
        lambda rng, n, b: rng.standard_exponential(n) / b,
        lambda b: (0, 1 / b),
        lambda x, b: densities.gamma(x, 1, b),
        beta=POSITIVE,
    ),
    "gamma": _family(
        "gamma",
        lambda rng, n, a, b: rng.standard_gamma(a, n) / b,
        lambda a, b: (a, 0, 1 / b),
        densities.gamma,
        **_SHAPED,
    ),
    "inv_gamma": _family(
        "invgamma",
        lambda rng, n, a, b: b / rng.standard_gamma(a, n),
        lambda a, b: (a, 0, b),
        **_SHAPED,
    ),
    "weibull": _family(
        "weibull_min",
        lambda rng, n, a, s: rng.weibull(a, n) * s,
        lambda a, s: (a, 0, s),
        alpha=POSITIVE,
        sigma=POSITIVE,
    ),
    "chi_square": _family("chi2", _numpy("chisquare"), nu=POSITIVE),
    "pareto": _family(
        "pareto",
        lambda rng, n, low, a: (rng.pareto(a, n) + 1) * low,
        lambda low, a: (a, 0, low),
        y_min=POSITIVE,
        alpha=POSITIVE,
    ),
    "beta": _family("beta", _numpy("beta"), _same, densities.beta, **_SHAPED),
    "beta_proportion": _family(
        "beta",
        lambda rng, n, *p: rng.beta(*_proportion(*p), n),
        _proportion,
        lambda x, *p: densities.beta(x, *_proportion(*p)),
        mu=PROPORTION,
        kappa=POSITIVE,
    ),
    "uniform": _family(
        "uniform",
        lambda rng, n, a, b: rng.random(n) * _width(a, b, 5e-324) + a,
        lambda a, b: (a, _width(a, b, 5e-324)),
        alpha=REAL,
        beta=REAL,
    ),
    "bernoulli": _family(
        "binom",
        lambda rng, n, p: rng.random(n) < p,
        lambda p: (1, p),
        lambda x, p: densities.binomial(x, 1, p),
        theta=PROBABILITY,
    ),
    "bernoulli_logit": _family(
        "binom",
        lambda rng, n, a: rng.random(n) < special.expit(a),
        lambda a: (1, special.expit(a)),
        lambda x, a: densities.binomial_logit(x, 1, a),
        alpha=LOGIT,
    ),
    "binomial": _family(
        "binom", _numpy("binomial"), _same, densities.binomial, N=COUNT, theta=PROBABILITY
    ),
    "binomial_logit": _family(
        "binom",
        _as_logit,
        lambda n, a: (n, special.expit(a)),
        densities.binomial_logit,
        N=COUNT,
        alpha=LOGIT,
    ),
    "beta_binomial": _family(
        "betabinom",
        lambda rng, shape, n, a, b: rng.binomial(n, rng.beta(a, b, shape)),
        N=COUNT,
        **_SHAPED,
    ),
    "poisson": _family("poisson", _numpy("poisson"), _same, densities.poisson, **{"lambda": RATE}),
    "poisson_log": _family(
        "poisson",
        lambda rng, n, a: rng.poisson(np.exp(a), n),
        lambda a: (np.exp(a),),
        densities.poisson_log,
        alpha=REAL,
    ),
    "neg_binomial": _family(
        "nbinom",
        lambda rng, n, a, b: _as_mixture(rng, n, a / b, a),
        lambda a, b: (a, b / (1 + b)),
        **_SHAPED,
    ),
    "neg_binomial_2": _family(
        "nbinom",
        _as_mixture,
        lambda mu, phi: (phi, phi / (phi + mu)),
        densities.neg_binomial_2,
        mu=POSITIVE,
        phi=POSITIVE,
    ),
    "neg_binomial_2_log": _family(
        "nbinom",
        lambda rng, n, eta, phi: _as_mixture(rng, n, np.exp(eta), phi),
        lambda eta, phi: (phi, phi / (phi + np.exp(eta))),
        lambda x, eta, phi: densities.neg_binomial_2(x, np.exp(eta), phi),
        eta=REAL,
        phi=POSITIVE,
    ),
    "discrete_range": _family(
        "randint",
        lambda rng, n, a, b: a + rng.integers(_width(a, b, 0) + 1, size=n),
        lambda a, b: (a, a + _width(a, b, 0) + 1),
        l=INTEGER,
        u=INTEGER,
    ),
}
