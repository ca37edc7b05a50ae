"""The diagnosis, against the closed forms of a normal mean."""

import numpy as np
import pytest
from scipy import stats

from support.checks import Run, define

# With 500 observations of SD 2, the posterior variance of `mu` is 1 / 126.
VARIANCE = 1 / 126
BOTH_WAYS = [{"prior": "mu", "posterior": "grid"}, {"prior": "grid", "posterior": "mu"}]


def against_a_grid(rows, **fields):
    quantities = {"grid": "mean(new.y)"} | fields.pop("quantities", {})
    grids = {"new": {"rows": rows}}
    return Run(
        define(data="N = 500", grids=grids, quantities=quantities, compare=BOTH_WAYS, **fields)
    )


@pytest.fixture(scope="module")
def small():
    centre = "sum(y) / 504"
    quantities = {
        "high": "mean(new.y) + 0.09",
        "narrow": f"{centre} + (mu - {centre}) / 2",
        "wide": f"{centre} + (mu - {centre}) * 2",
        "two_points": f"{centre} + sign(mu - {centre}) / sqrt(126)",
        "wide_grid": f"{centre} + (mean(new.y) - {centre}) * 2",
    }
    explore = [{"prior": "mu", "posterior": list(quantities)}]
    return against_a_grid(200, quantities=quantities, explore=explore, replicates=400)


def test_an_exact_formula_passes_against_a_small_grid_whose_noise_shows_in_the_ranks(small):
    for found in (small.comparisons[label] for label in ("mu vs grid", "grid vs mu")):
        assert (found.verdict, found.p_value < 0.001) == ("pass", True)
    assert small.result.verdict == "pass"


def test_it_is_noisy_and_the_check_undetermined_where_repeats_cannot_reach_the_tolerance():
    run = against_a_grid(200, tolerance=0.001, replicates=200)
    unclear = [c for c in run.result.comparisons if c.paired and c.paired.verdict == "unclear"]
    assert {c.verdict for c in unclear} == {"noisy"}
    assert run.result.verdict == "undetermined"
    assert "more rows" in run.result.reason


def test_noise_share_is_the_grids_part_of_each_sides_variance(small):
    noise = 4 / 200
    forward, backward = (small.comparisons[x].noise_share for x in ("mu vs grid", "grid vs mu"))
    assert (forward.prior, backward.posterior) == (0, 0)
    assert forward.posterior == pytest.approx(noise / (noise + VARIANCE), rel=0.03)
    assert backward.prior == pytest.approx(noise / (noise + 1), rel=3.3 * np.sqrt(4 / 400))


@pytest.mark.parametrize(
    ("name", "diagnosis", "words"),
    [
        ("high", "shifted", "higher than `mu`"),
        ("narrow", "too_narrow", "times too narrow"),
        ("wide", "too_wide", "times too wide"),
        ("two_points", "shape", "the shapes differ"),
        ("wide_grid", "too_wide", "is grid noise"),
    ],
)
def test_each_kind_of_gap_is_named_and_noise_does_not_excuse_it(small, name, diagnosis, words):
    found = small.comparisons[f"mu vs {name}"]
    assert (found.verdict, found.diagnosis) == ("fail", diagnosis)
    assert words in found.summary


def test_the_figures_follow_their_definitions(small):
    found, series = small.comparisons["mu vs narrow"], small.by_label["mu vs narrow"]
    test = stats.ttest_1samp(series.posterior_mean - series.prior_value, 0)
    assert found.bias_interval == pytest.approx(test.confidence_interval())
    assert found.coverage_90 == pytest.approx(((series.rank >= 5) & (series.rank <= 94)).mean())
    assert found.coverage_90 == pytest.approx(2 * stats.norm.cdf(1.645 / 2) - 1, abs=0.08)
    gaps = [abs((series.rank < i).mean() - i / 100) for i in range(100)]
    assert found.ecdf_gap == pytest.approx(max(gaps))
    right = small.comparisons["mu"]
    assert right.ecdf_gap < right.detectable_gap == small.result.detectable_gap < found.ecdf_gap
    assert 1 - right.contraction == pytest.approx(VARIANCE, rel=3.3 * np.sqrt(2 / 400))


def test_noise_does_not_excuse_a_quantity_that_is_compared_with_itself():
    """The program's `sigma` is too large, and with it the noise on the posterior side."""
    edit = {
        "real mu;": "real mu; real<lower=0> s;",
        "mu ~ normal": "s ~ normal(9, 0.1); mu ~ normal",
    }
    prior = "mu ~ normal(0, 1)\ns ~ normal(2, 0.1)"
    grids, quantities = {"new": {"set": "e ~ normal(0, s)"}}, {"q": "new.e"}
    run = Run(define(edit=edit, prior=prior, grids=grids, quantities=quantities))
    assert run.verdicts["q"] == "fail"
