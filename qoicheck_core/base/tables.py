"""A table of text, which the terminal and the pages both show."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Row:
    """A row's cells. `finding` colours the first, and `summary` is a sentence on `label`."""

    cells: tuple[str, ...]
    finding: str = ""
    summary: str = ""
    label: str = ""

    @property
    def tone(self) -> str:
        return tone(self.finding)


_TONES = {
    **dict.fromkeys(["pass", "ok"], "good"),
    **dict.fromkeys(["suspect", "strong_prior"], "doubt"),
    **dict.fromkeys(["fail", "failed", "extreme", "conflict"], "bad"),
    **dict.fromkeys(["undetermined", "noisy", "undefined"], "open"),
}


def tone(finding: str | None) -> str:
    return _TONES.get(finding or "", "plain")


@dataclass(frozen=True)
class Table:
    """A titled table, whose first `labels` columns are words and whose others are figures.

    A narrow terminal leaves out the `details`. If `brief`, it shows few rows that are in order.
    """

    title: str
    columns: tuple[str, ...]
    rows: Sequence[Row]
    labels: int = 1
    details: tuple[str, ...] = ()
    brief: bool = False

    def used(self) -> list[int]:
        """The columns that are not empty."""
        return [i for i in range(len(self.columns)) if any(row.cells[i] for row in self.rows)]

    def trouble(self) -> list[Row]:
        return [row for row in self.rows if row.tone not in ("good", "plain")]

    def to_explain(self) -> list[Row]:
        """The few worst rows, and only one of each vector."""
        worst: dict[str, Row] = {}
        for row in (row for row in self.trouble() if row.label):
            worst.setdefault(row.label.partition("[")[0], row)
        return list(worst.values())[:5]


def number(value: float | None, form: str = ".4g") -> str:
    return "" if value is None else format(value, form)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(labels: Sequence[str], most: int = 3) -> str:
    first = ", ".join(labels[:most])
    return f"{first} and {len(labels) - most:,} more" if len(labels) > most else first


def p_text(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else ">0.999" if p > 0.999 else f"{p:.3f}"


def is_named(names: Sequence[str], element: str | None, patterns: str) -> bool:
    """Whether a name matches, as `gamma`, `gamma[3]` or `grid_*`. Without patterns, all do."""
    index = f"[{element}]" if element else ""
    own = [text.lower() for name in names for text in (name, name + index)]
    wanted = [pattern.lower().replace("[", "[[]") for pattern in (patterns, *patterns.split())]
    return not patterns or any(fnmatchcase(name, pattern) for pattern in wanted for name in own)
