"""The plots, by name."""

import io
import threading
import warnings
from pkgutil import resolve_name

from qoicheck_core.plots.observed.exhibit import Exhibit
from qoicheck_core.plots.subject import Subject

__all__ = ["CAPTIONS", "FORMATS", "PLOTS", "Exhibit", "Subject", "render"]

# The function that draws each, and its caption. They load late, since matplotlib is slow to.
PLOTS = {
    "ecdf_diff": (
        "ecdf_diff:draw",
        "The test itself: a line that leaves its grey band is a disagreement",
    ),
    "ecdf": ("ecdf:draw", "The ranks' ECDF, which should follow the diagonal"),
    "histogram": ("histogram:draw", "The ranks, which should be flat"),
    "matrix": (
        "matrix:draw",
        "Each quantity at the true values (rows) against each from the fit (columns)",
    ),
    "coverage": ("coverage:draw", "How often the intervals hold the true value"),
    "recovery": ("recovery:draw", "The estimates against the true values"),
    "density": ("observed.overlays:density", "The outcome's density among simulated ones"),
    "ecdf_overlay": ("observed.overlays:ecdf_overlay", "The outcome's ECDF among simulated ones"),
    "intervals": ("observed.overlays:intervals", "Each row's outcome and its predictive intervals"),
    "rootogram": ("observed.overlays:rootogram", "Observed and expected counts"),
    "statistics": ("observed.statistics:statistics", "Each statistic among its simulated values"),
    "pit_ecdf": ("observed.calibration:pit_ecdf", "Whether the predictions are calibrated"),
    "p_values": ("observed.calibration:p_values", "The blocks' p-values, which should be uniform"),
    "pareto_k": ("observed.calibration:pareto_k", "The rows that sway the fit"),
    "sensitivity": (
        "observed.sensitivity:sensitivity",
        "How much the prior and the likelihood matter",
    ),
    "alternatives": ("observed.sensitivity:alternatives", "The estimates under each alternative"),
}
CAPTIONS = {name: caption for name, (_, caption) in PLOTS.items()}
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

    draw = resolve_name(f"{__name__}.{PLOTS[name][0]}")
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
