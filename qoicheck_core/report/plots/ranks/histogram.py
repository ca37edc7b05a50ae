"""The ranks' histogram. A vector's panel shows its worst element."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoicheck_core.checks.ranks.plot_data import Curve, RankPlotData
from qoicheck_core.records.outline import Outline
from qoicheck_core.report.plots.ranks.ecdf_diff import figures
from qoicheck_core.report.plots.ranks.panels import BAND, Style, colour, draw_panels, unit_ticks
from qoicheck_core.statistics.uniformity import binomial_interval

_LEGEND = (
    "Ranks of {replicates}, relative to the expected count. Where the sides agree, the bars are "
    "level, and each has a {level} chance of ending in the grey. A U: the posterior side is too "
    "narrow. A dome: too wide. Higher on the left: too high."
)


def _paint(axes: Axes, curves: Sequence[Curve], outline: Outline) -> None:
    comparison, series = curves[0]
    ranks, cells = series.usable_ranks, outline.max_rank + 1
    bins = min(cells, 5 if len(ranks) < 50 else 10 if len(ranks) < 400 else 20)
    edges = np.arange(bins + 1) * cells // bins  # Bins that hold unequal numbers of ranks rescale.
    shares = np.diff(edges) / cells
    expected = len(ranks) * shares
    low, high = binomial_interval(len(ranks), shares, outline.alpha)
    heights = np.histogram(ranks, edges - 0.5)[0] / expected
    axes.stairs(high / expected, edges / cells, baseline=low / expected, fill=True, color=BAND)
    axes.stairs(heights, edges / cells, fill=True, color=colour(comparison), alpha=0.3)
    axes.stairs(heights, edges / cells, color=colour(comparison), linewidth=1.1)
    axes.set_ylim(0, 1.08 * max(heights.max(), (high / expected).max()))
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    unit_ticks(axes)


def draw(data: RankPlotData) -> Figure:
    return draw_panels(data, Style(_LEGEND, "Fractional rank", _paint, figures))
