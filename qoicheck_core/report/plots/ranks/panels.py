"""A panel shows one comparison or a vector's elements, under its verdict and diagnosis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.ranks.comparisons import severity
from qoicheck_core.checks.ranks.plot_data import Curve, RankPlotData
from qoicheck_core.checks.ranks.records import Comparison, Verdict
from qoicheck_core.records.outline import Outline
from qoicheck_core.report.plots.sheet import Sheet, Words, extra_inches, wrap

MOST_PANELS = 36
BAND = "#dcdcdc"
_MOST_CURVES = 40
_INK = "#222222"


@dataclass(frozen=True)
class _Look:
    """How a verdict is shown. The word and the frame tell verdicts apart without the colour."""

    word: str
    colour: str
    frame: float
    dashes: str = "solid"


LOOKS: dict[Verdict, _Look] = {
    "pass": _Look("✓ pass", "#0b6aa2", 0.6),
    "suspect": _Look("? suspect", "#a86500", 1.4, "dashed"),
    "noisy": _Look("~ noisy", "#6f42a1", 1.4, "dashdot"),
    "fail": _Look("✗ FAIL", "#b3261e", 2.2),
    "undetermined": _Look("undetermined", "#555555", 1.4, "dotted"),
    "constant": _Look("constant", "#555555", 0.6),
}


@dataclass(frozen=True)
class Style:
    """A kind of panel. `paint` gets the curves, worst first, and `note` the worst."""

    legend: str
    x_axis: str
    paint: Callable[[Axes, Sequence[Curve], Outline], None]
    note: Callable[[Comparison], str]

    def words(self, data: RankPlotData, caption: str) -> Words:
        ranked = max(len(series.rank) for _, series in data.curves)
        level = f"{100 * (1 - data.outline.alpha):g}%"
        legend = self.legend.format(replicates=f"{ranked:,} replicates", level=level)
        return Words(data.title, f"{legend} {caption}", self.x_axis)


def colour(comparison: Comparison) -> str:
    return LOOKS[comparison.verdict].colour


def draw_lines(axes: Axes, curves: Sequence[Curve], x: Array, y: Callable[[Array], Array]) -> None:
    """Draws `y` of each curve's ranks. The worst is drawn last and heaviest."""
    for position, (comparison, series) in reversed(list(enumerate(curves[:_MOST_CURVES]))):
        style = {"linewidth": 0.5, "alpha": 0.6} if position else {"linewidth": 1.3}
        axes.plot(x, y(series.usable_ranks), color=colour(comparison))[0].set(**style)


def unit_ticks(axes: Axes) -> None:
    axes.set_xlim(0, 1)
    axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])


def few_ticks(axes: Axes, ends: Sequence[float]) -> None:
    """Ticks on both axes, with the digits that tell them apart between those ends."""
    digits = 3 + int(np.log10(max(1, np.abs(ends).max() / (np.ptp(ends) or np.inf))))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(StrMethodFormatter(f"{{x:.{digits + 1}g}}"))


def draw_panel(
    axes: Axes, curves: Sequence[Curve], outline: Outline, style: Style, mark_claim: bool = False
) -> None:
    curves = sorted(curves, key=lambda curve: severity(curve[0]))
    worst, look = curves[0][0], LOOKS[curves[0][0].verdict]
    if drawn := [(c, s) for c, s in curves if c.replicates and c.verdict != "constant"]:
        style.paint(axes, drawn, outline)
        axes.tick_params(length=2, pad=2)
    else:
        axes.set(xticks=[], yticks=[])
    if worst.verdict not in ("pass", "constant"):
        for spine in axes.spines.values():
            spine.set(color=look.colour, linewidth=look.frame, linestyle=look.dashes)

    word = look.word + (f": {worst.diagnosis.replace('_', ' ')}" if worst.diagnosis else "")
    if len(curves) > 1:
        detail = f"{sum(c.verdict == worst.verdict for c, _ in curves)} of {len(curves)}"
    elif worst.p_value is None:
        detail = ""
    elif worst.decided_by in ("paired", "own_ranks"):
        detail = "when paired"
    else:
        detail = "p<0.001" if worst.p_value < 0.001 else f"p={worst.p_value:.2g}"
    note = ", ".join(
        filter(None, ["claim" if mark_claim and worst.claim else "", style.note(worst)])
    )
    above: dict[str, Any] = {
        "xycoords": "axes fraction",
        "textcoords": "offset points",
        "va": "bottom",
    }
    axes.annotate(word, (0, 1), (0, 12), color=look.colour, weight="bold", size=7.5, **above)
    axes.annotate(detail, (1, 1), (0, 12), color=_INK, ha="right", size=7, **above)
    axes.annotate(note, (0, 1), (0, 2.5), color="#444444", size=6.8, **above)


def draw_panels(data: RankPlotData, style: Style) -> Figure:
    """A page of panels, the worst first. A vector's elements share one if there are many."""
    by_pair: dict[tuple[str, str], list[Curve]] = {}
    for curve in sorted(data.curves, key=lambda curve: severity(curve[0])):
        by_pair.setdefault((curve[0].prior, curve[0].posterior), []).append(curve)
    panels, caption = list(by_pair.values()), "The worst come first."
    if len(panels) == 1 or len(data.curves) <= MOST_PANELS:
        panels = [[curve] for panel in panels for curve in panel]
    elif len(panels) < len(data.curves):
        caption += " A vector's elements share a panel, whose figures are those of the worst."
    if len(panels) > MOST_PANELS:
        unasked = [panel[0][0].family != "compare" for panel in panels]
        kept = sorted(range(len(panels)), key=unasked.__getitem__)[:MOST_PANELS]
        caption += f" {len(kept)} of {len(panels):,} panels are shown: filter by name for others."
        panels = [panels[i] for i in sorted(kept)]
    if not all(panel[0][0].claim for panel in panels):
        caption += " Explored pairs are in italics."

    columns = math.ceil(math.sqrt(len(panels)))
    titles = [_title(panel) for panel in panels]
    extra = extra_inches(titles)
    shape = math.ceil(len(panels) / columns), columns
    words = style.words(data, caption)
    sheet = Sheet(words, shape, left=0.65, top=0.6 + extra, between_rows=0.85 + extra)
    for position, panel in enumerate(panels):
        cell = divmod(position, columns)
        draw_panel(sheet.axes(*cell), panel, data.outline, style)
        x, y, _, _ = sheet.cell(*cell)
        slant = "normal" if panel[0][0].claim else "italic"
        sheet.write(x, y - 0.33, titles[position], va="bottom", size=8.5, style=slant)
    return sheet.figure


def _title(panel: Sequence[Curve]) -> str:
    worst = panel[0][0]
    index = f"[{worst.element}]" if worst.element else ""
    sides = dict.fromkeys([worst.prior, worst.posterior])
    if len(panel) == 1:
        return "\nvs ".join(wrap(side + index, 28) for side in sides)
    return wrap(" vs ".join(sides) + f", worst {index}", 28)
