"""The page of panels that the plots of real data share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qoicheck_core.checks.real_data.plot_data import EvidencePlotData
from qoicheck_core.report.plots.sheet import Sheet, Words, extra_inches, message_figure, wrap

OBSERVED, REPLICATED, ALARM = "#111111", "#5b9fcb", "#b3261e"
_MOST_PANELS = 36


@dataclass(frozen=True)
class Panel:
    title: str
    paint: Callable[[Axes], None]
    note: str = ""
    alarming: bool = False


def draw_panels(
    data: EvidencePlotData, panels: Sequence[Panel], legend: str, x_axis: str
) -> Figure:
    if not panels:
        return message_figure(data.title, "Nothing here has that name.")
    if len(panels) > _MOST_PANELS:
        legend += f" {_MOST_PANELS} of {len(panels):,} panels are shown: filter by name."
    panels = panels[:_MOST_PANELS]
    columns = math.ceil(math.sqrt(len(panels)))
    titles = [wrap(panel.title, 28 if columns > 2 else 42) for panel in panels]
    extra, shape = extra_inches(titles), (math.ceil(len(panels) / columns), columns)
    words = Words(data.title, legend, x_axis)
    sheet = Sheet(words, shape, left=0.75, top=0.5 + extra, between_rows=0.8 + extra)
    for position, panel in enumerate(panels):
        axes = sheet.axes(*divmod(position, columns))
        panel.paint(axes)
        axes.tick_params(length=2, pad=2)
        x, y, _, _ = sheet.cell(*divmod(position, columns))
        sheet.write(x, y - 0.2, titles[position], va="bottom", size=8.5)
        ink = {"color": ALARM, "weight": "bold"} if panel.alarming else {"color": "#444444"}
        sheet.write(x, y - 0.04, panel.note, va="bottom", size=7.5, **ink)
    return sheet.figure
