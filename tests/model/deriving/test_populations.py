"""Grids of a derived model: unseen groups, expected outcomes, and what the fitted data settle."""

import numpy as np
import pytest
from scipy import stats

from qoicheck_core.base.errors import DefinitionError
from support.checks import ALPHA
from support.derived import At

SLOPES = """data { int N; int J; array[N] int g; vector[N] x; array[N] int y; }
transformed data { real centre = mean(x); vector[N] xc = x - centre; }
parameters { real b; vector<lower=0>[2] tau; matrix[2, J] z; cholesky_factor_corr[2] L; }
transformed parameters { matrix[J, 2] r = (diag_pre_multiply(tau, L) * z)'; }
model {
  vector[N] mu = b * xc;
  for (n in 1:N) mu[n] += r[g[n], 1] + r[g[n], 2] * x[n];
  b ~ std_normal(); tau ~ exponential(2); to_vector(z) ~ std_normal(); L ~ lkj_corr_cholesky(2);
  y ~ poisson_log(mu);
}"""
TABLE = "g,x,y\nnorth,0,1\nnorth,1,2\nsouth,2,0\nsouth,5,4"
Z, L = [[1, -1], [0, 2]], [[1, 0], [0.6, 0.8]]
PARAMETERS = {"b": 0.5, "tau": [0.4, 0.3], "z": Z, "L": L, "r": (np.diag([0.4, 0.3]) @ L @ Z).T}


def at(quantities, **grids):
    return At(SLOPES, TABLE, PARAMETERS, 4, grids=grids, quantities=quantities)


def test_unseen_groups_have_correlated_effects_and_the_fitted_centre():
    new = {"rows": 4000, "unseen": "g", "set": "x = 1"}
    derived = at({"eta": "new.mu", "rate": "log(expected(new.y))"}, new=new)
    law = stats.norm(0.5 * (1 - 2), np.sqrt(0.4**2 + 0.3**2 + 2 * 0.6 * 0.4 * 0.3))
    assert stats.kstest(derived["eta"][0], law.cdf).pvalue > ALPHA
    assert stats.kstest(derived["rate"][1], law.cdf).pvalue > ALPHA


def test_resampled_groups_are_the_fitted_ones():
    derived = at({"eta": "new.mu"}, new={"rows": 50, "unseen": {"g": "resample"}, "set": "x = 0"})
    assert np.unique(derived["eta"].round(9)) == pytest.approx([-1.4, -0.6])


def test_grids_of_one_size_share_their_unseen_groups():
    low, high = ({"rows": 30, "unseen": "g", "set": f"x = {x}"} for x in (0, 1))
    derived = at({"it": "high.mu - low.mu - high.r[, 2]"}, low=low, high=high)
    assert derived["it"] == pytest.approx(np.full((4, 30), 0.5))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"rows": 9, "unseen": "h"}, "no data `h`"),
        ({"rows": 9, "unseen": "g"}, "`x`"),
        ({"rows": 9, "unseen": "g", "set": "g = 1"}, "Leave it to `unseen`"),
    ],
)
def test_a_grid_that_does_not_say_its_population_is_refused(grid, message):
    with pytest.raises(DefinitionError, match=message):
        at({"it": "mean(new.y)"}, new=grid)["it"]


def centred(transformed, mean, grid):
    model = f"""functions {{ vector centre(vector v) {{ return v - mean(v); }} }}
    data {{ int N; vector[N] x; vector[N] y; }} transformed data {{ {transformed} }}
    parameters {{ real b; }} model {{ b ~ std_normal(); y ~ normal(b * {mean}, 1); }}"""
    fields = {"grids": {"new": grid | {"set": "x = 5"}}, "quantities": {"it": "expected(new.y)"}}
    return At(model, {"N": 4, "x": [0, 1, 2, 5], "y": [0, 1, 1, 2]}, {"b": 1}, 2, **fields)["it"]


@pytest.mark.parametrize("grid", [{}, {"rows": 10}])
@pytest.mark.parametrize(
    ("transformed", "mean", "right"),
    [
        ("vector[N] c = x - sum(x) / N;", "c", 3),
        ("real s = 0; for (n in 1:N) s += x[n];", "(x - s / N)", 3),
        ("vector[N] c = x - mean(x); c /= sqrt(dot_self(c) / (N - 1));", "c", None),
        ("vector[N] c = x - mean(x);", "c / sqrt(dot_self(c) / (N - 1))", 3 / np.sqrt(14 / 3)),
        ("vector[N] c = centre(x);", "c", None),
        ("", "centre(x)", None),
    ],
)
def test_a_grid_keeps_what_was_learnt_from_the_fitted_rows_or_is_refused(
    transformed, mean, right, grid
):
    if right:
        assert centred(transformed, mean, grid) == pytest.approx(right)
    else:
        with pytest.raises(DefinitionError, match="from all the rows at once"):
            centred(transformed, mean, grid)


def test_a_count_under_another_name_is_not_taken_from_the_grid():
    with pytest.raises(DefinitionError, match="from all the rows at once"):
        centred("real m = N;", "(x - sum(x) / m)", {"rows": 10})


def test_nested_groups_are_drawn_from_the_outside_in():
    model = """data { int N; int J; int S; array[N] int g; array[J] int school; vector[N] y; }
    parameters { vector[J] u; vector[S] v; }
    model { u ~ normal(v[school], 3); v ~ normal(0, 4); y ~ normal(u[g], 1); }"""
    data = {"N": 3, "J": 3, "S": 2, "g": [1, 2, 3], "school": [1, 1, 2], "y": [0, 1, 2]}
    grids = {"new": {"rows": 2000, "unseen": ["g", "school"]}}
    fields = {"grids": grids, "quantities": {"it": "expected(new.y)"}}
    derived = At(model, data, {"u": [0, 0, 0], "v": [9, 9]}, 1, **fields)
    assert stats.kstest(derived["it"][0], stats.norm(0, 5).cdf).pvalue > ALPHA


@pytest.mark.parametrize("label", ["North", "north."])
def test_labels_that_may_be_one_group_are_refused(label):
    with pytest.raises(DefinitionError, match=r"`g` has both .* Spell them alike"):
        At(SLOPES, TABLE.replace("north", label, 1), PARAMETERS)
