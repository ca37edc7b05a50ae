"""A grid's statements in one sequence: its table's columns, then `cross`, then `set`."""

from collections.abc import Collection
from dataclasses import dataclass

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place
from qoicheck_core.definition import fields as definition
from qoicheck_core.inputs.columns import Columns
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.syntax import Statement


@dataclass(frozen=True, eq=False)
class Grid:
    name: str
    rows: int | None
    crossed: tuple[Statement, ...]
    settings: tuple[Statement, ...]
    table: Columns | None = None
    is_data: bool = False  # Its rows are the user's own, so the fit's outputs keep their values.
    observes: bool = False  # Its outcomes are the observed ones, and not simulated.
    implied: frozenset[Statement] = frozenset()  # The settings that the user did not write.

    @classmethod
    def parse(cls, name: str, given: definition.Grid, grids: Collection[str]) -> Grid:
        """A grid without its table, whose columns depend on what all the statements read."""
        crossed, settings = (
            tuple(parse_statements(text, f"grids.{name}.{field}", grids))
            for field, text in (("cross", given.cross), ("set", given.set))
        )
        if len(crossed) + len(settings) > limits.NESTING:
            message = f"A grid has at most {limits.NESTING} statements."
            raise Place(f"grids.{name}").error(message)
        return cls(name, given.rows, crossed, settings)

    @property
    def columns(self) -> tuple[Statement, ...]:
        return tuple(self.table.statements.values()) if self.table else ()

    @property
    def statements(self) -> tuple[Statement, ...]:
        return *self.columns, *self.crossed, *self.settings

    @property
    def is_tabular(self) -> bool:
        """Whether its rows are others than the data's, however many there are."""
        return bool(self.table or self.crossed)

    @property
    def has_own_rows(self) -> bool:
        return self.is_tabular or self.rows is not None

    def sets(self, name: str) -> bool:
        return any(statement.name == name for statement in self.statements)

    def check_layout(self) -> None:
        if self.table and not self.table.rows:
            found = self.table.lengths or "there is none"
            raise self.table.place.error(f"The columns must be of one length, but {found}.")
        seen = {statement.name for statement in self.columns}
        for statement in self.crossed:
            if statement.name in seen:
                raise statement.place.error(f"The grid has a column `{statement.name}` already.")
            seen.add(statement.name)


REPLICATED = Grid("replicated data", None, (), (), is_data=True)
