"""A distribution whose every element comes from one of several parts, chosen at random."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadValue,
    Shape,
    common_shape,
    constant,
    describe,
    lift,
    repeated,
    shape_of,
)
from qoicheck_core.language.distributions.applied import Distribution
from qoicheck_core.language.distributions.family import Family, sized
from qoicheck_core.language.distributions.means import weighted_sum
from qoicheck_core.language.distributions.multivariate import MULTIVARIATE
from qoicheck_core.language.distributions.univariate import UNIVARIATE

_ZERO = Distribution(UNIVARIATE["bernoulli"], [constant(0)])


@dataclass(frozen=True)
class Mixture:
    """`choice` draws a key of `parts` for each element of `shape`."""

    choice: Distribution
    parts: Mapping[int, Distribution]
    shape: Shape

    @classmethod
    def of(
        cls, choice: Distribution, parts: Mapping[int, Distribution], size: Shape | None
    ) -> Mixture:
        batch = common_shape(choice.shape(), *(part.shape() for part in parts.values()))
        return cls(choice, parts, sized(batch, size, 1))

    def sample(self, rng: Generator, draws: int, fill: Shape = ()) -> Array:
        shape = self.shape or fill
        chosen = replace(self.choice, size=shape).sample(rng, draws)
        drawn = np.full(chosen.shape, np.nan)
        for key, part in self.parts.items():
            np.copyto(drawn, replace(part, size=shape).sample(rng, draws), where=chosen == key)
        return drawn

    def mean(self) -> Array:
        parts = ((np.exp(weight), part.mean()) for weight, part in self._weighted(self.shape))
        return weighted_sum(parts, self.shape)

    def logpdf(self, x: Array) -> Array:
        """Beside a continuous part, the only discrete one is a zero, and 0 has its mass alone."""
        has_mass = any(part.is_discrete for part in self.parts.values())

        def density(part: Distribution, at: Array) -> Array:
            found = part.logpdf(at)
            return np.where(at == 0, -np.inf, found) if has_mass and not part.is_discrete else found

        return self._log_sum(density, x)

    def logcdf(self, x: Array) -> Array:
        return np.minimum(self._log_sum(Distribution.logcdf, x), 0)

    def logccdf(self, x: Array) -> Array:
        return np.minimum(self._log_sum(Distribution.logccdf, x), 0)

    def _weighted(self, shape: Shape) -> Iterator[tuple[Array, Distribution]]:
        """Each part's log weight, and the part, both ready to broadcast over `shape`."""
        for key, part in self.parts.items():
            yield lift(self.choice.logpdf(constant(key)), len(shape)), replace(part, size=shape)

    def _log_sum(self, f: Callable[[Distribution, Array], Array], x: Array) -> Array:
        """The weighted sum of the parts' `f` at x, on the log scale."""
        x = repeated(x, self.shape)
        terms = (
            np.where(weight == -np.inf, weight, weight + f(part, x))
            for weight, part in self._weighted(shape_of(x))
        )
        return reduce(np.logaddexp, terms)


def zero_inflated(p: Array, part: Distribution, *, size: Shape | None) -> Mixture:
    return Mixture.of(_choice(UNIVARIATE["bernoulli"], "p", p), {1: _ZERO, 0: part}, size)


def hurdle(p: Array, part: Distribution, *, size: Shape | None) -> Mixture:
    if part.is_discrete:
        part = replace(part, lower=np.maximum(part.ends[0], 1))
    return zero_inflated(p, part, size=size)


def mixture(w: Array, *parts: Distribution, size: Shape | None) -> Mixture:
    """`w` has a simplex along its last axis, or else holds probabilities of the first of two."""
    count, found = len(parts), describe(shape_of(w))
    if shape_of(w)[-1:] != (count,):
        if count > 2 or w.ndim > 2:
            raise BadValue(f"`w` needs a weight for each of {count} components, but is {found}.")
        return Mixture.of(
            _choice(UNIVARIATE["bernoulli"], "w", w), {1: parts[0], 0: parts[1]}, size
        )
    batch = common_shape(*(part.shape() for part in parts))
    if shape_of(w) == sized(batch, size, 1) == (2,):
        raise BadValue(
            "With two components and two elements, a vector of 2 could weigh either. For a "
            "simplex write `w[1]`, and for a probability for each element `cbind(w, 1 - w)`."
        )
    return Mixture.of(_choice(MULTIVARIATE["categorical"], "w", w), dict(enumerate(parts, 1)), size)


def _choice(family: Family, name: str, value: Array) -> Distribution:
    """The family's distribution, whose errors call its one parameter `name`."""
    [domain] = family.parameters.values()
    return Distribution(replace(family, parameters={name: domain}), [value])
