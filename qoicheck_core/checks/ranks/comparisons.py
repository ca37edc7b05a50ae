"""Each comparison's p-value, verdict and diagnosis."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from qoicheck_core.checks.ranks.gaps import Gap
from qoicheck_core.checks.ranks.records import Comparison, Verdict
from qoicheck_core.checks.ranks.series import FEWEST_RANKS, Series
from qoicheck_core.checks.ranks.summaries import summarise
from qoicheck_core.records.outline import Family
from qoicheck_core.statistics.multiplicity import holm
from qoicheck_core.statistics.uniformity import detectable_gap, p_value

NAN_CAUSES = "Look for an empty selection, weights that sum to 0, or the log of a negative number."


def compare(
    all_series: Sequence[Series], max_rank: int, alpha: float, sampler_cause: str = ""
) -> list[Comparison]:
    """A comparison for each series. `sampler_cause` says how the sampler may explain a failure."""
    notes = [_why_undetermined(series) for series in all_series]
    tested = np.array(
        [not note and not s.all_tied.all() for s, note in zip(all_series, notes, strict=True)], bool
    )
    p = np.full(len(all_series), np.nan)
    p[tested] = [p_value(all_series[i].rank, max_rank) for i in np.flatnonzero(tested).tolist()]

    # The two families of claims share alpha, so that 1,000 parameters do not drown one claim.
    families = np.array([series.pair.family for series in all_series], str)
    sharing = len(set(families[tested].tolist()) - {"explore"})
    adjusted, levels = np.full((2, len(all_series)), np.nan)
    for family in get_args(Family):
        members = tested & (families == family)
        share = 1 if family == "explore" else sharing
        adjusted[members] = np.minimum(share * holm(p[members]), 1)
        # Holm's first step: the level at which one fails while the others hold.
        levels[members] = alpha / max(share * members.sum(), 1)

    comparisons = []
    for i, series in enumerate(all_series):
        untested = Comparison(
            **dict(series.pair),
            element=series.element,
            claim=series.pair.family != "explore",
            verdict="undetermined" if notes[i] else "constant",
            replicates=len(series.usable_ranks),
            summary=notes[i] or "Both sides are always the same number.",
        )
        with np.errstate(all="ignore"):
            gap = Gap(series, max_rank)
            fields = _gap_fields(gap) if untested.replicates > 1 else {}
            if tested[i]:
                fields |= _test_fields(gap, p[i], adjusted[i], alpha, levels[i], sampler_cause)
        comparisons.append(Comparison.model_validate(dict(untested) | fields))
    return comparisons


def severity(comparison: Comparison) -> tuple[int, bool, float]:
    """A sort key: the worst first, and among equals the claims."""
    order = get_args(Verdict).index(comparison.verdict)
    return order, not comparison.claim, comparison.p_value or 0


def _why_undetermined(series: Series) -> str | None:
    if undefined := int(np.isnan(series.rank).sum()):
        return f"A value is NaN in {undefined} of {len(series.rank)} replicates. {NAN_CAUSES}"
    if len(series.rank) < FEWEST_RANKS:
        return f"It has {len(series.rank)} ranks, and a verdict needs {FEWEST_RANKS}."
    return None


def _gap_fields(gap: Gap) -> dict[str, object]:
    if gap.series.all_tied.all():
        return {"bias": gap.bias}
    names = "bias", "bias_interval", "spread", "contraction", "ecdf_gap", "coverage_90"
    return {name: getattr(gap, name) for name in (*names, "noise_share")}


def _test_fields(
    gap: Gap, p: float, adjusted: float, alpha: float, level: float, sampler_cause: str
) -> dict[str, object]:
    verdict: Verdict = "fail" if adjusted < alpha else "suspect" if p < alpha else "pass"
    if verdict == "fail" and gap.is_noise:
        verdict = "noisy"
    detectable = detectable_gap(len(gap.series.rank), gap.max_rank, level)
    return {
        "verdict": verdict,
        "p_value": p,
        "p_adjusted": adjusted,
        "detectable_gap": detectable,
        "diagnosis": gap.diagnosis if verdict in ("fail", "suspect") else None,
        "summary": summarise(gap, verdict, detectable, sampler_cause),
    }
