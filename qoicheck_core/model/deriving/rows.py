"""Refuses to use on other rows what the program computes from several rows at once.

Each derived name is computed again from some of the rows, and must keep its values there. Held-out
rows may be any. A grid needs that only of the first few, which allows lags and trends.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.language.arrays import BadValue, constant, real
from qoicheck_core.language.syntax import VARIATE, Derived, Law, Name
from qoicheck_core.model.deriving.laws import SiteLaw
from qoicheck_core.model.deriving.outcome_laws import OneNormalVector, Transformed
from qoicheck_core.model.deriving.routines import Computed
from qoicheck_core.model.model import Model
from qoicheck_core.model.row_axes import row_counts
from qoicheck_core.stan.syntax.printing import printed

type Lookup = Callable[[str], Array]  # A name's value at one draw.


def check_rows(model: Model, value: Lookup, *, holds_out: bool = False) -> None:
    for name in model.derived_in_order:
        if not (part := _Part.of(model, name, value)):
            continue
        if holds_out and not part.holds_on(np.arange(part.count)[::-2], is_start=False):
            raise part.place.error(
                f"`{name}` depends on a row's position or on other rows, so it would change when "
                "rows are held out. Give the program what it needs of them, such as a time or a "
                "lag, as a column of the data. Cross-validation without `folds` needs no change."
            )
        for grid in _moving(model, name):
            ends = {part.count - 1, part.count // 2, 2, 1} & {*range(1, part.count)}
            if not all(part.holds_on(np.arange(end), is_start=True) for end in ends):
                remedy = f"give `{name}` in `set`"
                if name in model.outcomes:
                    remedy = "name that part in `transformed data`, and give it in `set`"
                raise Place(f"grids.{grid}").error(
                    f"The program computes `{name}` from all the rows at once, so it would learn "
                    f"from this grid in place of the fitted data. To avoid that, {remedy}."
                )
            break


def _moving(model: Model, name: str) -> Iterator[str]:
    """The grids on which it is computed from other covariates than the fitted ones."""
    counts, declared = row_counts(model), model.program.data
    behind = model.needed_by([name]) - {*model.outcomes}
    read = {n for n in behind if n not in declared or counts & {*declared[n].sizes}}
    read -= {*model.of_prior()}
    for key in model.definition.grids:
        grid = model.grids[key]
        if not grid.sets(name) and (grid.has_own_rows or any(map(grid.sets, read))):
            yield key


class _Part:
    """A derived name that has a value for each row. That of an outcome is its log density."""

    def __init__(self, model: Model, name: str, value: Lookup, source: SiteLaw | Computed) -> None:
        self._model, self._name, self._value, self._source = model, name, value, source
        self._counts, self._types = row_counts(model), source.code.types
        self.place = source.code.program.place(self._types[name].at)

    @classmethod
    def of(cls, model: Model, name: str, value: Lookup) -> _Part | None:
        own = model.generative[name].expression
        source = (own.routine or own.law) if isinstance(own, Derived) else None
        source = source.law if isinstance(source, Transformed) else source
        is_outcome = isinstance(source, SiteLaw) and name in model.outcomes
        if isinstance(source, SiteLaw | Computed) and (is_outcome or isinstance(source, Computed)):
            part = cls(model, name, value, source)
            return part if part._axes(name)[:1] == [1] else None
        return None

    @property
    def count(self) -> int:
        with suppress(DefinitionError):
            return int(self._value(self._name).shape[1])
        return 0

    def holds_on(self, rows: Array, *, is_start: bool) -> bool:
        """Whether it is the same there. Where those rows cannot stand alone, it has no say."""
        if is_start and isinstance(self._source, OneNormalVector):
            return True  # The density of each element is given the others.
        with suppress(BadValue, DefinitionError), np.errstate(all="ignore"):
            whole, part = self._computed(self._name, None), self._computed(self._name, rows)
            if is_start:
                whole = whole[:, : part.shape[1]]
            elif whole.size % self.count == 0:
                whole = whole.reshape(self.count, -1)[rows]
            return whole.size == part.size and np.allclose(
                whole.ravel(), part.ravel(), 1e-5, 1e-9, equal_nan=True
            )
        return True

    def _axes(self, name: str) -> list[int]:
        shape = self._types[name].shape if name in self._types else ()
        return [i for i, size in enumerate(shape, start=1) if printed(size) in self._counts]

    def _computed(self, name: str, rows: Array | None) -> Array:
        own = self._model.generative[name].expression
        assert isinstance(own, Derived)
        inputs = {
            key: self._on(use.name, None if key in own.learnt else rows)
            for key, use in zip(own.names, own.inputs, strict=True)
            if isinstance(use, Name)
        }
        if isinstance(own.law, Law):
            return own.law.pointwise(inputs | {VARIATE: self._on(name, rows)})
        assert own.routine
        return own.routine(inputs)

    def _on(self, name: str, rows: Array | None) -> Array:
        x, statement = np.asarray(real(self._value(name))), self._model.generative.get(name)
        if rows is None:
            return x
        if name in self._counts:
            return constant(len(rows))
        own = statement and statement.expression
        is_computed = isinstance(own, Derived) and isinstance(own.routine, Computed)
        if is_computed and not self._axes(name):
            return self._computed(name, rows)
        for axis in self._axes(name):
            x = x.take(rows, axis)
        return x
