"""A calibration check's comparisons as tables of text, for the terminal and the pages."""

from qoicheck_core.base.tables import Row, Table, is_named, number, p_text
from qoicheck_core.checks.ranks.comparisons import severity
from qoicheck_core.checks.ranks.records import Comparison, Result
from qoicheck_core.records.outline import FAMILIES

_COLUMNS = (
    *("verdict", "prior side", "posterior side", "p", "bias", "±"),
    *("spread", "in 90%", "gap", "limit", "noise"),
)
_DETAILS = "±", "in 90%", "gap", "limit", "noise"
_TITLES = FAMILIES | {"explore": "Explored (these do not decide the verdict)"}

KEY = frozendict(
    {
        "prior side": "A quantity at the true parameters of a simulated data set.",
        "posterior side": "A quantity from the fit to that data set. The two should agree.",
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
    """A table for each family, with the worst rows first. `names` filters them."""
    kept = [c for c in result.comparisons if is_named([c.prior, c.posterior], c.element, names)]
    rows = {f: [_row(c) for c in sorted(kept, key=severity) if c.family == f] for f in _TITLES}
    return [
        Table(title, _COLUMNS, rows[f], 3, _DETAILS, brief=f == "automatic" and not names)
        for f, title in _TITLES.items()
        if rows[f]
    ]


def _row(c: Comparison) -> Row:
    index = f"[{c.element}]" if c.element else ""
    low, high = c.bias_interval or (None, None)
    shares = [c.noise_share.prior, c.noise_share.posterior] if c.noise_share else []
    is_noisy = any((share or 0) >= 0.005 for share in shares)
    cells = (
        c.verdict + (f", {c.diagnosis.removeprefix('too_')}" if c.diagnosis else ""),
        *(c.prior + index, c.posterior + index, p_text(c.p_value), number(c.bias, "+.2g")),
        "" if low is None or high is None else f"{(high - low) / 2:.2g}",
        *(number(c.spread, ".2f"), number(c.coverage_90, ".0%")),
        *(number(c.ecdf_gap, ".2f"), number(c.detectable_gap, ".2f")),
        "/".join(number(share, ".0%") for share in shares) if is_noisy else "",
    )
    by_chance = c.verdict == "suspect" and c.family == "automatic"
    return Row(cells, c.verdict, c.summary, "" if by_chance else c.label)
