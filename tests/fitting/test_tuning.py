"""Pilots choose a quick way to fit, and the fits stay as good."""

import numpy as np
import pytest
import stanli

from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.fitting.tuning import metrics
from qoicheck_core.fitting.tuning.fitter import Fitter
from qoicheck_core.fitting.tuning.recipes import RECIPES, choose
from qoicheck_core.records.diagnostics import Trial, Tuning
from qoicheck_core.records.payloads import Values
from qoicheck_core.stan.data import to_json
from qoicheck_core.stan.engine import Nuts
from qoicheck_core.stan.engines import open_engine
from support.checks import RIDGE, Run, define

SCHOOLS = {
    "model": """data { vector[8] y; } parameters { real mu; real<lower=0> tau; vector[8] theta; }
    model { mu ~ normal(0, 5); tau ~ normal(0, 5); theta ~ normal(mu, tau);
      y ~ normal(theta, 10); }""",
    "prior": "mu ~ normal(0, 5)\ntau ~ normal(0, 5, lower=0)\ntheta ~ normal(mu, tau, size=8)",
    "response": "y ~ normal(theta, 10)",
}


def ridge(engine):
    """The posterior, with its exact mean and covariance."""
    plan = Plan(define(RIDGE))
    data, opened = Simulation(plan, 1).stan_data, open_engine(engine, plan.program)
    design = np.column_stack([np.ones(30), data["x"]])
    covariance = np.linalg.inv(np.eye(2) + design.T @ design / 0.25)
    return (
        opened,
        opened.given(to_json(data), 1),
        covariance @ design.T @ data["y"] / 0.25,
        covariance,
    )


def test_both_metrics_are_exact_for_a_normal_posterior(engine):
    _, posterior, mean, covariance = ridge(engine)
    mode = posterior.mode(1)
    np.testing.assert_allclose([mode.point["a"], mode.point["b"]], mean, atol=0.01)
    np.testing.assert_allclose(metrics.from_hessian(mode.hessian()), covariance, rtol=1e-4)
    found = posterior.explore(Nuts(1, chains=1, warmup=100, draws=2, keep_warmup=True))
    precision = np.linalg.inv(covariance)
    np.testing.assert_allclose(found.gradients, (mean - found.positions) @ precision, atol=1e-8)
    learnt = metrics.from_draws(
        found.positions, found.gradients, covariance * [[1, 0.9], [0.9, 1]], dense=True
    )
    np.testing.assert_allclose(learnt, covariance, rtol=0.05)


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_draws_from_the_posterior(engine, recipe):
    opened, posterior, mean, covariance = ridge(engine)
    fitter = Fitter(posterior, Rules(define().sampler, max_rank=599), 1, opened.call_cost)
    fit = fitter.fit(Tuning(recipe=recipe, metric="diag_e", warmup=0, draws=300))
    assert (fit.converged, fit.diagnostics.recipe) == (True, recipe)
    assert fit.diagnostics.iterations > 300  # It went on, since it needed an ESS of 600.
    white = (fit.sample.draws[0] - mean) @ np.linalg.cholesky(np.linalg.inv(covariance))
    np.testing.assert_allclose(white.mean(axis=0), 0, atol=3.3 / np.sqrt(600))
    np.testing.assert_allclose(white.std(axis=0), 1, atol=3.3 / np.sqrt(2 * 600))


def test_a_right_model_passes_at_two_thousand_replicates_on_a_sixth_of_the_iterations():
    run = Run(define(RIDGE, replicates=2000))
    assert (run.result.verdict, run.result.fits.ranked) == ("pass", 2000)
    assert run.result.tuning == Tuning(recipe="normal", metric="dense_e", warmup=25, draws=300)


def test_tune_false_gives_stans_own_default_draws():
    definition = define(sampler={"tune": False}, replicates=5)
    run, plan = Run(definition), Plan(definition)
    seed, data = Simulation(plan, 5).seed("sampler"), Values.from_bytes(run.outputs[4].values).data
    own = stanli.Model(stan_code=definition.model, data=data).sample(chains=1, seed=seed, refresh=0)
    assert set(run.draws(5)["mu"]) < set(own["mu"])
    assert run.result.tuning == Tuning(recipe="stan", metric="diag_e", warmup=1000, draws=1000)


@pytest.mark.parametrize(
    "fields",
    [
        {"sampler": {"warmup": 200}},
        {"sampler": {"metric": "dense_e"}},
        {"edit": {"parameters": "transformed data { real e = normal_rng(0, 1); } parameters"}},
    ],
)
def test_stans_own_warm_up_is_used_where_it_is_asked_for_or_a_run_cannot_go_on(fields):
    assert {r.diagnostics.recipe for r in Run(define(replicates=5, **fields)).records} == {"stan"}


def test_a_users_other_settings_hold_in_tuned_fits():
    sampler = {"draws": 700, "chains": 2, "adapt_delta": 0.9, "max_treedepth": 1}
    found = Run(define(sampler=sampler, replicates=5)).records[4].diagnostics
    assert (found.chains, found.adapt_delta, found.treedepth) == (2, 0.9, 1)
    assert found.recipe != "stan"
    assert found.iterations >= 700


def test_a_centred_funnel_is_reported_as_sampler_trouble():
    result = Run(define(SCHOOLS, replicates=24)).result
    assert "divergent transitions" in " ".join(result.warnings)
    assert result.verdict != "fail" or "the sampler may be the cause" in result.reason


def test_the_choice_is_the_least_cost_over_the_pilots():
    def pilot(**costs):
        return [Trial(recipe=name, cost=cost, draws=400) for name, cost in costs.items()]

    rules, easy = Rules(define().sampler, 99), pilot(normal=2000)
    assert choose(rules, [easy] * 3 + [pilot(normal=3000, refined=2500)]).recipe == "normal"
    assert choose(rules, [easy] * 3 + [pilot(normal=None, refined=2500)]).recipe == "refined"
    assert choose(rules, [easy] * 3 + [pilot(normal=None)]).draws == 400
    once = pilot(normal=8000, diagonal=11000)
    assert choose(rules, [once, pilot(normal=None, refined=9000), easy, easy]).recipe != "diagonal"
    for pilots in ([], [easy, easy, easy, []], [easy, pilot(normal=None)]):
        assert choose(rules, pilots).recipe == "stan"
