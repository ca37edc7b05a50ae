"""The `values` of an external check: prior values with posterior draws, or ranks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place, suggestion
from qoicheck_core.definition.markup import is_json
from qoicheck_core.inputs.stan_json import as_numbers, entries
from qoicheck_core.inputs.table import Table
from qoicheck_core.language.labels import as_labels, factorize

FIELD = "values"
_PLACE = Place(FIELD)
_KEYS = ("name", "prior", "posterior", "ranks", "max_rank")
# The first of each is ours. Most others are those of R's SBC, posterior and tidybayes.
_HEADERS = {
    "name": ("name", "variable", "parameter", "quantity"),
    "element": ("element",),
    "replicate": ("replicate", "sim_id", "sim", "simulation", "rep"),
    "prior": ("prior", "prior_value", "simulated_value", "true", "truth", "true_value"),
    "posterior": ("posterior", "value"),
    "ranks": ("rank", "ranks"),
    "max_rank": ("max_rank",),
}
_DRAW_COLUMN = re.compile(r"(posterior|draws?|x|v)_?\d+", re.IGNORECASE)
_FORMS = (
    "Expected the columns `name`, `replicate`, `prior` and `posterior`, with a row for each draw; "
    "or `name`, `prior`, `draw1`, `draw2`, ..., with a row for each replicate; "
    "or `name` and `rank`."
)


@dataclass(frozen=True)
class Element:
    """One number of one quantity, over the replicates. `theta[2]` is an element of `theta`."""

    name: str
    prior: Array = field(default_factory=lambda: np.empty(0))
    posterior: Sequence[Array] = ()
    ranks: Array | None = None
    max_rank: int | None = None
    ids: tuple[str, ...] = ()  # Of its replicates, where a table has them.

    @property
    def replicates(self) -> int:
        return max(
            len(self.prior), len(self.posterior), 0 if self.ranks is None else len(self.ranks)
        )

    @property
    def quantity(self) -> str:
        return self.name if self.label is None else self.name.partition("[")[0]

    @property
    def label(self) -> str | None:
        found = re.fullmatch(r"[^\[\]]+\[([^\[\]]+)\]", self.name)
        return found[1] if found else None


def read_values(text: str) -> list[Element]:
    elements = list(_from_json(text) if is_json(text) else _from_table(text))
    check_names([element.name for element in elements])
    for element in elements:
        if not element.replicates or not all(map(len, element.posterior)):
            raise _PLACE.error(f"`{element.name}` needs `prior` and `posterior`, or `ranks`.")
    return elements


def check_names(names: Sequence[str]) -> None:
    if not names:
        raise _PLACE.error("It has no entries.")
    for name, count in Counter(names).items():
        if not re.fullmatch(r"[^\x00-\x1f\x7f-\x9f]{1,200}", name):
            raise _PLACE.error("A name is one line of 1 to 200 characters.")
        if count > 1:
            raise _PLACE.error(f"`{name}` is given twice.")


def name_of(entry: dict[str, Any]) -> str:
    name = entry["name"]  # jsonlite writes a single value as a list of one.
    return str(name[0] if isinstance(name, list) and len(name) == 1 else name)


def _from_json(text: str) -> Iterator[Element]:
    for number, entry in enumerate(entries(text, FIELD), start=1):
        place = Place(f"{FIELD}[{number}]")
        if not isinstance(entry, dict) or "name" not in entry:
            raise place.error("Expected `{name, prior, posterior}` or `{name, ranks}`.")
        for key in entry.keys() - _KEYS:
            raise place.error(f"Unknown field `{key[:40]}`.{suggestion(key, _KEYS)}")
        given = {key: value for key, value in entry.items() if value is not None}
        yield from _elements(name_of(entry), given, place)


def _elements(name: str, entry: dict[str, Any], place: Place) -> Iterator[Element]:
    """The first index is the replicate, and in `posterior` the second is the draw."""

    def numbers(key: str, value: Any, where: str = "") -> Array:
        return np.atleast_1d(as_numbers(value, f"`{key}` of `{name[:40]}`{where}", place))

    if "ranks" in entry:
        if "posterior" in entry:
            raise place.error("Give `ranks` or `posterior`, not both.")
        ranks = numbers("ranks", entry["ranks"])
        scale = _one_scale(numbers("max_rank", entry["max_rank"])) if "max_rank" in entry else None
        for index in np.ndindex(ranks.shape[1:]):
            yield Element(_indexed(name, index), ranks=ranks[:, *index], max_rank=scale)
        return
    lists = entry.get("posterior", [])
    if not isinstance(lists, list) or not all(isinstance(draws, list) for draws in lists):
        raise place.error("`posterior` must have a list of draws for each replicate.")
    prior = numbers("prior", entry.get("prior", []))
    posterior = [numbers("posterior", x, f", in replicate {i},") for i, x in enumerate(lists, 1)]
    shapes = {draws.shape[1:] for draws in posterior} | ({prior.shape[1:]} if len(prior) else set())
    if len(shapes) > 1:
        raise place.error("Each draw must have the shape of its prior value.")
    for index in np.ndindex(shapes.pop() if shapes else ()):
        own = prior[:, *index] if len(prior) else prior
        yield Element(_indexed(name, index), own, [draws[:, *index] for draws in posterior])


def _indexed(name: str, index: tuple[int, ...]) -> str:
    return f"{name}[{','.join(str(i + 1) for i in index)}]" if index else name


def _one_scale(max_rank: Array) -> int:
    if len(set(max_rank.tolist())) != 1 or not (max_rank[0] >= 1 and max_rank[0] % 1 == 0):
        raise _PLACE.error("`max_rank` must be one whole number from 1, the same in every row.")
    return int(max_rank[0])


def _from_table(text: str) -> Iterator[Element]:
    table = Table(text, FIELD, [*headers for headers in _HEADERS.values()])
    by_case = {name.lower(): name for name in table.names}
    found = {
        role: by_case[header]
        for role, headers in _HEADERS.items()
        for header in reversed(headers)
        if header in by_case
    }
    wide = [name for name in table.names if _DRAW_COLUMN.fullmatch(name)]
    is_long = {"replicate", "prior", "posterior"} <= found.keys()
    if "name" not in found or not (is_long or "ranks" in found or (wide[1:] and "prior" in found)):
        raise _PLACE.error(f"{_FORMS} The columns here are {', '.join(table.names[:8])}.")
    names = table.text(found["name"])
    if "element" in found:
        rows = np.flatnonzero(~table.is_missing(found["element"]))
        names[rows] += "[" + table.text(found["element"], rows) + "]"
    groups = [(names[rows[0]], rows) for rows in rows_of_each(names)]
    if is_long:
        yield from _long(table, found, groups)
    elif "ranks" in found:
        ranks = table.numbers(found["ranks"])
        scale = _one_scale(table.numbers(found["max_rank"])) if "max_rank" in found else None
        yield from (Element(name, ranks=ranks[rows], max_rank=scale) for name, rows in groups)
    else:
        prior, draws = table.numbers(found["prior"]), np.column_stack([*map(table.numbers, wide)])
        ids = table.read(found["replicate"]) if "replicate" in found else None
        for name, rows in groups:
            rows = rows if ids is None else _in_order(ids, rows)
            own = () if ids is None else as_labels(ids[rows])
            yield Element(name, prior[rows], list(draws[rows]), ids=own)


def _long(
    table: Table, found: dict[str, str], groups: list[tuple[str, Array]]
) -> Iterator[Element]:
    prior, draws = table.numbers(found["prior"]), table.numbers(found["posterior"])
    replicate = table.read(found["replicate"])
    for name, rows in groups:
        rows = _in_order(replicate, rows)
        each = [rows[within] for within in rows_of_each(replicate[rows])]
        for own in each:
            if (other := own[prior[own] != prior[own[0]]]).size:
                message = f"`{name}` has two prior values in one replicate."
                raise table.place(other[0]).error(message)
        yield Element(
            name,
            prior[[own[0] for own in each]],
            [draws[own] for own in each],
            ids=as_labels(replicate[[own[0] for own in each]]),
        )


def _in_order(replicate: Array, rows: Array) -> Array:
    """Quantities are paired by position, so their replicates must come in one order."""
    return rows[factorize(replicate[rows])[1].argsort(kind="stable")]


def rows_of_each(column: Array) -> list[Array]:
    """For each distinct value, in order of first appearance."""
    index = factorize(column)[1]
    parts = np.split(index.argsort(kind="stable"), np.bincount(index).cumsum()[:-1])
    return sorted(parts, key=lambda rows: rows[0])
