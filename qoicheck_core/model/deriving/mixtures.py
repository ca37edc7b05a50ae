"""Reads a density of one number as a mixture of known distributions and point masses.

It is run with all its known densities but one set to 0, which shows the weight of that one. A
hurdle or a `log_mix` is so drawn from exactly, and far faster than by inversion.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import constant
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.applied import Distribution
from qoicheck_core.language.distributions.univariate import UNIVARIATE
from qoicheck_core.stan.lanes.machine import Frame

_DISCRETE = {name for name, family in UNIVARIATE.items() if family.is_discrete}


@dataclass(frozen=True)
class _Call:
    """A known density in some lanes, and which of each lane's components it is."""

    lanes: Array
    component: Array
    family: str
    arguments: Sequence[Array]

    def distribution(self, chosen: Array | slice = slice(None)) -> Distribution:
        arguments = [x if len(x) == 1 else x[chosen] for x in self.arguments]
        return Distribution(DISTRIBUTIONS[self.family], arguments)


class Mixture:
    """`log_density` gives the density in a frame's lanes, at a candidate."""

    probes: tuple[float, ...] = 0.371_927_464_1, 0.058_112_358_7, 0.904_142_135_6
    atoms: tuple[float, ...] = 0.0, 1.0
    is_discrete = False

    def __init__(self, frame: Frame, log_density: Callable[[Frame, Array], Array]) -> None:
        self._frame, self._log_density = frame, log_density
        self._calls = self._run(self.probes[0], -1)[1]
        components = max((int(call.component.max()) + 1 for call in self._calls), default=0)
        weights = [self._run(self.probes[0], component)[0] for component in range(components)]
        self._weights = np.reshape(weights, (components, frame.lanes.count))

    @cached_property
    def _shares(self) -> Array:
        """The probability of each component, and then of each atom."""
        return np.vstack([self._weights, *map(self._atom, self.atoms)])

    def is_exact(self) -> bool:
        """Whether the shares sum to 1, and the mixture has the density's values where it lies."""
        if not self._calls or not np.allclose(self._shares.sum(axis=0), 1, atol=1e-7):
            return False
        count = self._frame.lanes.count
        for x in (*map(constant, self.probes[1:]), self.sample(np.random.default_rng(0))):
            x = np.broadcast_to(np.where(np.isin(x, self.atoms), self.probes[-1], x), count)
            found = np.exp(self._log_density(self._frame, x))
            if not np.allclose(self._density(x), found, 1e-6, 1e-300):
                return False
        return True

    def sample(self, rng: Generator) -> Array:
        cumulative = self._shares.cumsum(axis=0)
        chosen = (cumulative[:-1] < rng.random(cumulative.shape[1]) * cumulative[-1]).sum(axis=0)
        found = np.take(self.atoms, chosen - len(self._weights), mode="clip")
        for call in self._calls:
            if (own := chosen[call.lanes] == call.component).any():
                found[call.lanes[own]] = self._draw(call, own, rng)
        return found

    def mean(self) -> Array:
        of_atoms = np.array(self.atoms) @ self._shares[len(self._weights) :]
        return of_atoms + self._summed(lambda call: call.distribution().mean())

    def _draw(self, call: _Call, chosen: Array, rng: Generator) -> Array:
        return call.distribution(chosen).sample(rng, int(chosen.sum()))

    def _density(self, x: Array) -> Array:
        return self._summed(lambda call: np.exp(call.distribution().logpdf(x[call.lanes])))

    def _summed(self, f: Callable[[_Call], Array]) -> Array:
        total = np.zeros(self._frame.lanes.count)
        for call in self._calls:
            np.add.at(total, call.lanes, self._weights[call.component, call.lanes] * f(call))
        return total

    def _atom(self, x: float) -> Array:
        """The mass at x, in the lanes where the density does not ask a known one there."""
        mass, calls = self._run(x, -1)
        for call in calls:
            mass[call.lanes] = 0
        return mass

    def _run(self, x: float, kept: int) -> tuple[Array, list[_Call]]:
        """The density at x if only that component is 1, and the known densities that it asks."""
        outer, calls = self._frame.lanes, []
        seen = np.zeros(outer.count, int)

        def intercept(
            frame: Frame, family: str, variate: Array, arguments: Sequence[Array]
        ) -> Array | None:
            is_alike = (family in _DISCRETE) == self.is_discrete and (variate == x).all()
            if not is_alike or any(a.ndim > 1 for a in (variate, *arguments)):
                return None
            lanes = frame.lanes.within(outer)
            component = seen[lanes] + np.arange(len(lanes)) - np.searchsorted(lanes, lanes)
            np.add.at(seen, lanes, 1)
            calls.append(_Call(lanes, component, family, arguments))
            return np.where(component == kept, 0, -np.inf)

        frame = replace(self._frame, machine=replace(self._frame.machine, intercept=intercept))
        found = np.exp(np.nan_to_num(self._log_density(frame, constant(x)), nan=-np.inf))
        return np.broadcast_to(found, outer.count).copy(), calls


class CountMixture(Mixture):
    """One of counts. Their 0 has a mass of its own, which inflates it or makes it a hurdle."""

    probes, atoms, is_discrete = (7.0, 2.0, 1.0), (0.0,), True

    @cached_property
    def _shares(self) -> Array:
        above = self._weights.copy()
        for call in self._calls:
            at_zero = call.distribution().logpdf(constant(0))
            above[call.component, call.lanes] *= -np.expm1(at_zero)
        at_zero = np.exp(self._log_density(self._frame, constant(0)))
        return np.vstack([above, at_zero])

    def _draw(self, call: _Call, chosen: Array, rng: Generator) -> Array:
        """Inversion is slower than a plain draw, so it only replaces those that are 0."""
        found = super()._draw(call, chosen, rng).astype(float)
        if (is_zero := found == 0).any():
            positive = replace(
                call.distribution(np.flatnonzero(chosen)[is_zero]), lower=constant(1)
            )
            found[is_zero] = positive.sample(rng, int(is_zero.sum()))
        return found
