"""The gap between the two log densities over a fit's draws, and the statements that cause it.

The gap is constant exactly when they are one model. Its SD is about how far the mismatch moves
the posterior, in posterior SDs.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.model.density.jacobians import changes_of_variables
from qoicheck_core.model.density.matching import Match, Matching
from qoicheck_core.model.density.statements import StatementDensities
from qoicheck_core.model.model import Model
from qoicheck_core.model.sides import Side
from qoicheck_core.records.density import DensityGap, Line, Mismatch
from qoicheck_core.stan.data import DataRejected, to_json
from qoicheck_core.stan.summands import Summands
from qoicheck_core.statistics.ranks import thin

_TO_FIND, _TO_MEASURE = 12, 100  # Draws, and to find a mismatch one more for each summand.
_ROUNDING, _OF_TERMS, _OF_COUNTS, _OF_A_JACOBIAN = 1e-6, 1e-9, 1e-13, 1e-4
_SDS_PER_SHARE = 2  # Cutting a small share off a normal's tail moves it by about twice that.
_UNCHECKED = DensityGap(distance=None)


class Densities:
    """The comparison for one model."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._statements = StatementDensities(model)

    def gap(self, data: Mapping[str, Array], side: Side) -> DensityGap:
        """The gap at the draws of a posterior side, whose fit was given `data`."""
        program = self._model.program
        if not (self._model.is_fitted_by_stan and program.can_resume):
            return _UNCHECKED
        with suppress(DefinitionError, DataRejected), np.errstate(all="ignore"):
            summands = Summands(program, to_json(data))
            counts = sum(np.abs(x).sum() for x in data.values() if x.dtype.kind == "i")
            few = _TO_FIND + len(summands.all)
            found = self._gap(summands, side, few, _OF_COUNTS * counts)
            if found.statements and few < min(side.draws, _TO_MEASURE):
                return self._gap(summands, side, _TO_MEASURE, _OF_COUNTS * counts)
            return found
        return _UNCHECKED

    def _gap(self, summands: Summands, side: Side, count: int, rounding: float) -> DensityGap:
        model, program = self._model, self._model.program
        side = side.at_draws(thin(side.draws, min(count, side.draws)))
        theirs, draws = summands.at(side.given)
        side.given = {**draws, **side.given}
        ours = self._statements.at(side)
        transforms = [name for name in ours if name in draws and name not in program.parameters]
        undrawn = program.parameters.keys() - ours.keys()
        changes = [*changes_of_variables(program, summands, draws, transforms, undrawn)]
        matching = Matching(model, summands, ours, changes)
        entries = [
            _Entry(values, match, summand.place)
            for values, match, summand in zip(theirs.T, matching.matches, summands.all, strict=True)
        ]
        for change in changes:
            counts = change.drawn <= matching.compared
            match = Match("counts" if counts else "unknown", sorted(change.drawn))
            entries.append(_Entry(-change.log_jacobian, match, None))
            rounding += _OF_A_JACOBIAN
        ours = {name: x for name, x in ours.items() if name in matching.compared}
        ledger, unchecked = _Ledger(ours, entries, rounding), tuple(sorted(matching.left_out))
        if not ours or not np.isfinite(theirs).all() or not ledger.can_tell:
            return DensityGap(distance=None, unchecked=unchecked)
        distance, each = ledger.gaps()
        found = (self._mismatch(name, gap, ledger.places_of(name)) for name, gap in each.items())
        return DensityGap(distance=distance, statements=tuple(found), unchecked=unchecked)

    def _mismatch(self, name: str, distance: float, places: Sequence[Place]) -> Mismatch:
        model = self._model
        declared = (model.program.outputs | model.program.data).get(name) or model.generative[name]
        return Mismatch(
            **dict(_line(model.generative[name].place)),
            name=name,
            distance=distance,
            through=tuple(_line(s.place) for s in self._statements.computed_for(name)),
            program=tuple(dict.fromkeys(map(_line, places or [declared.place]))),
        )


def _line(place: Place) -> Line:
    """The line from the place's column to the end of that statement."""
    text = (place.source or "")[(place.column or 1) - 1 :].partition(";")[0].strip()
    return Line(field=place.field, line=place.line, source=text[:200])


@dataclass(eq=False)
class _Entry:
    """A summand of the program at each draw."""

    values: Array
    match: Match
    place: Place | None


class _Ledger:
    """Each statement's log density, against the program's summands that are booked to it."""

    def __init__(self, ours: Mapping[str, Array], entries: list[_Entry], rounding: float) -> None:
        self._ours = ours
        self._inside = np.isfinite(sum(ours.values(), np.zeros(len(entries[0].values))))
        columns = [x[self._inside] for x in (*ours.values(), *(e.values for e in entries))]
        self._rounding = rounding + _ROUNDING + _OF_TERMS * np.abs(columns).max(initial=0)
        self._entries = [entry for entry in entries if self._sd(entry.values)]
        self._owner = {
            entry: owners[0]
            for entry in self._entries
            if entry.match.part == "counts" and (owners := entry.match.owners)
        }
        others = sum(entry not in self._owner for entry in self._entries)
        self.can_tell = len(self._inside) >= others + 2

    def gaps(self) -> tuple[float, dict[str, float]]:
        """The gap in all, and that of each statement that has one."""
        outside = {name: float(np.isinf(x).mean()) for name, x in self._ours.items()}
        total = np.sum([*map(self._balance, self._ours)], axis=0)
        sds = {}
        # Whatever the other summands add, it must not be what closes the gap.
        if whole := self._sd(total, "unknown", "left out") and self._sd(total, "unknown"):
            self._rebook()
            sds = {name: self._sd(self._balance(name), "unknown") for name in self._ours}
        each = {n: math.hypot(sds.get(n, 0), _SDS_PER_SHARE * outside[n]) for n in self._ours}
        if not (each := {name: gap for name, gap in each.items() if gap}):
            return 0, {}
        return math.hypot(whole, _SDS_PER_SHARE * (1 - self._inside.mean())), each

    def places_of(self, name: str) -> list[Place]:
        unknown = (e for e in self._entries if e.match.part == "unknown")
        own = [entry for entry, owner in self._owner.items() if owner == name]
        own = own or [entry for entry in unknown if entry.match.owners[:1] == [name]]
        return [entry.place for entry in own if entry.place]

    def _rebook(self) -> None:
        """Moves a summand to another statement wherever that leaves fewer of them with a gap."""

        def unbalanced(names: Sequence[str]) -> int:
            return sum(bool(self._sd(self._balance(name), "unknown")) for name in names)

        for entry in [*self._owner] * 2:
            for other in entry.match.owners:
                both = self._owner[entry], other
                before, self._owner[entry] = unbalanced(both), other
                if unbalanced(both) >= before:
                    self._owner[entry] = both[0]

    def _balance(self, name: str) -> Array:
        booked = (entry.values for entry, owner in self._owner.items() if owner == name)
        return sum(booked, -self._ours[name])

    def _sd(self, values: Array, *parts: str) -> float:
        """Its SD, less what the summands of those parts can explain. 0 if that is rounding."""
        free = (
            [entry.values for entry in self._entries if entry.match.part in parts] if parts else []
        )
        columns = np.column_stack([values, *free])[self._inside]
        if (freedom := len(columns) - 1 - len(free)) < 1:
            return 0
        columns = columns - columns.mean(axis=0)
        y, x = columns[:, 0], columns[:, 1:] / np.linalg.norm(columns[:, 1:], axis=0)
        if free:
            y = y - x @ np.linalg.lstsq(x, y)[0]
        sd = math.hypot(*y) / math.sqrt(freedom)
        return sd if sd > self._rounding else 0
