"""Summaries by row and by column, against NumPy's."""

from functools import partial

import numpy as np
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.model.covariates import Covariates
from support.checks import define, evaluated, value

REFERENCE = {
    "sums(m)": np.sum,
    "means(m)": np.mean,
    "medians(m)": np.median,
    "mins(m)": np.min,
    "maxs(m)": np.max,
    "sds(m)": partial(np.std, ddof=1),
    "variances(m)": partial(np.var, ddof=1),
    "prods(m)": np.prod,
    "quantiles(m, 0.3)": partial(np.quantile, q=0.3),
}


@pytest.mark.parametrize("call", REFERENCE)
@pytest.mark.parametrize(("prefix", "axis"), [("row", 2), ("col", 1)])
def test_a_summary_of_each_line_is_numpys(call, prefix, axis):
    m = np.sin(np.arange(60.0)).reshape(5, 3, 4)
    np.testing.assert_allclose(evaluated(f"{prefix}_{call}", m=m), REFERENCE[call](m, axis=axis))


def test_a_vector_is_refused():
    with pytest.raises(DefinitionError, match="`row_means`: Expected a matrix, but found a vector"):
        value("row_means([1, 2])")


def test_a_grid_keeps_the_column_means_of_covariates_and_takes_the_row_means_anew():
    data = "N = 20\nX ~ normal(0, 1, size=[N, 2])\nby_row = row_means(X)\nby_col = col_means(X)"
    model = Plan(define(data=data)).model
    frozen = Covariates(model).frozen
    assert not frozen(model.generative["by_row"])
    assert [use.name for use in frozen(model.generative["by_col"])] == ["X"]
