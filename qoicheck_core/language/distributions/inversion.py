"""The inverse of a monotone function, by a search over all the floating-point numbers."""

from collections.abc import Callable

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import Shape


def by_bisection(
    is_reached: Callable[[Array], Array], low: Array, high: Array, shape: Shape, *, whole: bool
) -> Array:
    """The least x above `low` that `is_reached`, or else `high`. Either end may be infinite.

    Each step halves the count of numbers between the ends, so 64 do at any scale.
    """
    low, high = (np.broadcast_to(end, shape) for end in (low, np.floor(high) if whole else high))
    for _ in range(64):
        a, b = _ordered(low.view(np.int64)), _ordered(high.view(np.int64))
        middle = _ordered((a >> 1) + (b >> 1) + (a & b & 1)).view(np.float64)
        if whole:
            middle = np.maximum(np.floor(middle), low + 1)
        if not (is_open := (low < middle) & (middle < high)).any():
            break
        reached = is_reached(middle)
        low = np.where(is_open & ~reached, middle, low)
        high = np.where(is_open & reached, middle, high)
    return high


def _ordered(bits: Array) -> Array:
    """Integers in the order of the numbers that have these bits. It is its own inverse."""
    return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)
