"""`kind: prior_predictive`."""

from collections.abc import Iterable, Sequence

from qoicheck_core.base.tables import Row, Table, number
from qoicheck_core.checks.prior_predictive.overflows import Tally
from qoicheck_core.checks.prior_predictive.ranges import ranges
from qoicheck_core.checks.real_data.data import RealData, real_data_of
from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.findings import misfits
from qoicheck_core.checks.real_data.kind import RealDataKind
from qoicheck_core.checks.real_data.outcomes import examine_outcomes, outcome_plots
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Findings, Range
from qoicheck_core.checks.real_data.tables import span, statistic_tables
from qoicheck_core.definition.fields import Definition
from qoicheck_core.model.compiling import real_data_model

MOST_IMPLAUSIBLE = 0.01  # Of the values. A normal prior puts a few beyond any limit.


class PriorPredictive(RealDataKind):
    simulated_from = "prior"

    def drawn_from_prior_by(self, definition: Definition) -> str:
        return "This kind of check"

    def real_data(self, definition: Definition) -> RealData:
        model = real_data_model(definition, fits=False)
        if model.observed_as and not model.derived.keys().isdisjoint(model.outcomes):
            real_data_of(definition)  # It confirms what was derived.
        return RealData(model, from_prior=True)

    def examine(self, predictions: Predictions) -> Evidence:
        tally = Tally(predictions)
        evidence = examine_outcomes(predictions, tally.add)
        return evidence.changed(overflows=(*tally.clauses(),), ranges=(*ranges(predictions),))

    def interpret(self, findings: Findings, evidence: Sequence[Evidence]) -> Findings:
        sentences = [*map(_spread, findings.ranges)]
        if overflows := "; ".join(evidence[0].overflows):
            sentences.append(f"The prior is so wide that numbers overflow: {overflows}. Narrow it.")
        if any(s.finding == "extreme" for s in findings.statistics):
            sentences.append(f"The prior does not expect the observed data. {misfits(findings)}")
        plots = outcome_plots(evidence[0], with_pit=False)
        return findings.changed(reason=" ".join(sentences), plots=plots)

    def all_tables(self, findings: Findings) -> Iterable[Table]:
        columns = "name", "median", "99% of them", "all", "observed", "plausible", "outside"
        yield Table("Simulated values", (*columns, "data sets"), [*map(_row, findings.ranges)])
        yield from statistic_tables(findings)

    def flagged(self, findings: Findings) -> dict[str, list[str]]:
        spreads = findings.ranges
        return super().flagged(findings) | {
            f"Over {MOST_IMPLAUSIBLE:.0%} outside the plausible limits": [
                r.name for r in spreads if (r.share_outside or 0) > MOST_IMPLAUSIBLE
            ],
            "Not always finite": [r.name for r in spreads if None in (r.minimum, r.maximum)],
        }

    def fits_in_words(self, result: Findings) -> str:
        return f"{result.draws:,} draws from the prior."


def _spread(found: Range) -> str:
    """A sentence on a range. A figure that is not finite is stored as None."""
    (low, high), share = found.interval_99, found.share_outside
    outside = "" if share is None else f", and {100 * share:.3g}% outside the plausible limits"
    if low is None and high is None and found.median is None:
        return f"Most of the simulated `{found.name}` are infinite or undefined{outside}."
    start = "-infinity" if low is None else f"{low:.3g}"
    end = "infinity" if high is None else f"{high:.3g}"
    return f"99% of the simulated `{found.name}` lie from {start} to {end}{outside}."


def _row(r: Range) -> Row:
    spans = map(span, (r.interval_99, (r.minimum, r.maximum), r.observed, r.plausible))
    shares = number(r.share_outside, ".2%"), number(r.share_of_datasets, ".1%")
    return Row((r.name, number(r.median) or "not finite", *spans, *shares))


KIND = PriorPredictive()
