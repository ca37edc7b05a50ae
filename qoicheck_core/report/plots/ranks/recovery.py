"""The posterior side's mean against the prior value: how much the data tell."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qoicheck_core.checks.ranks.plot_data import Curve, RankPlotData
from qoicheck_core.checks.ranks.records import Comparison
from qoicheck_core.records.outline import Outline
from qoicheck_core.report.plots.ranks.panels import Style, colour, draw_panels, few_ticks
from qoicheck_core.report.plots.sheet import LARGEST
from qoicheck_core.statistics.ranks import thin

_MOST_POINTS = 300
_LEGEND = (
    "Posterior mean, with one SD each way, against the prior value, from {replicates}. Points on "
    "the diagonal are recovered. Contraction is 1 where the data pin the value down, and 0 where "
    f"they tell nothing. A panel shows at most {_MOST_POINTS} replicates."
)


def _paint(axes: Axes, curves: Sequence[Curve], _: Outline) -> None:
    comparison, series = curves[0]
    points = np.array([series.prior_value, series.posterior_mean, series.posterior_variance])
    points = points[:, (np.abs(points) < LARGEST).all(axis=0)]
    if not (count := points.shape[1]):
        axes.text(0.5, 0.5, "No finite values", ha="center", va="center", size=8)
        axes.set(xticks=[], yticks=[])
        return
    true, mean, variance = points[:, thin(count, min(count, _MOST_POINTS))]
    ends = [min(true.min(), mean.min()), max(true.max(), mean.max())]
    axes.plot(ends, ends, color="#777777", linewidth=0.7)
    bars = np.column_stack([mean - np.sqrt(variance), mean + np.sqrt(variance), mean * np.nan])
    axes.plot(true.repeat(3), bars.ravel(), color=colour(comparison), linewidth=0.4, alpha=0.35)
    axes.plot(true, mean, ".", color=colour(comparison), markersize=2.5)
    few_ticks(axes, ends)


def _note(comparison: Comparison) -> str:
    c = comparison
    if c.contraction is None or not c.bias_interval:
        return ""
    return f"contraction {c.contraction:.2f}, bias {c.bias:+.2g}"


def draw(data: RankPlotData) -> Figure:
    return draw_panels(data, Style(_LEGEND, "Prior value", _paint, _note))
