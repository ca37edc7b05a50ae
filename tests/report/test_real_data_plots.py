import numpy as np
import pytest

from qoicheck_core.checks.registry import KINDS
from qoicheck_core.report.plots import rendering as plots
from qoicheck_core.report.plots.catalogue import PLOTS
from support.checks import define
from support.observed import GROUPED, POISSON, Found, grouped_columns, table

COUNTS = POISSON | {"observed": table(y=np.random.default_rng(1).negative_binomial(2, 0.3, 200))}
SITES = GROUPED | {"observed": table(**grouped_columns())}
WIDER = {"wider": {"model": GROUPED["model"].replace("b ~ normal(0, 1)", "b ~ normal(0, 5)")}}
CHECKS = {
    "counts": COUNTS,
    "prior": SITES | {"kind": "prior_predictive", "plausible": {"y": [-3, 3]}},
    "holdout": SITES | {"holdout": {"by": "site"}, "quantities": {"m": "mean(y, by=site)"}},
    "divided": COUNTS | {"kind": "holdout", "holdout": {"divided": True}},
    "loo": SITES | {"kind": "cross_validation"},
    "sensitivity": SITES | {"kind": "sensitivity", "alternatives": WIDER},
}


@pytest.fixture(scope="module")
def plot_data():
    return [Found(define(fields, name="<b> $x^$")).plot_data for fields in CHECKS.values()]


@pytest.mark.parametrize(
    "plot", [name for name in PLOTS if name not in (*KINDS["external"].plots(None), "paired")]
)
def test_each_plot_belongs_to_a_kind_and_keeps_the_name_as_text(plot_data, plot):
    images = [plots.render(plot, x, "svg") for x in plot_data if plot in x.findings.plots]
    assert images
    assert all(b"&lt;b&gt; $x^$" in image for image in images)
