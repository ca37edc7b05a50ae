"""Compares a stanli model's log density and outputs with the interpreter's."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, EngineFault
from qoicheck_core.stan.data import broken_bound
from qoicheck_core.stan.engine import Point
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.stanli_engine import StanliPosterior
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.witness.interpreted import Evaluation, Interpreted, draw_of, outputs_only
from qoicheck_core.statistics.ranks import thin


@dataclass(frozen=True)
class _Tolerance:
    density: float  # Less moves no posterior by an amount that could be seen.
    of_density: float
    of_fall: float  # From the highest point, away from the draws. Rewrites round better there.
    output: float
    of_output: float


_ROUNDING = _Tolerance(1e-6, 1e-9, 1e-4, 1e-11, 1e-7)
# An adaptive solver takes other steps when it also follows the gradients.
_SOLVING = _Tolerance(0.02, 1e-4, 0.05, 1e-4, 1e-3)
_SOLVERS = re.compile(r"(ode|dae|integrate|algebra|solve|laplace)(_\w+)?")
_NUDGE, _NUDGES, _TIMES_THE_NOISE = 1e-13, 12, 100
_NUMBERS_AT_ONCE = 2**22


@lru_cache(maxsize=8)
def _tolerance_for(program: Program) -> _Tolerance:
    names = {call.name for call in tree.calls_in(program.tree)} - program.scope.functions.keys()
    return _SOLVING if any(map(_SOLVERS.fullmatch, names)) else _ROUNDING


class Witness:
    """Raises `EngineFault` where the two differ, and `DefinitionError` for wrong sizes.

    Gradients need no witness. With the right density, a wrong one makes NUTS slow, and not wrong.
    """

    def __init__(self, posterior: StanliPosterior) -> None:
        self._posterior, self._program = posterior, posterior.program
        self._tolerance = _tolerance_for(posterior.program)
        self._rng = np.random.default_rng(posterior.seed)

    @cached_property
    def _interpreted(self) -> Interpreted:
        return Interpreted(self._program, self._posterior.data, self._posterior.seed)

    @cached_property
    def _outputs_only(self) -> StanliPosterior:
        return outputs_only(self._program, self._posterior.data, self._posterior.seed)

    def confirm_start(self, points: int) -> None:
        """Confirms the density before any sampling, at points like those that chains start from."""
        positions = self._scattered(np.empty((0, self._posterior.dimensions)), points)
        found = self._interpreted.at(positions)
        if not any(np.isfinite(e.log_density) or e.error for e in found):
            self._interpreted.refuse_wrong_sizes(positions[0])
        self._confirm_density(positions, [e.log_density for e in found], draws=0)

    def confirm(self, draws: Mapping[str, Array], count: int, others: int) -> None:
        """Confirms a fit at `count` of its draws, and the density at `others` away from them.

        Without those, a region that the chain avoids only by stanli's mistake would not be seen.
        """
        total = len(next(iter(draws.values())))
        points = [draw_of(draws, i) for i in thin(total, min(count, total))]
        placed = [(point, q) for point in points if (q := self._position(point)) is not None]
        own = np.reshape([q for _, q in placed], (len(placed), self._posterior.dimensions))
        positions, densities = np.vstack([own, self._scattered(own, others)]), []
        step = max(1, _NUMBERS_AT_ONCE // max(self._posterior.width, 1))
        for start in range(0, len(positions), step):
            within = placed[start : start + step]
            found = self._interpreted.at(positions[start : start + step], len(within))
            for i, ((point, position), evaluation) in enumerate(zip(within, found, strict=False)):
                found[i] = self._confirm_draw(point, position, evaluation)
            self._confirm_random_outputs(own[start : start + step])
            densities += [evaluation.log_density for evaluation in found]
        self._confirm_density(positions, densities, len(own))
        for declared in self._program.constrained_transforms:
            if broken := broken_bound(declared, draws):
                raise EngineFault(f"stanli took a draw that Stan rejects: {broken}")

    def _position(self, draw: Point) -> Array | None:
        """None for a draw that has rounded to its bound, and so cannot be taken back."""
        with suppress(DefinitionError):
            position = self._posterior.position({n: draw[n] for n in self._program.parameters})
            return position if np.isfinite(position).all() else None
        return None

    def _scattered(self, draws: Array, count: int) -> Array:
        """Points from -2 to 2 as Stan starts, and about as many some SDs from the draws."""
        points = self._rng.uniform(-2, 2, (count, draws.shape[1]))
        if len(draws) > 1:
            is_near = self._rng.random(count) < 0.5
            points[is_near] = draws.mean(axis=0) + 3 * draws.std(axis=0, ddof=1) * points[is_near]
        return points

    def _confirm_density(self, positions: Array, densities: Sequence[float], draws: int) -> None:
        """The first `draws` points are the fit's. Only differences count, since `~` drops terms."""
        plain, fast = np.array(densities), np.array([*map(self._posterior.log_density, positions)])
        is_plain, is_fast, tolerance = np.isfinite(plain), np.isfinite(fast), self._tolerance
        if (is_fast & ~is_plain)[:draws].any():
            raise EngineFault("stanli took a draw at which the program has no density")
        # The interpreter tests no constraints, and a solver may give up where it needs gradients.
        may_reject = self._program.constrained_transforms or tolerance is _SOLVING
        if (is_plain & ~is_fast).sum() > 1 and not may_reject:
            raise EngineFault("stanli finds no density at points where the program has one")
        if (usable := np.flatnonzero(is_plain & is_fast)).size < 2:
            return
        top = usable[plain[usable].argmax()]
        ours, theirs = plain[usable] - plain[top], fast[usable] - fast[top]
        allowed = tolerance.density + tolerance.of_density * np.abs(plain[usable])
        allowed += np.where(usable < draws, 0, tolerance.of_fall * np.abs(ours))
        for i in np.flatnonzero(np.abs(ours - theirs) > allowed):
            noise = self._noise(positions[usable[i]]) + self._noise(positions[top])
            if abs(ours[i] - theirs[i]) > allowed[i] + noise:
                raise EngineFault(
                    f"between two points, stanli's log density changes by {theirs[i]:.7g} where "
                    f"the program's changes by {ours[i]:.7g}"
                )

    def _confirm_draw(self, stored: Point, position: Array, found: Evaluation) -> Evaluation:
        """Confirms the outputs that take no random numbers. Gives what holds the density."""
        if found.error:
            raise EngineFault(f"stanli goes on where the program stops ({found.error})")
        if np.isnan(found.log_density):
            self._interpreted.refuse_wrong_sizes(position)
            if self._program.random_outputs:  # Its own random numbers may have overflowed.
                return self._interpreted.at(position[np.newaxis])[0]
        for name in stored.keys() - self._program.random_outputs:
            if (differs := self._differences(stored[name], found.outputs[name])).any():
                gaps = np.abs(stored[name] - found.outputs[name])
                if (differs := differs & ~(gaps <= self._noise(position, name))).any():
                    raise _wrong_output(name, stored[name], found.outputs[name], differs)
        return found

    def _confirm_random_outputs(self, positions: Array) -> None:
        """Draws them again on both, from one seed."""
        if not (self._program.random_outputs and len(positions)) or self._posterior.switches:
            return
        fast, plain = (
            posterior.outputs_at(positions).named(self._program, len(positions))
            for posterior in (self._posterior, self._outputs_only)
        )
        for name in self._program.random_outputs:
            if (differs := self._differences(fast[name], plain[name])).any():
                raise _wrong_output(name, fast[name], plain[name], differs)

    def _differences(self, fast: Array, plain: Array) -> Array:
        tolerance = self._tolerance
        return ~np.isclose(fast, plain, tolerance.of_output, tolerance.output, equal_nan=True)

    def _noise(self, position: Array, output: str = "") -> float:
        """How far rounding can move the density, or an output: far, if it is ill-conditioned."""
        [here] = self._interpreted.at(position[np.newaxis])

        def nudged(name: str) -> Array:
            value = here.outputs[name]
            return value * (1 + _NUDGE * self._rng.standard_normal(value.shape))

        points = [{name: nudged(name) for name in self._program.parameters} for _ in range(_NUDGES)]
        try:
            nearby = np.array([position, *map(self._interpreted.position, points)])
        except DefinitionError:  # The point is within rounding of a bound.
            return np.inf
        found = self._interpreted.at(nearby, len(nearby) if output else 0)
        values = [e.outputs[output] if output else e.log_density for e in found if not e.error]
        return _TIMES_THE_NOISE * float(np.nan_to_num(np.ptp(np.array(values), axis=0)).max())


def _wrong_output(name: str, fast: Array, plain: Array, differs: Array) -> EngineFault:
    theirs, ours = fast[differs][0], plain[differs][0]
    return EngineFault(f"stanli gives `{name}` as {theirs:.7g} where the program has {ours:.7g}")
