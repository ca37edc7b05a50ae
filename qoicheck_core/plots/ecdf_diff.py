"""One panel for each comparison: the claims first, and among them the worst."""

import math

from matplotlib.figure import Figure

from qoicheck_core.calibration.comparisons import severity
from qoicheck_core.plots.panels import Sheet, draw_panel, extra_inches, wrap
from qoicheck_core.plots.subject import Curve, Subject

MOST_PANELS = 36


def draw(subject: Subject) -> Figure:
    shown = sorted(subject.curves, key=_order)[:MOST_PANELS]
    columns = math.ceil(math.sqrt(len(shown)))
    caption = "Claims come first, the worst leading."
    if not all(comparison.claim for comparison, _ in shown):
        caption += " Explored pairs are in italics."
    if len(shown) < len(subject.curves):
        caption += f" {len(shown)} of {len(subject.curves):,} comparisons are shown."
    shape = math.ceil(len(shown) / columns), columns
    titles = ["\nvs ".join(wrap(side, 28) for side in c.label.split(" vs ")) for c, _ in shown]
    extra = extra_inches(titles)
    sheet = Sheet(subject, shape, caption, left=0.6, top=0.45 + extra, between_rows=0.7 + extra)
    for position, curve in enumerate(shown):
        cell, comparison = divmod(position, columns), curve[0]
        draw_panel(sheet.axes(*cell), [curve], subject)
        x, y, _, _ = sheet.cell(*cell)
        style = "normal" if comparison.claim else "italic"
        sheet.write(x, y - 0.22, titles[position], va="bottom", size=8.5, style=style)
    return sheet.figure


def _order(curve: Curve) -> tuple[object, ...]:
    comparison = curve[0]
    passed_unasked = comparison.family == "automatic" and comparison.verdict in ("pass", "constant")
    return not comparison.claim, passed_unasked, severity(comparison)
