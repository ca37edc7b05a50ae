"""Holm's (1979) step-down adjustment, which holds whatever the dependence between tests."""

import numpy as np

from qoicheck_core.base.arrays import Array


def holm(p_values: Array) -> Array:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
