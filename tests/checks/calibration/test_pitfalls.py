"""Faults that users of similar tools have reported. Those of the queue are in `worker/`."""

import json

import numpy as np
import pytest

from qoicheck_core.checks.ranks.conclusion import conclude
from support.checks import NORMAL_MEAN, Run, define
from support.loop import Ended


def test_a_quantity_of_zero_or_one_passes_with_ties_broken_the_same_way_each_time():
    definition = define(quantities={"positive": "mu > 0"})
    first, second = Run(definition), Run(definition)
    assert first.verdicts["positive"] == "pass"
    assert len(set(first.by_label["positive"].rank)) > 50
    assert first.by_label["positive"].rank.tolist() == second.by_label["positive"].rank.tolist()


def test_a_quantity_that_is_always_nan_is_undetermined_in_valid_json():
    run = Run(define(quantities={"never": "sqrt(-1 - mu^2)", "huge": "mu / 0"}, replicates=20))
    assert (run.verdicts["never"], run.result.verdict) == ("undetermined", "undetermined")
    assert "NaN in 20 of 20" in run.result.reason
    parsed = json.loads(run.result.model_dump_json(), parse_constant=pytest.fail)
    assert [c["bias"] for c in parsed["comparisons"][-2:]] == [None, None]


@pytest.mark.parametrize(
    ("program", "prior"),
    [
        ("parameters { corr_matrix[2] R; } model { R ~ lkj_corr(2);", "R ~ lkj_corr(2, 2)"),
        (
            """parameters { cholesky_factor_corr[2] L; }
            transformed parameters { matrix[2, 2] R = multiply_lower_tri_self_transpose(L); }
            model { L ~ lkj_corr_cholesky(2);""",
            "L ~ lkj_corr_cholesky(2, 2)\nR = multiply_lower_tri_self_transpose(L)",
        ),
    ],
)
def test_a_correlation_matrixs_diagonal_is_constant(program, prior):
    model = f"data {{ array[5] vector[2] y; }} {program} y ~ multi_normal([0, 0]', R); }}"
    response = "y ~ multi_normal([0, 0], R, size=5)"
    run = Run(define(model=model, prior=prior, response=response, replicates=50))
    verdicts = [run.verdicts[f"R[{i}]"] for i in ("1,1", "1,2", "2,2")]
    assert verdicts == ["constant", "pass", "constant"]
    assert (run.result.verdict, run.result.fits.ranked) == ("pass", 50)


LATENT = {
    "zero-inflated": {
        "model": """data { array[30] int y; } parameters { real mu; }
        model { mu ~ normal(0, 1); for (n in 1:30) target += log_mix(0.3,
          y[n] == 0 ? 0 : negative_infinity(), poisson_log_lpmf(y[n] | mu)); }""",
        "response": "zero ~ bernoulli(0.3, size=30)\nk ~ poisson_log(mu, size=30)\n"
        "y = ifelse(zero, 0, k)",
        "log_lik": "log(0.3 * (y == 0) + 0.7 * pdf(y, poisson_log(mu)))",
    },
    "mixture": {
        "model": """data { vector[30] y; } parameters { real mu; }
        model { mu ~ normal(0, 1); for (n in 1:30)
          target += log_mix(0.3, normal_lpdf(y[n] | mu, 3), normal_lpdf(y[n] | mu, 1)); }""",
        "response": "wide ~ bernoulli(0.3, size=30)\ny ~ normal(mu, ifelse(wide, 3, 1))",
        "log_lik": "log_mix(0.3, logpdf(y, normal(mu, 3)), logpdf(y, normal(mu, 1)))",
    },
    "censored": {
        "model": """data { vector[30] y; array[30] int cut; } parameters { real mu; }
        model { mu ~ normal(0, 1); target += (30 - sum(cut)) * mu - exp(mu) * sum(y); }""",
        "response": "t ~ exponential(exp(mu), size=30)\ny = fmin(t, 1)\ncut = t > 1",
        "log_lik": "ifelse(cut, logccdf(y, exponential(exp(mu))), logpdf(y, exponential(exp(mu))))",
    },
}


@pytest.mark.parametrize("kind", LATENT)
def test_a_right_model_with_latent_draws_passes(kind):
    without = Run(define(**LATENT[kind] | {"log_lik": None}, replicates=60))
    assert without.verdicts == {"mu": "pass"}
    [unchecked] = without.result.unchecked
    assert unchecked.name == "log_likelihood"
    assert "latent draw" in unchecked.reason
    given = Run(define(**LATENT[kind], replicates=60))
    assert given.verdicts == {"mu": "pass", "log_likelihood": "pass"}
    assert not given.result.unchecked


def test_a_generated_quantity_is_not_taken_for_the_latent_draw_of_its_name():
    mixture = LATENT["mixture"] | {"log_lik": None}
    mixture["model"] += "generated quantities { vector[30] wide = inv_logit(y); }"
    assert Run(define(**mixture, replicates=20)).verdicts == {"mu": "pass"}


def test_when_one_of_four_chains_fails_every_ranked_replicate_has_the_same_draws():
    # A chain tries 100 starts in (-2, 2). With 2% of them allowed, one chain in eight finds none.
    narrow = {"y ~ normal(mu, 2);": 'if (abs(u) > 0.04) reject("far"); u ~ normal(0, 0.005);'}
    run = Run(define(edit=narrow | {"real mu;": "real mu; real u;"}, sampler={"chains": 4}))
    assert {record.status for record in run.records} == {"ranked", "failed"}
    for outcome in run.outputs:
        if outcome.record.status == "ranked":
            assert outcome.record.diagnostics.chains == 4
            assert run.draws(outcome.record.replicate)["mu"].shape == (99,)


RANDOM_WALK = {"max_treedepth": 1, "metric": "diag_e"}  # A dense metric would undo the ridges.


def test_draws_with_high_autocorrelation_get_more_sampling_and_pass():
    """Trees of depth 1 make NUTS a random walk, here with an autocorrelation near 0.95."""
    ridge = {"real mu;": "real mu; real nu;", "y ~ normal(mu, 2);": "nu ~ normal(mu, 0.6);"}
    prior = "mu ~ normal(0, 1)\nnu ~ normal(mu, 0.6)"
    ignored = "y ~ normal(0, 2, size=N)"
    run = Run(define(edit=ridge, prior=prior, sampler=RANDOM_WALK, response=ignored))
    assert run.result.verdict == "pass"
    for record in run.records[4:]:
        assert record.diagnostics.iterations > 1000
        assert min(record.diagnostics.ess_bulk, record.diagnostics.ess_tail) >= 100


def test_a_fit_that_stays_short_is_recorded_and_not_ranked():
    ridge = {"real mu;": "real mu; real nu;", "y ~ normal(mu, 2);": "nu ~ normal(mu, 0.001);"}
    run = Ended(definition := define(edit=ridge, sampler=RANDOM_WALK, replicates=6), may_fail=True)
    assert {record.status for record in run.records} == {"unconverged"}
    assert {record.diagnostics.iterations for record in run.records} == {32_000}
    assert "none of its first 6 replicates could be ranked" in run.check.error.message
    assert conclude(definition, run.outline, run.records, []).verdict == "undetermined"


def test_a_second_mode_is_reported_as_sampler_trouble():
    squared = {"y ~ normal(mu, 2)": "y ~ normal(square(mu), 0.1)", "normal(0, 1)": "normal(0, 3)"}
    fields = {"prior": "mu ~ normal(0, 3)", "response": "y ~ normal(mu^2, 0.1, size=N)"}
    run = Run(define(edit=squared, **fields, replicates=20))
    assert run.result.verdict == "undetermined"
    assert "chains disagree" in run.result.reason


def test_many_divergences_are_warned_of_and_tuning_retries_them():
    funnel = {
        "model": """parameters { real v; vector[4] x; }
        model { v ~ normal(0, 2); x ~ normal(0, exp(v / 2)); }""",
        "prior": "v ~ normal(0, 2)\nx ~ normal(0, exp(v / 2), size=4)",
        "replicates": 12,
    }
    plain, tuned = Run(define(funnel, sampler={"tune": False})), Run(define(funnel))
    assert "divergent" in " ".join(plain.result.warnings)
    assert {r.diagnostics.adapt_delta for r in plain.records} == {0.8}
    for found in (record.diagnostics for record in tuned.records):
        assert found.diverged_before == (found.adapt_delta >= 0.95)
        assert found.diverged_before or not found.divergences


def test_counts_that_overflow_stans_integers_are_counted_and_reported():
    run = Run(
        define(
            model="""data { int y; } parameters { real mu; }
            model { mu ~ normal(0, 1); y > 5 ~ bernoulli_logit(mu); }""",
            response="big ~ bernoulli_logit(mu)\ny ~ poisson_log(ifelse(big, 25, -25))",
            replicates=30,
        )
    )
    failed = [record for record in run.records if record.status == "failed"]
    assert 0 < len(failed) == run.result.fits.failed == len(run.records) - run.result.fits.ranked
    assert (failed[0].error.field, failed[0].error.line) == ("response", 2)
    assert "Stan's integers end at 2,147,483,647" in run.result.warnings[0]
    assert run.result.verdict == "undetermined"


def test_a_size_may_be_random():
    model = """data { int G; vector[G] y; } parameters { vector[G] a; }
    model { a ~ normal(0, 1); y ~ normal(a, 1); }"""
    fields = {"data": "G ~ discrete_range(1, 2)", "prior": "a ~ normal(0, 1, size=G)"}
    run = Run(define(model=model, response="y ~ normal(a, 1)", **fields))
    assert run.result.verdict == "pass"
    assert 100 == run.comparisons["a[1]"].replicates > run.comparisons["a[2]"].replicates > 25


def test_adding_a_quantity_or_reordering_statements_changes_no_rank():
    grids = {"new": {"rows": 5}}
    quantities = {"predicted": "mean(new.y)", "sign": "mu > 0"}
    before = Run(define(grids=grids, quantities=quantities, replicates=10))
    after = Run(
        define(
            data="unused ~ normal(0, 1)\n" + NORMAL_MEAN["data"],
            grids={"other": {}} | grids,
            quantities={"extra": "max(other.y) > 3"} | quantities,
            replicates=20,
        )
    )
    for label, series in before.by_label.items():
        np.testing.assert_array_equal(series.rank, after.by_label[label].rank[:10])


MIXTURE = {
    "model": """data { vector[30] y; } parameters { real a; real b; }
    model { a ~ normal(-2, 0.5); b ~ normal(2, 0.5); for (n in 1:30)
      target += log_mix(0.5, normal_lpdf(y[n] | a, 1), normal_lpdf(y[n] | b, 1)); }""",
    "prior": "a ~ normal(-2, 0.5)\nb ~ normal(2, 0.5)",
    "response": "first ~ bernoulli(0.5, size=30)\ny ~ normal(ifelse(first, a, b), 1)",
    "replicates": 40,
}


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_right_mixture_whose_chains_can_swap_labels_never_fails(seed):
    assert Run(define(MIXTURE, seed=seed, alpha=0.01)).result.verdict != "fail"


def test_a_stuck_chain_that_the_pilots_missed_is_found_by_its_distance_from_the_truth(monkeypatch):
    monkeypatch.setattr("qoicheck_core.checks.calibration.replicate.PILOTS", 0)
    run = Run(define(MIXTURE))
    assert "chains disagree" in run.result.reason
    assert {(r.status, r.diagnostics.chains) for r in run.records if r.pilot} == {
        ("unconverged", 4)
    }


@pytest.mark.parametrize("seed", range(1, 4))
def test_fits_do_not_start_at_the_mode_where_searches_find_a_minor_one(seed):
    assert Run(define(MIXTURE, seed=seed, replicates=4)).result.tuning.recipe == "stan"


def test_a_mixture_with_ordered_locations_passes():
    edit = {"real a; real b;": "ordered[2] m;", "model {": "model { real a = m[1], b = m[2];"}
    prior = "raw ~ normal([-2, 2], 0.5)\nm = sort(raw)\na = m[1]\nb = m[2]"
    assert Run(define(MIXTURE, edit, prior=prior)).result.verdict == "pass"
