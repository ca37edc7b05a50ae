"""The thin plate kernel, and its weighted sums over the knots at many points.

Seen from a small box of points, the knots far from it add up to a smooth function. That is
interpolated from a few Chebyshev nodes, to rounding error, and only the near knots are summed one
by one.
"""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from qoicheck_core.base.arrays import Array

_BLOCK = 2**15  # Kernel values at a time: they stay in the processor's cache.
_ORDER = 14
_FAR = 3  # Half-widths from a box's centre.
_DIRECT = 2**18  # Up to so many kernel values, splitting a box costs more than it saves.
_FINEST = 2**-12
_NODES = chebpts1(_ORDER)
_SQUARE = np.stack(np.meshgrid(_NODES, _NODES, indexing="ij"), axis=2).reshape(-1, 2)
_TO_COEFFICIENTS = np.linalg.inv(chebvander(_NODES, _ORDER - 1))
# From the values at a box's nodes to those at the nodes of its lower or upper half.
_TO_HALF = [chebvander((_NODES + side) / 2, _ORDER - 1) @ _TO_COEFFICIENTS for side in (-1, 1)]


def kernel(points: Array, knots: Array) -> Array:
    """r^3 / 12 for one covariate, and r^2 log(r) / (8 pi) for two."""
    across = points[:, :1] - knots[:, 0]
    if knots.shape[1] == 1:
        return np.abs(across) * across * across / 12
    squared = np.square(across, out=across)
    squared += np.square(along := points[:, 1:] - knots[:, 1], out=along)
    logarithm = np.log(np.add(squared, np.finfo(float).tiny, out=along), out=along)
    return np.multiply(logarithm, np.multiply(squared, 1 / (16 * np.pi), out=squared), out=along)


def direct_sums(points: Array, knots: Array, weights: Array) -> Array:
    """`kernel(points, knots) @ weights`, with every term computed."""
    sums = np.empty((len(points), weights.shape[1]))
    step = max(1, _BLOCK // max(len(knots), 1))
    for start in range(0, len(points), step):
        sums[start : start + step] = kernel(points[start : start + step], knots) @ weights
    return sums


def radial_sums(points: Array, knots: Array, weights: Array) -> Array:
    """`kernel(points, knots) @ weights`, with the far knots interpolated where that pays."""
    if points.shape[1] == 1 or len(points) * len(knots) < 16 * _DIRECT:
        return direct_sums(points, knots, weights)
    low, high = points.min(axis=0), points.max(axis=0)
    sums = np.empty((len(points), weights.shape[1]))
    nothing = np.zeros((weights.shape[1], _ORDER, _ORDER))
    width = max((high - low).max(), 1e-9 * np.ptp(knots))
    # `field` is the sum over the knots not in `near`: column by node by node.
    boxes = [(np.arange(len(points)), (low + high) / 2, width / 2, np.arange(len(knots)), nothing)]
    while boxes:
        rows, centre, half, near, field = boxes.pop()
        is_far = np.abs(knots[near] - centre).max(axis=1) >= _FAR * half
        far, near = near[is_far], near[~is_far]
        at_nodes = direct_sums(centre + half * _SQUARE, knots[far], weights[far])
        field, own = field + at_nodes.T.reshape(field.shape), points[rows]
        if len(rows) * len(near) <= _DIRECT or len(rows) < len(_SQUARE) or half < _FINEST * width:
            sums[rows] = direct_sums(own, knots[near], weights[near])
            sums[rows] += _interpolated(field, (own - centre) / half)
            continue
        quarter = 2 * (own[:, 0] > centre[0]) + (own[:, 1] > centre[1])
        for i, j in np.ndindex(2, 2):
            if (inside := rows[quarter == 2 * i + j]).size:
                middle = centre + half * (np.array([i, j]) - 0.5)
                boxes.append((inside, middle, half / 2, near, _TO_HALF[i] @ field @ _TO_HALF[j].T))
    return sums


def _interpolated(field: Array, points: Array) -> Array:
    coefficients = (_TO_COEFFICIENTS @ field @ _TO_COEFFICIENTS.T).reshape(-1, _ORDER)
    values = np.empty((len(points), len(field)))
    for start in range(0, len(points), step := 1024):
        across, along = chebvander(points[start : start + step].T, _ORDER - 1)
        halfway = (coefficients @ along.T).reshape(len(field), _ORDER, -1)
        values[start : start + step] = np.einsum("cip,pi->pc", halfway, across)
    return values
