"""Checks that have only a program and a table."""

import numpy as np
import pytest
from scipy import stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.checks.registry import validate
from support.checks import ALPHA, Run, define
from support.observed import GROUPED, Found, grouped_columns, table


@pytest.mark.parametrize(
    "kind",
    ["prior_predictive", "posterior_predictive", "cross_validation", "holdout", "sensitivity"],
)
def test_a_check_on_real_data_finds_what_the_restated_model_does(kind):
    site, age, y = grouped_columns().values()
    given = {"model": GROUPED["model"], "observed": table(j=site, x=age - age.mean(), y=y)}
    derived = Found(define(given, kind=kind)).result
    written = Found(define(GROUPED, observed=table(site=site, age=age, y=y), kind=kind))
    assert derived.derived["y"] == "y ~ normal(a[j] + b * x, 1, size=N)"
    assert (derived.verdict, derived.elpd) == pytest.approx(
        (written.result.verdict, written.result.elpd), abs=0.5
    )
    for ours, theirs in zip(derived.statistics, written.result.statistics, strict=True):
        assert ours.mean == pytest.approx(theirs.mean, abs=0.1 * theirs.sd)
    assert _sensitivities(derived) == pytest.approx(_sensitivities(written.result), abs=1e-6)


def _sensitivities(result):
    return {found.label: found.prior for found in result.sensitivities}


@pytest.mark.parametrize("fields", [{"kind": "holdout"}, {"kind": "cross_validation", "folds": 2}])
@pytest.mark.parametrize(
    "terms",
    [
        "for (n in 1:N) y[n] ~ normal(b * n, 1);",
        "for (n in 1:N) y[n] ~ normal(n > 8 ? b : 0, 1);",
        "y[2:N] ~ normal(b * y[1:N - 1], 1);",
    ],
)
def test_rows_are_not_held_out_where_their_positions_matter(terms, fields):
    model = f"""data {{ int N; vector[N] y; }} parameters {{ real b; }}
    model {{ b ~ std_normal(); {terms} }}"""
    with pytest.raises(DefinitionError, match="`y` depends on a row's position or on other rows"):
        validate(define({"model": model}, observed=table(y=np.arange(30) / 9), **fields))


CENSORED = {
    "model": """data { int N; vector[N] y; array[N] int c; } parameters { real m; }
    model {
      m ~ normal(0, 0.6);
      for (n in 1:N) {
        if (c[n] == 1) target += normal_lccdf(y[n] | m, 0.8);
        else if (c[n] == 2) target += normal_lcdf(y[n] | m, 0.8);
        else y[n] ~ normal(m, 0.8);
      }
    }""",
    "observed": table(y=[0.5] * 10 + [-0.3] * 10 + [9] * 2, c=[1] * 10 + [2] * 10 + [7] * 2),
}


def test_a_censored_row_keeps_its_censoring_time_and_the_others_have_none():
    plan = Plan(define(CENSORED))
    data = [Simulation(plan, number).stan_data for number in range(1, 151)]
    y, c = (np.array([one[name] for one in data]) for name in "yc")
    assert (c[:, :10] == np.where(y[:, :10] == 0.5, 1, 7)).all()
    assert (c[:, 10:20] == np.where(y[:, 10:20] == -0.3, 2, 7)).all()
    assert (y[:, :10].max(), y[:, 10:20].min(), {*c[:, 20:].ravel()}) == (0.5, -0.3, {7})
    assert stats.binomtest((c[:, 0] == 1).sum(), 150, stats.norm.sf(0.5)).pvalue > ALPHA
    assert stats.kstest(y[c[:, 0] == 7, 0], stats.truncnorm(-np.inf, 0.5).cdf).pvalue > ALPHA


def test_a_censored_model_is_calibrated_and_its_grids_are_not_censored():
    claims = {
        "grids": {"same": {}, "new": {"rows": 50}},
        "quantities": {"of_same": "mean(same.y)", "of_new": "mean(new.y)"},
        "compare": [{"prior": "m", "posterior": ["of_same", "of_new"]}],
    }
    result = Run(define(CENSORED, replicates=30, **claims)).result
    assert (result.verdict, result.density.verdict, result.unchecked) == ("pass", "same", ())


def test_censoring_without_real_times_is_refused():
    with pytest.raises(DefinitionError, match=r"line 5.*To simulate censoring"):
        validate(define({"model": CENSORED["model"]}, data="N = 2\nc = [0, 1]"))
