"""The plots. `PLOTS` is the one place where a plot is added."""

import io
import threading
import warnings
from pkgutil import resolve_name

from qoicheck_core.plots.observed.exhibit import Exhibit
from qoicheck_core.plots.subject import Subject

__all__ = ["CAPTIONS", "FORMATS", "PLOTS", "Exhibit", "Subject", "render"]

# The function that draws each. They load late, since matplotlib is slow to.
PLOTS = {
    **{name: f"{name}:draw" for name in Subject.plots},
    **{n: f"observed.overlays:{n}" for n in ("density", "ecdf_overlay", "intervals", "rootogram")},
    "statistics": "observed.statistics:statistics",
    **{name: f"observed.calibration:{name}" for name in ("pit_ecdf", "p_values", "pareto_k")},
    **{name: f"observed.sensitivity:{name}" for name in ("sensitivity", "alternatives")},
}
CAPTIONS = {
    "ecdf_diff": "The test itself: a line that leaves its grey band is a disagreement",
    "ecdf": "The ranks' ECDF, which should follow the diagonal",
    "histogram": "The ranks, which should be flat",
    "matrix": "Each quantity at the true values (rows) against each from the fit (columns)",
    "coverage": "How often the intervals hold the true value",
    "recovery": "The estimates against the true values",
    "density": "The outcome's density among simulated ones",
    "ecdf_overlay": "The outcome's ECDF among simulated ones",
    "intervals": "Each row's outcome and its predictive intervals",
    "rootogram": "Observed and expected counts",
    "statistics": "Each statistic among its simulated values",
    "pit_ecdf": "Whether the predictions are calibrated",
    "p_values": "The blocks' p-values, which should be uniform",
    "pareto_k": "The rows that sway the fit",
    "sensitivity": "How much the prior and the likelihood matter",
    "alternatives": "The estimates under each alternative",
}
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


def render(name: str, subject: Subject | Exhibit, format: str) -> bytes:
    from matplotlib import style

    from qoicheck_core.plots.sheet import message_figure

    draw = resolve_name(f"{__name__}.{PLOTS[name]}")
    image = io.BytesIO()
    with _one_at_a_time, style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The title shows a box for it.
        if isinstance(subject, Exhibit) or subject.curves:
            figure = draw(subject)
        else:
            why = "No comparison has that name." if subject.series else "No replicate is ranked."
            figure = message_figure(subject.title, why)
        figure.savefig(image, format=format, dpi=130)
    return image.getvalue()
