"""What each name means on one side and on each grid, decided once before any replicate.

The result is a graph of nodes. On the posterior side its leaves are the fit's draws and the
fitted data, so there is no path by which a true value could be read.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from qoicheck_core.language.functions import FUNCTIONS
from qoicheck_core.language.syntax import Call, Expression, Name, Statement, names_in, walk
from qoicheck_core.namespace import ROWS, Grid, Namespace

SideName = Literal["prior", "posterior"]


@dataclass(frozen=True, eq=False)
class Given:
    """A value that the posterior side is handed."""

    name: str


@dataclass(frozen=True, eq=False)
class Missing:
    """A name that has no value here. It is an error only if something needs it."""

    use: Name
    reason: str


@dataclass(frozen=True, eq=False)
class Rows:
    grid: Grid


@dataclass(frozen=True, eq=False)
class Rule:
    """A statement, with the node behind each of its names. `stream` names its random numbers."""

    statement: Statement
    inputs: Mapping[Name, "Node"]
    stream: tuple[str, ...]
    grid: Grid | None = None


Node = Given | Missing | Rows | Rule


def is_on_grid(node: Node) -> bool:
    """Whether a grid computes it anew."""
    return isinstance(node, Rule) and node.grid is not None


def reachable(roots: Iterable[Node]) -> Iterator[Node]:
    seen: set[Node] = set()
    pending = list(roots)[::-1]
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
            if isinstance(node, Rule):
                pending.extend(reversed(list(node.inputs.values())))


def known_when_fitting(names: Namespace) -> list[str]:
    """What was sent to Stan, and the drawn names of `data`."""
    drawn = [statement.name for statement in names.block("data") if statement.drawn]
    return list(dict.fromkeys([*names.program.data, *drawn]))


class Binder:
    """On the posterior side, the names in `recompute` follow their statements and not Stan."""

    def __init__(self, names: Namespace, side: SideName, recompute: Collection[str] = ()) -> None:
        self._names = names
        self._side = side
        given = [*names.outputs, *known_when_fitting(names)] if side == "posterior" else []
        self._given = {name: Given(name) for name in given if name not in recompute}
        self._plain_rule = cache(self._make_plain_rule)
        self._grid_rule = cache(self._make_grid_rule)
        self._set_rule = cache(self._make_set_rule)
        self._changes = cache(self._find_change)
        self._is_covariate = cache(self._find_covariate)
        self._learnt = cache(self._find_learnt)

    def bind(self, use: Name) -> Node:
        if use.grid:
            grid = self._names.grids[use.grid]
            return self._on_grid(use, grid, len(grid.statements))
        return self._plain(use)

    def _plain(self, use: Name) -> Node:
        if use.name in self._given:
            return self._given[use.name]
        statement = self._names.statements.get(use.name)
        if statement is None:
            reason = "only the Stan program defines it, so it has no true value"
            return Missing(use, f"`{use.name}` is not on the prior side: {reason}")
        if statement.drawn and self._side == "posterior":
            kind = "a parameter" if statement.place.field == "prior" else "a latent draw"
            reason = f"it is {kind} that the Stan program neither outputs nor is given"
            return Missing(use, f"`{use.name}` is not on the posterior side: {reason}")
        return self._plain_rule(statement)

    def _make_plain_rule(self, statement: Statement) -> Rule:
        inputs = {use: self.bind(use) for use in names_in(statement.expression)}
        return Rule(statement, inputs, ("model", statement.name))

    def _on_grid(self, use: Name, grid: Grid, above: int) -> Node:
        """The name on the grid, given its first `above` statements."""
        for position in reversed(range(above)):
            if grid.statements[position].name == use.name:
                return self._set_rule(grid, position)
        statement = self._names.statements.get(use.name)
        if use.name == ROWS and (grid.rows or not statement):
            return Rows(grid)
        if statement and self._changes(use.name, grid, above):
            return self._grid_rule(statement, grid, above)
        if not statement and use.name not in self._names.program.parameters:
            reason = "only the Stan program defines it, and Stan is not run again"
            return Missing(use, f"`{use.name}` is not on the grid `{grid.name}`: {reason}")
        return self._plain(use)

    def _make_set_rule(self, grid: Grid, position: int) -> Rule:
        statement = grid.statements[position]
        repeat = sum(other.name == statement.name for other in grid.statements[:position])
        inputs = self._inputs(statement, lambda use: self._on_grid(use, grid, position))
        stream = self._side, grid.name, statement.name, f"set {repeat}"
        return Rule(statement, inputs, stream, grid)

    def _make_grid_rule(self, statement: Statement, grid: Grid, above: int) -> Rule:
        inputs = self._inputs(statement, lambda use: self._on_grid(use, grid, above))
        return Rule(statement, inputs, (self._side, grid.name, statement.name), grid)

    def _inputs(self, statement: Statement, on_grid: Callable[[Name], Node]) -> dict[Name, Node]:
        learnt = self._learnt(statement)
        return {
            use: self.bind(use) if use.grid or use in learnt else on_grid(use)
            for use in names_in(statement.expression)
        }

    def _find_change(self, name: str, grid: Grid, above: int) -> bool:
        """Whether the grid gives the name another value than it has in the fitted data."""
        if any(s.name == name for s in grid.statements[:above]) or (name == ROWS and grid.rows):
            return True
        statement = self._names.statements.get(name)
        if statement is None:
            return name != ROWS and name not in self._names.program.parameters
        if statement.place.field == "response":
            return True
        uses = set(names_in(statement.expression)) - self._learnt(statement)
        return not statement.drawn and any(
            self._changes(use.name, grid, above) for use in uses if not use.grid
        )

    def _find_learnt(self, statement: Statement) -> set[Name]:
        """The names inside summaries of covariates, which keep their fitted values on a grid."""
        if self._names.model.get(statement.name) is not statement:
            return set()
        return {
            use
            for node in walk(statement.expression)
            if is_summary(node) and all(self._is_covariate(u.name) for u in names_in(node))
            for use in names_in(node)
        }

    def _find_covariate(self, name: str) -> bool:
        statement = self._names.model[name]
        if statement.drawn:
            return statement.place.field == "data"
        return all(self._is_covariate(use.name) for use in names_in(statement.expression))


def is_summary(node: Expression) -> bool:
    function = FUNCTIONS.get(node.name) if isinstance(node, Call) else None
    return function is not None and function.group == "Summaries"
