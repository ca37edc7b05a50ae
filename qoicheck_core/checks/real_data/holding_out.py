"""Real data of which the fit sees some of the rows. The others are a grid.

`codes`, and sizes taken from it, see all the rows, so a group that is held out whole still has its
effect. Other summaries and smooths learn from the fitted rows.
"""

from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.splits import Split, row_count
from qoicheck_core.inputs.columns import column_of
from qoicheck_core.language.arrays import is_text, shape_of
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.syntax import (
    Call,
    Column,
    Expression,
    Name,
    Number,
    Statement,
    names_in,
    rewritten,
    walk,
)
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.grids.shapes import FittedShapes
from qoicheck_core.model.model import ROWS, Model
from qoicheck_core.model.row_axes import row_counts
from qoicheck_core.model.validation.names import check_names
from qoicheck_core.stan.syntax.tree import variables_in

HELD_OUT = "held-out rows"


def holding_out(whole: RealData, split: Split, settings: str = "") -> RealData:
    """The data of a split. `settings` are statements for its held-out rows."""
    (fitted, held), model, sizes = split.rows, whole.model, _sizes(whole.model)
    for_fit = {name: _for_fit(whole, s, fitted, sizes) for name, s in model.generative.items()}
    parsed = parse_statements(settings, "holdout.set", set(model.grids))
    grid = replace(_grid(whole, held), settings=tuple(parsed))
    model = replace(model.with_generative(for_fit), grids=model.grids | {HELD_OUT: grid})
    check_names(model)
    data = RealData(model, held_out=grid, held_rows=held)
    _refuse_what_depends_on_position(whole, data, fitted, held)
    return data


def _rows_of(whole: RealData, statement: Statement, rows: Array) -> Statement:
    @cache
    def read() -> Array:
        column = column_of(statement)
        return column[rows] if column.shape[:1] == (row_count(whole),) else column

    return replace(statement, expression=Column(statement.place, read))


def _grid(whole: RealData, rows: Array) -> Grid:
    assert whole.model.observed
    table = copy(whole.model.observed)
    table.rows = len(rows)
    table.statements = {
        name: _rows_of(whole, statement, rows)
        for name, statement in whole.model.generative.items()
        if isinstance(statement.expression, Column)
        and (name not in whole.values or shape_of(whole.values[name])[:1] == (row_count(whole),))
    }
    return Grid(HELD_OUT, None, (), (), table, is_data=True)


def _sizes(model: Model) -> set[str]:
    """The names behind the dimensions and bounds that Stan or a `size=` is given."""
    declared = [*model.program.data.values(), *model.outputs.values()]
    words = variables_in(*(d.type for d in declared))
    calls = (
        n for s in model.generative.values() for n in walk(s.expression) if isinstance(n, Call)
    )
    given = (size for call in calls if (size := dict(call.keywords).get("size")))
    return model.needed_by([*words, *(use.name for size in given for use in names_in(size))])


def _for_fit(whole: RealData, statement: Statement, rows: Array, sizes: set[str]) -> Statement:
    name, place, expression = statement.name, statement.place, statement.expression
    value = whole.values.get(name)
    number = (
        float(value[0]) if value is not None and value.ndim == 1 and not is_text(value) else None
    )
    if name == ROWS:
        return replace(statement, expression=Number(place, len(rows)))
    counts_groups = any(getattr(n, "name", "") in ("max", "unique") for n in walk(expression))
    if number is not None and name in sizes and counts_groups:
        return replace(statement, expression=Number(place, number))
    own_rows = whole.model.observed and whole.model.observed.own_rows
    if name in row_counts(whole.model) and number == own_rows and not names_in(expression):
        return replace(statement, expression=Name(place, ROWS))  # Such as `N` in Stan's JSON.
    if isinstance(expression, Column):
        return _rows_of(whole, statement, rows)

    def with_levels(node: Expression) -> Expression:
        if not isinstance(node, Call) or node.name != "codes" or node.keywords:
            return node
        if (labels := whole.evaluate(node.arguments[0])) is None:
            return node
        return replace(node, keywords=(("levels", Column(node.place, lambda: labels[0])),))

    return rewritten(statement, with_levels)


def _refuse_what_depends_on_position(
    whole: RealData, data: RealData, fitted: Array, held: Array
) -> None:
    """Refuses a name such as `1:rows` or a lag, which would mean something else on each part."""
    total, binder = row_count(whole), data.binder
    shapes = {name: shape_of(value) for name, value in data.values.items()}
    data.side.fitted = FittedShapes(shapes, len(fitted))
    everything, others = (replace(_grid(whole, r), observes=True) for r in (np.arange(total), held))
    for name in sorted(whole.values, key=lambda name: len(whole.model.needed_by([name]))):
        statement, use = whole.model.generative[name], data.model.use(name)
        by_row = shape_of(whole.values[name])[:1] == (total,) and name not in whole.model.outcomes
        if not by_row or isinstance(statement.expression, Column):
            continue
        if shapes[name] == shape_of(whole.values[name]) and not _reads_rows(whole, name):
            raise _positional(statement)
        if shapes[name][:1] != (len(fitted),):  # Such as the levels of a group with a row each.
            continue
        together = data.side.value(binder.on(everything, use))[0]
        parts = data.side.value(binder.bind(use)), data.side.value(binder.on(others, use))
        for rows, part in zip((fitted, held), parts, strict=True):
            if len(together) != total or not _same(together[rows], part[0]):
                raise _positional(statement)


def _reads_rows(whole: RealData, name: str) -> bool:
    needed = whole.model.needed_by([name])
    return any(isinstance(whole.model.generative[n].expression, Column) for n in needed)


def _same(a: Array, b: Array) -> bool:
    if a.shape != b.shape:
        return False
    return bool((a == b).all()) if is_text(a) else np.allclose(a, b, atol=1e-7, equal_nan=True)


def _positional(statement: Statement) -> DefinitionError:
    return statement.place.error(
        f"`{statement.name}` depends on the rows' positions or on chance, so it would change when "
        "rows are held out. Make it a column of `observed`."
    )
