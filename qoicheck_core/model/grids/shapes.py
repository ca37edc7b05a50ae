"""The shapes that names take on a grid, which follow from their shapes in the fitted data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.language.arrays import (
    BadValue,
    Shape,
    check_size,
    describe,
    lift,
    shape_of,
    size_of,
)
from qoicheck_core.language.syntax import Statement
from qoicheck_core.model.grids.grid import Grid


@dataclass(frozen=True)
class FittedShapes:
    """The shapes in the fitted data. `rows` is the outcome's length, or None for one number."""

    shapes: Mapping[str, Shape]
    rows: int | None

    def is_by_row(self, name: str) -> bool:
        return self.shapes.get(name, ())[:1] == (self.rows,)

    def shaping(self, statement: Statement, grid: Grid, rows: int | None) -> Shaping:
        """How a rule's value is shaped on a grid. `rows` is None if it keeps the data's."""
        return Shaping(statement, grid, rows, self.shapes.get(statement.name), self.rows)


def lengths_of(grid: Grid, crossed: Sequence[Array]) -> Shape:
    """The table's rows, then the length of each crossed vector. The last varies fastest."""
    lengths = [(grid.table.rows if grid.table else None) or 1]
    for statement, vector in zip(grid.crossed, crossed, strict=True):
        if vector.ndim > 2 or not vector.size:
            found = describe(shape_of(vector))
            raise statement.place.error(
                f"`cross` takes vectors, but `{statement.name}` is {found}."
            )
        lengths.append(size_of(vector))
    place, rows = Place(f"grids.{grid.name}"), math.prod(lengths)
    if rows > limits.GRID_ROWS:
        raise place.error(f"The grid has {rows:,} rows, and may have {limits.GRID_ROWS:,}.")
    if grid.rows not in (None, rows):
        raise place.error(f"`rows` is {grid.rows}, but its columns give {rows}. Remove `rows`.")
    return tuple(lengths)


def spread(value: Array, statement: Statement, lengths: Shape, axis: int) -> Array:
    """Repeats a column or a crossed vector over all the combinations."""
    if value.ndim == 1:
        value = np.broadcast_to(value[:, np.newaxis], (len(value), lengths[axis]))
    if value.shape[1] != lengths[axis]:
        raise statement.place.error(f"The length of `{statement.name}` differs between draws.")
    before, after = math.prod(lengths[:axis]), math.prod(lengths[axis + 1 :])
    if before == after == 1:
        return np.asarray(value)
    try:
        shape = check_size((len(value), math.prod(lengths), *value.shape[2:]))
    except BadValue as error:
        raise statement.place.error(str(error)) from None
    repeated = (len(value), before, lengths[axis], after, *value.shape[2:])
    return np.broadcast_to(np.asarray(value)[:, None, :, None], repeated).reshape(shape)


@dataclass(frozen=True)
class Shaping:
    """How one statement's value is fitted to a grid. Off a grid, it changes nothing."""

    statement: Statement
    grid: Grid | None = None
    rows: int | None = None
    fitted: Shape | None = None
    fitted_rows: int | None = None

    @property
    def _replaces(self) -> bool:
        return self.grid is not None and self.statement in self.grid.settings

    @property
    def _rows(self) -> int | None:
        """The length that the name must have, if the grid states one and the name is by row."""
        by_row = self.fitted and self.fitted[0] == self.fitted_rows
        return self.rows if by_row else None

    @property
    def fill(self) -> Shape:
        """The shape that a single number stands for."""
        if self.grid is None or self.fitted is None:
            return ()
        if self._replaces:
            return (self._rows, *self.fitted[1:]) if self._rows else self.fitted
        one_observation = self.statement.drawn and self.fitted_rows is None and not self.fitted
        return (self.rows,) if one_observation and self.rows else ()

    def resize(self, size: Shape) -> Shape:
        """A `size=` on the grid. In `response`, 'one for each row' follows the grid's rows."""
        follows = self._rows and not self._replaces and size[:1] == (self.fitted_rows,)
        return (self._rows or 0, *size[1:]) if follows else size

    def finish(self, value: Array, *, is_covariate: bool) -> Array:
        if self.grid is None or self.fitted is None:
            return value
        if self._replaces and not shape_of(value):
            try:
                shape = check_size((len(value), *self.fill))
            except BadValue as error:
                raise self.statement.place.error(str(error)) from None
            value = np.broadcast_to(lift(value, len(self.fill)), shape)
        shape = shape_of(value)
        found = f"On the grid `{self.grid.name}`, `{self.statement.name}` is {describe(shape)}"
        if self.fitted and len(shape) != len(self.fitted):
            raise self.statement.place.error(
                f"{found}, but in the data it is {describe(self.fitted)}. "
                "Check its `size=` and the grid's `rows`."
            )
        if self._rows and self._replaces and is_covariate and shape[0] != self._rows:
            raise self.statement.place.error(f"{found}, but the grid has {self._rows} rows.")
        if self._rows and self.statement.place.field == "response" and shape[0] != self._rows:
            raise self.statement.place.error(
                f"{found}, but the grid has {self._rows} rows. "
                "Set each covariate and size that it reads, as in `x = 1` or `N = rows`."
            )
        return value
