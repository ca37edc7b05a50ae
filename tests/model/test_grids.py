"""Grids from tables and from `cross`, on a fixed design. The draws here are made by hand."""

import tracemalloc

import numpy as np
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.preflight import preflight
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.definition.document import Document
from qoicheck_core.language.labels import labels_of
from qoicheck_core.language.thin_plate import thin_plate
from support import ROOT
from support.checks import ALPHA, Run, define

AGES = np.array([20.0, 30, 40, 50, 60, 100])
SURVEY = {
    "model": """
    data { int N; int S; array[N] int s; vector[N] centred; vector[N] y; }
    parameters { real b; vector[S] u; }
    model { b ~ normal(0, 0.1); u ~ normal(0, 1); y ~ normal(b * centred + u[s], 1); }""",
    "observed": "state,age,y,notes\nA,20,NA,\nA,30,9,x\nB,40,9,\nB,50,9,\nB,60,9,\nA,100,9,\n",
    "data": "N = rows\ns = codes(state, levels=census.state)\nS = length(unique(census.state))\n"
    "centred = age - mean(age)",
    "prior": "b ~ normal(0, 0.1)\nu ~ normal(0, 1, size=S)",
    "response": "mu = b * centred + u[s]\ny ~ normal(mu, 1, size=N)",
}
CENSUS = {"table": "state,age,n\nC,60,1\nA,50,3\nB,40,4\nA,70,1\n"}
DRAWS = {"b": np.array([1.0, 2]), "u": np.array([[100.0, 200, 300], [0, 0, 0]])}


def posterior(expression, grids=None, draws=DRAWS, **fields):
    grids = {"census": CENSUS} | (grids or {})
    plan = Plan(define(SURVEY, quantities={"q": expression}, grids=grids, **fields))
    [bound] = [bound for bound in plan.pairs if bound.pair.prior == "q"]
    return Simulation(plan, 1).posterior_side(draws, len(draws["b"])).value(bound.posterior)


def test_a_table_keeps_the_datas_centre_and_codes_and_has_a_state_that_the_survey_missed():
    assert posterior("census.mu").tolist() == [[310, 100, 190, 120], [20, 0, -20, 40]]
    by_state = posterior("mean(census.mu, by=census.state, weights=census.n)")
    assert (labels_of(by_state), by_state[0].tolist()) == (("A", "B", "C"), [105, 190, 310])


@pytest.mark.parametrize("mean", ["sum(age) / N", "sum(age) / length(age)", "total / rows"])
def test_a_mean_that_is_written_as_a_sum_keeps_the_datas_centre_too(mean):
    data = SURVEY["data"].replace("mean(age)", f"{mean}\ntotal = sum(age)")
    assert posterior("census.centred", data=data).tolist() == [[10, 0, -10, 20]]


@pytest.mark.parametrize("centre", ["age[4]", "age[N] / 2", "sort(age)[4]", "dot_self(age) / 380"])
def test_any_one_number_from_a_covariate_keeps_its_fitted_value(centre):
    data = SURVEY["data"].replace("mean(age)", centre)
    assert posterior("census.centred", data=data).tolist() == [[10, 0, -10, 20]]


DESIGN = "\nX = cbind(1, age)\nones = rep(1, N)\nless = N - 1\ntotal = ones @ age\nk = 4"


@pytest.mark.parametrize(
    "centre",
    [
        *("ones @ age / N", "age @ rep(1 / N, N)", "(1 / N) * sum(age)", "total / (less + 1)"),
        *("(ones @ X / N) @ [0, 1]", "[0, 1] @ (transpose(X) @ ones) / N", "sum(X[, 2]) / rows(X)"),
        *("[1, 0] @ crossprod(X) @ [0, 1] / N", "[1, 0] @ tcrossprod(transpose(X)) @ [0, 1] / N"),
        *("rows_dot_product(transpose(X), rbind(ones, ones)) @ [0, 1] / N", "X[4] @ [0, 1]"),
        *("age[k]", "sort(age)[N %/% 2 + 1]", "exp(log(sum(age)) - log(N))"),
        *("sqrt(age @ age / less / 3800) * 50", "12.5 * length(age[age < 55])"),
        "cbind(ones) @ inverse(crossprod(cbind(ones))) @ transpose(cbind(ones)) @ age",
    ],
)
def test_a_statistic_keeps_its_fitted_value_however_it_is_spelled(centre):
    data = SURVEY["data"].replace("mean(age)", centre) + DESIGN
    found = posterior("census.centred", data=data)
    np.testing.assert_allclose(found, [[10, 0, -10, 20]], atol=1e-9)


@pytest.mark.parametrize(
    "by_row",
    [
        *("X @ [-50, 1]", "[-50, 1] @ transpose(X)", "X @ [-total / N, 1]"),
        *("50 * (age * N / total - 1)", "rows_dot_product(X, rep_matrix(transpose(w), N))"),
        "X @ inverse(crossprod(X)) @ transpose(X) @ (age - 50)",
    ],
)
def test_a_product_by_row_follows_the_grid(by_row):
    data = SURVEY["data"].replace("age - mean(age)", by_row) + DESIGN + "\nw = [-50, 1]"
    found = posterior("census.centred", data=data)
    np.testing.assert_allclose(found, [[10, 0, -10, 20]], atol=1e-9)


def test_a_predictor_centred_by_a_product_passes():
    path = ROOT / "tests/faults/centred-by-product.yaml"
    run = Run(Document.from_path(path, {"alpha": ALPHA}).definition)
    assert (run.result.verdict, run.verdicts["predicted vs formula"]) == ("pass", "pass")


@pytest.mark.parametrize("row", ["X[1]", "2 * X[1, ] - [0, 1]"])
def test_a_named_row_is_still_a_row(row):
    data = SURVEY["data"] + DESIGN + f"\nr = {row}\nw = [1, 2]"
    assert posterior("w * w + 0 * b + 0 * (r @ w)", data=data)[0].tolist() == [1, 4]
    with pytest.raises(DefinitionError, match="Write `@` for the dot product"):
        posterior("r * w + b", data=data)


def test_what_a_named_index_picks_from_a_row_multiplies_by_element():
    data = SURVEY["data"] + "\nm = [[0, 0, 0], [1, 2, 3]]"
    found = posterior("m[2, s] * age + 0 * b", data=data)
    assert found[0].tolist() == [20, 30, 80, 100, 120, 100]


def test_stans_declarations_tell_a_row_from_a_column():
    draws, data = DRAWS | {"z": np.ones((2, 1, 3))}, SURVEY["data"]
    edit = {"real b;": "real b; array[1] vector[S] z;"}
    prior = SURVEY["prior"] + "\nz ~ normal(0, 1, size=[1, S])"
    assert posterior("z[1] * u", None, draws, edit=edit, prior=prior)[0].tolist() == [100, 200, 300]
    with pytest.raises(DefinitionError, match="between a row and a vector"):
        posterior("u * (1:3)", data=data, edit={"vector[S] u": "row_vector[S] u", "u[s]": "u[s]'"})


def test_a_column_replaces_a_computed_name_of_the_response_but_not_the_outcome():
    grids = {"at": {"table": "mu,y\n1000,0\n1000,0"}}
    assert posterior("at.y", grids) == pytest.approx(1000, abs=5)


@pytest.mark.parametrize(
    ("dummy", "grid", "message"),
    [
        ("a", {}, "`state` is never `a`. Did you mean `A`"),
        ("A", {"set": 'state = "b"'}, "The label `b` of `state` is not in the data"),
        ("A", {"table": "state,age\nb,1"}, "grids.at.table: The label `b` of `state` is not"),
    ],
)
def test_a_misspelt_label_is_refused(dummy, grid, message):
    data = f'N = rows\nS = 2\ns = 1 + (state == "{dummy}")\ncentred = age'
    with pytest.raises(DefinitionError, match=message):
        Plan(define(SURVEY, data=data, grids={"at": grid}))


def test_stans_json_may_box_its_numbers_as_jsonlite_does():
    observed = {"N": [2], "S": [1], "s": [1, 1], "centred": [-1, 1]}
    assert preflight(define(SURVEY, observed=observed, data=None)).warnings == ()


def test_a_quantity_that_is_nan_is_named_at_validation():
    quantities = {"q": "mean(census.mu, by=census.state, weights=census.age < 55)"}
    [warning] = preflight(define(SURVEY, grids={"census": CENSUS}, quantities=quantities)).warnings
    assert warning.startswith("`q[C]` is NaN")


def test_observed_covariates_are_fixed_and_the_outcome_is_simulated():
    plan = Plan(define(SURVEY, grids={"census": CENSUS}))
    first, second = (Simulation(plan, n).stan_data for n in (1, 2))
    assert first["centred"].tolist() == second["centred"].tolist() == (AGES - 50).tolist()
    assert len({*first["y"], *second["y"], 9}) == 13


def test_cross_gives_every_combination_also_with_a_table():
    grids = {"at": {"cross": 'state = ["B", "A"]\nage = [50, 51, 52]'}}
    assert posterior("at.mu", grids)[0].tolist() == [200, 201, 202, 100, 101, 102]
    grids = {"at": {"table": "state\nA\nC", "cross": "age = quantile(age, [0, 1])"}}
    assert posterior("at.mu + at.rows", grids)[0].tolist() == [74, 154, 274, 354]


def test_a_crossed_draw_is_shared_by_the_other_columns_and_fresh_for_each_draw():
    grids = {"at": {"cross": 'state = ["A", "B"]\nage ~ normal(0, 1, size=3)'}}
    ages = posterior("at.age", grids)
    np.testing.assert_array_equal(ages[:, :3], ages[:, 3:])
    assert len(np.unique(ages)) == 6


def test_a_spline_keeps_its_knots_and_rotation():
    data = SURVEY["data"] + "\nspline = smooth(age, k=4)\nZ = spline.penalized"
    expected = thin_plate(AGES[:, None], 4).at(np.array([[60.0], [50], [40], [70]]))
    np.testing.assert_allclose(posterior("census.Z", data=data)[0], expected[:, 1:])
    np.testing.assert_allclose(posterior("census.spline.linear", data=data)[0], expected[:, :1])


@pytest.mark.parametrize("rows", [50, 300_000])
def test_a_contrast_shares_its_unseen_groups_even_when_the_draws_go_in_batches(rows):
    new = "s = 1:rows\nu ~ normal(0, 1, size=rows)\nage = 60"
    grids = {
        "old": {"rows": rows, "set": new},
        "young": {"rows": rows, "set": "s = 1:rows\nu = old.u\nage = 20"},
    }
    draws = {"b": np.arange(5.0), "u": np.zeros((5, 3))}
    found = posterior("[max(old.mu - young.mu), min(old.mu - young.mu), old.u[1]]", grids, draws)
    np.testing.assert_allclose(found[:, :2].T, [40 * draws["b"]] * 2)
    assert len(set(found[:, 2])) == 5


def test_a_million_rows_run_in_bounded_memory():
    grids = {"at": {"cross": 'state = ["A", "B"]\nage = seq(0, 100, length=500000)'}}
    draws = {"b": np.ones(99), "u": np.arange(99.0).repeat(3).reshape(99, 3)}
    tracemalloc.start()
    found = posterior("mean(at.y, by=at.state)", grids, draws)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(found, draws["u"] * [1, 1, np.nan], atol=0.01)  # It lacks C.
    assert peak < 150e6  # All draws of one value at once would be 800 MB.


def test_a_large_grid_changes_no_rank_of_a_small_one():
    grids = {"small": {"rows": 5}, "large": {"rows": 20_000}}
    small = {"q": "mean(small.y)"}
    runs = [
        Run(define(grids=grids, quantities=quantities, replicates=5))
        for quantities in (small, {"big": "mean(large.y) + mean(small.y)"} | small)
    ]
    assert runs[0].by_label["q"].rank.tolist() == runs[1].by_label["q"].rank.tolist()


def test_labels_become_elements_and_must_agree_between_the_sides():
    quantities = {"a": "mean(census.mu, by=census.state)", "c": "mean(census.mu, by=census.n)"}
    fields = {"grids": {"census": CENSUS}, "quantities": quantities, "replicates": 10}
    assert {"a[A]", "a[C]", "c[4]"} < Run(define(SURVEY, **fields)).verdicts.keys()
    with pytest.raises(DefinitionError, match="`a` against `c`: The labels differ"):
        preflight(define(SURVEY, **fields, compare=[{"prior": "a", "posterior": "c"}]))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"table": "state,age\nA,1\nD,2"}, r"grid `at`: In `codes\(state\)`: The label `D` is not"),
        ({"table": "state,years\nA,1"}, "no column `age`, which `mu` needs"),
        ({"table": "state\n" + "A\n" * 6}, "no column `age`"),
        ({"table": "state,age\nA,1\nB,"}, "grids.at.table, line 3: Row 2 of the column `age`"),
        ({"table": "state,age\nA,1\nB,old"}, "`age` is text, not numbers: it holds `old` in row 2"),
        ({"table": {"state": ["A", "B"], "age": [1, 2, 3]}}, "`state` has 2, `age` has 3"),
        ({"cross": 'state = ["A", "B"]', "set": "age = [1, 2, 3]"}, "`age`.* a vector of 3"),
        ({"cross": 'state = "A"\nage = [[1, 2]]'}, "`age` is a 1 x 2 matrix"),
        ({"cross": 'state = "A"\nage = 1\nAge = 1:2'}, "Nothing on this grid reads `Age`"),
        ({"table": "state,age\nA,1", "cross": "age = 1:2"}, "has a column `age` already"),
        ({"table": "state,age,b\nA,1,1"}, "The column `b` has the name of a parameter"),
        ({"table": "state,age\nA,1", "rows": 5}, "`rows` is 5, but its columns give 1"),
        ({"cross": 'state = rep("A", 10000)\nage = 1:10000'}, "has 100,000,000 rows"),
    ],
)
def test_a_grid_whose_columns_do_not_fit_names_the_column(grid, message):
    with pytest.raises(DefinitionError, match=message):
        posterior("mean(at.y)", {"at": grid})


def test_a_size_that_misses_the_last_level_says_what_to_write():
    data = SURVEY["data"].replace("length(unique(census.state))", "max(s)")
    with pytest.raises(DefinitionError, match=r"Index 3 is .*length\(unique\(census.state\)\)"):
        posterior("mean(census.y)", draws=DRAWS | {"u": np.zeros((2, 2))}, data=data)


def test_a_summary_by_a_column_follows_the_order_that_codes_gives_it():
    found = Run(
        define(
            model="""data { int N; array[N] int j; vector[N] y; } parameters { vector[3] a; }
            model { a ~ normal([-9, 0, 9], 1); y ~ normal(a[j], 1); }""",
            observed="size\n" + "low\nmid\nhigh\n" * 5,
            data='N = rows\nj = codes(size, order=["low", "mid", "high"])',
            prior="a ~ normal([-9, 0, 9], 1)",
            response="mu = a[j]\ny ~ normal(mu, 1)",
            grids={"same": {}},
            quantities={"means": "mean(same.mu, by=same.size)"},
            compare=[{"prior": "means", "posterior": "a"}],
            replicates=30,
        )
    )
    assert found.result.verdict == "pass"
    assert found.by_label["means[low] vs a[low]"].posterior_mean.max() < -5
