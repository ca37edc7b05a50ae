"""What each name means on one side and on each grid, decided once before any replicate.

The result is a graph of nodes. On the posterior side its leaves are the fit's draws and the
fitted data, so there is no path by which a true value could be read.
"""

from collections.abc import Collection
from functools import cache
from typing import Literal

from qoicheck_core.language.syntax import Derived, Expression, Name, Statement, names_in
from qoicheck_core.model.covariates import Covariates
from qoicheck_core.model.graph import (
    Given,
    Missing,
    Node,
    Rows,
    Rule,
    Spread,
    Varies,
    first_missing,
    is_on_grid,
)
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.model import ROWS, Model

# The predictive side is the prior side with many draws, for the same drawn covariates.
SideName = Literal["prior", "posterior", "predictive"]


class Binder:
    """Resolves one side's names to nodes. Those in `recompute` follow their own statements."""

    def __init__(self, model: Model, side: SideName, recompute: Collection[str] = ()) -> None:
        self._model = model
        self._side = side
        self._statements = dict(model.statements)
        self._covariates = Covariates(model)
        self._predictors = model.needed_by(s.name for s in model.block("response"))
        given = dict.fromkeys(model.supply.gives, Varies.BY_REPLICATE)
        if side == "posterior":
            given = dict.fromkeys(model.known_when_fitting(), Varies.BY_REPLICATE)
            given |= dict.fromkeys(model.outputs, Varies.BY_DRAW)
        elif side == "predictive":
            drawn = (statement.name for statement in model.block("data") if statement.drawn)
            given = dict.fromkeys(drawn, Varies.BY_REPLICATE)
        self._given = {n: Given(n, varies) for n, varies in given.items() if n not in recompute}
        self.rule = cache(self._make_plain_rule)
        self._grid_rule = cache(self._make_grid_rule)
        self._own_node = cache(self._make_own_node)
        self._factor = cache(self._make_factor)
        self._rows = cache(self._make_rows)
        self._changes = cache(self._find_change)

    def bind(self, use: Name) -> Node:
        if not use.grid:
            return self._plain(use)
        grid = self._model.grids[use.grid]
        if not self._is_predicted(use.name, grid):
            source = self._model.supply.gives[use.name].field
            reason = f"only `{source}` gives it. Give it a statement in `response`"
            return Missing(use, f"`{use.name}` is not on the grid `{grid.name}`: {reason}")
        return self.on(grid, use)

    def define(self, name: str, expression: Expression) -> Name:
        """Adds a quantity of the check's own. No name of the user's has a space or a bracket."""
        self._statements.setdefault(name, Statement(expression.place, name, expression))
        return Name(expression.place, name)

    def on(self, grid: Grid, use: Name) -> Node:
        return self._on_grid(use, grid, len(grid.statements))

    def _is_predicted(self, name: str, grid: Grid) -> bool:
        """Whether a grid can give the name. It cannot give an outcome that is only supplied."""
        model = self._model
        read = name in self._predictors or name in model.program.parameters or grid.sets(name)
        return read or not model.is_only_supplied(name)

    def _plain(self, use: Name) -> Node:
        use = self._model.as_observed(use)
        if use.name in self._given:
            return self._given[use.name]
        statement = self._statements.get(use.name)
        if statement is None:
            reason = "is not on the prior side: only the Stan program defines it, so it has no "
            reason += "true value"
            if self._side == "posterior":
                reason = "needs a statement: only the Stan program defines it, and the draws "
                reason += "leave it out, since it is too large or nothing is fitted"
            return Missing(use, f"`{use.name}` {reason}")
        if statement.drawn and self._side == "posterior":
            what = "a parameter" if use.name in self._model.of_prior() else "a latent draw"
            reason = f"it is {what} that the Stan program neither outputs nor is given"
            return Missing(use, f"`{use.name}` is not on the posterior side: {reason}")
        return self.rule(statement)

    def _elsewhere(self, use: Name, statement: Statement) -> Node:
        """The name off the statement's own grid. The model reads a column as it is in the file."""
        if use.grid and self._model.generative.get(statement.name) is statement:
            grid = self._model.grids[use.grid]
            return self._factor(grid, [column.name for column in grid.columns].index(use.name))
        return self.bind(use)

    def _make_plain_rule(self, statement: Statement) -> Rule:
        inputs = {use: self._elsewhere(use, statement) for use in names_in(statement.expression)}
        stream = "model", statement.name
        return Rule(statement, inputs, stream, side_draws=self._side == "predictive")

    def _on_grid(self, use: Name, grid: Grid, above: int) -> Node:
        """The name on the grid, given its first `above` statements."""
        use = self._model.as_observed(use) if grid.observes else use
        own = [statement.name for statement in grid.statements[:above]]
        if use.name in own:
            return self._own_node(grid, above - 1 - own[::-1].index(use.name))
        statement = self._statements.get(use.name)
        if use.name == ROWS and (grid.has_own_rows or not statement):
            return self._rows(grid)
        if statement and self._changes(use.name, grid, above):
            if isinstance(derived := statement.expression, Derived) and derived.is_for_fitted_rows:
                reason = "the program learns it from all the rows at once. Give it in `set`"
                return Missing(use, f"`{use.name}` is not on the grid `{grid.name}`: {reason}")
            return self._grid_rule(statement, grid, above)
        if not statement and not self._is_carried(use.name, grid):
            reason = "only the Stan program defines it, and Stan is not run again"
            return Missing(use, f"`{use.name}` is not on the grid `{grid.name}`: {reason}")
        return self._plain(use)

    def _is_carried(self, name: str, grid: Grid) -> bool:
        """Whether a name that only Stan defines has the fit's value on the grid."""
        return name in (self._model.outputs if grid.is_data else self._model.program.parameters)

    def _make_rows(self, grid: Grid) -> Rows:
        first = len(grid.columns)
        return Rows(grid, tuple(self._factor(grid, first + i) for i in range(len(grid.crossed))))

    def _make_factor(self, grid: Grid, position: int) -> Rule:
        """A column or a crossed vector, before it is repeated. It reads those above it likewise."""
        statement = grid.statements[position]
        above = {other.name: i for i, other in enumerate(grid.statements[:position])}
        inputs = {
            use: self._factor(grid, above[use.name])
            if not use.grid and use.name in above
            else self.bind(use)
            for use in names_in(statement.expression)
        }
        stream = self._side, grid.name, statement.name, "cross"
        return Rule(statement, inputs, stream, side_draws=True)

    def _make_own_node(self, grid: Grid, position: int) -> Node:
        statement = grid.statements[position]
        if statement not in grid.settings:
            axis = max(0, position + 1 - len(grid.columns))
            return Spread(self._factor(grid, position), self._rows(grid), axis)
        earlier = grid.settings[: grid.settings.index(statement)]
        repeat = sum(other.name == statement.name for other in earlier)
        return self._rule_on_grid(statement, grid, position, f"set {repeat}")

    def _make_grid_rule(self, statement: Statement, grid: Grid, above: int) -> Rule:
        return self._rule_on_grid(statement, grid, above)

    def _rule_on_grid(self, statement: Statement, grid: Grid, above: int, *stream: str) -> Rule:
        covariates = self._covariates
        inputs, kept = {}, {}
        for use in names_in(statement.expression):
            if use.grid or use in covariates.frozen(statement):
                inputs[use] = self._elsewhere(use, statement)
                continue
            inputs[use] = self._on_grid(use, grid, above)
            if covariates.has(use.name) and not is_on_grid(inputs[use]):
                kept[use.name] = covariates.columns_behind(use.name)
        return Rule(
            statement,
            inputs,
            (self._side, grid.name, statement.name, *stream),
            self._rows(grid),
            fitted={u: self._elsewhere(u, statement) for u in covariates.learnt_from(statement)},
            kept=kept,
            is_covariate=covariates.has(statement.name),
            side_draws=True,
        )

    def _find_change(self, name: str, grid: Grid, above: int) -> bool:
        """Whether the grid gives the name another value than it has in the fitted data."""
        if any(s.name == name for s in grid.statements[:above]):
            return True
        if name == ROWS and grid.has_own_rows:
            return True
        statement = self._statements.get(name)
        if statement is None:
            return name != ROWS and not self._is_carried(name, grid)
        if statement.place.field == "response":
            return True
        uses = set(names_in(statement.expression)) - self._covariates.frozen(statement)
        return not statement.drawn and any(
            self._changes(use.name, grid, above) for use in uses if not use.grid
        )


def by_statements(model: Model, absent: Collection[str] = ()) -> Binder:
    """The posterior side as the definition states it: a name follows its statement, not Stan's.

    A name of `prior` is Stan's all the same if it rests on a draw that the fit does not output.
    `absent` are the outputs that the draws leave out.
    """
    computed = [s for s in model.statements.values() if s.name in model.outputs and not s.drawn]
    names = {*absent, *(s.name for s in computed if s.name not in model.supply.gives)}
    binder = Binder(model, "posterior", names)
    of_prior = (s.name for s in computed if s.place.field == "prior" and s.name not in absent)
    kept = {name for name in of_prior if first_missing(binder.bind(model.use(name)))}
    return Binder(model, "posterior", names - kept) if kept else binder
