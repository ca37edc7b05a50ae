"""A column of dates as labels that sort in time, such as `2024-01-31` or `2024-01-31 10:00`."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.inputs.spellings import (
    Day,
    Order,
    Time,
    are_foreign_months,
    resembles_date,
    spelling,
    zone_offsets,
)

_ISO = re.compile(
    r"\d{4}-\d\d(?:-\d\d(?:([T ])\d\d:\d\d(?::\d\d(?:\.\d+)?)?( ?(?:[A-Z]+|[-+][\d:]+))?)?)?"
)
_ISO_AND_LABEL = re.compile(r"\d{4}-\d\d-\d\d(?!.*\d([:.h]\d| ?[ap]\.? ?m\b))", re.IGNORECASE)
_ORDERS: tuple[Order, ...] = "day", "month", "year"
_FIX = "Write the column as 2024-01-31. If these are not dates, join their parts with `_`."

type _Spelt = Mapping[str, tuple[Day, Time]]


class _Unclear(Exception):
    """It holds a cell, and what is wrong with it."""


def dated(labels: Array, fault: Callable[[int, str], Exception]) -> Array:
    """The labels, with dates in ISO's form. `fault` makes the error for a position, from 0."""
    cells = labels.ravel().tolist()
    try:
        iso = _as_iso(list(dict.fromkeys(cells)))
    except _Unclear as unclear:
        cell, what = unclear.args
        raise fault(cells.index(cell), f"is `{cell[:40]}`, {what} {_FIX}") from None
    return np.array([iso.get(c, c) for c in cells], object).reshape(labels.shape) if iso else labels


def respelt(labels: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each label that is not known, the one known label of the same time, if there is one."""
    known = set(known)
    others = {label: times for label in set(labels) - known if (times := _meanings(label))}
    by_time = {time: label for label in sorted(known) if others for time in _meanings(label)}
    same = {label: [by_time[t] for t in times if t in by_time] for label, times in others.items()}
    return {label: found[0] for label, found in same.items() if len(found) == 1}


def _meanings(text: str) -> set[str]:
    spelt = {text: parts} if (parts := spelling(text)) else {}
    return {label for order in _ORDERS for label in _read(spelt, order).values()}


def _as_iso(cells: list[str]) -> dict[str, str]:
    """The label of each distinct cell. It is empty if they stay as they are."""
    iso = [found.groups() for cell in cells if (found := _ISO.fullmatch(cell))]
    if len(iso) == len(cells) and len({form for form in iso if any(form)}) <= 1:
        return {}
    spelt = _spelt(cells)
    readings = {order: _read(spelt, order) for order in _ORDERS}
    whole = {order: found for order, found in readings.items() if len(found) == len(cells)}
    if not whole:
        _refuse_unread(cells, spelt, readings)
        return {}
    (order, labels), *others = whole.items()
    for other, theirs in others:
        if cell := next((cell for cell in cells if labels[cell] != theirs[cell]), None):
            both = f"{order} first ({labels[cell]}) or {other} first ({theirs[cell]})"
            raise _Unclear(cell, f"which could be {both}, and no other row decides it.")
    is_sorted = len(iso) == len(cells) and all(
        labels[a] < labels[b] for a, b in pairwise(sorted(cells))
    )
    return {} if is_sorted else labels


def _spelt(cells: list[str]) -> _Spelt:
    """The cells that are shaped like dates. It is empty once most cannot be."""
    spelt = {}
    for count, cell in enumerate(cells, start=1):
        if parts := spelling(cell):
            spelt[cell] = parts
        elif 2 * (count - len(spelt)) > len(cells):
            return {}
    return spelt


def _refuse_unread(cells: list[str], spelt: _Spelt, readings: dict[Order, dict[str, str]]) -> None:
    """Raises if a column that could not be read is mostly dates, which would be sorted as text."""
    plain = {cell for found in readings.values() for cell in found if spelt[cell][0].is_plain}
    dates = [cell for cell in cells if cell in plain or resembles_date(cell)]
    if 2 * len(dates) < len(cells) and not are_foreign_months(cells):
        return
    unsorted = [c for c in dates or cells if not (_ISO.fullmatch(c) or _ISO_AND_LABEL.match(c))]
    if not unsorted:
        return
    if not (best := max(readings.values(), key=len)):
        stray = next((cell for cell in (*unsorted, *cells) if not spelling(cell)), unsorted[0])
        raise _Unclear(stray, "which cannot be read as a date, though the column looks like dates.")
    stray = next(cell for cell in cells if cell not in best)
    if stray in plain:
        example = next(c for c in best if not all(c in readings[o] for o in ("day", "month")))
        raise _Unclear(stray, f"but `{example}` has the day and the month the other way round.")
    raise _Unclear(stray, f"which cannot be read as a date, unlike `{next(iter(best))}`.")


def _read(spelt: _Spelt, order: Order) -> dict[str, str]:
    """The label of each cell that is a date in that order."""
    found = {cell: day.readings[order] for cell, (day, _) in spelt.items() if order in day.readings}
    years = _full_years({year for year, _, _ in found.values()})
    zones = zone_offsets({time.zone for _, time in spelt.values()})
    labels = {}
    for cell, (year, month, day) in found.items():
        if (time := spelt[cell][1]).zone in zones:
            with suppress(ValueError):
                start = datetime(years[year], month, 1 if day is None else day)
                label = _label(start, time.since_midnight - zones[time.zone], time.fraction)
                labels[cell] = label[: len("2024-01")] if day is None else label
    return labels


def _full_years(years: set[int]) -> dict[int, int]:
    """Years of two digits span as little time as they can, and end from 1950 to 2049."""
    full = {year: year for year in years}
    if short := sorted(year for year in years if year < 100):
        last, _ = max(pairwise([*short, short[0] + 100]), key=lambda pair: pair[1] - pair[0])
        end = 1950 + (last - 50) % 100
        full |= {year: end - (last - year) % 100 for year in short}
    return full


def _label(midnight: datetime, since: timedelta, fraction: str) -> str:
    """It ends at its last part that is not zero, so a time has one label in every table."""
    text = (midnight + since).isoformat(" ")
    return f"{text}.{fraction}" if fraction else text.removesuffix(":00").removesuffix(" 00:00")
