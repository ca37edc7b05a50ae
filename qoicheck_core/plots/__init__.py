"""The plots of a calibration check. `PLOTS` is the one place where a plot is added."""

import io
import threading
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from qoicheck_core.plots.subject import Subject

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["FORMATS", "PLOTS", "Subject", "render"]

# Each names a module here with a function `draw`. They load late, since matplotlib is slow to.
PLOTS = ("ecdf_diff", "ecdf", "histogram", "matrix", "coverage", "recovery")
FORMATS = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}

_STYLE = {
    "text.parse_math": False,  # A user's `$` is a dollar sign.
    "font.size": 9,
    "axes.linewidth": 0.6,
    "axes.edgecolor": "#9a9a9a",
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
}
_one_at_a_time = threading.Lock()  # matplotlib's settings and font cache are global.


def render(name: str, subject: Subject, format: str) -> bytes:
    from matplotlib import style

    from qoicheck_core.plots.sheet import message_figure

    draw: Callable[[Subject], Figure] = import_module(f"{__name__}.{name}").draw
    image = io.BytesIO()
    with _one_at_a_time, style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The title shows a box for it.
        if subject.curves:
            figure = draw(subject)
        else:
            why = "No comparison has that name." if subject.series else "No replicate is ranked."
            figure = message_figure(subject.title, why)
        figure.savefig(image, format=format, dpi=130)
    return image.getvalue()
