"""An overflow is a finding of a prior predictive check. A mistake is an error."""

import json

import numpy as np
import pytest
from scipy import stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.definition.document import Document
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.overflow import Overflow, tolerating
from qoicheck_core.language.distributions.univariate import UNIVARIATE
from qoicheck_core.report.plots import rendering as plots
from support import ROOT
from support.checks import define, drawn
from support.observed import Found

WIDE = "a ~ normal(0, 1000)"
ABOVE, BELOW = stats.norm.sf(0.70978), stats.norm.cdf(-0.74513)  # Where exp(a) is infinite, or 0.


def check(response, prior=WIDE, **fields):
    return Found(define({"kind": "prior_predictive"}, prior=prior, response=response, **fields))


def test_vague_priors_on_a_log_rate_give_absurd_counts():
    result = Found(Document.from_path(ROOT / "tests/faults/wide-prior.yaml", {}).definition).result
    exact = stats.norm.sf(np.log(1000) / (100 * np.hypot(1, np.linspace(-1, 1, 11)))).mean()
    assert result.ranges[0].share_outside == pytest.approx(exact, abs=0.025)
    assert "numbers overflow: `y` passes 2,147,483,647" in result.reason


@pytest.mark.parametrize(
    ("law", "share"),
    [
        ("poisson_log(a", ABOVE),
        ("poisson(exp(a)", ABOVE),
        ("poisson_log(a, lower=1", ABOVE),
        ("neg_binomial_2(exp(a), 2", ABOVE),
        ("neg_binomial_2_log(a, 2", ABOVE),
        ("normal(exp(a), 1", ABOVE),
        ("normal(0, exp(a)", ABOVE),
        ("normal(0, exp(a), lower=0", ABOVE),
        ("lognormal(a, 1", ABOVE),
        ("exponential(exp(-a)", ABOVE),
        ("gamma(2, exp(-a)", ABOVE),
        ("uniform(0, exp(a)", ABOVE),
    ],
)
def test_the_share_that_overflows_is_told(law, share):
    result = check(f"y ~ {law}, size=2)").result
    told = result.reason.split("`y` is infinite in ")[1].split("%")[0]
    assert float(told) / 100 == pytest.approx(share, abs=0.025)
    assert result.ranges[0].maximum is None


def test_a_scale_that_underflows_leaves_the_mean_and_is_told():
    found = check("y ~ normal(0, exp(-abs(a)), size=2)", quantities={"zero": "y[1] == 0"})
    assert found.statistics["zero"].mean == pytest.approx(2 * BELOW, abs=0.025)
    assert "Stan would refuse some values of a distribution's `sigma`" in found.result.reason


def test_a_parameter_of_the_prior_that_overflows_is_told():
    prior = "tau ~ gamma(0.001, 0.001)\nb ~ normal(0, 1 / sqrt(tau))"
    assert "`b` is infinite in " in check("y ~ bernoulli_logit(b, size=3)", prior).result.reason


@pytest.mark.parametrize(
    "response",
    [
        "y ~ normal(exp(a) * [0, 1], 1)",
        "y ~ categorical_logit([0, exp(a)])",
        "y ~ multi_normal([0, 0], diag_matrix([1, exp(a)]))",
        "y ~ bernoulli(exp(a) / (1 + exp(a)))",
        "y ~ categorical(softmax([0, exp(a)]))",
        "y ~ dirichlet([1, exp(a)])",
        "n ~ poisson_log(a)\ny ~ binomial(n, 0.5)",
    ],
)
def test_a_draw_without_a_limit_is_undefined(response):
    assert "`y` is undefined in " in check(response).result.reason


@pytest.mark.parametrize("name", [name for name in UNIVARIATE if name != "std_normal"])
@pytest.mark.parametrize("bound", ["", ", lower=0.5"])
def test_every_parameter_of_every_family_may_overflow(name, bound):
    domains = [*DISTRIBUTIONS[name].parameters.values()]
    usual = (
        ["0", "2"]
        if name in ("uniform", "discrete_range")
        else ["1" if d.whole else "0.5" for d in domains]
    )
    for i, domain in enumerate(domains):
        edges = np.array([0, 1, -np.inf, np.inf])
        edges = edges[domain.edge(edges) & ~domain.holds(edges)]
        if name in ("uniform", "discrete_range"):
            edges = edges[[i]]
        values = [float(usual[i]), np.nan, *edges]
        with tolerating(Overflow(happened=True)):
            arguments = ", ".join([*usual[:i], "p", *usual[i + 1 :]])
            draws = drawn(f"{name}({arguments}{bound})", len(values), p=values)
        assert np.isfinite(draws[0])
        assert np.isnan(draws[1])


@pytest.mark.parametrize(
    "response",
    [
        "y ~ normal(exp(a) * [-1, 0, 1], 1)",
        "y ~ poisson_log(1e4 + a, size=3)",
        "y ~ poisson_log(a / 10, size=3)",
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_plots_the_tables_and_the_json_cope(response):
    found = check(response, plausible={"y": [0, 10]}, sampler={"draws": 100})
    json.loads(found.result.model_dump_json(), parse_constant=pytest.fail)
    assert "∞ to ∞" not in str(KINDS["prior_predictive"].tables(found.result)).replace("-∞", "")
    for name in found.result.plots:
        assert plots.render(name, found.plot_data, "svg").startswith(b"<?xml")


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ("normal(0, a)", "`sigma` must be positive and finite, but is -"),
        ("normal(exp(a), -1)", "`sigma` must be positive and finite, but is -1"),
        ("normal(a, 0)", "`sigma` must be positive and finite, but is 0"),
        ("normal(0, abs(a) * [0, 1])", "`sigma` must be positive and finite, but is 0"),
        ("normal(0, sqrt(a))", "`sigma` must be positive and finite, but is nan"),
        ("poisson(-exp(a))", "`lambda` must be finite and not negative"),
        ("bernoulli(exp(a))", "`theta` must be from 0 to 1"),
        ("gamma(2, exp(a), upper=-1)", "no probability between"),
    ],
)
def test_a_mistake_is_an_error_at_its_place(law, message):
    with pytest.raises(DefinitionError) as raised:
        check(f"y ~ {law}")
    [problem] = raised.value.problems
    assert (problem.field, problem.line) == ("response", 1)
    assert message in problem.message
