"""Pareto-smoothed importance sampling and power-scaling, from ArviZ."""

import math

import numpy as np
lazy from arviz_stats.base import array_stats

from qoicheck_core.base.arrays import Array

POWERS = 0.99, 1.01


def log_sum_exp(x: Array) -> float:
    """log(sum(exp(x))). SciPy's takes ten times as long on one short vector."""
    top = x.max()
    return float(top + np.log(np.exp(x - top).sum()))


def leave_out_weights(log_lik: Array) -> tuple[Array, float]:
    """Normalised log weights that leave one observation out, and their Pareto k.

    The draws count as independent, as by default in R's loo. A tail that cannot be fitted stays.
    """
    # ArviZ rounds the tail's length down, and loo up. `r_eff` decides nothing but that length.
    tail = math.ceil(3 * math.sqrt(len(log_lik)))
    try:
        with np.errstate(all="ignore"):
            r_eff = 9 * len(log_lik) / (tail + 0.5) ** 2
            weights, k = array_stats.psislw(log_lik, r_eff=r_eff)
        if np.isfinite(weights.max()) and not np.isnan(k):
            return weights, float(k)
        k = math.inf
    except ValueError:  # The largest weights are all equal, so they have no tail.
        k = 0
    return -log_lik - log_sum_exp(-log_lik), k


def sensitivity_to(log_density: Array, draws: Array) -> Array:
    """Each row's power-scaling sensitivity (Kallioinen et al. 2024), or 0 for a constant.

    That is the cumulative Jensen-Shannon distance that it moves as the density's power doubles.
    """
    finite = np.isfinite(draws).all(axis=1)
    found = np.where(finite, 0, np.nan)
    if np.ptp(log_density) > 1e-9:
        weights = [np.exp(array_stats.power_scale_lw(log_density, p))[np.newaxis] for p in POWERS]
        for i in np.flatnonzero(finite & (draws != draws[:, :1]).any(axis=1)):
            found[i] = array_stats.power_scale_sense(draws[i : i + 1], *weights, *POWERS)
    return found
