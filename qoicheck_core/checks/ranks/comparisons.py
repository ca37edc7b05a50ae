"""Each comparison's p-value, verdict and diagnosis."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import get_args

import numpy as np

from qoicheck_core.checks.paired.gap import EITHER_WAY
from qoicheck_core.checks.paired.records import Paired
from qoicheck_core.checks.ranks.gaps import Gap
from qoicheck_core.checks.ranks.records import Comparison, Verdict
from qoicheck_core.checks.ranks.series import FEWEST_RANKS, Series
from qoicheck_core.checks.ranks.summaries import summarise, summarise_gap, summarise_same
from qoicheck_core.records.outline import Family
from qoicheck_core.statistics.multiplicity import holm
from qoicheck_core.statistics.uniformity import detectable_gap, p_value

_UNSEEN = 4  # Standard errors of a shift that ranks would often miss.
NAN_CAUSES = "Look for an empty selection, weights that sum to 0, or the log of a negative number."


def compare(
    all_series: Sequence[Series],
    max_rank: int,
    alpha: float,
    sampler_cause: str = "",
    tolerance: float = 0.1,
    level: float | None = None,
) -> list[Comparison]:
    """A comparison for each series. `sampler_cause` says how the sampler may explain a failure.

    Ranks fail below the `level`, which is `alpha` unless a marginal failure is being confirmed.
    """
    level = level or alpha
    notes = [_why_undetermined(series) for series in all_series]
    pairings = paired(all_series, tolerance)
    deciding = [*all_series]
    tested = np.array(
        [not note and not s.all_tied.all() for s, note in zip(all_series, notes, strict=True)], bool
    )
    plotted, p = np.full((2, len(all_series)), np.nan)
    for i in np.flatnonzero(tested).tolist():
        plotted[i] = p[i] = p_value(all_series[i].rank, max_rank)
        deciding[i] = _deciding(all_series[i], pairings[i], tolerance, strays=p[i] < alpha)
        if deciding[i] is not all_series[i]:
            p[i] = 1 if deciding[i].all_tied.all() else p_value(deciding[i].rank, max_rank)

    # The two families of claims share alpha, so that 1,000 parameters do not drown one claim.
    families = np.array([series.pair.family for series in all_series], str)
    sharing = len(set(families[tested].tolist()) - {"explore"})
    adjusted, levels = np.full((2, len(all_series)), np.nan)
    for family in get_args(Family):
        members = tested & (families == family)
        share = 1 if family == "explore" else sharing
        adjusted[members] = np.minimum(share * holm(p[members]), 1)
        # Holm's first step: the level at which one fails while the others hold.
        levels[members] = level / max(share * members.sum(), 1)

    comparisons = []
    for i, series in enumerate(all_series):
        found = Comparison(
            **dict(series.pair),
            element=series.element,
            claim=series.pair.family != "explore",
            verdict="undetermined" if notes[i] else "constant",
            decided_by="ranks",
            paired=pairings[i],
            replicates=len(series.usable_ranks),
            summary=notes[i] or "Both sides are always the same number.",
        )
        with np.errstate(all="ignore"):
            gap = Gap(series, max_rank)
            fields = _gap_fields(gap) if found.replicates > 1 else {}
            if tested[i]:
                verdict: Verdict = "suspect" if p[i] < alpha else "pass"
                fields |= {
                    "verdict": "fail" if adjusted[i] < level else verdict,
                    "p_value": plotted[i],
                    "p_adjusted": adjusted[i],
                    "detectable_gap": detectable_gap(len(series.rank), max_rank, levels[i]),
                }
            found = Comparison.model_validate(dict(found) | fields)
            if tested[i]:
                own = gap if deciding[i] is series else Gap(deciding[i], max_rank)
                found = _decided(found, gap, own, alpha, sampler_cause)
        comparisons.append(found)
    return comparisons


def paired(all_series: Sequence[Series], tolerance: float) -> list[Paired | None]:
    """Each one's paired comparison. The claims share their chance of a false `differ`."""
    noisy = Counter(
        s.pair.family == "explore" for s in all_series if s.paired and s.paired.gap.noise.any()
    )
    return [
        s.paired.gap.judged(tolerance, noisy[s.pair.family == "explore"] or 1) if s.paired else None
        for s in all_series
    ]


def _deciding(series: Series, found: Paired | None, tolerance: float, *, strays: bool) -> Series:
    """The ranks that count. Where the gap is too small to show in them, only noise could."""
    if not (found and series.paired) or series.paired.is_single or found.verdict == "differ":
        return series
    unseen = _UNSEEN * min(tolerance, 1 / math.sqrt(len(series.rank)))
    is_small = found.verdict == "same" or (strays and (found.distance_upper or math.inf) < unseen)
    return series.paired.own if is_small and not _why_undetermined(series.paired.own) else series


def _decided(c: Comparison, gap: Gap, own: Gap, alpha: float, sampler_cause: str) -> Comparison:
    """The comparison with what decides it, its diagnosis and its summary."""
    if c.paired and c.paired.verdict == "differ":
        is_one_way = not c.paired.in_words.startswith(EITHER_WAY)
        shows = (c.p_value or 0) < alpha
        return c.changed(
            verdict="fail",
            decided_by="paired",
            diagnosis=gap.diagnosis if shows else "shifted" if is_one_way else "shape",
            summary=summarise_gap(c, gap if shows else None),
        )
    if (
        c.verdict == "fail"
        and own is gap
        and not (c.paired and c.paired.verdict == "same")
        and gap.is_noise
    ):
        c = c.changed(verdict="noisy")
    summary = summarise(own, c.verdict, c.detectable_gap or 0, sampler_cause)
    return c.changed(
        decided_by="ranks" if own is gap else "own_ranks",
        diagnosis=own.diagnosis if c.verdict in ("fail", "suspect") else None,
        summary=summary if own is gap else summarise_same(c, summary),
    )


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
