"""Refuses a grid that cannot be meant. Its mistake would affect both sides alike, and so pass."""

from collections.abc import Iterable

from qoicheck_core.binding import Binder, Node, Rule, is_on_grid, is_summary, reachable
from qoicheck_core.errors import suggestion
from qoicheck_core.language.syntax import Name, names_in, walk
from qoicheck_core.namespace import Grid, Namespace


def check_grids(names: Namespace, binder: Binder, compared: Iterable[Node]) -> None:
    uses = [use for s in names.statements.values() for use in names_in(s.expression) if use.grid]
    uses += [Name(s.place, s.name, grid) for grid in names.grids for s in names.block("response")]
    nodes = reachable([*map(binder.bind, uses), *compared])
    rules = [node for node in nodes if isinstance(node, Rule)]
    _refuse_unread_settings(names, rules)
    _refuse_stale_row_counts(names, rules)


def _refuse_unread_settings(names: Namespace, rules: list[Rule]) -> None:
    read = {rule.statement for rule in rules}
    for statement in (s for grid in names.grids.values() for s in grid.statements):
        if statement not in read:
            advice = " A drawn name keeps its value unless the grid sets it too."
            if statement.name not in names.model:
                advice = suggestion(statement.name, names.model)
            raise statement.place.error(
                f"Nothing on this grid reads `{statement.name}`, so setting it has no effect."
                + advice
            )


def _refuse_stale_row_counts(names: Namespace, rules: list[Rule]) -> None:
    """`rows` does not change `N`, so `sum(mu) / N` on a grid would divide by the data's rows."""
    outcomes = (names.program.data.get(s.name) for s in names.block("response"))
    counts = {declared.sizes[0] for declared in outcomes if declared and declared.sizes}
    for rule in rules:
        for use, source in rule.inputs.items():
            if use.name not in counts or is_on_grid(source):
                continue
            grid = names.grids[use.grid] if use.grid else _summarised_grid(rule)
            if grid and grid.rows:
                raise use.place.error(
                    f"On the grid `{grid.name}`, `{use.name}` still counts the data's rows. Add "
                    f"`{use.name} = rows` to its `set`, or `{use.name} = {use.name}` to keep that."
                )


def _summarised_grid(rule: Rule) -> Grid | None:
    """The rule's grid, if it has a summary of something that the grid changes."""
    summaries = filter(is_summary, walk(rule.statement.expression))
    sources = [rule.inputs[use] for summary in summaries for use in names_in(summary)]
    return rule.grid if any(map(is_on_grid, sources)) else None
