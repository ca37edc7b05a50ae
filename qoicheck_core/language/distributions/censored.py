"""A distribution whose values beyond an end are recorded at that end."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadParameter,
    Shape,
    align,
    common_shape,
    lift,
    repeated,
    shape_of,
    show,
)
from qoicheck_core.language.distributions.applied import Distribution, ends_of
from qoicheck_core.language.distributions.family import sized
from qoicheck_core.language.distributions.means import weighted_sum


@dataclass(frozen=True)
class Censored:
    """`part` as it is recorded, at each element of `shape`. An end may be infinite."""

    part: Distribution
    lower: Array
    upper: Array
    shape: Shape

    def sample(self, rng: Generator, draws: int, fill: Shape = ()) -> Array:
        part, lower, upper = self._over(self.shape or fill)
        return np.clip(part.sample(rng, draws), lower, upper)

    def mean(self) -> Array:
        """Each end by its tail's mass, and the mean of what lies between by the rest."""
        part, step = self.part, int(self.part.is_discrete)
        batch = _batch(part, self.lower, self.upper)
        lower, upper, least, most = (
            repeated(end, batch) for end in (self.lower, self.upper, *part.ends)
        )
        log_below, log_above = self._log_tails(batch)
        has_rest = (part.logcdf(upper - step) > log_below) | (part.logccdf(lower) > log_above)
        rest = replace(  # Bounds with no mass between them would be refused.
            part,
            lower=np.where(has_rest, np.maximum(least, lower + step), least),
            upper=np.where(has_rest, np.minimum(most, upper - step), most),
        )
        below, above = np.exp(log_below), np.exp(log_above)
        weights = below, above, has_rest * np.maximum(1 - below - above, 0)
        return weighted_sum(zip(weights, (lower, upper, rest.mean()), strict=True), self.shape)

    def logpdf(self, x: Array) -> Array:
        x = repeated(x, self.shape)
        part, lower, upper = self._over(shape_of(x))
        below, above = self._log_tails(shape_of(x))
        found = np.where(x == lower, below, np.where(x == upper, above, part.logpdf(x)))
        return np.where((x < lower) | (x > upper), -np.inf, found)

    def logcdf(self, x: Array) -> Array:
        x = repeated(x, self.shape)
        part, lower, upper = self._over(shape_of(x))
        return np.where(x < lower, -np.inf, np.where(x >= upper, 0, part.logcdf(x)))

    def logccdf(self, x: Array) -> Array:
        x = repeated(x, self.shape)
        part, lower, upper = self._over(shape_of(x))
        return np.where(x < lower, 0, np.where(x >= upper, -np.inf, part.logccdf(x)))

    def _over(self, shape: Shape) -> tuple[Distribution, Array, Array]:
        """The part and the ends, ready to broadcast over `shape`."""
        lower, upper = (lift(end, len(shape)) for end in (self.lower, self.upper))
        return replace(self.part, size=shape), lower, upper

    def _log_tails(self, shape: Shape) -> tuple[Array, Array]:
        """log P(X <= lower) and log P(X >= upper), ready to broadcast over `shape`."""
        below = self.part.logcdf(self.lower)
        above = self.part.logccdf(self.upper - int(self.part.is_discrete))
        return lift(below, len(shape)), lift(above, len(shape))


def censored(
    part: Distribution,
    *,
    size: Shape | None,
    lower: Array | None = None,
    upper: Array | None = None,
) -> Censored:
    lower, upper = ends_of(lower, upper)
    shape = sized(_batch(part, lower, upper), size, 1)
    ends = np.stack(np.broadcast_arrays(*align(lower, upper)))
    if (wrong := ~(ends[0] < ends[1])).any():
        low, high = (show(end[wrong][0]) for end in ends)
        raise BadParameter(f"`lower` must be below `upper`, but they are {low} and {high}.")
    if part.is_discrete and (broken := ends[ends != np.floor(ends)]).size:
        raise BadParameter(f"The end of a count must be a whole number, but is {show(broken[0])}.")
    return Censored(part, lower, upper, shape)


def _batch(part: Distribution, lower: Array, upper: Array) -> Shape:
    """The shape before any `size=`."""
    return common_shape(part.shape(), shape_of(lower), shape_of(upper))
