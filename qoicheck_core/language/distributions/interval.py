"""A distribution of one number within inclusive bounds, however far in a tail they lie."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadParameter, Shape
from qoicheck_core.language.distributions import means, overflow
from qoicheck_core.language.distributions.incomplete import Tails, log1m_exp
from qoicheck_core.language.distributions.inversion import by_bisection
from qoicheck_core.language.distributions.univariate import Univariate

_LEAST_MASS = 1e-8  # Below it, SciPy's quantile functions lose their precision.
_MOST_ARGUMENT = 1e9  # Of a discrete law or a beta. Beyond it or its inverse, they do too.
_NARROW = 1e-5  # An interval's share of its tail, below which a difference would cancel.
_REMOTE = -1e14  # A log probability. Beyond it, all the mass is at the nearer bound.


@dataclass(frozen=True)
class Interval:
    """A distribution truncated to `lower` and `upper`, which may be infinite."""

    family: Univariate
    parameters: list[Array]
    lower: Array
    upper: Array
    draws: int

    def logpdf(self, x: Array) -> Array:
        outside = (x < self.lower) | (x > self.upper)
        return np.where(outside, -np.inf, self._density(x) - self._log_total)

    def logcdf(self, x: Array) -> Array:
        found = self._log_mass(self._below, np.minimum(x, self.upper)) - self._log_total
        return np.minimum(found, 0)

    def logccdf(self, x: Array) -> Array:
        found = self._log_mass(np.maximum(x, self._below), self.upper) - self._log_total
        return np.minimum(found, 0)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        """Draws by the inverse CDF: SciPy's, or a search where that cannot be relied on."""
        return self._quantiles(1 - rng.random(shape))

    def _quantiles(self, share: Array) -> Array:
        drawn = self._scipy_quantiles(share)
        if (far := ~np.isfinite(drawn)).any():
            self._log_total  # noqa: B018  It refuses an empty interval.
            drawn[far] = self._subset(far)._searched_quantiles(share[far])
        return np.clip(drawn, *self._ends)

    def mean(self) -> Array:
        """Over the integers by a sum of tails, and otherwise over the quantiles, by quadrature."""
        shape = np.broadcast_shapes(*(x.shape for x in (*self.parameters, self.lower, self.upper)))
        support = self.family.law.support(*self.family.translate(*self.parameters))
        if self.family.is_discrete:
            if ((self._ends[0] == 1) & (support[0] == 0) & (self.upper == np.inf)).all():
                # Only the zeros are cut, which add nothing. A long tail would take many terms.
                return means.of(self.family, self.parameters) / np.exp(self._log_total)
            total = k = np.broadcast_to(np.maximum(self._ends[0], support[0]), shape)
            while (tail := np.exp(self.logccdf(k))).max() > 1e-10:
                total, k = total + tail, k + 1
            return total
        nodes = np.linspace(-3, 3, 41)  # Of the tanh-sinh rule, which reaches far into both tails.
        shares = special.expit(np.pi * np.sinh(nodes))
        weights = shares * (1 - shares) * np.cosh(nodes)
        quantiles = (self._quantiles(np.full(shape, share)) for share in shares)
        terms = map(np.multiply, weights / weights.sum(), quantiles, strict=True)
        # Quadrature would give a number for a tail that is too heavy to have a mean.
        is_heavy = ~np.isfinite(means.of(self.family, self.parameters))
        left = np.where(is_heavy & (np.maximum(self.lower, support[0]) == -np.inf), -np.inf, 0)
        right = np.where(is_heavy & (np.minimum(self.upper, support[1]) == np.inf), np.inf, 0)
        return sum(terms, np.zeros(shape)) + left + right

    @property
    def _ends(self) -> tuple[Array, Array]:
        if self.family.is_discrete:
            return np.ceil(self.lower), np.floor(self.upper)
        return self.lower, self.upper

    @property
    def _below(self) -> Array:
        """The largest value under the interval."""
        return np.ceil(self.lower) - 1 if self.family.is_discrete else self.lower

    def _density(self, x: Array) -> Array:
        assert self.family.log_density
        return self.family.log_density(x, *self.parameters)

    def _tails(self, x: Array) -> Tails:
        return self.family.tails(np.floor(x) if self.family.is_discrete else x, *self.parameters)

    def _subset(self, mask: Array) -> Interval:
        """The interval at the masked elements, as a vector. A single number stays one."""
        lower, upper, *parameters = (
            x.reshape(1) if x.size == 1 else np.broadcast_to(x, mask.shape)[mask]
            for x in (self.lower, self.upper, *self.parameters)
        )
        return replace(self, parameters=parameters, lower=lower, upper=upper)

    def _log_mass(self, low: Array, high: Array) -> Array:
        """log P(low < X <= high)."""
        big, small = _nearer_tail(self._tails(low), self._tails(high))
        mass = np.where((big <= small) | (high <= low), -np.inf, big + log1m_exp(small - big))
        narrow = (big - small < _NARROW) & (low < high) & np.isfinite(high - low)
        if self.family.is_discrete or not narrow.any():
            return mass
        nodes, weights = special.roots_sh_legendre(5)
        terms = np.array([self._density(low + node * (high - low)) for node in nodes])
        mean = special.logsumexp(np.moveaxis(terms, 0, -1), axis=-1, b=weights)
        return np.where(narrow, mean + np.log(high - low), mass)

    @cached_property
    def _log_total(self) -> Array:
        total = self._log_mass(self._below, self.upper)
        if (empty := ~(total > -np.inf)).any() and not self._has_underflowed(empty):
            raise BadParameter("The distribution has no probability between `lower` and `upper`.")
        return total

    def _has_underflowed(self, empty: Array) -> bool:
        if not overflow.is_tolerated():
            return False
        least, most = self.family.law.support(*self.family.translate(*self.parameters))
        low, high = self._ends
        if (empty & ((low > high) | (low > most) | (high < least))).any():
            return False
        undefined = empty & (np.isnan(low) | np.isnan(high))
        name = "lower" if (self.lower != -np.inf).any() else "upper"
        return overflow.explains(name, self.draws, rounded=empty & ~undefined, undefined=undefined)

    def _scipy_quantiles(self, share: Array) -> Array:
        """SciPy's quantiles, counted from the nearer tail. NaN where they cannot be relied on."""
        law, arguments = self.family.law, self.family.translate(*self.parameters)
        if self.family.is_discrete or self.family.scipy_name == "beta":
            sizes = map(np.abs, arguments)
            arguments = tuple(
                np.where((s > _MOST_ARGUMENT) | ((s > 0) & (s < 1 / _MOST_ARGUMENT)), np.nan, x)
                for x, s in zip(arguments, sizes, strict=True)
            )
        ends = self._below, self.upper
        tails = ((law.logcdf(x, *arguments), law.logsf(x, *arguments)) for x in ends)
        big, small = _nearer_tail(*tails)
        total = np.exp(big + np.log(-np.expm1(small - big)))
        step = np.where(total > _LEAST_MASS, total, np.nan) * share
        start = law.cdf(self._below, *arguments)
        drawn = law.ppf(np.minimum(start + step, 1), *arguments)
        if (start > 0.5).any():
            from_above = law.isf(law.sf(self.upper, *arguments) + step, *arguments)
            drawn = np.where(start > 0.5, from_above, drawn)
        return drawn

    def _searched_quantiles(self, share: Array) -> Array:
        """The quantiles by bisection on the log scale, where no tail underflows."""
        below, upper = self._below, self.upper
        at_below, at_upper = self._tails(below), self._tails(upper)
        total, from_above = self._log_mass(below, upper), at_below[0] > at_below[1]
        big, small = _nearer_tail(at_below, at_upper)
        step = total + np.log(share)
        target = np.logaddexp(small, step)

        def is_reached(x: Array) -> Array:
            lower_tail, upper_tail = self._tails(x)
            return np.where(from_above, upper_tail < target, lower_tail >= target)

        def is_reached_if_narrow(x: Array) -> Array:
            return self._log_mass(below, x) >= step

        test = is_reached_if_narrow if (big - small < _NARROW).any() else is_reached
        drawn = by_bisection(test, below, upper, share.shape, whole=self.family.is_discrete)
        return np.where(total > _REMOTE, drawn, np.where(from_above, *self._ends))


def _nearer_tail(at_low: Tails, at_high: Tails) -> tuple[Array, Array]:
    """Two log probabilities whose difference is the mass between, and keeps its precision."""
    from_above = at_low[0] > at_low[1]
    return np.where(from_above, at_low[1], at_high[0]), np.where(from_above, at_high[1], at_low[0])
