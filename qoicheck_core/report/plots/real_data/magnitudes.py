"""An axis in powers of ten, for values so spread that a linear one would show a single spike."""

from collections.abc import Callable

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from qoicheck_core.base.arrays import Array


def scale_for(values: Array, axis: Axis) -> Callable[[Array], Array]:
    """The function that places values on the axis, which it labels to match."""
    sizes = np.abs(values[np.isfinite(values)])
    low, high = np.quantile(sizes, [0.25, 0.99], method="nearest") if sizes.size else (0, 0)
    if high / 1e12 < max(low, 1):
        return lambda x: x
    axis.set_major_locator(MaxNLocator(4, integer=True))
    axis.set_major_formatter(lambda x, _: f"{np.sign(x):.0f}e{abs(x):.0f}" if x else "0")
    return lambda x: np.sign(x) * np.log10(1 + np.abs(x).clip(max=1e308))
