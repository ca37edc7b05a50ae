"""How often the posterior side's central intervals hold the prior value."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qoicheck_core.checks.ranks.gaps import coverage
from qoicheck_core.checks.ranks.plot_data import Curve, RankPlotData
from qoicheck_core.checks.ranks.records import Comparison
from qoicheck_core.records.outline import Outline
from qoicheck_core.report.plots.ranks.panels import BAND, Style, draw_lines, draw_panels, unit_ticks
from qoicheck_core.statistics.uniformity import binomial_interval

_LEGEND = (
    "The share of {replicates} whose prior value lies in the posterior side's central interval. "
    "Where the sides agree, each point has a {level} chance of lying in the grey. Below it, the "
    "intervals miss too often."
)


def _paint(axes: Axes, curves: Sequence[Curve], outline: Outline) -> None:
    levels, total = np.linspace(0, 1, 51), curves[0][0].replicates
    low, high = binomial_interval(total, levels, outline.alpha)
    axes.fill_between(levels, low / total, high / total, color=BAND, linewidth=0)
    draw_lines(axes, curves, levels, lambda ranks: coverage(ranks, outline.max_rank, levels))
    axes.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])
    unit_ticks(axes)


def _note(comparison: Comparison) -> str:
    share = comparison.coverage_90
    return "" if share is None else f"90% intervals cover {share:.0%}"


def draw(data: RankPlotData) -> Figure:
    return draw_panels(data, Style(_LEGEND, "Level of the central interval", _paint, _note))
