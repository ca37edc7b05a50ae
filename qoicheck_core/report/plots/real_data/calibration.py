"""Whether PIT values and p-values are uniform, and where PSIS can be trusted."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.tables import p_text
from qoicheck_core.checks.cross_validation.elpd import Pointwise, k_limit
from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.findings import (
    PIT_RANK,
    as_ranks,
    one_of_each,
    severity,
    uniformity,
)
from qoicheck_core.checks.real_data.plot_data import EvidencePlotData
from qoicheck_core.report.plots.ranks.ecdf_diff import ecdf_heights, paint_band
from qoicheck_core.report.plots.real_data.panels import (
    ALARM,
    OBSERVED,
    REPLICATED,
    Panel,
    draw_panels,
)
from qoicheck_core.statistics.uniformity import counts_below

_MOST_POINTS = 5000
_LABELLED = 5


def _panel(title: str, values: Array, alpha: float) -> Panel:
    def paint(axes: Axes) -> None:
        x = paint_band(axes, len(values), PIT_RANK, alpha, slope=0)
        counts = counts_below(as_ranks(values), PIT_RANK)
        axes.plot(x, ecdf_heights(counts, len(values), slope=0), color=OBSERVED, lw=1.3)

    p = uniformity(values)
    return Panel(title, paint, f"{'not uniform, ' if p < alpha else ''}p {p_text(p)}", p < alpha)


def _legend(data: EvidencePlotData, what: str) -> str:
    level = f"{100 * (1 - data.findings.alpha):g}%"
    return f"The ECDF of {what} minus the uniform. A right model keeps to the {level} band."


def _pit_of(outcome: str, evidence: Sequence[Evidence]) -> Array:
    each = ((fit.outcome_draws[outcome].pit, fit.rows.group) for fit in evidence)
    return np.concatenate([one_of_each(pit, group) for pit, group in each if pit is not None])


def pit_ecdf(data: EvidencePlotData) -> Figure:
    found = {name: _pit_of(name, data.evidence) for name in data.outcomes("pit")}
    if not found:
        rows = Pointwise.of(data.evidence)
        found = {"Each row, predicted without it": one_of_each(rows.pit, rows.group)}
    panels = [_panel(name, pit, data.findings.alpha) for name, pit in found.items()]
    legend = _legend(data, "the PIT values") + (
        " Up, then down: the predictions are too narrow. Down, then up: too wide. The band takes "
        "the rows as independent, which they are only roughly. Of a group that is left out whole, "
        "one row counts."
    )
    return draw_panels(data, panels, legend, "Probability of a prediction below the observed value")


def p_values(data: EvidencePlotData) -> Figure:
    found = sorted(data.findings.statistics, key=severity)
    found = [s for s in found if s.p_values and data.has(s.name, s.element)]
    panels = [_panel(s.label, np.array(s.p_values), data.findings.alpha) for s in found]
    return draw_panels(data, panels, _legend(data, "the blocks' p-values"), "p-value")


def _paint_k(k: Array, limit: float, axes: Axes) -> None:
    k = np.minimum(k, max(2, k[np.isfinite(k)].max(initial=0)))
    order = np.argsort(-k, kind="stable")
    rows = np.union1d(order[:_MOST_POINTS], np.arange(len(k))[:: max(1, len(k) // _MOST_POINTS)])
    for kept, colour in ((k[rows] <= limit, REPLICATED), (k[rows] > limit, ALARM)):
        axes.plot(rows[kept] + 1, k[rows][kept], "+", color=colour, ms=3.5, mew=0.7)
    axes.axhline(limit, color=ALARM, lw=0.7, ls="dashed")
    for row in order[:_LABELLED][k[order[:_LABELLED]] > limit]:
        axes.annotate(str(row + 1), (row + 1, k[row]), (4, 0), textcoords="offset points", size=7)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def pareto_k(data: EvidencePlotData) -> Figure:
    k, limit = Pointwise.of(data.evidence).pareto_k, k_limit(data.findings.draws)
    high = int((k > limit).sum())
    panel = Panel("Pareto k", partial(_paint_k, k, limit), f"{high} above {limit:.2g}", high > 0)
    legend = (
        "A row above the line sways the fit so much that its leave-one-out estimate is unreliable."
    )
    return draw_panels(data, [panel], legend, "Row")
