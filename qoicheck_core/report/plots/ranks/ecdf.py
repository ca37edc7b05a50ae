"""The ranks' ECDF, within its simultaneous band."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qoicheck_core.checks.ranks.plot_data import Curve, RankPlotData
from qoicheck_core.records.outline import Outline
from qoicheck_core.report.plots.ranks.ecdf_diff import figures, paint_ecdf
from qoicheck_core.report.plots.ranks.panels import Style, draw_panels

_LEGEND = (
    "Rank ECDF, from {replicates}. Where the sides agree, the line stays in the grey {level} band "
    "about the diagonal. Above it, the posterior side is too high."
)


def _paint(axes: Axes, curves: Sequence[Curve], outline: Outline) -> None:
    paint_ecdf(axes, curves, outline, slope=1)
    axes.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])


def draw(data: RankPlotData) -> Figure:
    return draw_panels(data, Style(_LEGEND, "Fractional rank", _paint, figures))
