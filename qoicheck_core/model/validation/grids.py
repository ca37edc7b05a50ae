"""Refuses a grid that cannot be meant. Its mistake would affect both sides alike, and so pass."""

from collections.abc import Iterable

from qoicheck_core.base.errors import suggestion
from qoicheck_core.language.syntax import Name, names_in, walk
from qoicheck_core.model.binding import Binder
from qoicheck_core.model.covariates import is_summary
from qoicheck_core.model.graph import Node, Rule, Spread, is_on_grid, reachable
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.model import ROWS, Model
from qoicheck_core.model.row_axes import row_counts


def check_grids(model: Model, binder: Binder, compared: Iterable[Node]) -> None:
    uses = [use for s in model.statements.values() for use in names_in(s.expression) if use.grid]
    uses += [Name(s.place, s.name, grid) for grid in model.grids for s in model.block("response")]
    nodes = list(reachable([*map(binder.bind, uses), *compared]))
    rules = [node for node in nodes if isinstance(node, Rule)]
    _refuse_unread_settings(model, nodes)
    _refuse_stale_row_counts(model, rules)


def _refuse_unread_settings(model: Model, nodes: list[Node]) -> None:
    """Refuses a name of `set` or `cross` that nothing reads. A table may have spare columns."""
    rules = [node for node in nodes if isinstance(node, Rule)]
    read = {rule.statement for rule in rules if rule.rows}
    read |= {node.source.statement for node in nodes if isinstance(node, Spread)}
    read |= {n.statement for rule in rules for n in rule.inputs.values() if isinstance(n, Rule)}
    read |= {*grid.implied for grid in model.grids.values()}
    for statement in (s for grid in model.grids.values() for s in (*grid.crossed, *grid.settings)):
        if statement not in read:
            advice = " A drawn name keeps its value unless the grid sets it too."
            if statement.name not in model.generative:
                advice = suggestion(statement.name, model.generative)
            raise statement.place.error(
                f"Nothing on this grid reads `{statement.name}`, so setting it has no effect."
                + advice
            )


def _refuse_stale_row_counts(model: Model, rules: list[Rule]) -> None:
    """Refuses the data's row count on a grid with other rows, as in `sum(mu) / N`."""
    counts = row_counts(model) - {ROWS}
    for rule in rules:
        for use, source in rule.inputs.items():
            if use.name not in counts or is_on_grid(source):
                continue
            grid = model.grids[use.grid] if use.grid else _summarised_grid(rule)
            if grid and grid.has_own_rows:
                raise use.place.error(
                    f"On the grid `{grid.name}`, `{use.name}` still counts the data's rows. Add "
                    f"`{use.name} = rows` to its `set`, or `{use.name} = {use.name}` to keep that."
                )


def _summarised_grid(rule: Rule) -> Grid | None:
    """The rule's grid, if it has a summary of something that the grid changes."""
    summaries = filter(is_summary, walk(rule.statement.expression))
    sources = [rule.inputs[use] for summary in summaries for use in names_in(summary)]
    return rule.rows.grid if rule.rows and any(map(is_on_grid, sources)) else None
