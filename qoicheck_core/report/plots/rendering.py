"""The plots, by name."""

import io
import threading
import warnings

lazy from matplotlib import style

from qoicheck_core.checks.kind import PlotData
lazy from qoicheck_core.report.plots.catalogue import PLOTS
lazy from qoicheck_core.report.plots.sheet import message_figure

FORMATS = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}

_NO_RANKS = "No replicate is ranked."
_STYLE = {
    "text.parse_math": False,  # A user's `$` is a dollar sign.
    "font.size": 9,
    "axes.linewidth": 0.6,
    "axes.edgecolor": "#9a9a9a",
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
}
_one_at_a_time = threading.Lock()  # matplotlib's settings and font cache are global.


def caption(name: str) -> str:
    return PLOTS[name][1]


def render(name: str, data: PlotData, format: str) -> bytes:
    if name not in PLOTS:
        raise LookupError(f"The catalogue of plots has no `{name}`.")
    draw = PLOTS[name][0]
    image = io.BytesIO()
    with _one_at_a_time, style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The title shows a box for it.
        figure = message_figure(data.title, _NO_RANKS) if data.is_empty else draw(data)
        figure.savefig(image, format=format, dpi=130)
    return image.getvalue()
