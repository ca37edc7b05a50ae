"""A page of panels under a title. It is laid out in inches: a layout engine is too slow."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

PANEL_WIDTH, PANEL_HEIGHT = 1.85, 1.2  # Inches.
GAP = 0.55
LARGEST = 1e150  # matplotlib overflows beyond it.


@dataclass(frozen=True)
class Words:
    title: str
    notes: str
    x_axis: str


def wrap(text: str, width: int) -> str:
    """The text in lines, broken after underscores. It is never cut, since names can be alike."""
    lines = textwrap.wrap(
        text.replace("_", "_\t"), width, expand_tabs=False, replace_whitespace=False
    )
    return "\n".join(lines).replace("\t", "")


def extra_inches(labels: Iterable[str]) -> float:
    """The room that the tallest label needs beyond one line."""
    return 0.15 * max(label.count("\n") for label in labels)


def message_figure(title: str, message: str) -> Figure:
    figure = Figure(figsize=(6.2, 1.6))
    text = f"{wrap(title, 60)}\n\n{wrap(message, 70)}"
    figure.text(0.5, 0.5, text, ha="center", va="center", size=11)
    return figure


class Sheet:
    def __init__(
        self, words: Words, shape: tuple[int, int], *, left: float, top: float, between_rows: float
    ) -> None:
        rows, columns = shape
        scale = 2.4 if shape == (1, 1) else 1.5 if columns == 2 else 1.0
        self._panel = scale * PANEL_WIDTH, scale * PANEL_HEIGHT
        self._step = self._panel[0] + GAP, self._panel[1] + between_rows
        self.width = max(left + columns * self._step[0] - GAP + 0.3, 6.2)
        title = textwrap.wrap(words.title, int(self.width * 7.5)) or [""]
        notes = [*textwrap.wrap(line, int(self.width * 14)) for line in words.notes.split("\n")]
        self.heading = 0.25 + 0.24 * len(title) + 0.16 * len(notes)
        self._corner = left, self.heading + top
        self.height = self._corner[1] + rows * self._step[1] - between_rows + 0.65
        self.figure = Figure(figsize=(self.width, self.height))
        self.write(0.15, 0.12, "\n".join(title), size=13, weight="bold")
        self.write(0.15, 0.17 + 0.24 * len(title), "\n".join(notes), size=8.5, color="#444444")
        self.write(self.middle[0], self.height - 0.3, words.x_axis, ha="center")

    @property
    def middle(self) -> tuple[float, float]:
        return (self._corner[0] + self.width - 0.3) / 2, (self._corner[1] + self.height - 0.65) / 2

    def write(self, x: float, y: float, text: str, **style: object) -> None:
        """Writes at so many inches from the top left."""
        self.figure.text(x / self.width, 1 - y / self.height, text).set(**{"va": "top", **style})

    def cell(self, row: int, column: int) -> tuple[float, float, float, float]:
        """Left, top, width and height, in inches."""
        x, y = self._corner[0] + column * self._step[0], self._corner[1] + row * self._step[1]
        return x, y, *self._panel

    def axes(self, row: int, column: int) -> Axes:
        x, y, w, h = self.cell(row, column)
        box = x / self.width, 1 - (y + h) / self.height, w / self.width, h / self.height
        return self.figure.add_axes(box)
