"""Indexing from 1. Several vectors of indices select every combination, as in Stan and R."""

from collections.abc import Sequence

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadValue,
    check_size,
    describe,
    flat,
    shape_of,
    shared,
    whole,
)


def select(value: Array, indices: Sequence[Array]) -> Array:
    shape = shape_of(value)
    if len(indices) == 1 and indices[0].dtype == bool and shape_of(indices[0]) == shape != ():
        return flat(value)[:, shared(flat(indices[0]))]
    for axis, index in reversed(list(enumerate(indices, start=1))):
        value = _along(value, axis, _positions(index, shape[axis - 1]))
    return value


def _positions(index: Array, length: int) -> Array:
    """The positions from 0 that an index or a condition picks."""
    if index.dtype == bool:
        if shape_of(index) != (length,):
            raise BadValue(
                f"The condition is {describe(shape_of(index))}, but there are {length} elements."
            )
        return np.flatnonzero(shared(index))[np.newaxis]
    if index.ndim > 2:
        raise BadValue(f"An index is a number or a vector, not {describe(shape_of(index))}.")
    numbers = whole(index, "An index")
    outside = (numbers < 1) | (numbers > length)
    if outside.any():
        raise BadValue(f"Index {numbers[outside][0]} is outside 1 to {length}.")
    return numbers - 1


def _along(value: Array, axis: int, positions: Array) -> Array:
    before, after = value.shape[1:axis], value.shape[axis + 1 :]
    check_size((max(len(value), len(positions)), *before, *shape_of(positions), *after))
    if len(positions) == 1:
        return np.take(value, positions[0], axis=axis)
    spread = positions.reshape(len(positions), *[1] * len(before), -1, *[1] * len(after))
    taken = np.take_along_axis(value, spread, axis=axis)
    return taken if positions.ndim == 2 else taken.squeeze(axis)
