"""Each comparison's p-value, verdict, bias and spread."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from qoicheck_core.calibration.records import Comparison, Family, Verdict
from qoicheck_core.calibration.series import Series
from qoicheck_core.statistics.multiplicity import holm
from qoicheck_core.statistics.uniformity import p_value

FEWEST_RANKS = 10


def compare(all_series: Sequence[Series], max_rank: int, alpha: float) -> list[Comparison]:
    """In the order of the series."""
    notes = [_why_undetermined(series) for series in all_series]
    tested = np.array(
        [not note and not s.all_tied.all() for s, note in zip(all_series, notes, strict=True)], bool
    )
    p = np.full(len(all_series), np.nan)
    p[tested] = [p_value(all_series[i].rank, max_rank) for i in np.flatnonzero(tested).tolist()]

    # The two families of claims share alpha, so that 1,000 parameters do not drown one claim.
    families = np.array([series.pair.family for series in all_series], str)
    sharing = len(set(families[tested].tolist()) - {"explore"})
    adjusted = np.full(len(all_series), np.nan)
    for family in get_args(Family):
        members = tested & (families == family)
        share = 1 if family == "explore" else sharing
        adjusted[members] = np.minimum(share * holm(p[members]), 1)

    comparisons = []
    for i, series in enumerate(all_series):
        verdict: Verdict = "undetermined" if notes[i] else "constant"
        if tested[i]:
            verdict = "fail" if adjusted[i] < alpha else "suspect" if p[i] < alpha else "pass"
        bias, spread = _bias_and_spread(series, max_rank)
        comparisons.append(
            Comparison(
                **series.pair.model_dump(),
                element=series.element,
                claim=series.pair.family != "explore",
                verdict=verdict,
                p_value=p[i],
                p_adjusted=adjusted[i],
                bias=bias,
                spread=spread,
                replicates=len(series.usable_ranks),
                note=notes[i],
            )
        )
    return comparisons


def severity(comparison: Comparison) -> tuple[int, bool, float]:
    """A sort key: the worst first, and among equals the claims."""
    order = get_args(Verdict).index(comparison.verdict)
    return order, not comparison.claim, comparison.p_value or 0


def _why_undetermined(series: Series) -> str | None:
    if undefined := int(np.isnan(series.rank).sum()):
        return f"A value is NaN in {undefined} of {len(series.rank)} replicates."
    if len(series.rank) < FEWEST_RANKS:
        return f"It has {len(series.rank)} ranks, and a verdict needs {FEWEST_RANKS}."
    return None


def _bias_and_spread(series: Series, max_rank: int) -> tuple[float, float]:
    with np.errstate(all="ignore"):
        difference = series.posterior_mean - series.prior_value
        if len(difference) < 2 or series.all_tied.all():
            return difference.mean(), np.nan
        expected = series.posterior_variance.mean() * (1 + 1 / max_rank)
        return difference.mean(), difference.std(ddof=1) / np.sqrt(expected)
