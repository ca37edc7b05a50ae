"""A marginal failure gets more replicates, and a hopeless check fewer."""

import numpy as np
import pytest

from qoicheck_core.statistics.uniformity import p_value
from support.checks import NORMAL_MEAN, Run, define

EVEN = np.arange(100)
MARGINAL = np.floor(100 * (EVEN / 100) ** 1.55).astype(int)


def external(*hundreds, **fields):
    values = [{"name": "a", "ranks": np.concatenate(hundreds).tolist()}]
    return Run(
        define({"kind": "external", "values": values, "replicates": 100}, alpha=0.05, **fields)
    )


@pytest.mark.parametrize(("rest", "verdict"), [(EVEN, "pass"), (MARGINAL, "fail")])
def test_a_marginal_failure_is_judged_on_four_times_the_replicates(rest, verdict):
    assert 0.05 / 25 < p_value(MARGINAL.astype(float), 99) < 0.05
    run = external(MARGINAL, rest, rest, rest)
    assert (run.result.verdict, run.check.progress.done) == (verdict, 400)
    assert dict(run.result.confirmation) == {"after": 100, "replicates": 400, "alpha": 0.005}
    assert "went on to 400" in run.result.reason


def test_after_going_on_the_level_is_a_tenth_of_alpha():
    slight = np.floor(100 * (EVEN / 100) ** 1.08).astype(int)
    result = external(MARGINAL, slight, slight, slight).result
    assert 0.005 < result.comparisons[0].p_adjusted < 0.05
    assert (result.verdict, result.comparisons[0].verdict) == ("pass", "suspect")


@pytest.mark.parametrize(
    ("hundreds", "fields"),
    [
        ([EVEN // 2, EVEN, EVEN, EVEN], {}),
        ([MARGINAL, EVEN, EVEN, EVEN], {"confirm": False}),
        ([MARGINAL, EVEN], {}),
    ],
    ids=["certain", "turned off", "no more exist"],
)
def test_otherwise_it_fails_at_once(hundreds, fields):
    run = external(*hundreds, **fields)
    assert (run.result.verdict, run.result.confirmation, len(run.records)) == ("fail", None, 100)


def test_a_calibration_that_goes_on_has_the_ranks_of_a_longer_one():
    """At so high a level most right models fail narrowly, so no seed has to be found."""
    runs = (Run(define(replicates=10, alpha=0.5, seed=seed), "going on") for seed in range(1, 30))
    run = next(run for run in runs if run.result.confirmation)
    longer = Run(define(replicates=40, seed=run.result.seed), "going on")
    assert longer.new_fits == []
    assert run.by_label["mu"].rank.tolist() == longer.by_label["mu"].rank.tolist()


def test_it_stops_once_too_many_replicates_are_lost_and_keeps_no_later_one():
    rejecting = 'transformed data { if (y[1] > 1.5) reject("too large"); } parameters {'
    run = Run(define(edit={"parameters {": rejecting}, replicates=200))
    lost = [record.replicate for record in run.records if not record.is_sound]
    assert (len(lost), lost[-1]) == (11, len(run.records))
    assert dict(run.check.progress) == {
        "total": lost[-1],
        "done": lost[-1],
        "failed": 11,
        "reused": 0,
    }
    assert run.result.verdict == "undetermined"
    assert f"stopped after {lost[-1]} of 200 replicates" in run.result.headline


def test_divergences_come_with_the_line_to_change():
    centred = {
        "model": """data { vector[8] y; }
        parameters { real<lower=0> tau; vector[8] theta; }
        model { tau ~ normal(0, 1);
                theta ~ normal(0, tau); y ~ normal(theta, 10); }""",
        "prior": "tau ~ normal(0, 1, lower=0)\ntheta ~ normal(0, tau, size=8)",
        "response": "y ~ normal(theta, 10)",
    }
    run = Run(define(centred, replicates=10, max_rank=9, sampler={"adapt_delta": 0.6}))
    assert "Write `theta` (line 4) non-centred" in " ".join(
        [run.result.reason, *run.result.warnings]
    )
    assert Run(define(NORMAL_MEAN, replicates=1)).outline.funnels == ()
