"""The statistics and estimates of a check on real data, as tables of text."""

from collections.abc import Iterable

from qoicheck_core.base.tables import Row, Table, number, p_text
from qoicheck_core.checks.real_data.findings import severity
from qoicheck_core.checks.real_data.records import Estimate, Findings, Statistic


def statistic_tables(findings: Findings) -> list[Table]:
    columns = "finding", "statistic", "observed", "replicated", "90% interval", "p"
    statistics = [_row(s) for s in sorted(findings.statistics, key=severity)]
    return [
        Table("Statistics", columns, statistics, labels=2),
        estimates_table("Quantities that read no outcome", findings.estimates),
    ]


def estimates_table(title: str, estimates: Iterable[Estimate]) -> Table:
    rows = [Row((e.label, *estimate_cells(e))) for e in estimates]
    return Table(title, ("name", "mean", "SD", "90% interval"), rows)


def span(ends: tuple[float | None, float | None] | None) -> str:
    """An interval in words. An end that is not finite is stored as None."""
    if not ends:
        return ""
    low, high = map(number, ends)
    return f"{low or '-∞'} to {high or '∞'}" if low or high else "not finite"


def estimate_cells(estimate: Estimate) -> tuple[str, str, str]:
    return number(estimate.mean), number(estimate.sd), span(estimate.interval_90)


def _row(s: Statistic) -> Row:
    figures = number(s.observed), number(s.median), span(s.interval_90), p_text(s.p_value)
    return Row((s.finding or "", s.label, *figures), s.finding or "", s.summary, s.label)
