"""From the sides of each pair at the same draws to its comparisons."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.agreement.records import Found, Stored
from qoicheck_core.checks.paired.gap import PairedGap, averaged
from qoicheck_core.checks.ranks.confirming import CERTAIN
from qoicheck_core.checks.ranks.records import Comparison
from qoicheck_core.checks.ranks.summaries import summarise_gap, summarise_same
from qoicheck_core.checks.real_data.records import Estimate
from qoicheck_core.definition.fields import Definition
from qoicheck_core.language.streams import stream
from qoicheck_core.model.rounding import Terms, ties_by_terms
from qoicheck_core.records.outline import Pair
from qoicheck_core.statistics.ranks import rank, thin, ties
from qoicheck_core.statistics.uniformity import p_value

_PLOTTED = 200  # Draws.


@dataclass(frozen=True)
class Sides:
    """A pair's values, each by repeat, draw and element."""

    pair: Pair
    elements: Sequence[str]
    first: Array
    second: Array
    is_single: bool = False  # Whether one is a single prediction, whose spread counts too.
    terms: Terms = ()

    def gaps(self) -> Iterator[PairedGap]:
        first, second, noise = averaged(self.first, self.second)
        tied = ties_by_terms(first, second, self.terms) & (noise == 0)
        with np.errstate(all="ignore"):
            variances = np.ma.masked_invalid(self.second).var(axis=(0, 1), ddof=1).filled(np.nan)
        for i, variance in enumerate(variances):
            same = np.where(tied[:, i], first[:, i], second[:, i])
            yield PairedGap(first[:, i], same, noise[:, i], np.array(variance), np.zeros(()))


def judged(definition: Definition, pairs: Sequence[Sides], estimates: Iterable[Estimate]) -> Stored:
    each = [(sides, i, gap) for sides in pairs for i, gap in enumerate(sides.gaps())]
    noisy = Counter(sides.pair.family == "explore" for sides, _, gap in each if gap.noise.any())
    draws = min(sides.first.shape[1] for sides in pairs)
    comparisons, points = [], []
    for sides, i, gap in each:
        tests = noisy[sides.pair.family == "explore"] or 1
        found = _comparison(sides, i, gap, definition.tolerance, tests)
        if sides.is_single and found.verdict == "pass":
            found = _by_spread(found, sides.first[0, :, i], sides.second[..., i], definition, tests)
        comparisons.append(found)
        plotted = thin(len(gap.first), min(draws, _PLOTTED))
        points.append([gap.first[plotted], gap.second[plotted]])
    found_in_all = Found(comparisons=tuple(comparisons), estimates=tuple(estimates), draws=draws)
    return Stored(found_in_all, np.array(points))


def _comparison(sides: Sides, i: int, gap: PairedGap, tolerance: float, tests: int) -> Comparison:
    paired = gap.judged(tolerance, tests)
    found = Comparison(
        **dict(sides.pair),
        element=sides.elements[i] or None,
        claim=sides.pair.family != "explore",
        verdict="undetermined",
        decided_by="paired",
        paired=paired,
        replicates=0,
        summary="A side is NaN or infinite at too many of the draws.",
    )
    if not paired:
        return found
    if paired.verdict == "differ":
        return found.changed(verdict="fail", summary=summarise_gap(found))
    if paired.verdict == "same":
        return found.changed(verdict="pass", summary=summarise_same(found.changed(verdict="pass")))
    return found.changed(
        summary=f"The gap may be as large as {paired.distance_upper or np.inf:.2g} posterior SDs, "
        "or only noise: average over more rows or repeats, or use an expected value such as `mu`."
    )


def _by_spread(
    c: Comparison, first: Array, second: Array, definition: Definition, tests: int
) -> Comparison:
    """Ranks the first side among the second's repeats at each draw, since their means agree."""
    if len(second) > 1:
        second = second[1:]  # The first of them may share the first side's random numbers.
    rng = partial(stream, definition.seed, 1, "ties", c.prior, c.posterior)
    if len(second) == 1:  # Then only the first side has any spread.
        p = float(ties(first, second).all())
    else:
        ranks = rank(first, second, ties(first, second), rng)
        p = p_value(ranks[~np.isnan(ranks)], len(second))
    c = c.changed(
        decided_by="ranks", p_value=p, p_adjusted=min(p * tests, 1), replicates=len(first)
    )
    if p * tests >= CERTAIN * definition.alpha:
        return c
    ratio = second.var(axis=0).mean() / np.var(first - second.mean(axis=0))
    return c.changed(
        verdict="fail",
        diagnosis="too_narrow" if ratio < 0.9 else "too_wide" if ratio > 1.1 else "shape",
        summary="The sides have the same mean at each draw, but not the same spread. A single "
        "prediction varies about its expected value.",
    )
