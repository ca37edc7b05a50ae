"""What these plots show, and the page of panels that they share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.tables import is_named
from qoicheck_core.checks.real_data.records import Findings, Shown
lazy from qoicheck_core.report.plots.sheet import Sheet, Words, extra_inches, message_figure, wrap

OBSERVED, REPLICATED, ALARM = "#111111", "#5b9fcb", "#b3261e"
_MOST_PANELS = 36


type Paint = Callable[[Axes], None]  # An alias is read late. A dataclass's annotation is not.


@dataclass(frozen=True)
class Panel:
    title: str
    paint: Paint
    note: str = ""
    alarming: bool = False


@dataclass(frozen=True)
class EvidencePlotData:
    """`names` filters the panels."""

    title: str
    findings: Findings
    shown: Sequence[Shown]
    names: str = ""

    @property
    def plots(self) -> Sequence[str]:
        return self.findings.plots

    def has(self, name: str, element: str | None = None) -> bool:
        return is_named([name], element, self.names)

    def outcomes(self, needing: str) -> dict[str, dict[str, Array]]:
        """The arrays of each outcome that has that one. All, if the filter names none."""
        evidence, arrays = self.shown[0]
        apt = [name for name in evidence.outcomes if f"{name}/{needing}" in arrays]
        return {
            name: {k.partition("/")[2]: x for k, x in arrays.items() if k.startswith(f"{name}/")}
            for name in [name for name in apt if self.has(name)] or apt
        }

    @property
    def simulated(self) -> str:
        source = "prior" if self.findings.kind == "prior_predictive" else "fit"
        return f"simulated from the {source}"

    def figure(self, panels: Sequence[Panel], legend: str, x_axis: str) -> Figure:
        if not panels:
            return message_figure(self.title, "Nothing here has that name.")
        if len(panels) > _MOST_PANELS:
            legend += f" {_MOST_PANELS} of {len(panels):,} panels are shown: filter by name."
        panels = panels[:_MOST_PANELS]
        columns = math.ceil(math.sqrt(len(panels)))
        titles = [wrap(panel.title, 28 if columns > 2 else 42) for panel in panels]
        extra, shape = extra_inches(titles), (math.ceil(len(panels) / columns), columns)
        words = Words(self.title, legend, x_axis)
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
