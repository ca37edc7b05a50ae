"""A distribution with its arguments evaluated: what `~` draws from and `logpdf` reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadValue,
    Shape,
    check_size,
    common_shape,
    constant,
    describe,
    lift,
    real,
    shape_of,
    size_of,
)
from qoicheck_core.language.distributions import means
from qoicheck_core.language.distributions.family import Checked, Family, leading, sized
from qoicheck_core.language.distributions.interval import Interval
from qoicheck_core.language.distributions.overflow import in_the_limit
from qoicheck_core.language.distributions.univariate import Univariate
from qoicheck_core.language.indexing import select


class Applied(Protocol):
    """What a plain distribution and a compound one both give."""

    def sample(self, rng: Generator, draws: int, fill: Shape = ()) -> Array: ...

    def mean(self) -> Array: ...

    def logpdf(self, x: Array) -> Array: ...

    def logcdf(self, x: Array) -> Array: ...

    def logccdf(self, x: Array) -> Array: ...


@dataclass(frozen=True)
class Distribution:
    family: Family
    arguments: Sequence[Array]
    size: Shape | None = None
    lower: Array | None = None
    upper: Array | None = None

    @property
    def truncated(self) -> bool:
        return self.lower is not None or self.upper is not None

    @property
    def is_discrete(self) -> bool:
        """Whether it is a distribution of one whole number."""
        return isinstance(self.family, Univariate) and self.family.is_discrete

    @property
    def ends(self) -> tuple[Array, Array]:
        return ends_of(self.lower, self.upper)

    def shape(self) -> Shape:
        """The shape that it is repeated over. It refuses a parameter outside its domain."""
        return self._checked(max(map(len, self.arguments), default=1), 1).shape

    def sample(self, rng: Generator, draws: int, fill: Shape = ()) -> Array:
        """Random draws. `fill` is their shape where the statement would give a single number."""
        checked = self._checked(draws, draws)
        shape = checked.shape
        if not shape and not self.family.dimensions:
            shape = check_size((draws, *fill))[1:]
        parameters = self.family.lifted(checked.values, shape)
        if self.truncated:
            drawn = self._interval(parameters, shape, draws).sample(rng, (draws, *shape))
        else:
            drawn = real(self.family.sample(rng, (draws, *shape), *parameters))
        if not checked.limits:
            return drawn
        limits = _limit_counts(checked, shape)
        return in_the_limit(drawn, limits.reshape(*limits.shape, *[1] * self.family.dimensions))

    def mean(self) -> Array:
        draws = max(map(len, self.arguments), default=1)
        checked = self._checked(draws, 1)
        parameters = self.family.lifted(checked.values, checked.shape)
        if self.truncated:
            found = self._interval(parameters, checked.shape, draws).mean()
        else:
            found = means.of(self.family, parameters)
        own = found.shape[found.ndim - self.family.dimensions :] if self.family.dimensions else ()
        return np.broadcast_to(found, (len(found), *checked.shape, *own))

    def logpdf(self, x: Array) -> Array:
        if self.truncated:
            return self._at(x, lambda x, *at: self._interval(*at).logpdf(x))
        log_density = self.family.log_density
        assert log_density, "signatures.py refuses a distribution without a density"
        return self._at(x, lambda x, parameters, *_: log_density(x, *parameters))

    def logcdf(self, x: Array) -> Array:
        return self._at(x, lambda x, *at: self._interval(*at).logcdf(x))

    def logccdf(self, x: Array) -> Array:
        return self._at(x, lambda x, *at: self._interval(*at).logccdf(x))

    def _checked(self, draws: int, drawn: int) -> Checked:
        checked = self.family.checked(self.arguments, draws)
        bounds = [shape_of(bound) for bound in (self.lower, self.upper) if bound is not None]
        return replace(checked, shape=sized(common_shape(checked.shape, *bounds), self.size, drawn))

    def _at(self, x: Array, f: Callable[[Array, list[Array], Shape, int], Array]) -> Array:
        """`f` at x, with the parameters checked and aligned. NaN where one has overflowed."""
        draws = max(map(len, [x, *self.arguments]))
        checked = self._checked(draws, 1)
        shape = common_shape(leading(x, self.family.dimensions, "The value"), checked.shape)
        check_size((draws, *shape))
        x = lift(real(x), len(shape) + self.family.dimensions)
        found = f(x, self.family.lifted(checked.values, shape), shape, draws)
        return (
            np.where(_limit_counts(checked, shape) > 0, np.nan, found) if checked.limits else found
        )

    def _interval(self, parameters: list[Array], shape: Shape, draws: int) -> Interval:
        assert isinstance(self.family, Univariate), "signatures.py refuses the others"
        lower, upper = (lift(bound, len(shape)) for bound in self.ends)
        return Interval(self.family, parameters, lower, upper, draws)


def ends_of(lower: Array | None, upper: Array | None) -> tuple[Array, Array]:
    """The bounds, where one that is not given is infinite."""
    return (
        constant(-np.inf) if lower is None else real(lower),
        constant(np.inf) if upper is None else real(upper),
    )


def _limit_counts(checked: Checked, shape: Shape) -> Array:
    """For each element, how many of its parameters are at a limit. An undefined one counts 2."""
    return np.sum(np.broadcast_arrays(*(lift(x, len(shape)) for x in checked.limits)), axis=0)


DENSITIES: dict[str, Callable[[Applied, Array], Array]] = {
    "pdf": lambda distribution, x: np.exp(distribution.logpdf(x)),
    "logpdf": lambda distribution, x: distribution.logpdf(x),
    "cdf": lambda distribution, x: np.exp(distribution.logcdf(x)),
    "logcdf": lambda distribution, x: distribution.logcdf(x),
    "logccdf": lambda distribution, x: distribution.logccdf(x),
}


def resample(x: Array, size: Shape | None, rng: Generator, draws: int) -> Array:
    """Picks a vector's elements, or a matrix's rows, with replacement."""
    if not shape_of(x) or not x.shape[1]:
        raise BadValue(f"There is nothing to resample in {describe(shape_of(x))}.")
    size = size or x.shape[1:2]
    picks = rng.integers(1, x.shape[1] + 1, check_size((draws, *size)))
    picked = select(x, [picks.reshape(draws, size_of(picks))])
    return picked.reshape(draws, *size, *x.shape[2:])
