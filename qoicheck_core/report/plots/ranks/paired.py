"""The two sides of each pair against each other at the same draws, under their populations."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.ranks.plot_data import PairedPlotData, RankPlotData
from qoicheck_core.checks.ranks.records import Comparison
from qoicheck_core.report.plots.ranks.panels import LOOKS, MOST_PANELS, few_ticks
from qoicheck_core.report.plots.sheet import (
    LARGEST,
    Sheet,
    Words,
    extra_inches,
    message_figure,
    wrap,
)

type _Panel = tuple[Comparison, Array, Array]

_MOST_POINTS = 300
_WORDS = {"same": "= same", "differ": "≠ differ", "unclear": "? unclear"}
_COLOURS = {"same": LOOKS["pass"], "differ": LOOKS["fail"], "unclear": LOOKS["suspect"]}


def draw(source: RankPlotData | PairedPlotData) -> Figure:
    data = source.pairs
    if not (panels := _panels(data)):
        return message_figure(data.title, "None of these comparisons is paired.")
    groups = data.answer.populations if data.answer else None
    notes = [f"Population {i}: {', '.join(group)}." for i, group in enumerate(groups or (), 1)][:8]
    notes.append(
        f"Each point is one {data.point}, with both sides at the same parameters. Sides that are "
        "the same lie on the diagonal, up to what is left of a grid's noise."
    )
    if len(panels) > MOST_PANELS:
        notes[-1] += (
            f" {MOST_PANELS} of {len(panels):,} panels are shown: filter by name for others."
        )
    panels = panels[:MOST_PANELS]
    columns = math.ceil(math.sqrt(len(panels)))
    titles = [_title(panel[0]) for panel in panels]
    extra = extra_inches(titles)
    words = Words(data.title, "\n".join(notes), "The first name is across, and the second up")
    shape = math.ceil(len(panels) / columns), columns
    sheet = Sheet(words, shape, left=0.65, top=0.5 + extra, between_rows=0.75 + extra)
    for position, panel in enumerate(panels):
        cell = divmod(position, columns)
        _paint(sheet.axes(*cell), *panel)
        x, y, _, _ = sheet.cell(*cell)
        slant = "normal" if panel[0].claim else "italic"
        sheet.write(x, y - 0.2, titles[position], va="bottom", size=8.5, style=slant)
    return sheet.figure


def _panels(data: PairedPlotData) -> list[_Panel]:
    """The claims first, and a pair only one way round. A vector shows its farthest elements."""
    unique: dict[object, _Panel] = {}
    for c, first, second in data.points:
        if c.paired:
            unique.setdefault((frozenset([c.prior, c.posterior]), c.element), (c, first, second))
    panels = sorted(unique.values(), key=lambda panel: -(panel[0].paired.distance or 0))  # type: ignore[union-attr]
    seen: dict[tuple[str, str], int] = {}
    turn = {}
    for c, _, _ in panels:
        turn[c] = seen[c.prior, c.posterior] = seen.get((c.prior, c.posterior), 0) + 1
    is_crowded = len(panels) > MOST_PANELS
    return sorted(panels, key=lambda p: (is_crowded * turn[p[0]], p[0].family != "compare"))


def _title(c: Comparison) -> str:
    index = f"[{c.element}]" if c.element else ""
    second = "Stan's" if c.prior == c.posterior else c.posterior + index
    return f"{wrap(c.prior + index, 28)}\nvs {wrap(second, 28)}"


def _paint(axes: Axes, c: Comparison, first: Array, second: Array) -> None:
    assert c.paired
    colour = _COLOURS[c.paired.verdict].colour
    points = np.array([first, second])[:, :_MOST_POINTS]
    points = points[:, (np.abs(points) < LARGEST).all(axis=0)]
    if points.size:
        ends = [points.min(), points.max()]
        axes.plot(ends, ends, color="#777777", linewidth=0.7)
        axes.plot(*points, ".", color=colour, markersize=2.5)
        few_ticks(axes, ends)
    axes.tick_params(length=2, pad=2)
    word = _WORDS[c.paired.verdict]
    if c.paired.verdict == "differ" and c.paired.distance:
        word += f" by {c.paired.distance:.2g} SD"
    axes.set_title(word, loc="left", color=colour, weight="bold", size=7.5, pad=3)
