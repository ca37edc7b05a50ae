"""Prior and posterior predictive checks."""

import numpy as np
import pytest
from scipy import stats

from qoicheck_core.checks.real_data.findings import uniformity
from qoicheck_core.definition.document import Document
from qoicheck_core.fitting import large_outputs
from support import EXAMPLES
from support.checks import ALPHA, define
from support.observed import NORMAL, POISSON, Found, table

Y = np.random.default_rng(1).normal(1, 1.5, 60)


def example(name, **overrides):
    return Document.from_path(EXAMPLES / f"{name}.yaml", overrides).definition


def test_newcombs_outlier_is_extreme_and_his_variance_is_weak():
    found = Found(example("newcomb"))
    smallest, variance = found.result.statistics
    assert (smallest.observed, smallest.finding) == (-44, "extreme")
    assert smallest.p_value > 0.999
    assert (round(variance.observed, 2), variance.finding) == (115.46, "weak")
    assert variance.p_value == pytest.approx(0.5, abs=0.04)
    assert found.result.verdict is None
    assert "conservative" in found.result.reason
    diagnostics = found.records[0].diagnostics
    assert (diagnostics.chains, found.result.draws) == (4, 4000)
    assert min(diagnostics.ess_bulk, diagnostics.ess_tail) >= 400


def test_a_count_statistic_has_the_closed_form_p_value_with_ties_as_half():
    y = [0, 1, 0, 3, 1, 0, 0, 2]
    quantities = {"first": "y[1]", "fourth": "y[4]"}
    found = Found(define(POISSON, observed=table(y=y), quantities=quantities))
    predictive = stats.nbinom(2 + sum(y), 10 / 11)
    for name, value in (("first", 0), ("fourth", 3)):
        exact = predictive.sf(value) + predictive.pmf(value) / 2
        assert found.statistics[name].p_value == pytest.approx(exact, abs=0.015)


def test_a_statistic_may_read_parameters():
    quantities = {"misfit": "sum((y - mu)^2) / sigma^2", "level": "exp(mu)"}
    found = Found(define(NORMAL, observed=table(y=Y), quantities=quantities))
    draws = found.draws()
    observed = ((Y - draws["mu"][:, None]) ** 2).sum(axis=1) / draws["sigma"] ** 2
    assert found.statistics["misfit"].observed == pytest.approx(observed.mean())
    exact = stats.chi2(60).sf(observed).mean()
    assert found.statistics["misfit"].p_value == pytest.approx(exact, abs=0.025)
    [level] = found.result.estimates
    assert level.mean == pytest.approx(np.exp(draws["mu"]).mean())


def test_the_defaults_find_too_many_zeros():
    rng = np.random.default_rng(1)
    y = rng.poisson(4, 200) * (rng.random(200) < 0.7)
    found = Found(define(POISSON, observed=table(y=y), sampler={"draws": 5000}))
    assert found.statistics["mean(y == 0)"].finding == "extreme"
    assert found.statistics["mean(y)"].finding == "weak"
    assert "rootogram" in found.result.plots


@pytest.mark.parametrize("kind", ["posterior_predictive", "cross_validation"])
def test_the_pit_of_counts_is_uniform_however_they_are_typed(kind):
    y = np.random.default_rng(1).poisson(0.5, 500)
    first, second = (
        Found(define(POISSON, kind=kind, observed=table(y=typed)), "typist").evidence[0]
        for typed in (y, y.astype(float))
    )
    first, second = (each.outcome_draws.get("y", each.rows).pit for each in (first, second))
    assert (first == second).all()
    assert uniformity(first) > ALPHA


def test_what_the_outcome_depends_on_reads_its_observed_value():
    definition = define(
        NORMAL,
        observed={"y": Y.tolist()},
        data="N = length(y)\ndoubled = 2 * y",
        quantities={"a": "max(doubled)", "b": "2 * max(y)"},
    )
    a, b = Found(definition).result.statistics
    assert (a.observed, a.p_value, a.sd) == (2 * Y.max(), b.p_value, b.sd)
    assert a.sd > 0


def test_every_kind_on_the_same_data_reuses_one_fit():
    kinds = "posterior_predictive", "cross_validation", "sensitivity"
    runs = [Found(define(NORMAL, kind=kind, observed=table(y=Y)), "one user") for kind in kinds]
    assert [run.records[0].reused for run in runs] == [False, True, True]
    assert [len(run.new_fits) for run in runs] == [1, 0, 0]


def test_a_fit_that_did_not_converge_is_undetermined():
    edit = {"normal(mu, sigma)": "normal(square(mu), sigma)"}
    definition = define(
        NORMAL,
        edit,
        observed=table(y=Y + 8),
        response="y ~ normal(mu^2, sigma, size=N)",
        sampler={"chains": 12},
    )
    result = Found(definition).result
    assert result.verdict == "undetermined"
    assert "unsound" in result.reason


@pytest.mark.parametrize("tune", [True, False])
def test_outputs_for_each_of_many_rows_are_left_out(monkeypatch, engine, tune):
    monkeypatch.setattr(large_outputs, "MOST_NUMBERS", 40_000)
    generated = """generated quantities { real twice = 2 * mu; vector[N] log_lik;
      for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, sigma); }"""
    definition = define(
        NORMAL,
        model=NORMAL["model"] + generated,
        kind="cross_validation",
        observed=table(y=Y),
        sampler={"engine": engine, "tune": tune},
    )
    found = Found(definition)
    assert set(found.draws()) == {"mu", "sigma", "twice"}
    assert found.draws()["mu"].mean() == pytest.approx(Y.mean(), abs=0.03)
    assert found.draws()["mu"].std() == pytest.approx(Y.std() / 60**0.5, rel=0.1)
    assert "too large to keep" in found.result.warnings[0]


def test_vague_priors_give_absurd_concentrations_and_weakly_informative_ones_do_not():
    vague = """beta0 ~ normal(0, 100)\nbeta1 ~ normal(0, 100)
    v0 ~ inv_gamma(1, 100)\nv1 ~ inv_gamma(1, 100)\nv ~ inv_gamma(1, 100)\nsigma = sqrt(v)
    a ~ normal(0, sqrt(v0), size=J)\nb ~ normal(0, sqrt(v1), size=J)"""
    concrete = {"y": [None, np.log(2.4e12)]}  # Micrograms in a cubic metre.
    fields = example("air-pollution-regions").model_dump() | {"plausible": concrete}
    fields |= {"kind": "prior_predictive", "sampler": {"draws": 300}}
    [absurd], [sane] = (
        Found(define(fields | changes)).result.ranges for changes in ({"prior": vague}, {})
    )
    assert absurd.share_outside > 0.4
    assert absurd.interval_99[1] > np.log(4e26)  # A neutron star.
    assert sane.share_outside < 0.001


def test_the_prior_predictive_needs_no_data_and_matches_its_closed_form():
    definition = define(
        {"kind": "prior_predictive"},
        prior="mu ~ normal(1, 3)",
        response="y ~ normal(mu, 4, size=50)",
        plausible={"y": [-4, None], "mu": [-2, 4]},
    )
    found = Found(definition)
    y, mu = found.result.ranges
    assert y.share_outside == pytest.approx(stats.norm.cdf(-1), abs=0.01)
    assert y.interval_99 == pytest.approx(stats.norm(1, 5).ppf([0.005, 0.995]), abs=0.6)
    assert mu.share_outside == pytest.approx(2 * stats.norm.cdf(-1), abs=0.025)
    mean = found.statistics["mean(y)"]
    assert (mean.observed, mean.p_value) == (None, None)
    assert mean.sd == pytest.approx((9 + 16 / 50) ** 0.5, rel=0.04)
    assert not found.new_fits


def test_a_category_without_rows_is_no_statistic():
    observed = table(y=Y, g=np.tile([1, 3], 30))
    quantities = {"means": "mean(y, by=codes(g, levels=1:3))"}
    found = Found(define(NORMAL, observed=observed, quantities=quantities))
    assert list(found.statistics) == ["means[1]", "means[3]"]
    assert found.statistics["means[3]"].observed == pytest.approx(Y[1::2].mean())
