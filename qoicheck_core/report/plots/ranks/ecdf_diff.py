"""The ranks' ECDF minus the uniform one, within its simultaneous band."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.ranks.plot_data import Curve, RankPlotData
from qoicheck_core.checks.ranks.records import Comparison
from qoicheck_core.records.outline import Outline
from qoicheck_core.report.plots.ranks.panels import BAND, Style, draw_lines, draw_panels, unit_ticks
from qoicheck_core.statistics.uniformity import band, counts_below, ecdf_difference


def ecdf_heights(counts: Array, total: int, slope: float) -> Array:
    """The difference from the uniform ECDF, plus a line of that slope."""
    return np.pad(ecdf_difference(counts, total), 1) + np.linspace(0, slope, len(counts) + 2)


def paint_band(axes: Axes, total: int, max_rank: int, alpha: float, slope: float) -> Array:
    """Paints the simultaneous band, and returns the fractional ranks that it is drawn at."""
    x, limits = np.linspace(0, 1, max_rank + 2), band(total, max_rank, alpha)
    low, high = (ecdf_heights(counts, total, slope) for counts in (limits.lower, limits.upper))
    axes.fill_between(x, low, high, color=BAND, linewidth=0)
    unit_ticks(axes)
    return x


def paint_ecdf(axes: Axes, curves: Sequence[Curve], outline: Outline, slope: float) -> None:
    most = outline.max_rank
    x = paint_band(axes, curves[0][0].replicates, most, outline.alpha, slope)
    draw_lines(axes, curves, x, lambda r: ecdf_heights(counts_below(r, most), len(r), slope))


def _paint(axes: Axes, curves: Sequence[Curve], outline: Outline) -> None:
    paint_ecdf(axes, curves, outline, slope=0)
    reach = max(map(abs, axes.get_ylim()))
    axes.set_ylim(-reach, reach)
    axes.yaxis.set_major_locator(MaxNLocator(4, symmetric=True, steps=[1, 2, 5, 10]))


def figures(comparison: Comparison) -> str:
    """The figures that go with a comparison's verdict."""
    c = comparison
    if c.verdict == "noisy" and c.noise_share:
        shares = (f"{share or 0:.0%}" for share in (c.noise_share.prior, c.noise_share.posterior))
        return "grid noise {} and {}".format(*shares)
    if c.diagnosis == "shifted" and c.bias is not None:
        return f"bias {c.bias:+.2g}"
    if c.diagnosis and c.spread is not None:
        return f"spread {c.spread:.3g}"
    if c.ecdf_gap is None or c.detectable_gap is None:
        return ""
    return f"gap {c.ecdf_gap:.2f}, limit {c.detectable_gap:.2f}"


STYLE = Style(
    "Rank ECDF minus uniform, from {replicates}. Where the sides agree, the line stays in the grey "
    "{level} band. A hump: the posterior side is too high. A dip: too low. The limit is the gap "
    "that fails among this many comparisons.",
    "Fractional rank",
    _paint,
    figures,
)


def draw(data: RankPlotData) -> Figure:
    return draw_panels(data, STYLE)
