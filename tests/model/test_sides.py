"""What names mean on each side and on grids. The draws here are made by hand."""

import numpy as np
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.model.graph import Given, Rule, reachable
from support.checks import Run, define

MODEL = {
    "model": """
    data { int N; vector[N] xc; array[N] int g; vector[N] y; }
    parameters { real b; real<lower=0> tau; vector[3] gamma; }
    transformed parameters { real twice = 2 * b; vector[N] mu = b * xc + gamma[g]; }
    model { b ~ normal(0, 1); tau ~ lognormal(0, 0.2); gamma ~ normal(0, tau); y ~ normal(mu, 1); }
    generated quantities { real only_stan = normal_rng(b, 1); }""",
    "data": "N = 6\nx ~ normal(5, 1, size=N)\nxc = x - mean(x)\ng = rep(1:3, each=2)",
    "prior": "b ~ normal(0, 1)\ntau ~ lognormal(0, 0.2)\ngamma ~ normal(0, tau, size=3)\n"
    "twice = 2 * b\nthrice = 3 * b\nhidden ~ normal(0, 1)",
    "response": "mu = b * xc + gamma[g]\ny ~ normal(mu, 1, size=N)",
}
COUNT = 4
DRAWS = {
    "b": np.array([1.0, 2, 3, 4]),
    "tau": np.full(COUNT, 1.0),
    "gamma": np.arange(12.0).reshape(COUNT, 3) * 100,
    "twice": np.full(COUNT, -7.0),
    "mu": np.full((COUNT, 6), -9.0),
}


def sides(expression, grids=None, **fields):
    """The quantity on the prior and the posterior side, and the replicate's values."""
    plan = Plan(define(MODEL, quantities={"q": expression}, grids=grids or {}, **fields))
    [bound] = [bound for bound in plan.pairs if bound.pair.prior == "q"]
    simulation = Simulation(plan, 1)
    posterior = simulation.posterior_side(DRAWS, COUNT).value(bound.posterior)
    values = simulation.values()
    return simulation.prior_side.value(bound.prior)[0], posterior, values.data | values.true_values


def test_on_the_posterior_side_stans_output_comes_first_then_data_then_statements():
    assert sides("twice")[1].tolist() == [-7] * COUNT
    assert sides("thrice")[1].tolist() == [3, 6, 9, 12]
    prior, posterior, values = sides("x + y")
    np.testing.assert_array_equal(posterior, [prior])
    np.testing.assert_array_equal(prior, values["x"] + values["y"])


@pytest.mark.parametrize("expression", ["hidden", "b + 0 * hidden", "new.hidden", "mean(on.mu)"])
def test_a_true_value_cannot_be_read_on_the_posterior_side(expression):
    with pytest.raises(DefinitionError, match="`hidden` is not on the posterior side"):
        sides(expression, {"new": {}, "on": {"set": "b = hidden"}})


def test_the_posterior_side_is_bound_only_to_draws_and_fitted_data():
    quantities = {"q": "mean(new.y) + thrice + mean(x)"}
    plan = Plan(define(MODEL, quantities=quantities, grids={"new": {"set": "x = 1"}}))
    nodes = list(reachable(bound.posterior for bound in plan.pairs))
    given = {node.name for node in nodes if isinstance(node, Given)}
    assert given <= {*plan.program.outputs, *plan.program.data, "x"}
    assert all(node.rows for node in nodes if isinstance(node, Rule) and node.statement.drawn)


def test_other_true_values_with_the_same_data_give_the_same_posterior_side():
    """The data do not depend on `mu` here, so only a leak could, as a start of a chain might."""
    fields = {
        "response": "y ~ normal(0, 2, size=N)",
        "grids": {"new": {"set": "N = 3"}},
        "quantities": {"q": "exp(mu) + mean(new.y)"},
        "replicates": 6,
    }
    near, far = (Run(define(prior=f"mu ~ normal({m}, 1)", **fields)) for m in (0, 50))
    for label in ("mu", "q"):
        a, b = near.by_label[label], far.by_label[label]
        assert (a.prior_value != b.prior_value).all()
        np.testing.assert_array_equal(a.posterior_mean, b.posterior_mean)


def test_a_grid_recomputes_what_stan_outputs_and_keeps_the_datas_centre():
    prior, posterior, values = sides("at.mu", {"at": {"set": "x = 10"}})
    centred, g = 10 - values["x"].mean(), values["g"] - 1
    np.testing.assert_allclose(prior, values["b"] * centred + values["gamma"][g])
    np.testing.assert_allclose(posterior, DRAWS["b"][:, None] * centred + DRAWS["gamma"][:, g])


def test_a_name_on_the_right_has_its_value_given_the_statements_above():
    _, posterior, values = sides("at.w", {"at": {"set": "x = x + 1\nx = 2 * x\nw = xc"}})
    np.testing.assert_allclose(posterior, [2 * (values["x"] + 1) - values["x"].mean()])


def test_a_single_number_fills_a_covariates_rows_and_a_parameters_shape():
    grids = {"at": {"rows": 50, "set": "x = 1\ng = 2\ngamma = 0"}}
    for name, shape in {"x": (50,), "gamma": (3,), "y": (50,), "rows": ()}.items():
        assert sides(f"at.{name}", grids)[0].shape == shape
    assert sides("at.rows", grids)[0] == 50


def test_a_sum_over_a_grid_is_not_divided_by_the_datas_rows():
    response = MODEL["response"] + "\naverage = sum(mu) / N"
    grid = {"rows": 50, "set": "x = 1\ng = 1"}
    with pytest.raises(DefinitionError, match=r"response, line 3.*Add `N = rows`"):
        sides("at.average", {"at": grid}, response=response)
    grid["set"] += "\nN = rows"
    assert sides("at.average - mean(at.mu)", {"at": grid}, response=response)[0] == pytest.approx(0)


def test_a_draw_without_a_size_is_made_for_each_element():
    prior, _, _ = sides("at.x", {"at": {"rows": 50, "set": "x ~ uniform(0, 1)\ng = 1"}})
    assert len(set(prior)) == 50


def test_an_empty_grid_replicates_the_outcome_and_keeps_drawn_names():
    prior, posterior, _ = sides("again.y - y", {"again": {}})
    assert prior.all()
    assert len(np.unique(posterior)) == COUNT * 6
    assert not sides("again.x - x", {"again": {}})[1].any()


def test_each_unseen_group_has_its_own_effect_in_each_draw_shared_by_its_rows():
    statements = "x = mean(x)\ng = append_row(1:20, 1:10)\ngamma ~ normal(0, tau, size=20)"
    prior, posterior, _ = sides("new.mu", {"new": {"rows": 30, "set": statements}})
    np.testing.assert_array_equal(posterior[:, 20:], posterior[:, :10])
    assert len(np.unique([prior, *posterior])) == 20 * (COUNT + 1)


def test_a_contrast_can_share_an_earlier_grids_draw():
    grids = {
        "high": {"set": "x = 3\ngamma ~ normal(0, tau, size=3)"},
        "low": {"set": "x = 1\ngamma = high.gamma"},
    }
    np.testing.assert_allclose(sides("mean(high.mu - low.mu)", grids)[1], 2 * DRAWS["b"])


def test_a_selection_may_differ_in_length_between_draws():
    prior = MODEL["prior"] + "\nbig = gamma[gamma > 450]"
    assert sides("sum(big) + length(big)", prior=prior)[1].tolist() == [0, 501, 2103, 3003]
    with pytest.raises(DefinitionError, match="length of `q` differs between draws"):
        sides("big", prior=prior)


@pytest.mark.parametrize(
    ("grid", "expression", "message"),
    [
        ({"set": "X = 1"}, "mean(at.y)", "Nothing on this grid reads `X`.*Did you mean `x`"),
        ({"set": "tau = 0"}, "mean(at.y)", "Nothing on this grid reads `tau`"),
        ({"set": "x = 1\nx = 2"}, "mean(at.y)", "line 1.*Nothing on this grid reads `x`"),
        ({}, "at.only_stan", "Only the Stan program defines `only_stan`"),
        ({"rows": 50}, "mean(at.y)", "`mu` is a vector of 6, but the grid has 50 rows"),
        ({"set": "x = 1:4\ng = [1, 1, 1, 1]"}, "mean(at.y)", "`y` is a 6 x 4 matrix"),
        (
            {"rows": 50, "set": "x = 1"},
            "mean(at.y)",
            r"On the grid `at`.* `g` is a vector of 6, as in",
        ),
        ({"rows": 50, "set": "x = 1\ng = 1"}, "sum(at.y) / at.N", "still counts the data's rows"),
        ({"set": "x = q"}, "mean(at.y)", "`q` is a quantity"),
    ],
)
def test_a_grid_that_cannot_be_meant_is_refused(grid, expression, message):
    with pytest.raises(DefinitionError, match=message):
        sides(expression, {"at": grid})
