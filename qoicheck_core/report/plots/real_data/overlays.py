"""The observed outcomes over replicated ones: densities, ECDFs, intervals and a rootogram."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.real_data.evidence import OutcomeDraws
from qoicheck_core.checks.real_data.plot_data import EvidencePlotData
from qoicheck_core.report.plots.real_data.magnitudes import scale_for
from qoicheck_core.report.plots.real_data.panels import OBSERVED, REPLICATED, Panel, draw_panels
from qoicheck_core.report.plots.sheet import LARGEST


def _figure(
    data: EvidencePlotData,
    needing: str,
    paint: Callable[[OutcomeDraws, Axes], None],
    legend: str,
    x_axis: str,
) -> Figure:
    outcomes = data.outcomes(needing)
    panels = [Panel(name, partial(paint, draws)) for name, draws in outcomes.items()]
    legend = legend.format(f"simulated from the {data.simulated_from}")
    if any(draws.observed is not None for draws in outcomes.values()):
        legend += f" Black is the {data.compared_rows} data."
    return draw_panels(data, panels, legend, x_axis)


def _lines(
    draws: OutcomeDraws, axes: Axes, curve: Callable[[Array, Array], Array], step: bool
) -> None:
    curves, observed = draws.curves, np.empty(0) if draws.observed is None else draws.observed
    curves, observed = map(scale_for(curves, axes.xaxis), (curves, observed))
    usable = curves[np.abs(curves) < LARGEST]
    tails = np.quantile(usable, [0.002, 0.998]) if usable.size else np.zeros(1)
    ends = np.concatenate([tails, observed[[0, -1]] if observed.size else []])
    margin = 0.05 * np.ptp(ends) or 0.5
    x = np.linspace(ends.min() - margin, ends.max() + margin, 300)
    style = "steps-post" if step else "default"
    for values in curves:
        axes.plot(x, curve(values, x), color=REPLICATED, lw=0.5, alpha=0.5, drawstyle=style)
    if observed.size:
        axes.plot(x, curve(observed, x), color=OBSERVED, lw=1.6, drawstyle=style)
    axes.set_xlim(x[0], x[-1])
    axes.set_ylim(bottom=0)


def _kernel_density(values: Array, x: Array) -> Array:
    """A kernel density, with Silverman's bandwidth as in R, but no finer than the plot."""
    if not (usable := values[np.abs(values) < LARGEST]).size:
        return np.zeros_like(x)
    spread = min(usable.std(), np.ptp(np.quantile(usable, [0.25, 0.75])) / 1.34) or usable.std()
    width = max(0.9 * spread * len(usable) ** -0.2, x[1] - x[0])
    with np.errstate(over="ignore"):
        kernels = np.exp(-(((x[:, np.newaxis] - usable) / width) ** 2) / 2)
    return kernels.sum(axis=1) / (len(values) * width * np.sqrt(2 * np.pi))


def density(data: EvidencePlotData) -> Figure:
    def paint(draws: OutcomeDraws, axes: Axes) -> None:
        _lines(draws, axes, _kernel_density, step=False)

    return _figure(
        data, "curves", paint, "Each blue line is the density of a data set {}.", "Value"
    )


def ecdf_overlay(data: EvidencePlotData) -> Figure:
    def paint(draws: OutcomeDraws, axes: Axes) -> None:
        _lines(draws, axes, lambda v, x: v.searchsorted(x, "right") / len(v), step=True)

    return _figure(data, "curves", paint, "Each blue line is the ECDF of a data set {}.", "Value")


def intervals(data: EvidencePlotData) -> Figure:
    def paint(draws: OutcomeDraws, axes: Axes) -> None:
        scale = scale_for(draws.intervals, axes.yaxis)
        found = np.clip(scale(draws.intervals), -LARGEST, LARGEST)
        order = found[2].argsort(kind="stable")
        x, (lowest, low, middle, high, highest) = np.arange(1, len(order) + 1), found[:, order]
        axes.vlines(x, lowest, highest, color=REPLICATED, lw=0.7, alpha=0.7)
        axes.vlines(x, low, high, color=REPLICATED, lw=2)
        axes.plot(x, middle, "_", color="white", ms=2)
        if draws.at_rows is not None:
            axes.plot(x, scale(draws.at_rows)[order], ".", color=OBSERVED, ms=3.5)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))

    legend = "The central 50% and 90% of each row, {}. At most 100 rows are shown."
    return _figure(data, "intervals", paint, legend, "Rows, in order of their predicted median")


def rootogram(data: EvidencePlotData) -> Figure:
    def paint(draws: OutcomeDraws, axes: Axes) -> None:
        assert draws.expected is not None
        low, mean, high = np.sqrt(draws.expected)
        x = np.arange(len(mean))
        axes.bar(x, mean, color=REPLICATED, alpha=0.45)
        axes.vlines(x, low, high, color=REPLICATED, lw=1.5)
        if draws.frequencies is not None:
            axes.plot(x, np.sqrt(draws.frequencies), ".", color=OBSERVED, ms=6)
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))

    legend = (
        "The square root of how often each count occurs. Bars are the mean over data sets {}, with "
        "the central 90%. The last bar takes all higher counts."
    )
    return _figure(data, "expected", paint, legend, "Count")
