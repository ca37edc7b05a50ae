import numpy as np
import pytest
from scipy import stats

from qoicheck_core.base.errors import Problem
from qoicheck_core.checks.ranks.comparisons import compare
from qoicheck_core.checks.ranks.conclusion import conclude
from qoicheck_core.checks.ranks.series import Series
from qoicheck_core.records.diagnostics import Diagnostics
from qoicheck_core.records.outline import Pair
from qoicheck_core.records.replicates import Replicate
from support.checks import define, outline_of

EVEN = np.arange(100.0)
SKEWED = np.floor(100 * (EVEN / 100) ** 1.55)  # Its p-value is near 0.01.
WRONG = np.zeros(100)


def series(ranks, family="automatic", prior=None, mean=None, variance=None):
    zeros = np.zeros(len(ranks))
    columns = [zeros if x is None else x for x in (prior, mean, variance)]
    pair = Pair(prior="a", posterior="b", family=family)
    return Series(pair, None, np.arange(len(ranks)), ranks, *columns, zeros)


def replicates(unranked=0, pilot_rhat=1.0):
    counts = dict.fromkeys(["iterations", "draws", "ess_bulk", "ess_tail"], 1000)
    zeros = dict.fromkeys(["divergences", "treedepth", "treedepth_hits"], 0)
    fit = Diagnostics(recipe="stan", chains=4, adapt_delta=0.8, rhat=1, **counts, **zeros)
    pilot = fit.model_copy(update={"rhat": pilot_rhat})
    return [
        Replicate(replicate=n, status="failed", error=Problem(message="No."))
        if n > 100 - unranked
        else Replicate(
            replicate=n, status="ranked", pilot=n == 1, diagnostics=pilot if n == 1 else fit
        )
        for n in range(1, 101)
    ]


def verdict(all_series, **trouble):
    outline = outline_of(define(alpha=0.05))
    return conclude(define(alpha=0.05), outline, replicates(**trouble), all_series).verdict


def test_outside_the_band_is_suspect_among_many_and_fails_alone():
    [alone] = compare([series(SKEWED)], 99, 0.05)
    among = compare([series(SKEWED), *[series(EVEN)] * 49], 99, 0.05)[0]
    assert (alone.verdict, among.verdict) == ("fail", "suspect")
    assert alone.p_adjusted == alone.p_value
    assert among.p_adjusted == pytest.approx(50 * alone.p_value)


def test_a_thousand_parameters_do_not_drown_one_claim():
    claim = compare([series(SKEWED, "compare"), *[series(EVEN)] * 1000], 99, 0.05)[0]
    assert claim.verdict == "fail"
    assert claim.p_adjusted == pytest.approx(2 * claim.p_value)


def test_fifty_right_quantities_fail_the_check_in_at_most_alpha_of_runs():
    rng, runs = np.random.default_rng(1), 400
    failures = 0
    for _ in range(runs):
        ranks = rng.integers(0, 100, (50, 100)).astype(float)
        all_series = [series(r, "compare" if i < 5 else "automatic") for i, r in enumerate(ranks)]
        failures += verdict(all_series) == "fail"
    assert 0 < failures <= stats.binom.ppf(0.999, runs, 0.05)


def test_the_verdict_is_the_first_that_applies():
    nan = series(np.append(EVEN, np.nan))
    assert verdict([series(EVEN), series(WRONG, "explore")]) == "pass"
    assert verdict([series(EVEN), nan]) == "undetermined"
    assert verdict([series(EVEN[:9])]) == "undetermined"
    assert verdict([series(WRONG), nan]) == "fail"
    assert verdict([series(WRONG)], unranked=5) == "fail"
    assert verdict([series(WRONG)], unranked=6) == "undetermined"
    assert verdict([series(WRONG)], pilot_rhat=1.2) == "undetermined"
    assert verdict([series(EVEN, "explore")]) == "undetermined"


def test_bias_and_spread_follow_their_definitions():
    numbers = {"prior": np.array([1.0, 2, 3]), "mean": np.array([1.0, 4, 7])}
    [found] = compare([series(EVEN[:3], variance=np.array([0.5, 1, 1.5]), **numbers)], 99, 0.05)
    assert found.bias == 2
    assert found.spread == pytest.approx(2 / np.sqrt(1 + 1 / 99))
