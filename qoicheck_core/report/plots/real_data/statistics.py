"""Each statistic's replicated distribution, beside its observed value."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.tables import p_text
from qoicheck_core.checks.real_data.findings import severity
from qoicheck_core.checks.real_data.plot_data import EvidencePlotData
from qoicheck_core.report.plots.real_data.magnitudes import scale_for
from qoicheck_core.report.plots.real_data.panels import OBSERVED, REPLICATED, Panel, draw_panels
from qoicheck_core.report.plots.sheet import LARGEST

_BINS = 30


def _paint(observed: Array, replicated: Array, axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(4))
    observed, replicated = map(scale_for(replicated, axes.xaxis), (observed, replicated))
    observed, replicated = (x[np.abs(x) < LARGEST] for x in (observed, replicated))
    varies = observed.size and np.ptp(observed) > 0
    for values, colour in (replicated, REPLICATED), (observed, OBSERVED):
        if values.size and (varies or colour == REPLICATED):
            heights, edges = np.histogram(values, _edges(values))
            axes.stairs(heights / np.diff(edges), edges, fill=colour == REPLICATED, color=colour)
    if observed.size and not varies:
        axes.axvline(observed[0], color=OBSERVED, lw=1.8)
    axes.margins(x=0.06)
    axes.set_yticks([])


def _edges(values: Array) -> Array:
    """The histogram's edges. A statistic with few values, such as a count, has a bar for each."""
    distinct = np.unique(values)
    step = np.diff(distinct).min() if len(distinct) > 1 else max(abs(distinct[0]) / 100, 0.01)
    low, high = np.quantile(values, [0.002, 0.998], method="nearest")
    step = max(step, 1e-9 * max(abs(low), abs(high)))
    if (high - low) / step > 100 * _BINS:
        return np.linspace(low, high, _BINS + 1)
    width = step * np.ceil(((high - low) / step + 1) / _BINS)
    return low - step / 2 + width * np.arange(int((high - low + step / 2) / width) + 2)


def statistics(data: EvidencePlotData) -> Figure:
    draws, panels = data.evidence[0].statistic_draws, []
    assert draws
    found = [(i, s) for i, s in enumerate(data.findings.statistics) if data.has(s.name, s.element)]
    for i, s in sorted(found, key=lambda pair: severity(pair[1])[0]):
        paint = partial(_paint, draws.observed[:, i], draws.replicated[:, i])
        note = ", p ".join(filter(None, [s.finding, p_text(s.p_value)]))
        panels.append(Panel(s.label, paint, note, s.finding == "extreme"))
    legend = f"Each statistic over the data sets simulated from the {data.simulated_from}."
    if any(s.finding for _, s in found):
        legend += " Black is its observed value, and p the share of the blue above that."
    return draw_panels(data, panels, legend, "Value")
