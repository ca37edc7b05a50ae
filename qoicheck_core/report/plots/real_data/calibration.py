"""Whether PIT values and p-values are uniform, and where PSIS can be trusted."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.tables import p_text
from qoicheck_core.checks.cross_validation.elpd import Pointwise, k_limit
from qoicheck_core.checks.real_data.findings import (
    PIT_RANK,
    as_ranks,
    one_of_each,
    severity,
    uniformity,
)
from qoicheck_core.report.plots.ranks.ecdf_diff import ecdf_heights, paint_band
from qoicheck_core.report.plots.real_data.panels import (
    ALARM,
    OBSERVED,
    REPLICATED,
    EvidencePlotData,
    Panel,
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
    return Panel(title, paint, f"{'not uniform, ' * (p < alpha)}p {p_text(p)}", p < alpha)


def _legend(exhibit: EvidencePlotData, what: str) -> str:
    level = f"{100 * (1 - exhibit.findings.alpha):g}%"
    return f"The ECDF of {what} minus the uniform. A right model keeps to the {level} band."


def pit_ecdf(exhibit: EvidencePlotData) -> Figure:
    if exhibit.findings.kind == "cross_validation":
        rows = Pointwise.of(exhibit.shown)
        found = {"Each row, predicted without it": one_of_each(rows.pit, rows.group)}
    else:
        found = {
            name: np.concatenate(
                [one_of_each(x[f"{name}/pit"], x.get("rows/group")) for _, x in exhibit.shown]
            )
            for name in exhibit.outcomes("pit")
        }
    panels = [_panel(name, pit, exhibit.findings.alpha) for name, pit in found.items()]
    legend = _legend(exhibit, "the PIT values") + (
        " Up, then down: the predictions are too narrow. Down, then up: too wide. The band takes "
        "the rows as independent, which they are only roughly. Of a group that is left out whole, "
        "one row counts."
    )
    return exhibit.figure(panels, legend, "Probability of a prediction below the observed value")


def p_values(exhibit: EvidencePlotData) -> Figure:
    found = sorted(exhibit.findings.statistics, key=severity)
    found = [s for s in found if s.p_values and exhibit.has(s.name, s.element)]
    panels = [_panel(s.label, np.array(s.p_values), exhibit.findings.alpha) for s in found]
    return exhibit.figure(panels, _legend(exhibit, "the blocks' p-values"), "p-value")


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


def pareto_k(exhibit: EvidencePlotData) -> Figure:
    k, limit = Pointwise.of(exhibit.shown).pareto_k, k_limit(exhibit.findings.draws)
    high = int((k > limit).sum())
    panel = Panel("Pareto k", partial(_paint_k, k, limit), f"{high} above {limit:.2g}", high > 0)
    legend = (
        "A row above the line sways the fit so much that its leave-one-out estimate is unreliable."
    )
    return exhibit.figure([panel], legend, "Row")
