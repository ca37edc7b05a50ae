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
