"""The ways to write one date. Its shape is matched first, since dateutil alone reads `1-2` too."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Literal

lazy from dateutil import parser  # type: ignore[import-untyped]

type Order = Literal["day", "month", "year"]  # Which of three numbers comes first.

_YEAR = r"(?P<y>(1[5-9]|2[01])\d\d)"
_ANY_YEAR = r"(?P<y>(1[5-9]|2[01]|')?\d\d)"
_NAME = r"(?P<m>[^\W\d_]{3,10})"
_DAY = r"(?P<d>\d\d?)(st|nd|rd|th|er)?"
_GAP = r"(?:[-/., ]{1,3}| of | de )"
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_SHAPES = [
    re.compile(_WEEKDAY + shape + r"\.?", re.IGNORECASE)
    for shape in (
        rf"(?P<first>\d\d?)(?P<gap>[-/ ]|\. ?)(?P<second>\d\d?)(?P=gap){_ANY_YEAR}",
        rf"{_YEAR}(?P<gap>[-/ ]|\. ?)(?P<m>\d\d?)(?P=gap)(?P<d>\d\d?)",
        rf"{_YEAR}[年년] ?(?P<m>\d\d?)[月월]( ?(?P<d>\d\d?)[日일])?",
        rf"{_YEAR}{_GAP}{_NAME}({_GAP}{_DAY})?",
        rf"{_DAY}{_GAP}?{_NAME}{_GAP}?{_ANY_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}{_GAP}{_ANY_YEAR}",
        rf"{_NAME}{_GAP}{_ANY_YEAR}",
        rf"{_NAME}{_YEAR}",
        rf"(?P<m>\d\d?)[-/]{_YEAR}",
        rf"{_YEAR}[-/M](?P<m>\d\d?)",
    )
]
_TIME = re.compile(
    r"(^|,? at |,? |(?<=\d)T|(?<=\d{4}):)(?P<clock>\d\d?(:\d\d){1,2}|\d\d?(?= ?[ap]\.?m\b))"
    r"([.,](?P<fraction>\d+))?( ?(?P<half>[ap])\.?m\b\.?)?"
    r"( ?(?-i:(?P<zone>Z|UTC?|[A-Z]{1,3}T)\b)? ?(?P<offset>[-+]\d\d?(:?\d\d)?)?)( \([\w ]+\))?"
    r"(?= |$)",
    re.IGNORECASE,
)
_LONGEST = 80
# Hours east of UTC. CST, IST and BST each name several zones.
_ZONES = (
    dict.fromkeys(["", "Z", "UT", "UTC", "GMT", "WET"], 0)
    | {"WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
    | {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
)
_SEASONAL = {"CST": ("CDT", -6), "BST": ("GMT", 1)}  # Beside the other season's name, it is clear.
# German, French, Spanish and Dutch. dateutil has the English.
_OTHER_MONTHS = (
    "januar jän jänner janv janvier ene enero januari",
    "februar févr février febrero februari",
    "mär märz mrz mars marzo mrt maart",
    "avr avril abr abril",
    "mai mayo mei",
    "juni juin junio",
    "juli juil juillet julio",
    "août ago agosto augustus",
    "septembre septiembre",
    "okt oktober octobre octubre",
    "novembre noviembre",
    "dez dezember déc décembre dic diciembre",
)


@dataclass(frozen=True)
class Day:
    """A day or a month as it is written. `readings` has the year, month and day in each order."""

    readings: dict[Order, tuple[int, int, int | None]]
    is_plain: bool  # Whether nothing but a date is written so. `1.2.10` and `2011/12` are not.


@dataclass(frozen=True, slots=True)
class Time:
    since_midnight: timedelta = timedelta()  # Less the offset, where one is written.
    fraction: str = ""  # The digits after the seconds.
    zone: str = ""  # Its name, where no offset is written.


def spelling(text: str) -> tuple[Day, Time] | None:
    """The parts of a text that has the shape of a date, with or without a time."""
    if len(text) > _LONGEST:
        return None
    text = " ".join(text.split())
    if not (found := _TIME.search(text)):
        return (day, Time()) if (day := _day(text)) else None
    if not (day := _day(f"{text[: found.start()]} {text[found.end() :].lstrip()}".strip())):
        return None
    try:
        since = _clock(found["clock"], found["half"]) - _offset(found["offset"])
    except ValueError:
        return None
    zone = "" if found["offset"] else found["zone"] or ""
    return day, Time(since, (found["fraction"] or "").rstrip("0"), zone)


def zone_offsets(names: set[str]) -> dict[str, timedelta]:
    """The offsets that are known among a column's zones. An unknown zone alone keeps its clock."""
    known = _ZONES | {name: hours for name, (other, hours) in _SEASONAL.items() if other in names}
    if len(names) == 1:
        known = dict.fromkeys(names, 0) | known
    return {name: timedelta(hours=known[name]) for name in names if name in known}


@lru_cache(maxsize=2**16)
def _day(text: str) -> Day | None:
    if not (found := next(filter(None, (shape.fullmatch(text) for shape in _SHAPES)), None)):
        return None
    parts = found.groupdict()
    year = int(parts["y"].lstrip("'"))
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        day = Day(
            {"day": (year, second, first), "month": (year, first, second)},
            is_plain=year > 99 or parts["gap"] == "/",
        )
        if year < 100 and parts["gap"] == "-" and len(text) == len("24-01-31"):
            day.readings["year"] = first, second, year
        return day
    if not (month := int(parts["m"]) if parts["m"].isdecimal() else _month(parts["m"])):
        return None
    reading = year, month, int(parts["d"]) if parts.get("d") else None
    is_plain = bool(parts.get("d")) or (year > 99 and not parts["m"].isdecimal())
    return Day({"day": reading, "month": reading, "year": reading}, is_plain)


def _month(name: str) -> int | None:
    return _month_names().get(name.lower())


@cache
def _month_names() -> dict[str, int]:
    months = enumerate(zip(parser.parserinfo.MONTHS, _OTHER_MONTHS, strict=True), start=1)
    return {name.lower(): n for n, (own, others) in months for name in (*own, *others.split())}


@lru_cache(maxsize=2**17)
def _clock(clock: str, half: str | None) -> timedelta:
    midnight = datetime(2000, 1, 1)
    with suppress(ValueError):  # A hundred times as fast, where it applies.
        if not half:
            return datetime.fromisoformat(f"2000-01-01 {clock}") - midnight
    return parser.parse(f"{clock} {half}m" if half else clock, default=midnight) - midnight


@lru_cache(maxsize=256)
def _offset(offset: str | None) -> timedelta:
    return parser.parse(f"00:00 {offset}").utcoffset() if offset else timedelta()
