"""A calibration check's comparisons as tables of text, for the terminal and the pages."""

import math
from collections.abc import Callable, Iterable

from qoicheck_core.base.tables import Row, Table, is_named, number, p_text
from qoicheck_core.checks.ranks.comparisons import severity
from qoicheck_core.checks.ranks.records import Answer, Comparison, Result
from qoicheck_core.records.outline import FAMILIES

_COLUMNS = (
    *("verdict", "prior side", "posterior side", "paired", "p", "bias", "±"),
    *("spread", "in 90%", "gap", "limit", "noise"),
)
_DETAILS = "±", "in 90%", "gap", "limit", "noise"
_TITLES = FAMILIES | {"explore": "Explored (these do not decide the verdict)"}

KEY = frozendict(
    {
        "prior side": "A quantity at the true parameters of a simulated data set.",
        "posterior side": "A quantity from the fit to that data set. The two should agree.",
        "paired": "Whether the sides are the same at the same draw, or else their distance in "
        "posterior SDs. Where they are the same, the ranks of one against itself decide.",
        "p": 'The chance of so large a gap if they do agree. "Suspect" is a small p that chance '
        "can explain among this many.",
        "bias, ±": "The posterior side less the prior side on average, with its 95% margin.",
        "spread": "1 is right. Above 1 the posterior side is too narrow, and below 1 too wide.",
        "in 90%": "How often its 90% interval held the true value.",
        "gap, limit": "How far the ranks are from uniform, and how far chance allows among this "
        "many comparisons.",
        "noise": "The share of each side's variance that comes from simulating a grid.",
    }
)


def tables(result: Result, names: str = "") -> list[Table]:
    """The names, and then the comparisons. `names` filters them."""
    return [*names_table(result, names), *by_family(result, names, _COLUMNS, _figures)]


def by_family(
    answer: Answer,
    names: str,
    columns: tuple[str, ...],
    figures: Callable[[Comparison], Iterable[str]],
) -> list[Table]:
    """A table for each family, with the worst rows first."""

    def row(c: Comparison) -> Row:
        index = f"[{c.element}]" if c.element else ""
        verdict = c.verdict + (f", {c.diagnosis.removeprefix('too_')}" if c.diagnosis else "")
        by_chance = c.verdict == "suspect" and c.family == "automatic"
        cells = verdict, c.prior + index, c.posterior + index, *figures(c)
        return Row(cells, c.verdict, c.summary, "" if by_chance else c.label)

    kept = [c for c in answer.comparisons if is_named([c.prior, c.posterior], c.element, names)]
    rows = {f: [row(c) for c in sorted(kept, key=severity) if c.family == f] for f in _TITLES}
    return [
        Table(title, columns, rows[f], 3, _DETAILS, brief=f == "automatic" and not names)
        for f, title in _TITLES.items()
        if rows[f]
    ]


def names_table(answer: Answer, names: str) -> list[Table]:
    """Each listed name with its formula, by population. It is left out if there is none."""
    number_of = {name: i for i, group in enumerate(answer.populations or (), 1) for name in group}
    rows = [
        Row((str(number_of.get(m.name, "")), m.name, m.formula))
        for m in sorted(answer.meanings or (), key=lambda m: number_of.get(m.name, math.inf))
        if is_named([m.name], None, names)
    ]
    return [Table("Names", ("population", "name", "formula"), rows, 3)] if rows else []


def _paired(c: Comparison) -> str:
    if not c.paired or c.paired.verdict != "differ":
        return c.paired.verdict if c.paired else ""
    return f"{number(c.paired.distance, '.2g') or '∞'} SD"


def _figures(c: Comparison) -> tuple[str, ...]:
    low, high = c.bias_interval or (None, None)
    shares = [c.noise_share.prior, c.noise_share.posterior] if c.noise_share else []
    is_noisy = any((share or 0) >= 0.005 for share in shares)
    return (
        *(_paired(c), p_text(c.p_value), number(c.bias, "+.2g")),
        "" if low is None or high is None else f"{(high - low) / 2:.2g}",
        *(number(c.spread, ".2f"), number(c.coverage_90, ".0%")),
        *(number(c.ecdf_gap, ".2f"), number(c.detectable_gap, ".2f")),
        "/".join(number(share, ".0%") for share in shares) if is_noisy else "",
    )
