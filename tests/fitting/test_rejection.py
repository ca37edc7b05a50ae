"""Rubin's sampler, which needs no Stan program."""

import pytest
from scipy import stats

from qoicheck_core.base.errors import DefinitionError
from support.checks import ALPHA, Run, define
from support.observed import Found, table

COINS = {
    "prior": "theta ~ beta(2, 3)",
    "response": "y ~ binomial(20, theta)",
    "sampler": {"engine": "rejection"},
}


def test_it_matches_the_beta_binomial_posterior():
    found = Found(define(COINS, kind="posterior_predictive", data="y = 14"))
    assert stats.kstest(found.draws()["theta"], stats.beta(16, 9).cdf).pvalue > ALPHA
    predictive = stats.betabinom(20, 16, 9)
    exact = predictive.sf(14) + predictive.pmf(14) / 2
    assert found.result.statistics[0].p_value == pytest.approx(exact, abs=0.025)


def test_it_passes_sbc():
    run = Run(define(COINS, replicates=1000))
    assert run.verdicts == {"theta": "pass", "log_likelihood": "pass"}
    assert run.comparisons["theta"].contraction == pytest.approx(0.8, abs=0.03)


def test_it_rounds_a_continuous_outcome_and_keeps_drawn_covariates():
    definition = define(
        prior="b ~ normal(0, 1)",
        data="x ~ normal(0, 2)",
        response="y ~ normal(b * x, 1)",
        model="",
        replicates=300,
        sampler={"engine": "rejection", "digits": 1},
    )
    run = Run(definition)
    assert run.verdicts == {"b": "pass"}
    assert run.comparisons["b"].contraction > 0.4
    assert "rounding" in run.result.unchecked[0].reason


def test_a_hopeless_problem_stops_with_its_acceptance_rate():
    fields = {"response": "y ~ binomial(20, theta, size=rows)", "observed": table(y=[3, 17] * 500)}
    with pytest.raises(
        DefinitionError, match=r"accepted 0 of [\d,]+ draws, an acceptance rate of 0"
    ):
        Found(define(COINS, kind="posterior_predictive", **fields))
