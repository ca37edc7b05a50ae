"""The observed outcomes over replicated ones: densities, ECDFs, intervals and a rootogram."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoicheck_core.base.arrays import Array
from qoicheck_core.report.plots.real_data.magnitudes import scale_for
from qoicheck_core.report.plots.real_data.panels import (
    OBSERVED,
    REPLICATED,
    EvidencePlotData,
    Panel,
)
from qoicheck_core.report.plots.sheet import LARGEST

type Arrays = Mapping[str, Array]


def _figure(
    exhibit: EvidencePlotData,
    needing: str,
    paint: Callable[[Arrays, Axes], None],
    legend: str,
    x_axis: str,
) -> Figure:
    outcomes = exhibit.outcomes(needing)
    panels = [Panel(name, partial(paint, arrays)) for name, arrays in outcomes.items()]
    rows = "held-out" if exhibit.findings.kind == "holdout" else "observed"
    black = f" Black is the {rows} data." * any("observed" in a for a in outcomes.values())
    return exhibit.figure(panels, legend.format(exhibit.simulated) + black, x_axis)


def _lines(arrays: Arrays, axes: Axes, curve: Callable[[Array, Array], Array], step: bool) -> None:
    curves, observed = arrays["curves"], arrays.get("observed", np.empty(0))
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
    """With Silverman's bandwidth, as R's `density` takes, but no finer than the plot."""
    if not (usable := values[np.abs(values) < LARGEST]).size:
        return np.zeros_like(x)
    spread = min(usable.std(), np.ptp(np.quantile(usable, [0.25, 0.75])) / 1.34) or usable.std()
    width = max(0.9 * spread * len(usable) ** -0.2, x[1] - x[0])
    with np.errstate(over="ignore"):
        kernels = np.exp(-(((x[:, np.newaxis] - usable) / width) ** 2) / 2)
    return kernels.sum(axis=1) / (len(values) * width * np.sqrt(2 * np.pi))


def density(exhibit: EvidencePlotData) -> Figure:
    def paint(arrays: Arrays, axes: Axes) -> None:
        _lines(arrays, axes, _kernel_density, step=False)

    return _figure(
        exhibit, "curves", paint, "Each blue line is the density of a data set {}.", "Value"
    )


def ecdf_overlay(exhibit: EvidencePlotData) -> Figure:
    def paint(arrays: Arrays, axes: Axes) -> None:
        _lines(arrays, axes, lambda v, x: v.searchsorted(x, "right") / len(v), step=True)

    return _figure(
        exhibit, "curves", paint, "Each blue line is the ECDF of a data set {}.", "Value"
    )


def intervals(exhibit: EvidencePlotData) -> Figure:
    def paint(arrays: Arrays, axes: Axes) -> None:
        scale = scale_for(arrays["intervals"], axes.yaxis)
        found = np.clip(scale(arrays["intervals"]), -LARGEST, LARGEST)
        order = found[2].argsort(kind="stable")
        x, (lowest, low, middle, high, highest) = np.arange(1, len(order) + 1), found[:, order]
        axes.vlines(x, lowest, highest, color=REPLICATED, lw=0.7, alpha=0.7)
        axes.vlines(x, low, high, color=REPLICATED, lw=2)
        axes.plot(x, middle, "_", color="white", ms=2)
        if "at_rows" in arrays:
            axes.plot(x, scale(arrays["at_rows"])[order], ".", color=OBSERVED, ms=3.5)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))

    legend = "The central 50% and 90% of each row, {}. At most 100 rows are shown."
    return _figure(exhibit, "intervals", paint, legend, "Rows, in order of their predicted median")


def rootogram(exhibit: EvidencePlotData) -> Figure:
    def paint(arrays: Arrays, axes: Axes) -> None:
        low, mean, high = np.sqrt(arrays["expected"])
        x = np.arange(len(mean))
        axes.bar(x, mean, color=REPLICATED, alpha=0.45)
        axes.vlines(x, low, high, color=REPLICATED, lw=1.5)
        if "frequencies" in arrays:
            axes.plot(x, np.sqrt(arrays["frequencies"]), ".", color=OBSERVED, ms=6)
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))

    legend = (
        "The square root of how often each count occurs. Bars are the mean over data sets {}, with "
        "the central 90%. The last bar takes all higher counts."
    )
    return _figure(exhibit, "expected", paint, legend, "Count")
