"""The gaps that are already clear while a check runs."""

import math
from collections.abc import Sequence

import numpy as np

from qoicheck_core.base.tables import listed
from qoicheck_core.checks.ranks.comparisons import paired
from qoicheck_core.checks.ranks.series import FEWEST_RANKS, Series
from qoicheck_core.records.density import Density
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Replicate
from qoicheck_core.statistics.uniformity import counts_below, ecdf_difference

_CHANCE = 1e-4  # That the ranks of a right model give a sentence here.
_MOST_SENTENCES = 5
_MARGIN = 2  # Times the tolerance, since a distance from few replicates is rough.


def clear_gaps(
    outline: Outline, records: Sequence[Replicate], series: Sequence[Series]
) -> list[str]:
    """A sentence for each, with the claims first."""
    least = _MARGIN * outline.tolerance
    density = Density.of([record.density for record in records if record.density], least)
    sentences = {"": density.in_words} if density.verdict == "differ" else {}
    astray = []
    for one, found in zip(series, paired(series, least), strict=True):
        first, second = one.pair.prior, one.pair.posterior
        index = f"[{one.element}]" if one.element else ""
        if found and found.verdict == "differ":
            other = "its statement" if first == second else f"`{first}{index}`"
            sentence = f"`{second}{index}` is {found.in_words} {other}."
            sentences.setdefault(" ".join(sorted([first, second])), sentence)
        elif not found and first == second and _strays(one, outline.max_rank, len(series)):
            astray.append(f"`{second}{index}`")
    missed = [f"The fits do not recover {listed(astray)}."] if astray else []
    return [*missed, *sentences.values()][:_MOST_SENTENCES]


def _strays(series: Series, max_rank: int, tests: int) -> bool:
    """By the inequality of Dvoretzky, Kiefer and Wolfowitz, which costs far less than the test."""
    if (count := len(ranks := series.usable_ranks)) < FEWEST_RANKS:
        return False
    gap = np.abs(ecdf_difference(counts_below(ranks, max_rank), count)).max()
    return 2 * tests * math.exp(-2 * count * gap**2) < _CHANCE
