"""The rank of a prior-side value among posterior draws (Talts et al. 2018; Modrák et al. 2023)."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array

# A computed correlation matrix's diagonal is 1 only up to rounding.
TIE_TOLERANCE = 1e-12


def ties(value: Array, draws: Array) -> Array:
    """Which draws equal the value up to the tolerance. `np.isclose` takes five times as long."""
    with np.errstate(all="ignore"):
        return (np.abs(draws - value) < TIE_TOLERANCE * np.abs(value)) | (draws == value)


def rank(value: Array, draws: Array, tied: Array, rng: Callable[[], Generator]) -> Array:
    """The draws below the value, plus a uniform share of the ties. NaN where either side has one.

    `draws` has one more axis than `value`, its first. `tied` is their `ties`.
    """
    ranks = ((draws < value) & ~tied).sum(axis=0)
    if tied.any():
        ranks = ranks + np.floor(rng().random(value.shape) * (tied.sum(axis=0) + 1))
    return np.where(np.isnan(value) | np.isnan(draws).any(axis=0), np.nan, ranks)


def thin(total: int, wanted: int) -> Array:
    """The positions of `wanted` evenly spaced draws."""
    return np.arange(1, wanted + 1) * total // wanted - 1


def sorted_quantile(ordered: Array, p: float) -> Array:
    """The quantile of each sorted row, by R's type 7."""
    below, share = divmod(p * (ordered.shape[1] - 1), 1)
    low, high = ordered[:, int(below)], ordered[:, int(below) + (share > 0)]
    return np.where(low == high, low, (1 - share) * low + share * high)
