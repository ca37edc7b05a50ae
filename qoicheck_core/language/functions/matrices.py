"""Functions that build matrices, and linear algebra."""

from collections.abc import Callable

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadValue,
    align,
    check_size,
    constant,
    count,
    describe,
    flat,
    real,
    same_draws,
    shape_of,
    size_of,
    with_dimensions,
)
from qoicheck_core.language.functions.registry import function
from qoicheck_core.language.functions.vectors import joined, rep, rep_vector
from qoicheck_core.language.operators import matrix_product


def _on_square(name: str, f: Callable[[Array], Array]) -> None:
    function("Matrices", name)(lambda m: f(square_matrices(with_dimensions(m, 2))))


def square_matrices(m: Array) -> Array:
    if m.shape[-1] != m.shape[-2]:
        raise BadValue(f"Expected a square matrix, but found {describe(m.shape[-2:])}.")
    return m


def cholesky(m: Array) -> Array:
    if not np.allclose(square_matrices(m), m.swapaxes(-1, -2)):
        raise BadValue("The matrix is not symmetric.")
    return np.linalg.cholesky(m)


@function("Matrices", "cbind", "append_col")
def _cbind(x: Array, *more: Array) -> Array:
    """The arguments side by side as columns. A single number fills its column."""
    parts = [with_dimensions(part, 0, 1, 2) for part in (x, *more)]
    rows = constant(max((*shape_of(part), 1)[0] for part in parts))
    parts = [rep(part, rows) if part.ndim == 1 else part for part in parts]
    return joined([p if p.ndim == 3 else p[..., np.newaxis] for p in parts], axis=2)


@function("Matrices")
def _rbind(x: Array, *more: Array) -> Array:
    parts = [part.swapaxes(1, 2) if part.ndim == 3 else part for part in (x, *more)]
    return _cbind(*parts).swapaxes(1, 2)


@function("Matrices")
def _transpose(m: Array) -> Array:
    """The transpose. A vector becomes a matrix of one row, as in R."""
    m = with_dimensions(m, 1, 2)
    return m.swapaxes(1, 2) if m.ndim == 3 else m[:, np.newaxis, :]


@function("Matrices")
def _to_matrix(x: Array, rows: Array, cols: Array) -> Array:
    """The elements as a matrix, filled by column."""
    n, k = count(rows, "`rows`"), count(cols, "`cols`")
    if n * k != size_of(x):
        raise BadValue(f"Cannot shape {describe(shape_of(x))} as {describe((n, k))}.")
    return flat(real(x)).reshape(len(x), k, n).swapaxes(1, 2)


@function("Matrices")
def _rep_matrix(x: Array, rows: Array, cols: Array | None = None) -> Array:
    """`rep_matrix(number, rows, cols)`, `rep_matrix(vector, cols)`, or that of one row."""
    if cols is None and x.ndim == 3 and x.shape[1] == 1:
        return _rep_matrix(x[:, 0], rows).swapaxes(1, 2)
    column, width = (x, rows) if cols is None else (rep_vector(x, rows), cols)
    return _to_matrix(rep(column, width), constant(with_dimensions(column, 1).shape[1]), width)


@function("Matrices")
def _identity_matrix(n: Array) -> Array:
    return _diag_matrix(rep_vector(constant(1), n))


@function("Matrices")
def _diag_matrix(x: Array) -> Array:
    n = with_dimensions(x, 1).shape[1]
    check_size((len(x), n, n))
    return np.where(np.eye(n, dtype=bool), x[:, np.newaxis, :], 0.0)


@function("Matrices")
def _diag_pre_multiply(x: Array, m: Array) -> Array:
    x, m = with_dimensions(x, 1), with_dimensions(m, 2)
    if x.shape[1] != m.shape[1]:
        raise BadValue(f"Cannot scale {m.shape[1]} rows or columns by {describe(shape_of(x))}.")
    return x[..., np.newaxis] * m


@function("Matrices")
def _diag_post_multiply(m: Array, x: Array) -> Array:
    return _transpose(_diag_pre_multiply(x, _transpose(with_dimensions(m, 2))))


@function("Matrices")
def _quad_form_diag(m: Array, x: Array) -> Array:
    return _diag_pre_multiply(x, _diag_post_multiply(m, x))


@function("Matrices")
def _tcrossprod(m: Array) -> Array:
    return matrix_product(with_dimensions(m, 2), _transpose(m))


@function("Matrices")
def _crossprod(m: Array) -> Array:
    return _tcrossprod(_transpose(m))


@function("Matrices")
def _rows_dot_product(a: Array, b: Array) -> Array:
    return np.multiply(*align(with_dimensions(a, 2), with_dimensions(b, 2))).sum(axis=2)


@function("Matrices")
def _gp_exp_quad_cov(x: Array, sigma: Array, length_scale: Array) -> Array:
    """The squared exponential covariance between a vector's elements, or a matrix's rows."""
    points = _cbind(x)
    check_size((max(map(len, (x, sigma, length_scale))), points.shape[1], *shape_of(points)))
    squared = ((points[:, :, np.newaxis] - points[:, np.newaxis]) ** 2).sum(axis=3)
    squared, sigma, scale = align(squared, *(with_dimensions(v, 0) for v in (sigma, length_scale)))
    is_diagonal = np.eye(points.shape[1], dtype=bool)
    correlation = np.where(is_diagonal, 1, np.exp(-squared / (2 * scale**2)))
    allowed = np.isfinite(points) if points.shape[1] > 1 else ~np.isnan(points)
    is_valid = (sigma > 0) & (scale > 0) & allowed.all(axis=(1, 2), keepdims=True)
    return np.where(is_valid, sigma**2 * correlation, np.nan)


@function("Matrices")
def _add_diag(m: Array, x: Array) -> Array:
    along = np.arange(min(shape_of(with_dimensions(m, 2))))
    m, added = same_draws(real(m), np.add(*align(x, constant(np.zeros(len(along))))))
    result = m.copy()
    result[:, along, along] += added
    return result


function("Matrices", "rows")(lambda m: constant(with_dimensions(m, 1, 2).shape[1]))
function("Matrices", "cols")(lambda m: constant(with_dimensions(m, 2).shape[2]))
function("Matrices", "diagonal")(lambda m: with_dimensions(m, 2).diagonal(axis1=1, axis2=2))
_on_square("cholesky_decompose", cholesky)
_on_square("inverse", np.linalg.inv)
_on_square("determinant", np.linalg.det)
_on_square("log_determinant", lambda m: np.linalg.slogdet(m)[1])
function("Matrices", "multiply_lower_tri_self_transpose")(
    lambda m: _tcrossprod(np.tril(with_dimensions(m, 2)))
)
