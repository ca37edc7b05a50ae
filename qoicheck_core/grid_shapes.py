"""The shapes that names take on a grid, which follow from their shapes in the fitted data."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qoicheck_core.language.arrays import (
    Array,
    BadValue,
    Shape,
    check_size,
    describe,
    lift,
    shape_of,
)
from qoicheck_core.language.syntax import Statement
from qoicheck_core.namespace import Grid


@dataclass(frozen=True)
class FittedShapes:
    """`rows` is the length of the outcome, or None if that is a single number."""

    shapes: Mapping[str, Shape]
    rows: int | None

    def shaping(self, statement: Statement, grid: Grid | None) -> "Shaping":
        return Shaping(
            statement, grid, self.shapes.get(statement.name) if grid else None, self.rows
        )


@dataclass(frozen=True)
class Shaping:
    """How one statement's value is fitted to a grid. Off a grid, it changes nothing."""

    statement: Statement
    grid: Grid | None
    fitted: Shape | None
    fitted_rows: int | None

    @property
    def _replaces(self) -> bool:
        return self.grid is not None and self.statement in self.grid.statements

    @property
    def _rows(self) -> int | None:
        """The length that the name must have, if the grid states one and the name is by row."""
        by_row = self.fitted and self.fitted[0] == self.fitted_rows
        return self.grid.rows if self.grid and by_row else None

    @property
    def fill(self) -> Shape:
        """The shape that a single number stands for."""
        if self.grid is None or self.fitted is None:
            return ()
        if self._replaces:
            return (self._rows, *self.fitted[1:]) if self._rows else self.fitted
        one_observation = self.statement.drawn and self.fitted_rows is None and not self.fitted
        return (self.grid.rows,) if one_observation and self.grid.rows else ()

    def resize(self, size: Shape) -> Shape:
        """In `response`, a `size=` that means 'one for each row' follows the grid's rows."""
        follows = self._rows and not self._replaces and size[:1] == (self.fitted_rows,)
        return (self._rows or 0, *size[1:]) if follows else size

    def finish(self, value: Array) -> Array:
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
        if self._rows and self.statement.place.field == "response" and shape[0] != self._rows:
            raise self.statement.place.error(
                f"{found}, but the grid has {self._rows} rows. "
                "Set each covariate and size that it reads, as in `x = 1` or `N = rows`."
            )
        return value
