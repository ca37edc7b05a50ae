"""The `values` of a check of agreement: each quantity at the draws of one fit."""

import re
from collections.abc import Iterator

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place, suggestion
from qoicheck_core.definition.markup import is_json
from qoicheck_core.inputs.stan_json import as_numbers, entries
from qoicheck_core.inputs.table import Table
from qoicheck_core.inputs.values import FIELD, check_names, name_of, rows_of_each

_KEYS = "name", "draws"
_DRAW = "draw", ".draw", "drawid"
_LONG = [{f"{dot}{key}", f"{dot}value"} for key in ("name", "variable") for dot in ("", ".")]
_COUNTERS = *_DRAW, ".chain", ".iteration", "chain", "iteration", "repeat", ""


def read_draws(text: str) -> dict[str, Array]:
    """Each name's values, by repeat and draw."""
    found = [*(_from_json(text) if is_json(text) else _from_table(text))]
    check_names([name for name, _ in found])
    for name, values in found:
        if (count := values.shape[1]) != (wanted := found[0][1].shape[1]):
            advice = " Transpose it: each list is one call." if len(values) == wanted else ""
            raise Place(FIELD).error(
                f"`{name}` has {count:,} draws, but `{found[0][0]}` has {wanted:,}. All must be at "
                f"the same draws, in the same order.{advice}"
            )
    return dict(found)


def _from_json(text: str) -> Iterator[tuple[str, Array]]:
    for number, entry in enumerate(entries(text, FIELD), start=1):
        place = Place(f"{FIELD}[{number}]")
        for key in entry.keys() - _KEYS if isinstance(entry, dict) else ():
            advice = suggestion(key, _KEYS) or " An entry here is `{name, draws}`."
            raise place.error(f"Unknown field `{key[:40]}`.{advice}")
        if not isinstance(entry, dict) or len(entry) < len(_KEYS):
            raise place.error("Expected `{name, draws}`.")
        values = as_numbers(entry["draws"], f"`draws` of `{name_of(entry)[:40]}`", place)
        if values.ndim not in (1, 2):
            raise place.error("`draws` is a list of numbers, or one such list for each call.")
        yield name_of(entry), values.T if values.shape[1:] == (1,) else np.atleast_2d(values)


def _from_table(text: str) -> Iterator[tuple[str, Array]]:
    """A column for each name. Rows that share a `draw` are its repeats."""
    table = Table(text, FIELD, [])
    names = [name for name in table.names if name.lower() not in _COUNTERS]
    draw = next((name for name in table.names if name.lower() in _DRAW), None)
    chain = next((name for name in table.names if re.fullmatch(r"\.?chain", name.lower())), None)
    if {name.lower() for name in names} in _LONG:
        raise Place(FIELD).error("The table is in long form. Give each name a column of its own.")
    columns = {name: table.numbers(name) for name in names}
    if draw is None:
        yield from ((name, values[np.newaxis]) for name, values in columns.items())
        return
    each = rows_of_each(table.text(draw) + " " + table.text(chain or draw))
    for rows in each:
        if len(rows) != len(each[0]):
            message = f"This draw has {len(rows)} rows, but the first has {len(each[0])}."
            raise table.place(rows[0]).error(message)
    yield from ((name, values[np.transpose(each)]) for name, values in columns.items())
