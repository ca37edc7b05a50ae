"""A result on observed data as tables of text, for the terminal and the pages."""

from collections.abc import Iterator

from qoicheck_core.base.tables import Row, Table, is_named, number, p_text
from qoicheck_core.checks.cross_validation.elpd import Ranking
from qoicheck_core.checks.real_data import findings as judging
from qoicheck_core.checks.real_data.records import Estimate, Findings


def tables(findings: Findings, names: str = "") -> list[Table]:
    """`names` filters the rows."""
    kept = {
        field: [row for row in getattr(findings, field) if is_named([row.name], row.element, names)]
        for field in ("statistics", "estimates", "sensitivities", "alternatives")
    }
    return [table for table in _tables(findings.changed(**kept)) if table.rows]


def ranking_table(ranking: Ranking) -> Table:
    columns = "check", "elpd_diff", "SE", "elpd", "SE", "p_loo"
    rows = [
        Row((s.name, *(f"{x:.1f}" for x in (s.elpd_diff, s.se_diff, s.elpd, s.elpd_se, s.p_loo))))
        for s in ranking.checks
    ]
    return Table("Checks by elpd", columns, rows)


def _span(ends: tuple[float | None, float | None] | None) -> str:
    if not ends:
        return ""
    low, high = map(number, ends)
    return f"{low or '-∞'} to {high or '∞'}" if low or high else "not finite"


def _distribution(estimate: Estimate) -> tuple[str, str, str]:
    return number(estimate.mean), number(estimate.sd), _span(estimate.interval_90)


def _tables(found: Findings) -> Iterator[Table]:
    yield Table(
        "Simulated values",
        ("name", "median", "99% of them", "all", "observed", "plausible", "outside", "data sets"),
        [
            Row(
                (
                    *(r.name, number(r.median) or "not finite", _span(r.interval_99)),
                    *(_span((r.minimum, r.maximum)), _span(r.observed), _span(r.plausible)),
                    *(number(r.share_outside, ".2%"), number(r.share_of_datasets, ".1%")),
                )
            )
            for r in found.ranges
        ],
    )
    if found.kind == "cross_validation":
        figures = (number(x, ".1f") for x in (found.elpd, found.elpd_se, found.p_loo))
        totals = Row((*figures, p_text(found.pit_p_value)))
        yield Table("Cross-validation", ("elpd", "SE", "p_loo", "p of uniform PIT"), [totals], 0)
        rows = [Row((str(x.row), number(x.pareto_k, ".2f") or "∞")) for x in found.influential]
        yield Table("The most influential rows", ("row", "Pareto k"), rows, 0)
    yield Table(
        "Power-scaling",
        ("diagnosis", "name", "sensitive to", "prior", "likelihood"),
        [
            Row(
                (
                    *((s.diagnosis or "ok").replace("_", " "), s.label, ", ".join(s.sensitive_to)),
                    *(number(s.prior, ".3f"), number(s.likelihood, ".3f")),
                ),
                s.diagnosis or "ok",
            )
            for s in sorted(found.sensitivities, key=lambda s: s.diagnosis is None)
        ],
        labels=3,
    )
    order = {label: i for i, label in enumerate(dict.fromkeys(r.label for r in found.alternatives))}
    yield Table(
        "Alternatives",
        ("name", "under", "mean", "SD", "90% interval", "shift in SDs"),
        [
            Row(
                (
                    r.label,
                    r.alternative or "(as defined)",
                    *_distribution(r),
                    number(r.shift, "+.2f"),
                )
            )
            for r in sorted(found.alternatives, key=lambda r: order[r.label])
        ],
        labels=2,
    )
    is_predictive = found.kind not in ("cross_validation", "sensitivity")
    yield Table(
        "Statistics",
        ("finding", "statistic", "observed", "replicated", "90% interval", "p"),
        [
            Row(
                (
                    *(s.finding or "", s.label, number(s.observed), number(s.median)),
                    *(_span(s.interval_90), p_text(s.p_value)),
                ),
                s.finding or "",
                s.summary,
                s.label,
            )
            for s in sorted(found.statistics, key=judging.severity)
            if is_predictive
        ],
        labels=2,
    )
    yield Table(
        "Quantities that read no outcome",
        ("name", "mean", "SD", "90% interval"),
        [Row((e.label, *_distribution(e))) for e in found.estimates if is_predictive],
    )
