"""A table's columns as numbers or labels. A column is checked only when something reads it."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from functools import cache, cached_property, partial

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.inputs.dates import dated
from qoicheck_core.inputs.layout import MISSING, as_name, read_layout

_FULL_WIDTH = re.compile(
    r"[\uff0b-\uff19]+"
)  # Digits and signs, as East Asian keyboards type them.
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
        return _among(self.layout.cells[:, self.names.index(name)], MISSING)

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
        return dated(_labels(cells), partial(self._fault, name))

    def _cells(
        self, name: str, rows: Array | None = None, missing: Collection[str] = MISSING
    ) -> Array:
        if self.names.count(name) > 1:
            raise self.place().error(f"Two columns are called `{name}`.")
        cells = self.layout.cells[slice(None) if rows is None else rows, self.names.index(name)]
        if (absent := np.flatnonzero(_among(cells, missing))).size:
            more = f", as are {absent.size - 1} more" if absent.size > 1 else ""
            found = f" (`{cells[absent[0]]}`)" if cells[absent[0]] else ""
            advice = "Give the value, or remove the row."
            row = int(absent[0] if rows is None else rows[absent[0]])
            raise self._fault(name, row, f"is missing{found}{more}. {advice}")
        return cells

    def _fault(self, name: str, row: int, what: str) -> DefinitionError:
        return self.place(row).error(f"Row {row + 1} of the column `{name}` {what}")

    def _numbers(self, name: str, cells: Array) -> Array | None:
        # NumPy would read the label `1_2` as 12.
        if not np.strings.count(cells, "_").any():
            with suppress(ValueError):
                numbers = cells.astype(np.float64)
                pointed = cells[np.strings.count(cells, ".") > 0]
                if not (pointed.size and all(map(_NUMBER[","].fullmatch, pointed))):
                    return numbers
        distinct = set(cells.tolist())
        if all(cell.lower() in _TRUTH for cell in distinct):
            return np.array([_TRUTH[cell.lower()] for cell in cells.tolist()])
        if any(map(_FULL_WIDTH.fullmatch, distinct)):
            narrow = [unicodedata.normalize("NFKC", cell) for cell in cells.tolist()]
            return self._numbers(name, np.array(narrow, cells.dtype))
        if not (mark := self._mark(name, cells, distinct)):
            return None
        plain = {ord(c): None for c in f".,{_SPACES}"} | {ord(mark): ".", 0x2212: "-"}
        return np.array([float(cell.translate(plain)) for cell in cells.tolist()])

    def _mark(self, name: str, cells: Array, distinct: set[str]) -> str | None:
        """The column's decimal mark, or None if it does not hold numbers."""
        if len(marks := _marks(distinct)) == 1:
            return marks
        if not marks:
            if all(_marks([cell]) for cell in distinct):
                point, comma = (next(c for c in cells if _marks([c]) == mark) for mark in ".,")
                what = f"is `{comma}`, but another is `{point}`. Use one decimal mark."
                raise self._fault(name, cells.tolist().index(comma), what)
            return None
        if not (marked := next((cell for cell in cells if "." in cell or "," in cell), None)):
            return "."
        if len(self._shown_marks) == 1:
            return self._shown_marks
        if self.layout.separator == "," and not any("," in cell for cell in distinct):
            return "."
        raise self._fault(
            name,
            cells.tolist().index(marked),
            f"is `{marked}`, where the mark may be decimal or group thousands. "
            "Save the table with decimal points and commas between the columns.",
        )

    @cached_property
    def _shown_marks(self) -> str:
        """The decimal marks of the columns of numbers that can have only one."""
        columns = (set(column.tolist()).difference(MISSING) for column in self.layout.cells.T)
        return "".join({marks for marks in map(_marks, columns) if len(marks) == 1})


def _marks(cells: Collection[str]) -> str:
    """The decimal marks with which all the cells are numbers."""
    return "".join(mark for mark, number in _NUMBER.items() if all(map(number.fullmatch, cells)))


def _among(cells: Array, words: Collection[str]) -> Array:
    return np.logical_or.reduce([cells == word for word in words])


def _labels(cells: Array) -> Array:
    """Equal labels share one string. A no-break space looks like a space, so it counts as one."""
    spaced = cache(lambda cell: cell.replace("\xa0", " "))
    return np.array([spaced(cell) for cell in cells.tolist()], object)
