"""The prior side in rows and the posterior side in columns (Sennhenn-Reulen 2024, Figure 8)."""

from matplotlib.figure import Figure

from qoicheck_core.checks.ranks.comparisons import severity
from qoicheck_core.checks.ranks.plot_data import Curve, RankPlotData
from qoicheck_core.report.plots.ranks.ecdf_diff import STYLE
from qoicheck_core.report.plots.ranks.panels import draw_panel
from qoicheck_core.report.plots.sheet import Sheet, extra_inches, wrap

MOST_NAMES = 10


def draw(data: RankPlotData) -> Figure:
    cells: dict[tuple[str, str], list[Curve]] = {}
    for curve in data.curves:
        cells.setdefault((curve[0].prior, curve[0].posterior), []).append(curve)
    asked = [pair for pair, curves in cells.items() if curves[0][0].family != "automatic"]
    worst_first = sorted(asked or cells, key=lambda pair: min(severity(c) for c, _ in cells[pair]))
    priors, posteriors = (list(dict.fromkeys(names)) for names in zip(*worst_first, strict=True))
    caption = ""
    if any(len(cells[pair]) > 1 for pair in asked or cells):
        caption = "A vector's elements share a panel, which counts those with the worst verdict."
    if max(len(priors), len(posteriors)) > MOST_NAMES:
        caption += f" Only the worst {MOST_NAMES} names of each side are shown."
    listed = dict.fromkeys([*data.outline.quantities, *(*pair for pair in cells)])
    priors, posteriors = (
        [name for name in listed if name in names[:MOST_NAMES]] for names in (priors, posteriors)
    )

    shape = len(priors), len(posteriors)
    tops, lefts = [wrap(name, 26) for name in posteriors], [wrap(name, 22) for name in priors]
    left, top = 1.15 + extra_inches(lefts), 0.9 + extra_inches(tops)
    sheet = Sheet(STYLE.words(data, caption), shape, left=left, top=top, between_rows=0.62)
    sheet.write(sheet.middle[0], sheet.heading + 0.05, "Posterior side", ha="center", size=11)
    sheet.write(0.15, sheet.middle[1], "Prior side", va="center", rotation=90, size=11)
    for column, label in enumerate(tops):
        x, y, width, _ = sheet.cell(0, column)
        sheet.write(x + width / 2, y - 0.4, label, ha="center", va="bottom", weight="bold")
    for row, prior in enumerate(priors):
        _, y, _, height = sheet.cell(row, 0)
        style = {"va": "center", "ma": "center", "rotation": 90, "weight": "bold", "size": 8.5}
        sheet.write(0.48, y + height / 2, lefts[row], **style)
        for column, posterior in enumerate(posteriors):
            if curves := cells.get((prior, posterior)):
                draw_panel(sheet.axes(row, column), curves, data.outline, STYLE, mark_claim=True)
    return sheet.figure
