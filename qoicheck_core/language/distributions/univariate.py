"""Distributions of one number: Stan's parameterisations mapped onto SciPy's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special, stats

from qoicheck_core.language.arrays import Array, BadValue, Shape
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


@dataclass(frozen=True, kw_only=True)
class Univariate(Family):
    """`translate` gives the arguments of `law`: its shape parameters, location and scale."""

    law: Any
    translate: Callable[..., tuple[Any, ...]]


@dataclass(frozen=True)
class Interval:
    """A univariate distribution kept within inclusive bounds, which may be infinite."""

    law: Any
    arguments: tuple[Any, ...]
    lower: Array
    upper: Array

    @property
    def _below(self) -> Array:
        """The largest value under the interval."""
        discrete = isinstance(self.law, stats.rv_discrete)
        return np.ceil(self.lower) - 1 if discrete else self.lower

    def _log_mass(self, low: Array, high: Array) -> Array:
        """log P(low < X <= high), from whichever tail keeps its precision."""
        law, arguments = self.law, self.arguments
        in_upper_tail = law.cdf(low, *arguments) > 0.5
        big = np.where(in_upper_tail, law.logsf(low, *arguments), law.logcdf(high, *arguments))
        small = np.where(in_upper_tail, law.logsf(high, *arguments), law.logcdf(low, *arguments))
        return np.where(big <= small, -np.inf, big + np.log(-np.expm1(small - big)))

    def log_total(self) -> Array:
        total = self._log_mass(self._below, self.upper)
        if not (np.exp(total) > 0).all():
            raise BadValue("The distribution has no probability between `lower` and `upper`.")
        return total

    def logcdf(self, x: Array) -> Array:
        return self._log_mass(self._below, np.minimum(x, self.upper)) - self.log_total()

    def logccdf(self, x: Array) -> Array:
        return self._log_mass(np.maximum(x, self._below), self.upper) - self.log_total()

    def sample(self, rng: Generator, shape: Shape) -> Array:
        """By the inverse CDF, counted from the nearer tail."""
        law, arguments = self.law, self.arguments
        step = np.exp(self.log_total()) * (1 - rng.random(shape))
        start = law.cdf(self._below, *arguments)
        drawn = law.ppf(np.minimum(start + step, 1), *arguments)
        if (start > 0.5).any():
            from_above = law.isf(law.sf(self.upper, *arguments) + step, *arguments)
            drawn = np.where(start > 0.5, from_above, drawn)
        if isinstance(law, stats.rv_discrete):
            return np.clip(drawn, np.ceil(self.lower), np.floor(self.upper))
        return np.clip(drawn, self.lower, self.upper)


def _family(
    law: Any,
    translate: Callable[..., tuple[Any, ...]] = lambda *same: same,
    log_density: Callable[..., Array] | None = None,
    /,
    **parameters: Domain,
) -> Univariate:
    density = law.logpmf if isinstance(law, stats.rv_discrete) else law.logpdf

    def sample(rng: Generator, shape: Shape, *values: Array) -> Array:
        return law.rvs(*translate(*values), size=shape, random_state=rng)

    return Univariate(
        parameters,
        sample,
        log_density or (lambda x, *values: density(x, *translate(*values))),
        law=law,
        translate=translate,
    )


def _width(low: Array, high: Array, least: float) -> Array:
    if not (high - low >= least).all():
        raise BadValue("The lower end must be below the upper end.")
    return high - low


def _binomial_logit(x: Array, n: Array | int, alpha: Array) -> Array:
    """On the logit scale, where a probability would round to 0 or 1."""
    ways = -np.log1p(n) - special.betaln(n - x + 1, x + 1)
    hits = np.where(x > 0, x * special.log_expit(alpha), 0)
    misses = np.where(x < n, (n - x) * special.log_expit(-alpha), 0)
    return np.where((x >= 0) & (x <= n) & (x == np.floor(x)), ways + hits + misses, -np.inf)


def _neg_binomial_2(mu: Array, phi: Array) -> tuple[Array, Array]:
    return phi, phi / (phi + mu)


UNIVARIATE = {
    "normal": _family(stats.norm, mu=REAL, sigma=POSITIVE),
    "std_normal": _family(stats.norm),
    "student_t": _family(stats.t, nu=POSITIVE, mu=REAL, sigma=POSITIVE),
    "cauchy": _family(stats.cauchy, mu=REAL, sigma=POSITIVE),
    "double_exponential": _family(stats.laplace, mu=REAL, sigma=POSITIVE),
    "logistic": _family(stats.logistic, mu=REAL, sigma=POSITIVE),
    "gumbel": _family(stats.gumbel_r, mu=REAL, beta=POSITIVE),
    "skew_normal": _family(
        stats.skewnorm, lambda xi, omega, a: (a, xi, omega), xi=REAL, omega=POSITIVE, alpha=REAL
    ),
    "lognormal": _family(stats.lognorm, lambda mu, s: (s, 0, np.exp(mu)), mu=REAL, sigma=POSITIVE),
    "exponential": _family(stats.expon, lambda beta: (0, 1 / beta), beta=POSITIVE),
    "gamma": _family(stats.gamma, lambda a, b: (a, 0, 1 / b), alpha=POSITIVE, beta=POSITIVE),
    "inv_gamma": _family(stats.invgamma, lambda a, b: (a, 0, b), alpha=POSITIVE, beta=POSITIVE),
    "weibull": _family(stats.weibull_min, lambda a, s: (a, 0, s), alpha=POSITIVE, sigma=POSITIVE),
    "chi_square": _family(stats.chi2, nu=POSITIVE),
    "pareto": _family(stats.pareto, lambda low, a: (a, 0, low), y_min=POSITIVE, alpha=POSITIVE),
    "beta": _family(stats.beta, alpha=POSITIVE, beta=POSITIVE),
    "beta_proportion": _family(
        stats.beta, lambda mu, k: (mu * k, (1 - mu) * k), mu=PROPORTION, kappa=POSITIVE
    ),
    "uniform": _family(
        stats.uniform, lambda a, b: (a, _width(a, b, 5e-324)), alpha=REAL, beta=REAL
    ),
    "bernoulli": _family(stats.binom, lambda theta: (1, theta), theta=PROBABILITY),
    "bernoulli_logit": _family(
        stats.binom,
        lambda alpha: (1, special.expit(alpha)),
        lambda x, alpha: _binomial_logit(x, 1, alpha),
        alpha=LOGIT,
    ),
    "binomial": _family(stats.binom, N=COUNT, theta=PROBABILITY),
    "binomial_logit": _family(
        stats.binom, lambda n, a: (n, special.expit(a)), _binomial_logit, N=COUNT, alpha=LOGIT
    ),
    "beta_binomial": _family(stats.betabinom, N=COUNT, alpha=POSITIVE, beta=POSITIVE),
    "poisson": _family(stats.poisson, **{"lambda": RATE}),
    "poisson_log": _family(stats.poisson, lambda alpha: (np.exp(alpha),), alpha=REAL),
    "neg_binomial": _family(
        stats.nbinom, lambda a, b: (a, b / (1 + b)), alpha=POSITIVE, beta=POSITIVE
    ),
    "neg_binomial_2": _family(stats.nbinom, _neg_binomial_2, mu=POSITIVE, phi=POSITIVE),
    "neg_binomial_2_log": _family(
        stats.nbinom, lambda eta, phi: _neg_binomial_2(np.exp(eta), phi), eta=REAL, phi=POSITIVE
    ),
    "discrete_range": _family(
        stats.randint, lambda a, b: (a, a + _width(a, b, 0) + 1), l=INTEGER, u=INTEGER
    ),
}
