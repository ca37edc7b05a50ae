"""A table's columns as numbers or labels. A column is checked only when something reads it."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from functools import cache, cached_property

import numpy as np

from qoicheck_core.errors import DefinitionError, Place
from qoicheck_core.inputs.layout import as_name, read_layout
from qoicheck_core.language.arrays import Array

_MISSING = ("", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", ".")
_TRUTH = {"true": 1.0, "false": 0.0}
_SPACES = " \xa0\u202f'\u2019"
# By decimal mark. The other mark, a space or an apostrophe may group thousands.
_NUMBER = {
    mark: re.compile(
        rf"[-+\u2212]?((\d+|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+|inf)"
        r"(e[-+]?\d+)?",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_DATE = re.compile(
    r"\d\d?[-/. ]+(\d\d?|[a-z]{3,9})[-/. ]+\d\d(\d\d)?|[a-z]{3,9}\.? \d\d?,? \d{4}"
    r"|\d{4}[-/.](\d[-/.]\d\d?|\d\d[-/.]\d)",
    re.IGNORECASE,
)


class Table:
    """`expected` are the names that will be asked for. They help to find the header."""

    def __init__(self, text: str, field: str, expected: Collection[str]) -> None:
        self._field = field
        lower = {name.lower() for name in expected}
        self.layout = read_layout(unicodedata.normalize("NFC", text), field, lower)
        self.rows: int | None = len(self.layout.cells)
        self.names = [as_name(header) for header in self.layout.headers]
        self.read = cache(self._read)

    def place(self, row: int | None = None) -> Place:
        """`row` counts from 0."""
        return Place(self._field, None if row is None else int(self.layout.lines[row]))

    def text(self, name: str, rows: Array | None = None) -> Array:
        """The cells as they stand, except that none may be empty."""
        return _labels(self._cells(name, rows, missing=("",)))

    def is_missing(self, name: str) -> Array:
        return _among(self.layout.cells[:, self.names.index(name)], _MISSING)

    def numbers(self, name: str) -> Array:
        """Text is an error."""
        cells = self._cells(name)
        if (numbers := self._numbers(name, cells)) is not None:
            return numbers
        patterns = _NUMBER.values()
        odd = next((i for i, c in enumerate(cells) if not any(p.fullmatch(c) for p in patterns)), 0)
        raise self._fault(name, odd, f"is `{cells[odd][:40]}`, which is not a number.")

    def _read(self, name: str) -> Array:
        cells = self._cells(name)
        if (numbers := self._numbers(name, cells)) is not None:
            return numbers
        if all(map(_DATE.fullmatch, cells[:1000])):
            advice = "Dates sort as text, so write them as 2024-01-31, or as numbers."
            raise self._fault(name, 0, f"is `{cells[0]}`. {advice}")
        return _labels(cells)

    def _cells(
        self, name: str, rows: Array | None = None, missing: Collection[str] = _MISSING
    ) -> Array:
        if self.names.count(name) > 1:
            raise self.place().error(f"Two columns are called `{name}`.")
        cells = self.layout.cells[slice(None) if rows is None else rows, self.names.index(name)]
        if (absent := np.flatnonzero(_among(cells, missing))).size:
            more = f", as are {absent.size - 1} more" * (absent.size > 1)
            found = f" (`{cells[absent[0]]}`)" * bool(cells[absent[0]])
            advice = "Give the value, or remove the row."
            row = int(absent[0] if rows is None else rows[absent[0]])
            raise self._fault(name, row, f"is missing{found}{more}. {advice}")
        return cells

    def _fault(self, name: str, row: int, what: str) -> DefinitionError:
        return self.place(row).error(f"Row {row + 1} of the column `{name}` {what}")

    def _numbers(self, name: str, cells: Array) -> Array | None:
        # NumPy would read the label `1_2` as 12.
        if self.layout.separator != ";" and not np.strings.count(cells, "_").any():
            with suppress(ValueError):
                return cells.astype(np.float64)
        distinct = set(cells.tolist())
        if all(cell.lower() in _TRUTH for cell in distinct):
            return np.array([_TRUTH[cell.lower()] for cell in cells.tolist()])
        marks = [mark for mark, number in _NUMBER.items() if all(map(number.fullmatch, distinct))]
        marked = next((cell for cell in cells if "." in cell or "," in cell), None)
        if len(marks) > 1 and marked and (marks := self._marks_elsewhere) != marks[:1]:
            raise self._fault(
                name,
                cells.tolist().index(marked),
                f"is `{marked}`, where the mark may be decimal or group thousands. "
                "Save the table with decimal points and commas between the columns.",
            )
        if not marks:
            return None
        plain = {ord(c): None for c in f".,{_SPACES}"} | {ord(marks[0]): ".", 0x2212: "-"}
        return np.array([float(cell.translate(plain)) for cell in cells.tolist()])

    @cached_property
    def _marks_elsewhere(self) -> list[str]:
        """The decimal marks that no number among the first rows rules out."""
        cells = self.layout.cells[:1000].ravel()[:50_000].tolist()
        fits = [{m for m, number in _NUMBER.items() if number.fullmatch(c)} for c in cells]
        return sorted({".", ","}.intersection(*filter(None, fits))) or [".", ","]


def _among(cells: Array, words: Collection[str]) -> Array:
    return np.logical_or.reduce([cells == word for word in words])


def _labels(cells: Array) -> Array:
    """Equal labels share one string. A no-break space looks like a space, so it counts as one."""
    spaced = cache(lambda cell: cell.replace("\xa0", " "))
    return np.array([spaced(cell) for cell in cells.tolist()], object)
