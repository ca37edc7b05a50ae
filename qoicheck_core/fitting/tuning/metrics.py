"""Inverse metrics for NUTS, from a Hessian or from a few draws with their gradients.

A metric decides only how fast a chain mixes, and never what it converges to.
"""

import numpy as np

from qoicheck_core.base.arrays import Array

_FLATTEST = 1e-2  # A curvature on the unconstrained scale, where an SD of 10 is wide already.
_WORST_CONDITION = 1e12


def from_hessian(hessian: Array) -> Array:
    """The inverse curvature. Eigenvalues count by size: the optimiser may have stopped short."""
    curvatures, axes = np.linalg.eigh(-(hessian + hessian.T) / 2)
    curvatures = np.abs(curvatures)
    floor = max(_FLATTEST, curvatures.max() / _WORST_CONDITION)
    return _symmetric((axes / np.maximum(curvatures, floor)) @ axes.T)


def from_draws(positions: Array, gradients: Array, before: Array | None, *, dense: bool) -> Array:
    """The geometric mean of the draws' covariance and the inverse of the gradients'.

    For a normal posterior that is exact from any draws that span it, so few will do. It is the
    estimate that nutpie adapts. Directions that the draws miss keep the metric from before.
    """
    x, g = positions - positions.mean(axis=0), gradients - gradients.mean(axis=0)
    diagonal = np.sqrt((x**2).sum(axis=0) / (g**2).sum(axis=0))
    known = np.isfinite(diagonal) & (diagonal > 0)
    if before is None or before.ndim == 1:
        before = np.where(known, diagonal, 1 if before is None else before)
        if not dense:
            return before
        before = np.diag(before)
    factor = np.linalg.cholesky(before)
    x, g, one_draw = np.linalg.solve(factor, x.T).T, g @ factor, np.eye(len(factor))
    root, inverse_root = _powers(g.T @ g + one_draw, 0.5, -0.5)
    [middle] = _powers(root @ (x.T @ x + one_draw) @ root, 0.5)
    outer = factor @ inverse_root
    return _symmetric(outer @ middle @ outer.T)


def _powers(matrix: Array, *exponents: float) -> list[Array]:
    """Powers of a symmetric matrix whose eigenvalues are at least 1, but for rounding."""
    values, vectors = np.linalg.eigh(matrix)
    return [(vectors * np.maximum(values, 1) ** exponent) @ vectors.T for exponent in exponents]


def _symmetric(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2
