"""Each statistic's finding and its sentence, over all the blocks of a check."""

import math
from collections.abc import Sequence
from typing import get_args

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.tables import listed
from qoicheck_core.checks.real_data.records import Finding, Findings, Statistic
from qoicheck_core.statistics.multiplicity import holm
from qoicheck_core.statistics.uniformity import p_value

PIT_RANK = 99


def as_ranks(probabilities: Array) -> Array:
    return np.minimum(np.floor(np.asarray(probabilities) * (PIT_RANK + 1)), PIT_RANK)


def uniformity(probabilities: Array) -> float:
    return p_value(as_ranks(probabilities), PIT_RANK)


def one_of_each(values: Array, groups: Array | None) -> Array:
    """A random row of each group, since the test of uniformity needs independent values."""
    if groups is None or len(groups) != len(values):
        return values
    order = np.random.default_rng(0).permutation(len(groups))
    return values[order[np.unique(groups[order], return_index=True)[1]]]


def severity(statistic: Statistic) -> tuple[int, float]:
    """A sort key, the worst first."""
    order = get_args(Finding).index(statistic.finding or "ok")
    return order, 1 if statistic.p_adjusted is None else statistic.p_adjusted


def with_findings(statistics: Sequence[Statistic], alpha: float, draws: int) -> list[Statistic]:
    """The statistics with their adjusted p-values, findings and summaries."""
    tested = [i for i, statistic in enumerate(statistics) if statistic.finding == "ok"]
    both_tails = np.array([_both_tails(statistics[i]) for i in tested])
    final = list(statistics)
    for i, p, adjusted in zip(tested, both_tails, holm(both_tails).tolist(), strict=True):
        finding = "extreme" if adjusted < alpha else "suspect" if p < alpha else "ok"
        final[i] = final[i].changed(p_adjusted=adjusted, finding=finding)
    needed = math.ceil(2 * len(tested) / alpha)
    return [s.changed(summary=f"{_sentence(s, draws, needed)} {s.summary}".strip()) for s in final]


def lacks_draws(statistic: Statistic) -> bool:
    """Whether it lies beyond every replicate, and they are too few to make it extreme."""
    return statistic.beyond_all and statistic.finding != "extreme"


def misfits(findings: Findings) -> str:
    """A sentence on which statistics are extreme."""
    tested = [s for s in findings.statistics if s.finding not in (None, "weak", "undefined")]
    ordered = sorted(tested, key=severity)
    extreme, suspect = (
        [s.label for s in ordered if s.finding == f] for f in ("extreme", "suspect")
    )
    if extreme:
        return f"{len(extreme)} of {len(tested)} statistics are extreme: {listed(extreme)}."
    if not tested:
        return "No statistic could show a misfit. Add one that the model does not fit directly."
    doubt = f" {listed(suspect)} may be, or may be chance." if suspect else ""
    return f"No statistic is extreme, of {len(tested)} tested.{doubt}"


def _both_tails(statistic: Statistic) -> float:
    p = statistic.p_value or 0
    return p if statistic.p_values else 2 * min(p, 1 - p)


def _sentence(s: Statistic, draws: int, needed: int) -> str:
    """A statistic's summary. `needed` is the fewest draws with which it can be extreme."""
    if s.p_value is None:
        return ""
    if s.finding == "weak":
        return "It is weak: the model matches it by construction, so it could not show a misfit."
    chance = ", which may be chance among this many statistics" if s.finding == "suspect" else ""
    if s.p_values:
        even = "are" if s.finding == "ok" else "are not"
        above = f"{np.mean(s.p_values):.0%} of the predictions lie above the held-out value"
        return f"The p-values of {len(s.p_values)} blocks {even} near uniform{chance}: {above}."
    if s.finding == "ok" and not s.beyond_all:
        return "The observed value is typical of the replicated data."
    side, share = ("higher", s.p_value) if s.p_value < 0.5 else ("lower", 1 - s.p_value)
    beyond = (share * (draws + 1) - 1) / draws
    most = f"all {draws:,}" if s.beyond_all else f"{100 * (1 - beyond):.4g}% of the"
    sentence = f"The observed value is {side} than in {most} replicated data sets"
    if lacks_draws(s):
        return f"{sentence}, but it takes {needed:,} draws in all to tell that from chance."
    return f"{sentence}{chance}."
