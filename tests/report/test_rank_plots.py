"""What the plots show of 1 comparison and of 500."""

import numpy as np
import pytest

from qoicheck_core.checks.ranks.plot_data import RankPlotData
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.report.plots import rendering as plots
from qoicheck_core.report.plots.ranks import ecdf_diff
from support.checks import Run, define


def plot_data(values, names=""):
    run = Run(define({}, kind="external", values=values))
    return RankPlotData("$x^$ <b>", run.outline, run.series, run.result, names)


RNG = np.random.default_rng(1)
RANKS = RNG.integers(0, 100, (50, 460))
RANKS[:, 77] = 0
MANY = [{"name": f"p{i}", "ranks": RNG.integers(0, 100, 50).tolist()} for i in range(40)]
MANY += [{"name": "theta", "ranks": RANKS.tolist()}]
ONE = [{"name": "$x^$", "prior": [0, 1e300] * 10, "posterior": [[-1, 1, "Inf"]] * 20}]


def titles(figure):
    return [text.get_text() for text in figure.texts[3:]]


@pytest.mark.parametrize("name", KINDS["external"].plots(None))
def test_every_plot_draws_odd_names_and_values(name):
    assert plots.render(name, plot_data(ONE), "png").startswith(b"\x89PNG")
    assert b"<svg" in plots.render(name, plot_data(MANY[:1]), "svg")


def test_the_worst_comes_first_with_its_vector_in_one_panel():
    found = titles(ecdf_diff.draw(plot_data(MANY)))
    assert (len(found), found[0]) == (36, "theta, worst [78]")


@pytest.mark.parametrize(
    ("names", "count", "first"),
    [("theta", 36, "theta[78]"), ("THETA[3]", 1, "theta[3]"), ("p1? theta[78]", 11, "theta[78]")],
)
def test_a_filter_keeps_the_comparisons_of_those_names(names, count, first):
    found = titles(ecdf_diff.draw(plot_data(MANY, names)))
    assert (len(found), found[0]) == (count, first)
