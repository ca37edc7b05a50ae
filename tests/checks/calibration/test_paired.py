"""Paired comparisons, against closed forms, and the answer that they give."""

import numpy as np
import pytest

from qoicheck_core.checks.paired.gap import PairedGap, averaged
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.definition.document import Document
from support import ROOT
from support.checks import ALPHA, NORMAL_MEAN, Run, define
from support.claims import MODELS, with_wrong_claims, wrong_formulas

SD = np.sqrt(1 / 6)  # Of the posterior of `mu` in NORMAL_MEAN.


def fault(name):
    return Run(Document.from_path(ROOT / f"tests/faults/{name}.yaml", {"alpha": ALPHA}).definition)


@pytest.fixture(scope="module")
def run():
    generated = "generated quantities { real twice = 2 * mu; real y_new = normal_rng(mu, 2); }"
    quantities = {
        "grid": "mean(new.y)",
        "near": "mu + 0.02",
        "high": "mu + 0.2",
        "large": "1.5 * mu",
        "one": "new.y[1]",
        "half": "twice / 2",
    }
    return Run(
        define(
            model=NORMAL_MEAN["model"] + generated,
            grids={"new": {"rows": 30}},
            quantities=quantities,
            compare=[{"prior": "grid", "posterior": ["mu", "half"]}],
            explore=[
                {"prior": "mu", "posterior": ["near", "high", "large", "one"]},
                {"prior": "one", "posterior": "y_new"},
            ],
        ),
        "paired",
    )


def test_a_shift_has_its_distance_in_posterior_sds(run):
    found = run.comparisons["mu vs high"]
    assert (found.verdict, found.decided_by, found.diagnosis) == ("fail", "paired", "shifted")
    assert found.paired.difference == pytest.approx(0.2)
    assert found.paired.distance == pytest.approx(0.2 / SD, rel=0.05)
    true = run.by_label["mu"].prior_value
    assert found.paired.relative == pytest.approx(0.2 / np.sqrt(np.mean(true**2)))


def test_a_gap_within_the_tolerance_is_the_same(run):
    assert run.comparisons["mu vs near"].paired.verdict == "same"


@pytest.mark.parametrize("label", ["grid vs mu", "grid vs half"])
def test_a_small_grid_passes_by_the_own_ranks(run, label):
    found = run.comparisons[label]
    assert (found.verdict, found.decided_by, found.paired.verdict) == ("pass", "own_ranks", "same")
    assert found.p_value < 0.05 < found.p_adjusted


def test_a_single_prediction_is_not_its_mean(run):
    found = run.comparisons["mu vs one"]
    assert (found.paired.verdict, found.decided_by) == ("same", "ranks")
    assert (found.verdict, found.diagnosis) == ("fail", "too_wide")


def test_stans_own_random_numbers_leave_it_to_the_ranks(run):
    found = run.comparisons["one vs y_new"]
    assert (found.paired, found.decided_by, found.verdict) == (None, "ranks", "pass")


def test_a_pass_tells_of_the_explored_pairs_that_differ(run):
    result = run.result
    assert result.verdict == "pass"
    assert result.populations == (("grid", "mu", "half", "near"), ("high",), ("large",), ("one",))
    assert "`mu`, `half` and `near` are the mean of `y` over the grid `new`" in result.headline
    assert "`high` is 0.2 higher than `mu`. `large` is 50% farther from 0" in result.headline
    assert "Explored pairs that differ: mu vs high" in result.reason
    names = KINDS["calibration"].tables(result)[0]
    assert ("2", "high", "mu + 0.2") in [row.cells for row in names.rows]


def test_gaps_show_after_a_dozen_replicates(run):
    first = sorted(run.stored.payloads)[:12]
    gaps = KINDS["calibration"].gaps_so_far(run.outline, run.records[:12], first)
    assert gaps == ["`high` is 0.2 higher than `mu`.", "`large` is 50% farther from 0 than `mu`."]


def test_a_statement_is_paired_with_stans_output_of_its_name():
    generated = "generated quantities { real f = exp(mu); real g = exp(mu); }"
    quantities = {"f": "exp(mu)", "g": "1.25 * exp(mu)"}
    run = Run(define(model=NORMAL_MEAN["model"] + generated, quantities=quantities, replicates=20))
    assert [run.comparisons[name].paired.verdict for name in "fg"] == ["same", "differ"]
    assert run.result.headline == "Stan's `g` is 20% lower than its statement in the definition."


def test_a_conditional_odds_ratio_is_not_the_marginal_one():
    result = fault("weak-wrong").result
    assert result.verdict == "fail"
    percent = float(result.headline.removeprefix("`conditional` is ").partition("%")[0])
    assert percent == pytest.approx(41, abs=8)  # By quadrature at the prior's centre.


def test_an_exact_formula_passes_against_a_grid_as_noisy_as_the_posterior():
    result = fault("weak-right").result
    assert (result.verdict, result.populations) == ("pass", (("simulated", "formula"),))


@pytest.mark.parametrize("model", ["heavy lognormal", "rare event", "by group", "prediction"])
def test_a_right_claim_passes(model):
    assert Run(define(MODELS[model], replicates=50)).result.verdict == "pass"


def test_wrong_formulas_fail_at_twenty_replicates():
    run = Run(define(with_wrong_claims("weibull"), replicates=20))
    assert {run.verdicts[f"truth vs {name}"] for name in wrong_formulas("weibull")} == {"fail"}


@pytest.mark.parametrize("gap", [0, 0.5])
def test_the_squared_distance_is_unbiased_under_noise_five_times_the_posteriors(gap):
    rng = np.random.default_rng(1)
    sides = averaged(np.zeros((1, 40_000)), rng.normal(gap, 5, (50, 40_000)))
    found = PairedGap(*sides, np.ones(()), np.zeros(())).judged(0.1)
    assert found.distance**2 == pytest.approx(gap**2, abs=0.017)  # 3.3 standard errors.
    assert found.verdict == ("differ" if gap else "same")
