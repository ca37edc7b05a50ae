"""Holdout checks: their splits, and their calibration."""

import numpy as np
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.real_data.findings import uniformity
from qoicheck_core.records.payloads import Values
from support.checks import ALPHA, define
from support.observed import GROUPED, NORMAL, Found, grouped_columns, table

COLUMNS = grouped_columns()
HEAVY = table(y=np.random.default_rng(1).standard_t(2, 1000))


def fitted(found, number=1):
    return Values.from_bytes(found.outputs[number - 1].values).data


def test_holdout_p_values_are_uniform_and_posterior_predictive_ones_bunch():
    rng, p = np.random.default_rng(1), {"holdout": [], "posterior_predictive": []}
    quantities = {"level": "mean(y)", "width": "sd(y)", "top": "max(y)"}
    for _ in range(200):
        y = rng.normal(rng.normal(0, 3), rng.lognormal(0, 0.5), 30)
        for kind, found in p.items():
            fields = {"observed": table(y=y), "quantities": quantities, "sampler": {"draws": 300}}
            result = Found(define(NORMAL, kind=kind, **fields)).result
            found.append([statistic.p_value for statistic in result.statistics])
    held, twice = (np.array(found).T for found in p.values())
    assert min(map(uniformity, held)) > ALPHA
    assert max(map(uniformity, twice)) < ALPHA
    assert (twice.std(axis=1) < [0.05, 0.15, 0.25]).all()
    assert twice.mean(axis=1) == pytest.approx(0.5, abs=0.06)


def test_it_rejects_a_normal_model_of_heavy_tails():
    result = Found(define(NORMAL, kind="holdout", observed=HEAVY, sampler={"draws": 5000})).result
    assert sum(statistic.finding == "extreme" for statistic in result.statistics) >= 2


def test_the_divided_check_rejects_heavy_tails_and_accepts_normal_ones():
    normal = table(y=np.random.default_rng(1).normal(0, 1, 1000))
    wrong, right = (
        Found(define(NORMAL, kind="holdout", observed=y, holdout={"divided": True}))
        for y in (HEAVY, normal)
    )
    assert len(wrong.statistics["sd(y)"].p_values) == 29 == wrong.outline.replicates
    assert wrong.statistics["sd(y)"].finding == "extreme"
    assert "extreme" not in {statistic.finding for statistic in right.result.statistics}
    blocks = [fitted(right, number)["y"] for number in range(1, 30)]
    assert len(set(np.concatenate(blocks))) == sum(map(len, blocks))


def test_codes_see_all_rows_and_summaries_the_fitted_ones():
    quantities = {"total": "sum(y)", "centre": "mean(x) + 0 * y[1]"}
    definition = define(
        GROUPED,
        observed=table(**COLUMNS),
        holdout={"by": "site", "fraction": 0.25},
        quantities=quantities,
    )
    found = Found(definition)
    data = fitted(found)
    seen = np.isin(COLUMNS["y"], data["y"])
    assert (data["N"], data["J"], len(set(data["j"]))) == (60, 20, 15)
    assert (data["j"] == np.repeat(np.arange(1, 21), 4)[seen]).all()
    centre = COLUMNS["age"][seen].mean()
    assert data["x"] == pytest.approx(COLUMNS["age"][seen] - centre)
    assert found.statistics["total"].observed == pytest.approx(COLUMNS["y"][~seen].sum())
    held = COLUMNS["age"][~seen].mean() - centre
    assert found.statistics["centre"].observed == pytest.approx(held)


@pytest.mark.parametrize("redraw", ["", "a ~ normal(0, tau, size=J)"])
def test_each_unseen_group_has_one_effect_that_its_rows_share(redraw):
    definition = define(
        GROUPED,
        observed=table(**COLUMNS),
        holdout={"by": "site", "set": redraw},
        quantities={"level": "mean(y - b * x, by=site)", "all": "mean(y - b * x)"},
    )
    found = Found(definition)
    variance = (found.draws()["tau"] ** 2).mean() + 1 / 4
    *levels, overall = found.result.statistics
    assert [level.sd**2 for level in levels] == pytest.approx([variance] * 10, rel=0.2)
    assert overall.sd**2 == pytest.approx(variance / 10, rel=0.15)


def test_a_second_table_may_bring_new_groups():
    own, new = ({n: x[rows] for n, x in COLUMNS.items()} for rows in (slice(60), slice(60, None)))
    holdout = {"table": table(y=new["y"], Age=new["age"], site=new["site"])}
    found = Found(define(GROUPED, observed=table(**own), holdout=holdout))
    assert (fitted(found)["y"] == own["y"]).all()
    assert fitted(found)["J"] == 20
    assert found.statistics["max(y)"].observed == new["y"].max()


def test_stans_json_is_split_by_its_rows():
    observed = {"N": 80, "y": COLUMNS["y"].tolist()}
    found = Found(define(NORMAL, kind="holdout", data="", observed=observed))
    assert fitted(found)["N"] == 40


@pytest.mark.parametrize(
    "x", ["1:rows", "append_row(0, age[1:(rows - 1)])", "cumulative_sum(age)", "rep(1:4, times=20)"]
)
def test_a_covariate_that_depends_on_position_is_refused(x):
    data = GROUPED["data"].replace("age - mean(age)", x)
    with pytest.raises(DefinitionError, match=r"`x` depends on the rows' positions"):
        Found(define(GROUPED, data=data, observed=table(**COLUMNS)))


def test_a_transformed_parameter_is_computed_again_for_the_held_out_rows():
    edit = {"tau * z; }": "tau * z; vector[N] mu = a[j] + b * x; }"}
    derived, written = (
        Found(define(GROUPED, edit, observed=table(**COLUMNS), **fields)).result.statistics
        for fields in ({"response": "y ~ normal(mu, 1)"}, {})
    )
    assert [s.mean for s in derived] == pytest.approx([s.mean for s in written])


def test_stans_output_for_the_fitted_rows_does_not_stand_for_others():
    noisy = "generated quantities { array[N] real mu = normal_rng(a[j] + b * x, 0.1); }"
    edit = {"b * x, 1); }": "b * x, 1); }" + noisy}
    definition = define(GROUPED, edit, response="y ~ normal(mu, 1)", observed=table(**COLUMNS))
    assert Found(definition.changed(kind="posterior_predictive")).result.statistics
    with pytest.raises(DefinitionError, match="`mu` for each fitted row"):
        Found(definition)
