"""`kind: posterior_predictive`."""

from collections.abc import Sequence

from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.findings import misfits
from qoicheck_core.checks.real_data.kind import RealDataKind
from qoicheck_core.checks.real_data.outcomes import examine_outcomes, outcome_plots
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Findings


class PosteriorPredictive(RealDataKind):
    def examine(self, predictions: Predictions) -> Evidence:
        return examine_outcomes(predictions)

    def interpret(self, findings: Findings, evidence: Sequence[Evidence]) -> Findings:
        reason = (
            f"{misfits(findings)} These p-values are conservative, since the data serve twice. "
            "Those of `kind: holdout` are not."
        )
        return findings.changed(reason=reason, plots=outcome_plots(evidence[0]))


KIND = PosteriorPredictive()
