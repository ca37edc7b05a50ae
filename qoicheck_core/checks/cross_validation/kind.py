"""`kind: cross_validation`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.base.tables import Row, Table, listed, number, p_text
from qoicheck_core.checks.cross_validation.elpd import Pointwise, k_limit
from qoicheck_core.checks.cross_validation.pointwise import leave_one_out, predictive_density
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.findings import one_of_each, uniformity
from qoicheck_core.checks.real_data.holding_out import holding_out
from qoicheck_core.checks.real_data.kind import RealDataKind
from qoicheck_core.checks.real_data.likelihood import Likelihood
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Findings, Influential
from qoicheck_core.checks.real_data.runner import Part
from qoicheck_core.checks.real_data.splits import Split, groups_by, shuffled
from qoicheck_core.checks.real_data.statistics import examine_statistics
from qoicheck_core.definition.fields import Definition

_MOST_INFLUENTIAL = 50


class CrossValidation(RealDataKind):
    key = frozendict(
        {
            "elpd": "The log density of each row when predicted without it, summed. Higher is "
            "better.",
            "p_loo": "The effective number of parameters.",
            "Pareto k": "Above 0.7, a row sways the fit too much for its figure to be trusted.",
        }
    )

    def parts(self, whole: RealData) -> list[Part]:
        folds = fold_splits(whole) if _has_folds(whole.definition) else []
        groups = groups_by(whole, whole.definition.folds_by, "folds_by")
        refits = (
            Part(partial(holding_out, whole, fold), f"fold {fold.number + 1}", groups)
            for fold in folds
        )
        return [Part(lambda: whole, groups=groups), *refits]

    def examine(self, predictions: Predictions) -> Evidence:
        refits = _has_folds(predictions.data.definition)
        likelihood = Likelihood(predictions, refits=refits)
        evidence = Evidence(draws=predictions.count)
        if not predictions.data.held_out:
            evidence = examine_statistics(predictions, defaults=False)
        estimate = leave_one_out if predictions.is_fit and not refits else predictive_density
        rows = replace(estimate(predictions, likelihood), weight=likelihood.weights)
        return evidence.changed(rows=rows, warnings=likelihood.warnings, statistic_draws=None)

    def interpret(self, findings: Findings, evidence: Sequence[Evidence]) -> Findings:
        rows, folds = Pointwise.of(evidence), len(evidence) - 1
        elpd, error = float(rows.elpd.sum()), rows.standard_error(rows.elpd)
        how = f"{folds}-fold cross-validation" if folds else "PSIS-LOO"
        reason = (
            f"By {how}, `elpd` is {elpd:.1f} (SE {error:.1f}) for {rows.weight.sum():,.10g} rows."
        )
        plots = [] if folds else ["pareto_k"]
        figures = {"elpd": elpd, "elpd_se": error, "p_loo": rows.lpd.sum() - elpd}
        if not np.isnan(rows.pit).any():
            plots.append("pit_ecdf")
            figures["pit_p_value"] = p = uniformity(one_of_each(rows.pit, rows.group))
            if p < findings.alpha:
                reason += f" The PIT values suggest miscalibrated predictions (p {p_text(p)})."
        if not folds:
            findings = _with_influential(findings, rows.pareto_k)
        return Findings.model_validate(dict(findings, **figures, reason=reason, plots=plots))

    def all_tables(self, findings: Findings) -> Iterable[Table]:
        figures = (number(x, ".1f") for x in (findings.elpd, findings.elpd_se, findings.p_loo))
        totals = Row((*figures, p_text(findings.pit_p_value)))
        yield Table("Cross-validation", ("elpd", "SE", "p_loo", "p of uniform PIT"), [totals], 0)
        rows = [Row((str(x.row), number(x.pareto_k, ".2f") or "∞")) for x in findings.influential]
        yield Table("The most influential rows", ("row", "Pareto k"), rows, 0)

    def flagged(self, findings: Findings) -> dict[str, list[str]]:
        limit = k_limit(findings.draws)
        rows = [
            str(x.row) for x in findings.influential if x.pareto_k is None or x.pareto_k > limit
        ]
        return super().flagged(findings) | {f"Rows with a Pareto k above {limit:.2g}": rows}

    def objections(self, result: Findings) -> list[str]:
        sentences = super().objections(result)
        if result.verdict:  # An unsound fit's figures are no findings.
            return sentences
        if result.pit_p_value is not None and result.pit_p_value < result.alpha:
            sentences.append("The PIT values are not uniform.")
        if result.elpd is None:
            sentences.append("`elpd` is not finite.")
        return sentences

    def downloads(self, result: Findings | None) -> Mapping[str, str]:
        return {"observations": "Each row's figures"} if result else {}


def _has_folds(definition: Definition) -> bool:
    return bool(definition.folds or definition.folds_by)


def fold_splits(whole: RealData) -> list[Split]:
    """A split for each fold. Without `folds`, each group is one."""
    definition = whole.definition
    order, units, what = shuffled(whole, definition.folds_by, "folds_by")
    folds = definition.folds or units
    if not 2 <= folds <= min(units, limits.FITS):
        most = f"There are {units:,} {what}, so give from 2 to {min(units, limits.FITS):,} `folds`."
        place = Place("folds" if definition.folds else "folds_by")
        raise place.error(most if units > 1 else f"Folds need at least two {what}.")
    fold = order % folds
    return [Split(fold, fold, i, is_fold=True) for i in range(folds)]


def _with_influential(findings: Findings, pareto_k: Array) -> Findings:
    """The findings with the rows of the largest Pareto k, and a warning if any is too large."""
    order, limit = np.argsort(-pareto_k, kind="stable").tolist(), k_limit(findings.draws)
    high, warnings = order[: int((pareto_k > limit).sum())], findings.warnings
    if high:
        warnings += (
            f"Pareto k is above {limit:.2g} in {len(high):,} of the rows "
            f"({listed([str(i + 1) for i in high])}), so their `elpd` is unreliable. "
            "Give `folds` to refit.",
        )
    top = order[: min(max(len(high), 5), _MOST_INFLUENTIAL)]
    influential = [Influential(row=i + 1, pareto_k=pareto_k[i]) for i in top]
    return findings.changed(max_pareto_k=pareto_k.max(), influential=influential, warnings=warnings)


KIND = CrossValidation()
