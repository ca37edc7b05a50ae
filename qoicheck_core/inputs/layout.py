"""Finds the separator, header and rows of a CSV file, as R, pandas and spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place

MISSING = ("", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", ".")
_SEPARATORS = "\t;|, "
_SAMPLE = 200
_ROWS_AT_ONCE = 20_000
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(?<![^\d\s+-]),(?=\d)")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)

type Row = tuple[int, list[str]]  # With its line.


@dataclass(frozen=True)
class Layout:
    separator: str
    headers: list[str]
    cells: Array  # Row by column, as text.
    lines: Array  # Of each row.


def as_name(header: str) -> str:
    """`Tree Height (m)` becomes `Tree_Height_m`."""
    if re.fullmatch(r"[A-Za-z]\w*", header, re.ASCII):
        return header
    name = re.sub(r"[^A-Za-z0-9]+", "_", header).strip("_")
    return f"x{name}" if name[:1].isdigit() else name


def read_layout(text: str, field: str, expected: Container[str]) -> Layout:
    """The header and cells. `expected`, the lower-case names in use, tell a header from a title."""
    separator, width = _separator(text, field, expected)
    rows = _rows(text, separator, field)
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        raise Place(field).error("The table is empty.")
    position = _header_position(sample, width, expected)
    line, headers = sample[position]
    if len(headers) == width - 1 and _has_row_names(text, separator):
        headers = ["", *headers]
    headers = [header.strip() for header in headers]
    if len(headers) > limits.TABLE_COLUMNS:
        raise Place(field, line).error(f"There are more than {limits.TABLE_COLUMNS:,} columns.")
    if all(_NUMBER.fullmatch(header) for header in headers):
        advice = "The first row must name the columns, but it holds numbers."
        raise Place(field, line).error(advice)

    blocks, lines = [], []
    body = chain(sample[position + 1 :], rows)
    while block := list(islice(body, _ROWS_AT_ONCE)):
        count = len(headers)
        even = [r if len(r) == count else _fitted(n, r, count, field) for n, r in block]
        blocks.append(np.strings.strip(np.array(even, np.dtypes.StringDType())))
        lines.append(np.array([n for n, _ in block]))
    if not blocks:
        raise Place(field, line).error(_no_rows(text))
    layout = Layout(separator, headers, np.concatenate(blocks), np.concatenate(lines))
    if len(headers) == 1 and (gaps := np.flatnonzero(np.diff(layout.lines) > 1)).size:
        raise Place(field, int(layout.lines[gaps[0]]) + 1).error(
            f"Row {gaps[0] + 2} of the column `{headers[0]}` is empty. With only one column, that "
            "may be a missing value. Delete the line, or give the value."
        )
    return layout


def refuse_total(layout: Layout, field: str) -> None:
    for column, cell in enumerate(layout.cells[-1].tolist()):
        if _TOTAL.fullmatch(cell) and not (layout.cells[:-1, column] == cell).any():
            raise Place(field, int(layout.lines[-1])).error(
                f"The last row is labelled `{cell}`, and would count as data. Delete it."
            )


def _no_rows(text: str) -> str:
    if re.fullmatch(r"\S+\.(csv|tsv|txt|json)", name := text.strip(), re.IGNORECASE):
        return f"To read it from a file, write `{{file: {name}}}`."
    return "The table has a header, but no rows."


def _fitted(line: int, cells: list[str], count: int, field: str) -> list[str]:
    """Spreadsheets add and drop empty cells at the end of a row."""
    if any(cell.strip() for cell in cells[count:]):
        raise Place(field, line).error(f"This row has {len(cells)} cells, and the header {count}.")
    return (cells + [""] * count)[:count]


def _rows(text: str, separator: str, field: str) -> Iterator[Row]:
    """Those that are not empty."""
    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip() and (reader.line_num > 1 or cells[0][:4] != "sep="):
                yield reader.line_num, cells
    except csv.Error as error:
        advice = f"Cannot read this row: {error}. A quote above it may be unclosed."
        raise Place(field, reader.line_num).error(advice) from None


def _separator(text: str, field: str, expected: Container[str]) -> tuple[str, int]:
    """The first that splits most rows alike and fits a header, with the number of columns."""
    for separator in (separator for separator in _SEPARATORS if separator in text):
        if separator == "," and _commas_are_decimal(text):
            continue
        rows = [cells for _, cells in islice(_rows(text[: 2**22], separator, field), _SAMPLE)]
        widths = Counter(len(cells) for cells in reversed(rows))
        width, count = max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))
        if width == 1 or (separator == " " and count < len(rows) - 1):
            continue
        # In one column of decimal commas, every row splits but the header.
        named = (r for r in rows if len(r) >= width and not all(map(_NUMBER.fullmatch, r)))
        if separator == " ":  # Labels hold spaces too, so here a header must have a known name.
            named = (r for r in named if any(as_name(cell).lower() in expected for cell in r))
        if any(named) or len(rows[0]) > 1 or _has_row_names(text, separator):
            return separator, width
    return ";", 1


def _commas_are_decimal(text: str) -> bool:
    """Whether commas stand only within numbers, below a header that has none."""
    unquoted = re.sub(r'"[^"]*"', '""', text[: 2**22])
    lines = list(islice(filter(str.strip, unquoted.splitlines()), _SAMPLE))
    first = next((i for i, line in enumerate(lines) if _DECIMAL_COMMA.search(line)), None)
    if not first:
        return not any("," in line for line in lines)
    is_header = first == 1 or " " in lines[first - 1].strip()  # And not a row that ends early.
    rest = lines[first - 1] + _DECIMAL_COMMA.sub("", "\n".join(lines[first:]))
    return is_header and "," not in rest


def _has_row_names(text: str, separator: str) -> bool:
    """R's `write.table` gives them no header, and quotes them unless it is told not to."""
    return separator in "\t;|" or text.rstrip()[-(2**16) :].splitlines()[-1].startswith('"')


def _header_position(sample: list[Row], width: int, expected: Container[str]) -> int:
    """Above the first row with a number, the row with most expected names, else the first full."""
    scores: list[tuple[int, bool]] = []
    for _, cells in sample[:30]:
        filled = [cell.strip() for cell in cells if cell.strip()]
        full = len(filled) >= min(width, max(width - 1, 2)) or not cells[0].strip()
        known = sum(as_name(cell).lower() in expected for cell in filled)
        if not known and any(s[1] for s in scores) and any(map(_NUMBER.fullmatch, filled)):
            break
        scores.append((known if full or len(filled) == width - 1 else 0, full))
    return scores.index(max(scores))
