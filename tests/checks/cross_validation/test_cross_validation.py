"""PSIS-LOO and K-fold, against R's loo and closed forms."""

import json

import numpy as np
import pytest
from scipy import stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.cross_validation import pointwise
from qoicheck_core.checks.cross_validation.elpd import Pointwise
from qoicheck_core.checks.cross_validation.ranking import ranking
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.findings import one_of_each
from qoicheck_core.checks.real_data.likelihood import Likelihood
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.model.compiling import real_data_model
from support import ROOT
from support.checks import NORMAL_MEAN, define
from support.observed import GROUPED, NORMAL, Found, grouped_columns, table

Y = np.random.default_rng(1).normal(1, 2, 12)
CONJUGATE = NORMAL_MEAN | {"kind": "cross_validation", "data": "N = rows", "observed": table(y=Y)}
PRECISION = 1 + (len(Y) - 1) / 4
EXACT = stats.norm((Y.sum() - Y) / 4 / PRECISION, (4 + 1 / PRECISION) ** 0.5)


@pytest.mark.parametrize("in_memory", [2**27, 100])
def test_psis_loo_agrees_with_r_on_the_same_draws(monkeypatch, in_memory):
    monkeypatch.setattr(pointwise, "_IN_MEMORY", in_memory)
    monkeypatch.setattr(pointwise, "_NUMBERS_AT_ONCE", 4000)
    known, i = json.loads((ROOT / "tests/reference/loo.json").read_text()), np.arange(1, 1001)
    draws = {
        "mu": 0.9 + 0.6 * stats.norm.ppf((i - 0.5) / 1000),
        "sigma": np.exp(0.6 + 0.22 * stats.norm.ppf((i * 377 % 1000 + 0.5) / 1000)),
    }
    data = RealData(
        real_data_model(define(NORMAL, kind="cross_validation", observed=table(y=known["y"])))
    )
    predictions = Predictions(data, draws, 1)
    found = pointwise.leave_one_out(predictions, Likelihood(predictions, refits=False))
    assert found.elpd == pytest.approx(known["elpd"], abs=1e-7)
    assert found.pareto_k == pytest.approx(known["pareto_k"], abs=1e-7)
    totals = found.elpd.sum(), (found.lpd - found.elpd).sum()
    assert totals == pytest.approx(known["totals"], abs=1e-7)
    rows = Pointwise.of([Evidence(draws=1000, rows=found)])
    assert rows.standard_error(rows.elpd) == pytest.approx(known["se"], abs=1e-7)


@pytest.mark.parametrize("folds", [None, len(Y)])
def test_both_methods_agree_with_exact_leave_one_out(folds):
    found = Found(define(CONJUGATE, folds=folds))
    assert found.pointwise.elpd == pytest.approx(EXACT.logpdf(Y), abs=0.03)
    assert found.pointwise.pit == pytest.approx(EXACT.cdf(Y), abs=0.03)
    assert found.result.elpd == pytest.approx(EXACT.logpdf(Y).sum(), abs=0.1)
    assert 0 < found.result.p_loo < 1


def test_log_lik_comes_from_the_definition_then_stan_then_the_response():
    generated = """generated quantities { vector[N] log_lik;
      for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, 2) - 1; }"""
    model = NORMAL_MEAN["model"] + generated
    own, stans, derived = (
        Found(define(CONJUGATE, **fields)).result.elpd
        for fields in (
            {"model": model, "log_lik": "logpdf(y, normal(mu, 2)) - 2"},
            {"model": model, "response": ""},
            {},
        )
    )
    assert (own + 24, stans + 12) == pytest.approx((derived, derived), abs=0.15)


def test_folds_by_a_column_keep_its_groups_whole():
    fields = {"kind": "cross_validation", "observed": table(**grouped_columns())}
    by_site, by_row = (
        Found(define(GROUPED, **fields, **folds))
        for folds in ({"folds": 4, "folds_by": "site"}, {})
    )
    folds = by_site.pointwise.fold.reshape(20, 4)
    assert (folds == folds[:, :1]).all()
    assert np.bincount(folds[:, 0].astype(int)).tolist() == [0, 5, 5, 5, 5]
    assert by_site.result.elpd < by_row.result.elpd - 5
    with pytest.raises(DefinitionError, match="same `folds`"):
        ranking([by_site.contender, by_row.contender])


def test_an_outlier_has_a_high_pareto_k_and_a_warning():
    result = Found(define(NORMAL, kind="cross_validation", observed=table(y=[*Y, 60]))).result
    assert result.influential[0].row == 13
    assert result.max_pareto_k > 0.7
    assert "(13)" in result.warnings[0]


def test_checks_are_ranked_by_elpd_only_on_the_same_outcomes():
    good = Found(define(CONJUGATE, name="good"))
    edit, response = {"normal(mu, 2)": "normal(mu, 0.5)"}, "y ~ normal(mu, 0.5, size=N)"
    poor = Found(define(CONJUGATE, edit, name="poor", response=response))
    first, second = ranking([poor.contender, good.contender]).checks
    difference = poor.pointwise.elpd - good.pointwise.elpd
    assert (first.name, first.elpd_diff, second.name) == ("good", 0, "poor")
    assert second.elpd_diff == pytest.approx(difference.sum())
    assert second.se_diff == pytest.approx(12**0.5 * difference.std(ddof=1))
    other = Found(define(CONJUGATE, observed=table(y=Y / 2)))
    with pytest.raises(DefinitionError, match="different outcomes"):
        ranking([good.contender, other.contender])


def test_groups_that_are_left_out_whole_count_once_in_the_error_and_the_pit():
    columns = grouped_columns()
    found = Found(
        define(
            GROUPED, kind="cross_validation", observed=table(**columns), folds=4, folds_by="site"
        )
    )
    totals = [found.pointwise.elpd[columns["site"] == site].sum() for site in set(columns["site"])]
    assert found.result.elpd_se == pytest.approx(np.sqrt(20 * np.var(totals, ddof=1)))
    assert sorted(one_of_each(columns["site"], found.pointwise.group)) == sorted(
        set(columns["site"])
    )
