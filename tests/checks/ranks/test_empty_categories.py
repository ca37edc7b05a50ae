"""`by=` where a category has no rows."""

import numpy as np
import pytest

from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.language.labels import labels_of
from support.checks import Run, define, evaluated, value

GROUPS = {
    "model": """data { int N; array[N] int g; vector[N] y; } parameters { vector[3] a; }
    model { a ~ normal([-9, 0, 9], 1); y ~ normal(a[g], 1); }""",
    "data": "N = 6\ng ~ categorical([0.45, 0.1, 0.45], size=N)",
    "prior": "a ~ normal([-9, 0, 9], 1)",
    "response": "mu = a[g]\ny ~ normal(mu, 1)",
    "quantities": {"means": "mean(mu, by=g)"},
    "compare": [{"prior": "means", "posterior": "a"}],
    "replicates": 40,
}


@pytest.mark.parametrize("g", ["g ~ categorical([0.45, 0.1, 0.45], size=N)", "g = 1 + k"])
def test_a_level_that_a_data_set_misses_shifts_nothing(g):
    data = f"N = 6\nk ~ binomial(2, 0.5, size=N)\n{g}"
    quantities = {"means": "mean(mu, by=g)", "last": "means[3] - means[1]"}
    run = Run(define(GROUPS, data=data, quantities=quantities))
    assert (run.result.verdict, run.result.fits.ranked) == ("pass", 40)
    series = [run.by_label[f"means[{j}] vs a[{j}]"] for j in (1, 2, 3)]
    assert min(len(own.rank) for own in series) < 40
    np.testing.assert_allclose([own.prior_value.mean() for own in series], [-9, 0, 9], atol=1)
    assert run.by_label["last"].prior_value.min() > 10


def test_stan_is_given_plain_arrays():
    data = Simulation(Plan(define(GROUPS)), 1).stan_data
    assert type(data["g"]) is np.ndarray  # CmdStanPy cannot write a subclass.


def test_a_wrong_model_still_fails():
    run = Run(define(GROUPS, edit={"a[g], 1": "a[g] + 2, 1"}))
    assert run.verdicts["means[1] vs a[1]"] == "fail"


@pytest.mark.parametrize("listed", ['order=["lo", "mid", "hi"]', 'levels=["hi", "in", "lo"]'])
def test_a_listed_level_without_rows_keeps_its_position(listed):
    data = f"N = rows\ng = codes(size, {listed})"
    quantities = {"means": "mean(mu, by=size)"}
    run = Run(define(GROUPS, observed="size\nlo\nhi\nlo\n", data=data, quantities=quantities))
    assert run.result.verdict == "pass"
    assert {s.element for s in run.series if s.pair.prior == "means"} == {"lo", "hi"}


def test_a_rare_level_leaves_no_check_undetermined_but_a_claim_on_nothing_does():
    data = "N = 6\ng ~ categorical([0.49, 0.02, 0.49], size=N)"
    assert Run(define(GROUPS, data=data)).result.verdict == "pass"
    quantities = {"means": "mean(mu, by=g)", "middle": "means[2]"}
    run = Run(define(GROUPS, data="N = 2\ng = [1, 3]", quantities=quantities))
    assert (run.result.verdict, run.verdicts["middle"]) == ("undetermined", "undetermined")


def test_a_nan_in_a_category_with_rows_is_still_reported():
    quantities = {"means": "mean(log(mu), by=g)"}
    run = Run(define(GROUPS, quantities=quantities, compare=[], replicates=15))
    assert run.verdicts["means[1]"] == "undetermined"


def test_ranks_stay_uniform_where_a_grid_misses_a_level_in_some_draws():
    grids = {"new": {"rows": 3, "set": "g ~ categorical([0.4, 0.2, 0.4], size=3)"}}
    quantities = {"means": "mean(new.y, by=new.g)"}
    run = Run(define(GROUPS, grids=grids, quantities=quantities, compare=[], replicates=80))
    assert [run.verdicts[f"means[{j}]"] for j in (1, 2, 3)] == ["pass"] * 3
    assert 10 < len(run.by_label["means[2]"].rank) < 80


def test_an_empty_category_sums_to_0_and_a_summary_of_categories_skips_it():
    by = "by=codes([1, 3, 3], levels=1:3)"
    found = evaluated(f"sum([1, 2, 4], {by})")
    assert (labels_of(found), found.tolist()) == (("1", "2", "3"), [[1, 0, 6]])
    assert value(f"max(2 * mean([1, 2, 4], {by}))") == 6
    assert np.isnan(value(f"sum(mean([1, 2, 4], {by}))"))
    crossed = evaluated("sum([1, 2], by=[[5, 6], [1, 2] > 0])")
    assert labels_of(crossed) == ("5,0", "5,1", "6,0", "6,1")
