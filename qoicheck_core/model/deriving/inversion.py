"""Draws from a density of one number that is known only by its values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue, check_size

# The log density at a candidate for each of those lanes.
type LogDensity = Callable[[Array, Array], Array]

_MOST_COUNT = 20_000
_OFF_ONE, _OFF_ONE_ON_A_LINE = 1e-5, 0.02
_COARSE = np.sinh(np.linspace(-16, 16, 33)) / 100 + 1e-3
_HALVINGS = 26
# The cells' edges, in half widths from the mode. The far ones are for heavy tails.
_NEAR = np.sinh(np.linspace(0, np.arcsinh(300), 80))
_FAR = np.concatenate([_NEAR, np.geomspace(300, 1e10, 80)[1:]])
_GOLDEN = (3 - 5**0.5) / 2


class NotNormalised(BadValue):
    def __init__(self, total: float) -> None:
        super().__init__(
            f"The density sums to {total:.4g} over the outcome's values, and not to 1."
        )


@dataclass(frozen=True)
class OverIntegers:
    """The search goes up from `least`, and drops each lane once it has its answer."""

    log_density: LogDensity
    count: int
    least: int

    def sample(self, rng: Generator) -> Array:
        found = np.empty(self.count)
        for k, lanes, _ in self._masses(rng.random(self.count) * (1 - _OFF_ONE / 100)):
            found[lanes] = k
        return found

    def mean(self) -> Array:
        found = np.zeros(self.count)
        for k, lanes, mass in self._masses(np.full(self.count, 1 - _OFF_ONE / 100)):
            found[lanes] += k * mass
        return found

    def _masses(self, wanted: Array) -> Iterator[tuple[int, Array, Array]]:
        lanes, total = np.arange(self.count), np.zeros(self.count)
        for k in range(self.least, self.least + _MOST_COUNT):
            try:
                mass = np.exp(
                    np.nan_to_num(self.log_density(np.full(1, k * 1.0), lanes), nan=-np.inf)
                )
            except BadValue:  # An index out of range, as at 0 where categories start from 1.
                if k == self.least:
                    continue
                break
            yield k, lanes, mass
            if (total := total + mass).max() > 1 + _OFF_ONE:
                raise NotNormalised(total.max())
            going = total < wanted[lanes]
            if not len(lanes := lanes[going]):
                return
            total = total[going]
        raise NotNormalised(total.min())


@dataclass(frozen=True)
class OverTheLine:
    """It finds each lane's mode and width, and then sums cells that widen away from the mode."""

    log_density: LogDensity
    count: int

    def sample(self, rng: Generator) -> Array:
        edges, masses = self._cells
        cumulative, lanes = masses.cumsum(axis=0), np.arange(self.count)
        cell = (cumulative[:-1] < rng.random(self.count) * cumulative[-1]).sum(axis=0)
        low, high = edges[cell, lanes], edges[cell + 1, lanes]
        return low + rng.random(self.count) * (high - low)

    def mean(self) -> Array:
        edges, masses = self._cells
        return (masses * (edges[1:] + edges[:-1]) / 2).sum(axis=0) / masses.sum(axis=0)

    def _at(self, x: Array) -> Array:
        found = self.log_density(x, np.arange(self.count))
        return np.broadcast_to(np.where(np.isfinite(found), found, -np.inf), self.count)

    @cached_property
    def _cells(self) -> tuple[Array, Array]:
        check_size((len(_NEAR) // 2, self.count))
        mode, top = self._mode()
        widths = [self._width(mode, top, side) / 2 for side in (-1, 1)]
        for steps in (_NEAR, _FAR):
            below, above = (width * steps[:, np.newaxis] for width in widths)
            edges = np.vstack([mode - below[::-1], (mode + above)[1:]])
            middles = (edges[1:] + edges[:-1]) / 2
            masses = np.exp([*map(self._at, middles)]) * np.diff(edges, axis=0)
            total = masses.sum(axis=0)
            if (total > 1 - _OFF_ONE_ON_A_LINE / 10).all():
                break
        if not (np.abs(total - 1) < _OFF_ONE_ON_A_LINE).all():
            raise NotNormalised(total[np.argmax(np.abs(np.nan_to_num(total) - 1))])
        return edges, masses

    def _mode(self) -> tuple[Array, Array]:
        """By a coarse scan, and then a golden-section search."""
        scanned = np.array([self._at(np.full(1, x)) for x in _COARSE])
        best = scanned.argmax(axis=0).clip(1, len(_COARSE) - 2)
        low, mode, high = (_COARSE[best + step] for step in (-1, 0, 1))
        top = self._at(mode)
        for _ in range(_HALVINGS):
            is_above = high - mode > mode - low
            probe = mode + _GOLDEN * (np.where(is_above, high, low) - mode)
            is_better = (found := self._at(probe)) > top
            beaten = np.where(is_better, mode, probe)
            low, high = np.where(is_above == is_better, [beaten, high], [low, beaten])
            mode, top = np.where(is_better, probe, mode), np.maximum(found, top)
        return mode, top

    def _width(self, mode: Array, top: Array, side: int) -> Array:
        """How far to that side the log density has fallen by 1."""
        low, high = np.full(self.count, -20.0), np.full(self.count, 20.0)
        for _ in range(7):
            middle = (low + high) / 2
            is_within = self._at(mode + side * np.exp(middle)) > top - 1
            low, high = np.where(is_within, [middle, high], [low, middle])
        return np.exp(low)
