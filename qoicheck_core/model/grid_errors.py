"""Faults that show when a statement runs on a grid, told in the grid's terms."""

from collections.abc import Callable
from contextlib import suppress

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.language.arrays import VariesByDraw, describe, shape_of
from qoicheck_core.language.syntax import Call, Name, names_in, walk
from qoicheck_core.model.graph import Rule, is_on_grid, reachable
from qoicheck_core.model.grids.grid import REPLICATED
from qoicheck_core.model.grids.shapes import FittedShapes


def refuse_absent_columns(rule: Rule, fitted: FittedShapes) -> None:
    """A table's rows have nothing to do with the data's, even where they are as many."""
    assert rule.rows
    grid = rule.rows.grid
    if not grid.is_tabular or rule.statement in grid.settings:
        return
    for kept, behind in rule.kept.items():
        if fitted.is_by_row(kept):
            name = next(filter(fitted.is_by_row, behind), kept)
            columns = [*(grid.table.names if grid.table else []), *(s.name for s in grid.crossed)]
            raise Place(f"grids.{grid.name}").error(
                f"The grid has no column `{name}`, which `{rule.statement.name}` needs. Its "
                f"columns are {', '.join(columns[:12])}. Add it, or give it a value in `set`."
            )


def naming_the_grid(
    error: DefinitionError, rule: Rule, lookup: Callable[[Name], Array]
) -> DefinitionError:
    """The error, laid on the grid, since the model's own statements are right for the data."""
    [problem] = error.problems
    message = problem.message
    grid = rule.rows.grid if rule.rows else None
    if any(words in message for words in ("a vector of", "matrix", "Index", "needs more")):
        with suppress(VariesByDraw):
            clauses = [
                f"`{use}` is {describe(shape)}"
                + (", as in the data" if grid and not is_on_grid(source) else "")
                for use, source in rule.inputs.items()
                if (grid or use.grid) and (shape := shape_of(lookup(use)))
            ]
            if clauses:
                message += f" There {'; '.join(dict.fromkeys(clauses))}."
    if grid and "Index" in message and (levels := _levels(rule)):
        message += f" Size it for all the levels: `length(unique({levels}))`."
    if grid and grid is not REPLICATED and rule.statement not in grid.statements:
        message = f"On the grid `{grid.name}`: {message}"
    return type(error)(problem.changed(message=message))


def _levels(rule: Rule) -> Name | None:
    """What a `codes` behind the rule takes as `levels=`."""
    for source in reachable([rule]):
        for node in walk(source.statement.expression) if isinstance(source, Rule) else ():
            if isinstance(node, Call) and (levels := dict(node.keywords).get("levels")):
                return next(iter(names_in(levels)), None)
    return None
