"""What the plots share: the sheet of panels, and a rank ECDF within its band."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoicheck_core.calibration.comparisons import severity
from qoicheck_core.calibration.records import Verdict
from qoicheck_core.plots.subject import Curve, Subject
from qoicheck_core.statistics.uniformity import band, counts_below, ecdf_difference

PANEL_WIDTH, PANEL_HEIGHT = 1.75, 1.2  # Inches.
GAP = 0.5
_MOST_CURVES = 40
_INK = "#222222"


@dataclass(frozen=True)
class _Look:
    """The word and the frame tell verdicts apart without the colour."""

    word: str
    colour: str
    frame: float
    dashes: str = "solid"


_LOOKS: dict[Verdict, _Look] = {
    "pass": _Look("✓ pass", "#0b6aa2", 0.6),
    "suspect": _Look("? suspect", "#a86500", 1.4, "dashed"),
    "fail": _Look("✗ FAIL", "#b3261e", 2.2),
    "undetermined": _Look("undetermined", "#555555", 1.4, "dotted"),
    "constant": _Look("constant", "#555555", 0.6),
}


def wrap(text: str, width: int) -> str:
    """Never cuts: similar names can differ anywhere. A name breaks after an underscore."""
    lines = textwrap.wrap(
        text.replace("_", "_\t"), width, expand_tabs=False, replace_whitespace=False
    )
    return "\n".join(lines).replace("\t", "")


def extra_inches(labels: Iterable[str]) -> float:
    """The room that the tallest label needs beyond one line."""
    return 0.15 * max(label.count("\n") for label in labels)


class Sheet:
    """A grid of panels under a title. It is laid out in inches: a layout engine is too slow."""

    def __init__(
        self,
        subject: Subject,
        shape: tuple[int, int],
        caption: str,
        *,
        left: float,
        top: float,
        between_rows: float,
    ) -> None:
        rows, columns = shape
        scale = 2.2 if shape == (1, 1) else 1.5 if columns == 2 else 1.0
        self._panel = scale * PANEL_WIDTH, scale * PANEL_HEIGHT
        self._step = self._panel[0] + GAP, self._panel[1] + between_rows
        self.width = max(left + columns * self._step[0] - GAP + 0.3, 6.2)
        title = textwrap.wrap(subject.definition.name, int(self.width * 7.5)) or [""]
        notes = textwrap.wrap(f"{_legend(subject)} {caption}", int(self.width * 14))
        self.heading = 0.25 + 0.24 * len(title) + 0.16 * len(notes)
        self._corner = left, self.heading + top
        self.height = self._corner[1] + rows * self._step[1] - between_rows + 0.65
        self.figure = Figure(figsize=(self.width, self.height))
        self.write(0.15, 0.12, "\n".join(title), size=13, weight="bold")
        self.write(0.15, 0.17 + 0.24 * len(title), "\n".join(notes), size=8.5, color="#444444")
        self.write(self.middle[0], self.height - 0.3, "Fractional rank", ha="center")

    @property
    def middle(self) -> tuple[float, float]:
        return (self._corner[0] + self.width - 0.3) / 2, (self._corner[1] + self.height - 0.65) / 2

    def write(self, x: float, y: float, text: str, **style: object) -> None:
        """At inches from the top left."""
        self.figure.text(x / self.width, 1 - y / self.height, text).set(**{"va": "top", **style})

    def cell(self, row: int, column: int) -> tuple[float, float, float, float]:
        """Left, top, width and height, in inches."""
        x, y = self._corner[0] + column * self._step[0], self._corner[1] + row * self._step[1]
        return x, y, *self._panel

    def axes(self, row: int, column: int) -> Axes:
        x, y, w, h = self.cell(row, column)
        box = x / self.width, 1 - (y + h) / self.height, w / self.width, h / self.height
        return self.figure.add_axes(box)


def _legend(subject: Subject) -> str:
    ranked = max((len(series.rank) for series in subject.series), default=0)
    level = 100 * (1 - subject.definition.alpha)
    return (
        f"Rank ECDF minus uniform, from {ranked:,} replicates. Where the sides agree, the line "
        f"stays in the grey {level:g}% band. "
        "A hump: the posterior side is too high. A dip: too low."
    )


def empty_figure(subject: Subject) -> Figure:
    figure = Figure(figsize=(6.2, 1.6))
    text = f"{wrap(subject.definition.name, 60)}\n\nNo replicate has been ranked."
    figure.text(0.5, 0.5, text, ha="center", va="center", size=11)
    return figure


def draw_panel(
    axes: Axes, curves: Sequence[Curve], subject: Subject, mark_claim: bool = False
) -> None:
    """The curves of one pair, with the worst verdict above them."""
    max_rank = subject.definition.max_rank
    curves = sorted(curves, key=lambda curve: severity(curve[0]))
    worst = curves[0][0]
    x = np.linspace(0, 1, max_rank + 2)
    drawn = [(c, s) for c, s in curves[:_MOST_CURVES] if c.replicates and c.verdict != "constant"]
    if drawn:
        total = drawn[0][0].replicates
        limits = band(total, max_rank, subject.definition.alpha)
        low, high = (np.pad(ecdf_difference(c, total), 1) for c in (limits.lower, limits.upper))
        axes.fill_between(x, low, high, color="#dcdcdc", linewidth=0)
    for comparison, series in reversed(drawn):
        counts = counts_below(series.usable_ranks, max_rank)
        y = np.pad(ecdf_difference(counts, comparison.replicates), 1)
        width = 1.2 if comparison is worst else 0.5
        axes.plot(x, y, color=_LOOKS[comparison.verdict].colour, linewidth=width)
    reach = max(map(abs, axes.get_ylim()))
    axes.set(xlim=(0, 1), ylim=(-reach, reach))
    axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    axes.yaxis.set_major_locator(MaxNLocator(4, symmetric=True, steps=[1, 2, 5, 10]))
    axes.tick_params(length=2, pad=2)
    _mark(axes, curves, mark_claim and worst.claim)


def _mark(axes: Axes, curves: Sequence[Curve], claim: bool) -> None:
    worst = curves[0][0]
    look = _LOOKS[worst.verdict]
    if worst.verdict not in ("pass", "constant"):
        for spine in axes.spines.values():
            spine.set(color=look.colour, linewidth=look.frame, linestyle=look.dashes)
    if len(curves) > 1:
        detail = f"{sum(c.verdict == worst.verdict for c, _ in curves)} of {len(curves)}"
    elif worst.p_value is None:
        detail = ""
    else:
        detail = "p < 0.001" if worst.p_value < 0.001 else f"p = {worst.p_value:.2g}"
    word = axes.text(0, 1.04, look.word, color=look.colour, weight="bold", size=8)
    note = axes.text(
        1, 1.04, ", ".join(filter(None, [detail, "claim" * claim])), ha="right", size=7
    )
    note.set(color=_INK, weight="bold" if claim else "normal")
    for text in (word, note):
        text.set(transform=axes.transAxes, va="bottom")
