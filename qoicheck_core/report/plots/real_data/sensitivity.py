"""How far each quantity moves with each prior, the likelihood, or an alternative."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoicheck_core.checks.real_data.plot_data import EvidencePlotData
from qoicheck_core.checks.real_data.records import THRESHOLD, Refitted, Sensitivity
from qoicheck_core.report.plots.real_data.panels import (
    ALARM,
    OBSERVED,
    REPLICATED,
    Panel,
    draw_panels,
)

_MOST_PRIORS = 4


def _label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Labels each row within the panel, where a long name has room."""
    for row, label in enumerate(labels):
        where = axes.get_yaxis_transform()
        axes.text(0.02, row - 0.17, label[:34], transform=where, size=6.5, va="bottom")
    axes.set(yticks=[], ylim=(len(labels) - 0.6, -0.85))
    axes.xaxis.set_major_locator(MaxNLocator(4))


def _bars(found: Sensitivity, axes: Axes) -> None:
    each = sorted(found.priors.items(), key=lambda pair: -(pair[1] or 0))[:_MOST_PRIORS]
    values = [found.likelihood or 0, found.prior or 0, *(x or 0 for _, x in each)]
    colours = ["#888888", *(ALARM if x >= THRESHOLD else REPLICATED for x in values[1:])]
    axes.barh(range(len(values)), values, 0.3, color=colours)
    axes.axvline(THRESHOLD, color="#777777", lw=0.6, ls="dashed")
    axes.set_xlim(0, 1.1 * max(*values, 2 * THRESHOLD))
    _label_rows(axes, ["likelihood", "all priors", *(f"prior of {name}" for name, _ in each)])


def sensitivity(data: EvidencePlotData) -> Figure:
    found = [s for s in data.findings.sensitivities if data.has(s.name, s.element)]
    panels = [
        Panel(
            s.label, partial(_bars, s), (s.diagnosis or "ok").replace("_", " "), bool(s.diagnosis)
        )
        for s in sorted(found, key=lambda s: s.diagnosis is None)
    ]
    legend = (
        "How much each posterior moves when a prior or the likelihood is made a little stronger or "
        "weaker. A prior past the dashed line matters. If the likelihood does too, they conflict."
    )
    return draw_panels(data, panels, legend, "Sensitivity")


def _intervals(found: Sequence[Refitted], axes: Axes) -> None:
    for row, refit in enumerate(found):
        low, high, middle = np.array([*refit.interval_90, refit.median], float)
        colour = REPLICATED if refit.alternative else OBSERVED
        axes.plot([low, high], [row, row], color=colour, lw=1.6)
        axes.plot(middle, row, "o", color=colour, ms=3.5)
    _label_rows(axes, [refit.alternative or "as defined" for refit in found])


def alternatives(data: EvidencePlotData) -> Figure:
    by_label: dict[str, list[Refitted]] = {}
    for refit in data.findings.alternatives:
        if data.has(refit.name, refit.element):
            by_label.setdefault(refit.label, []).append(refit)
    panels = []
    for label, found in by_label.items():
        note = f"largest shift {max(abs(refit.shift or 0) for refit in found):.2g} SDs"
        panels.append(Panel(label, partial(_intervals, found), note))
    return draw_panels(data, panels, "Each fit's posterior median and 90% interval.", "Value")
