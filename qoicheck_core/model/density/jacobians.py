"""The Jacobian between the program's parameters and the transforms of them that `prior` draws.

A non-centred program has a density for `z`, where `prior` has one for `gamma = tau * z`.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.summands import Summands
from qoicheck_core.stan.syntax.dependence import behind

_STEP = 1e-4  # Of a parameter's SD.
_MOST_DENSE = 50  # Elements that are moved one at a time.
_OF_FULL_DIMENSION = "real", "vector", "row_vector", "matrix", "ordered", "positive_ordered"


@dataclass(frozen=True)
class ChangeOfVariables:
    drawn: frozenset[str]
    parameters: frozenset[str]
    log_jacobian: Array  # At each draw.


def changes_of_variables(
    program: Program,
    summands: Summands,
    draws: Mapping[str, Array],
    transforms: Collection[str],
    undrawn: Collection[str],
) -> Iterator[ChangeOfVariables]:
    """Each set of drawn `transforms` that stands one to one for some `undrawn` parameters."""
    groups: list[tuple[set[str], set[str]]] = []
    for name in transforms:
        drawn, free = {name}, behind([name], summands.sources) & {*undrawn}
        for group in [group for group in groups if group[1] & free]:
            groups.remove(group)
            drawn, free = drawn | group[0], free | group[1]
        groups.append((drawn, free))
    for drawn, free in groups:
        sizes = {sum(draws[name][0].size for name in names) for names in (drawn, free)}
        is_plain = all(program.parameters[n].type.base in _OF_FULL_DIMENSION for n in free)
        if is_plain and len(sizes) == 1 and sizes != {0}:
            found = _Transform(program, summands, draws, sorted(drawn), sorted(free)).log_jacobian()
            if np.isfinite(found).all():
                yield ChangeOfVariables(frozenset(drawn), frozenset(free), found)


@dataclass(frozen=True)
class _Transform:
    program: Program
    summands: Summands
    draws: Mapping[str, Array]
    drawn: list[str]
    free: list[str]

    def log_jacobian(self) -> Array:
        """By central differences. NaN if it is neither diagonal nor small."""
        steps = self._steps()
        count, size = steps.shape
        uneven = steps * np.random.default_rng(0).uniform(0.5, 1, steps.shape)
        slopes, again = (self._change(step) / step for step in (steps, uneven))
        if np.allclose(slopes, again, rtol=1e-5, atol=0):
            return np.log(np.abs(slopes)).sum(axis=1)
        if size > _MOST_DENSE:
            return np.full(count, np.nan)
        columns = [
            self._change(steps * unit) / steps[:, [i]] for i, unit in enumerate(np.eye(size))
        ]
        return np.linalg.slogdet(np.stack(columns, axis=-1)).logabsdet

    def _steps(self) -> Array:
        steps = {}
        for name in self.free:
            x = self.draws[name]
            is_bounded = self.program.parameters[name].type.bounds
            steps[name] = _STEP * np.minimum(x.std(axis=0), np.abs(x) if is_bounded else np.inf + x)
        return _side_by_side(steps, self.free)

    def _change(self, steps: Array) -> Array:
        """Half the change in the drawn names, from a step back to a step forward."""
        ends = np.cumsum([self.draws[name][0].size for name in self.free])
        parts = dict(zip(self.free, np.split(steps, ends[:-1], axis=1), strict=True))

        def at(sign: int) -> Array:
            draws = self.draws
            moved = {n: draws[n] + sign * x.reshape(draws[n].shape) for n, x in parts.items()}
            return _side_by_side(self.summands.at({**draws, **moved})[1], self.drawn)

        return (at(1) - at(-1)) / 2


def _side_by_side(values: Mapping[str, Array], names: list[str]) -> Array:
    return np.column_stack([values[name].reshape(len(values[name]), -1) for name in names])
