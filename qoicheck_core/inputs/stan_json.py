"""Stan's JSON, as CmdStanPy, cmdstanr and jsonlite write it: names with numbers or nested lists."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.markup import is_json
from qoicheck_core.inputs.dates import dated
from qoicheck_core.inputs.layout import MISSING, as_name
from qoicheck_core.language.arrays import is_text
from qoicheck_core.stan.program import Declaration

_TRUTH = {"true": 1, "false": 0}
_MOST_DIMENSIONS = 10
_NOT_SPACE = re.compile(r"\S")


def documents(text: str, field: str) -> list[Any]:
    """One JSON value, or several in a row as in JSON Lines."""
    decoder, found, position = json.JSONDecoder(), [], 0
    try:
        while (position := _skip_space(text, position)) < len(text):
            value, position = decoder.raw_decode(text, position)
            found.append(value)
    except json.JSONDecodeError as error:
        place = Place(field, error.lineno, error.colno)
        raise place.error(f"Not valid JSON: {error.msg}.") from None
    except RecursionError, ValueError:
        raise Place(field).error(
            "The JSON is nested too deeply, or a number is too long."
        ) from None
    return found


def _skip_space(text: str, position: int) -> int:
    found = _NOT_SPACE.search(text, position)
    return found.start() if found else len(text)


def entries(text: str, field: str, may_hold_files: bool = True) -> Iterator[Any]:
    """The items of a list. One that is JSON text came from a `{file: NAME}`, and gives its own."""
    for document in documents(text, field):
        for entry in document if isinstance(document, list) else [document]:
            if may_hold_files and isinstance(entry, str) and is_json(entry):
                yield from entries(entry, field, may_hold_files=False)
            else:
                yield entry


def as_array(value: Any, subject: str, place: Place) -> Array:
    """Numbers, or else labels. Numbers may be text, as YAML's are and as Stan writes `Inf`."""
    with suppress(ValueError, OverflowError):
        if (numbers := np.array(value)).dtype.kind in "biuf" and numbers.ndim <= _MOST_DIMENSIONS:
            return numbers.astype(np.float64)
    cells = np.array(value, object)
    if cells.ndim > _MOST_DIMENSIONS:
        raise place.error(f"{subject} has more than {_MOST_DIMENSIONS} dimensions.")
    for index, cell in np.ndenumerate(cells):
        if isinstance(cell, list | dict):
            raise place.error(f"{subject} must be a number, or lists of equal length.")
        if cell is None or cell in ("NA", ""):
            where = f" at [{', '.join(str(i + 1) for i in index)}]" if index else ""
            raise place.error(f"{subject} has a missing value{where}.")
    words = [str(cell) for cell in cells.ravel().tolist()]
    if not any("_" in word for word in words):  # Python would read the label `1_2` as 12.
        with suppress(ValueError):
            return np.reshape([float(_TRUTH.get(w.lower(), w)) for w in words], cells.shape)
    return np.array(words, object).reshape(cells.shape)


def unboxed(value: Array, declared: Declaration | None) -> Array:
    """R does not tell a number from a vector of one, so Stan's declaration decides."""
    return (
        value.reshape([1] * len(declared.sizes) if declared else []) if value.size == 1 else value
    )


def as_numbers(value: Any, subject: str, place: Place) -> Array:
    if (array := as_array(value, subject, place)).dtype == object:
        raise place.error(f"{subject} must hold numbers, but holds text.")
    return array


class JsonTable:
    """An object of arrays, or a list of rows. It has `rows` if its arrays agree on a length."""

    def __init__(self, text: str, field: str, declared: Mapping[str, Declaration]) -> None:
        self._place, self._declared = Place(field), declared
        found = documents(text, field)
        rows = found[0] if len(found) == 1 else found
        columns = rows if isinstance(rows, dict) else self._columns(rows)
        self._values = list(columns.values())
        self.names = [as_name(name) for name in columns]
        lengths = {len(v) for v in self._values if isinstance(v, list)}
        lengths = lengths - {1} or lengths
        self.rows = lengths.pop() if len(lengths) == 1 else None
        self.read = cache(self._read)

    def lengths(self) -> str:
        pairs = zip(self.names, self._values, strict=True)
        by_length = {len(v): name for name, v in pairs if isinstance(v, list)}
        return ", ".join(f"`{name}` has {n}" for n, name in list(by_length.items())[:4])

    def _columns(self, rows: Any) -> Mapping[str, Any]:
        if not rows or not all(isinstance(row, dict) for row in rows):
            raise self._place.error("Expected an object with an array for each name.")
        names = dict.fromkeys(name for row in rows[:1000] for name in row)
        return {name: [row.get(name) for row in rows] for name in names}

    def _read(self, name: str) -> Array:
        if self.names.count(name) > 1:
            raise self._place.error(f"Two columns are called `{name}`.")
        value = as_array(self._values[self.names.index(name)], f"`{name}`", self._place)

        def fault(row: int, what: str) -> Exception:
            return self._place.error(f"Row {row + 1} of `{name}` {what}")

        if is_text(value):
            for row, cell in enumerate(value.flat):
                if cell in MISSING:
                    raise fault(row, f"is missing (`{cell}`). Give the value, or remove the row.")
            value = dated(value, fault)
        return unboxed(value, self._declared.get(name))
