"""The names that a definition defines, parsed and checked before anything is evaluated."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from qoicheck_core import limits
from qoicheck_core.definition import Definition
from qoicheck_core.errors import Place, suggestion
from qoicheck_core.language.parser import parse_expression, parse_statements
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.language.syntax import Name, Statement, names_in
from qoicheck_core.language.tokens import IDENTIFIER
from qoicheck_core.stan.program import Program

ROWS = "rows"
BLOCKS = ("prior", "data", "response")


@dataclass(frozen=True, eq=False)
class Grid:
    name: str
    rows: int | None
    statements: tuple[Statement, ...]

    def sets(self, name: str) -> bool:
        return any(statement.name == name for statement in self.statements)


class Namespace:
    """`model` holds the statements of the three blocks, and `statements` the quantities too."""

    def __init__(self, definition: Definition, program: Program) -> None:
        self.program = program
        self.outputs = dict(program.outputs)
        self.statements: dict[str, Statement] = {}
        for block in BLOCKS:
            for statement in parse_statements(getattr(definition, block), block):
                self.add(statement)
        self.model = dict(self.statements)
        self.quantities: list[str] = []
        for name, text in definition.quantities.items():
            place = _named(name, f"quantities.{name}")
            self.quantities.append(name)
            if text.strip() != name:  # `tau: tau` only lists a name that exists.
                self.add(Statement(place, name, parse_expression(text, place.field)))
        self.grids = {}
        for name, grid in definition.grids.items():
            field = _named(name, f"grids.{name}").field + ".set"
            self.grids[name] = Grid(name, grid.rows, tuple(parse_statements(grid.set, field)))
        self._check_stan_data()

    def add(self, statement: Statement) -> None:
        check_statement(statement)
        if first := self.statements.get(statement.name):
            where = first.place.field + (f", line {first.place.line}" if first.place.line else "")
            raise statement.place.error(f"`{statement.name}` is already defined in {where}.")
        if len(self.statements) >= limits.STATEMENTS:
            raise statement.place.error(f"More than {limits.STATEMENTS:,} names are defined.")
        self.statements[statement.name] = statement

    def block(self, block: str) -> list[Statement]:
        return [s for s in self.model.values() if s.place.field == block]

    def check(self) -> None:
        """Every name is known where it is used, and none depends on itself."""
        for name, statement in self.statements.items():
            for used in names_in(statement.expression):
                if name not in self.model:
                    self.check_use(used)
                elif used.grid:
                    raise used.place.error("A grid is read in `quantities`, not in the model.")
                else:
                    self._require(used, self.model)
        earlier: dict[str, Grid] = {}
        for grid in self.grids.values():
            self._check_grid(grid, earlier)
            earlier[grid.name] = grid
        self._check_cycles()

    def check_use(self, used: Name) -> None:
        """A name in a quantity or a comparison, which may be on a grid or be Stan's output."""
        if used.grid:
            self._require_on_grid(used, self.grids, self.statements)
        elif used.name not in self.statements and used.name not in self.outputs:
            self._require(used, {**self.statements, **self.outputs})

    def _check_stan_data(self) -> None:
        for name, declared in self.program.data.items():
            if not declared.numeric:
                raise declared.place.error(f"Data of type `{declared.type}` cannot be given.")
            if name not in self.model:
                raise declared.place.error(
                    f"The program declares the data `{name}`, but no statement of `data`, "
                    f"`response` or `prior` gives it.{suggestion(name, self.model)}"
                )

    def _check_grid(self, grid: Grid, earlier: Mapping[str, Grid]) -> None:
        if len(grid.statements) > limits.NESTING:
            message = f"A grid has at most {limits.NESTING} statements."
            raise grid.statements[-1].place.error(message)
        known: dict[str, object] = {ROWS: None, **self.program.parameters, **self.model}
        for statement in grid.statements:
            check_statement(statement)
            if statement.name == ROWS:
                raise statement.place.error("Give the number of rows as the grid's field `rows:`.")
            for used in names_in(statement.expression):
                if used.grid:
                    self._require_on_grid(used, earlier, self.model)
                else:
                    self._require(used, known)
            known[statement.name] = statement

    def _require(self, used: Name, known: Mapping[str, object]) -> None:
        name = used.name
        if name in known:
            return
        if name in self.statements:
            message = f"`{name}` is a quantity. To use it here, define it in `data` or `prior`."
        elif name in self.outputs:
            message = f"Only the Stan program defines `{name}`. Give it a statement in `prior`."
        elif name in self.grids:
            message = f"`{name}` is a grid. Read a name on it, such as `{name}.y`."
        elif name in ("pi", "e"):
            message = f"Unknown name `{name}`. The constant is `{name}()`."
        else:
            grids = [grid.name for grid in self.grids.values() if grid.sets(name) or name == ROWS]
            advice = f" On a grid it is `{grids[0]}.{name}`." if grids else suggestion(name, known)
            message = f"Unknown name `{name}`.{advice}"
        raise used.place.error(message)

    def _require_on_grid(
        self, used: Name, grids: Mapping[str, Grid], known: Mapping[str, object]
    ) -> None:
        assert used.grid
        if used.grid not in grids:
            if used.grid in self.grids:
                raise used.place.error("A grid can read only the grids above it.")
            advice = suggestion(used.grid, grids)
            raise used.place.error(f"Unknown grid `{used.grid}`.{advice}")
        if used.name != ROWS and not grids[used.grid].sets(used.name):
            self._require(used, known)

    def _check_cycles(self) -> None:
        def reads(statement: Statement) -> Iterable[str]:
            for used in names_in(statement.expression):
                replaced = used.grid and self.grids[used.grid].sets(used.name)
                if used.name in self.statements and not replaced:
                    yield used.name

        graph = {name: list(reads(statement)) for name, statement in self.statements.items()}
        depth: dict[str, int] = {}
        try:
            for name in TopologicalSorter(graph).static_order():
                depth[name] = 1 + max((depth[other] for other in graph[name]), default=0)
                if depth[name] > limits.NESTING:
                    message = f"More than {limits.NESTING} statements depend on each other in turn."
                    raise self.statements[name].place.error(message)
        except CycleError as error:
            cycle = error.args[1][::-1]
            message = f"`{cycle[0]}` depends on itself: {' needs '.join(cycle)}."
            raise self.statements[cycle[0]].place.error(message) from None


def _named(name: str, field: str) -> Place:
    place = Place(field)
    if not re.fullmatch(IDENTIFIER, name) or len(name) > 100:
        raise place.error("A name is a letter, then up to 99 letters, digits or `_`.")
    return place
