"""A distribution with its arguments evaluated: what `~` draws from and `logpdf` reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from qoicheck_core.language.arrays import (
    Array,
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
from qoicheck_core.language.distributions.family import Family, leading, sized
from qoicheck_core.language.distributions.interval import Interval
from qoicheck_core.language.distributions.univariate import Univariate
from qoicheck_core.language.indexing import select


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

    def sample(self, rng: Generator, draws: int, fill: Shape = ()) -> Array:
        """`fill` is the shape to draw where the statement alone would give a single number."""
        parameters, shape = self._parameters(draws)
        if not shape and not self.family.dimensions:
            shape = check_size((draws, *fill))[1:]
        parameters = self.family.lifted(parameters, shape)
        if self.truncated:
            return self._interval(parameters, shape).sample(rng, (draws, *shape))
        return real(self.family.sample(rng, (draws, *shape), *parameters))

    def logpdf(self, x: Array) -> Array:
        assert self.family.log_density, "signatures.py refuses a distribution without a density"
        x, parameters, shape = self._at(x)
        density = self.family.log_density(x, *parameters)
        if not self.truncated:
            return density
        interval = self._interval(parameters, shape)
        outside = (x < interval.lower) | (x > interval.upper)
        return np.where(outside, -np.inf, density - interval.log_total())

    def logcdf(self, x: Array) -> Array:
        x, parameters, shape = self._at(x)
        return self._interval(parameters, shape).logcdf(x)

    def logccdf(self, x: Array) -> Array:
        x, parameters, shape = self._at(x)
        return self._interval(parameters, shape).logccdf(x)

    def _parameters(self, draws: int) -> tuple[list[Array], Shape]:
        parameters, batch = self.family.checked(self.arguments)
        bounds = [shape_of(bound) for bound in (self.lower, self.upper) if bound is not None]
        return parameters, sized(common_shape(batch, *bounds), self.size, draws)

    def _at(self, x: Array) -> tuple[Array, list[Array], Shape]:
        parameters, shape = self._parameters(1)
        shape = common_shape(leading(x, self.family.dimensions, "The value"), shape)
        check_size((max(map(len, [x, *parameters])), *shape))
        x = lift(real(x), len(shape) + self.family.dimensions)
        return x, self.family.lifted(parameters, shape), shape

    def _interval(self, parameters: list[Array], shape: Shape) -> Interval:
        assert isinstance(self.family, Univariate), "signatures.py refuses the others"
        lower = constant(-np.inf) if self.lower is None else real(self.lower)
        upper = constant(np.inf) if self.upper is None else real(self.upper)
        arguments = self.family.translate(*parameters)
        return Interval(self.family.law, arguments, *(lift(b, len(shape)) for b in (lower, upper)))


DENSITIES: dict[str, Callable[[Distribution, Array], Array]] = {
    "pdf": lambda distribution, x: np.exp(distribution.logpdf(x)),
    "logpdf": Distribution.logpdf,
    "cdf": lambda distribution, x: np.exp(distribution.logcdf(x)),
    "logcdf": Distribution.logcdf,
    "logccdf": Distribution.logccdf,
}


def resample(x: Array, size: Shape | None, rng: Generator, draws: int) -> Array:
    """Picks a vector's elements, or a matrix's rows, with replacement."""
    if not shape_of(x) or not x.shape[1]:
        raise BadValue(f"There is nothing to resample in {describe(shape_of(x))}.")
    size = size or x.shape[1:2]
    picks = rng.integers(1, x.shape[1] + 1, check_size((draws, *size)))
    picked = select(x, [picks.reshape(draws, size_of(picks))])
    return picked.reshape(draws, *size, *x.shape[2:])
