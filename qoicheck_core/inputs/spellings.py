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
    r"(^|,? (at|um|om|à|a las?) |,? |(?<=\d)T|(?<=\d{4}):)"
    r"(?P<clock>\d\d?([:h]\d\d){1,2}|(?<=.)\d\d?(\.\d\d){1,2}|\d\d?(?= ?[ap]\.? ?m\b))"
    r"([.,](?P<fraction>\d+))?( ?(?P<half>[ap])\.? ?m\b\.?| ?(uhr|uur|h)\b)?"
    r"( ?(?-i:(?P<zone>Z|UTC?|[A-Z]{1,3}T)\b)? ?(?P<offset>[-+]\d\d?(:?\d\d)?)?)( \([\w ]+\))?"
    r"(?= |$)",
    re.IGNORECASE,
)
# Looser than the shapes above. These only tell that a cell which was not read is meant as a date.
_WORD, _FULL_YEAR = r"[^\W\d_]{3,}", r"(19|20)\d\d"
_DAY_NUMBER = r"(0?[1-9]|[12]\d|3[01])"
_DATE_WITHIN = re.compile(
    rf"""(?<![\w./-])(
        \d\d? ([-/]|\.\s?) \d\d? ([-/]|\.\s?) {_FULL_YEAR}
      | {_FULL_YEAR} ([-/]|[.年년]\s?) \d\d? ([-/]|[.月월]\s?) \d\d?
      | \d\d?/\d\d?/\d\d
      | \d\d? [-./\s] (\d\d?|{_WORD}) [-./\s] (\d\d){{1,2}} \D+ \d\d?[:.h]\d\d  # With a time.
      | {_DAY_NUMBER} [^\d_]{{0,6}} {_WORD} [^\d_]{{0,6}} {_FULL_YEAR}
      | {_FULL_YEAR} \.?\s {_WORD} \.?\s {_DAY_NUMBER}
      | {_WORD} \.?\s {_DAY_NUMBER} ,\s {_FULL_YEAR}
    )(?![\d_])""",
    re.VERBOSE,
)
_WORD_AND_YEAR = re.compile(
    rf"\d\d?\W*{_WORD}\W*\d\d|{_WORD}\W+(de )?{_FULL_YEAR}|{_FULL_YEAR}\W+{_WORD}\.?"
)
_LONGEST, _MOST_WORDS = 80, 6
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
    if day := _day(text):
        return day, Time()
    for found in _TIME.finditer(text):  # `31.01.24` has the shape of a time too.
        day = _day(f"{text[: found.start()]} {text[found.end() :].lstrip()}".strip())
        if day and day.readings["day"][2] is not None:  # `Jan 24 10:30` is not in 2024.
            break
    else:
        return None
    try:
        clock = _clock(re.sub("[.hH]", ":", found["clock"]), found["half"])
        since = clock - _offset(found["offset"])
    except ValueError:
        return None
    zone = "" if found["offset"] else found["zone"] or ""
    return day, Time(since, (found["fraction"] or "").rstrip("0"), zone)


def resembles_date(text: str) -> bool:
    """Whether it holds a day, month and year in any language, or a known month and a number."""
    if len(text) > _LONGEST:
        return False
    words = re.findall(r"\w+", text)
    has_month = any(map(str.isdecimal, words)) and any(map(_month, filter(str.isalpha, words)))
    return bool(_DATE_WITHIN.search(text)) or (has_month and len(words) <= _MOST_WORDS)


def are_foreign_months(cells: list[str]) -> bool:
    """Whether each is a word with a year, as `luglio 2024`, and some word is a month's name."""
    return all(map(_WORD_AND_YEAR.fullmatch, cells)) and any(map(spelling, cells))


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
