"""`detectable_gap` is at the level at which a claim fails."""

import numpy as np

from qoicheck_core.checks.ranks.comparisons import compare
from qoicheck_core.checks.ranks.conclusion import conclude
from qoicheck_core.checks.ranks.series import Series
from qoicheck_core.records.outline import Pair
from qoicheck_core.records.replicates import Replicate
from qoicheck_core.statistics.uniformity import detectable_gap
from support.checks import define, outline_of

EVEN = np.arange(100.0)


def series(family, ranks=EVEN, tied=False):
    pair = Pair(prior="a", posterior="b", family=family)
    return Series(pair, None, EVEN, ranks, *np.zeros((3, 100)), np.full(100, tied))


def test_each_family_has_its_own_level_and_the_result_the_largest_gap_of_a_claim():
    all_series = [series("compare"), *[series("automatic")] * 50, *[series("explore")] * 400]
    all_series += [series("automatic", tied=True)] * 50
    definition = define(alpha=0.05)
    replicates = [Replicate(replicate=n, status="ranked") for n in range(1, 101)]
    result = conclude(definition, outline_of(definition), replicates, all_series)
    expected = [detectable_gap(100, 99, 0.05 / tests) for tests in (2, 100, 400)]
    assert [result.comparisons[i].detectable_gap for i in (0, 1, 51)] == expected
    assert expected[0] < result.detectable_gap == expected[1] < expected[2]


def test_a_gap_above_it_fails_among_many_claims():
    verdicts = set()
    for moved in range(10, 30):  # From just above the middle to just below it.
        ranks = np.where((EVEN >= 50) & (50 + moved > EVEN), 49, EVEN)
        found = compare([series("automatic", ranks), *[series("automatic")] * 49], 99, 0.05)[0]
        assert (found.verdict == "fail") == (found.ecdf_gap > found.detectable_gap)
        verdicts.add(found.verdict)
    assert verdicts == {"pass", "suspect", "fail"}
