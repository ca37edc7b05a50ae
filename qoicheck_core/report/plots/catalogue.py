"""The function that draws each plot, and its caption."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from qoicheck_core.report.plots.ranks import (
    coverage,
    ecdf,
    ecdf_diff,
    histogram,
    matrix,
    paired,
    recovery,
)
from qoicheck_core.report.plots.real_data import calibration, overlays, sensitivity, statistics

PLOTS: dict[str, tuple[Callable[[Any], Figure], str]] = {
    "paired": (paired.draw, "The two sides of each pair at the same draws, and the populations"),
    "ecdf_diff": (
        ecdf_diff.draw,
        "The ranks: a line that leaves its grey band is suspect, or fails, unless pairing decides",
    ),
    "ecdf": (ecdf.draw, "The ranks' ECDF, which should follow the diagonal"),
    "histogram": (histogram.draw, "The ranks, which should be flat"),
    "matrix": (
        matrix.draw,
        "Each quantity at the true values (rows) against each from the fit (columns)",
    ),
    "coverage": (coverage.draw, "How often the intervals hold the true value"),
    "recovery": (recovery.draw, "The estimates against the true values"),
    "density": (overlays.density, "The outcome's density among simulated ones"),
    "ecdf_overlay": (overlays.ecdf_overlay, "The outcome's ECDF among simulated ones"),
    "intervals": (overlays.intervals, "Each row's outcome and its predictive intervals"),
    "rootogram": (overlays.rootogram, "Observed and expected counts"),
    "statistics": (statistics.statistics, "Each statistic among its simulated values"),
    "pit_ecdf": (calibration.pit_ecdf, "Whether the predictions are calibrated"),
    "p_values": (calibration.p_values, "The blocks' p-values, which should be uniform"),
    "pareto_k": (calibration.pareto_k, "The rows that sway the fit"),
    "sensitivity": (
        sensitivity.sensitivity,
        "How much the prior and the likelihood matter",
    ),
    "alternatives": (sensitivity.alternatives, "The estimates under each alternative"),
}
