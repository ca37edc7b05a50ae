"""The operators, for all draws at once."""

from collections.abc import Callable

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadValue,
    align,
    check_size,
    constant,
    describe,
    is_text,
    real,
    same_draws,
    shape_of,
    shared,
    whole,
    with_dimensions,
)


def power(a: Array, b: Array) -> Array:
    """C's `pow`. NumPy takes a square root for a half, which differs at minus infinity."""
    return np.power(np.where(a == -np.inf, np.inf, a) if (b == 0.5).all() else a, b)


_UNARY: dict[str, np.ufunc] = {"-": np.negative, "+": np.positive, "!": np.logical_not}
_BY_ELEMENT: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": power,
    "%": lambda a, b: np.fmod(a, b) + 0.0,  # Stan's integers have no -0.
    "%/%": lambda a, b: np.where(b == 0, np.nan, np.trunc(a / b) + 0.0),
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "&&": np.logical_and,
    "||": np.logical_or,
}
_MOST_DIMENSIONS = 8
TAKE_TEXT = ("==", "!=", "[]")


def works_by_element(symbol: str) -> bool:
    return symbol in _UNARY or symbol.lstrip(".") in _BY_ELEMENT


def operate(symbol: str, *operands: Array) -> Array:
    if symbol == "[]":
        return _stack(*operands)
    if len(operands) == 1:
        return _UNARY[symbol](real(operands[0]))
    a, b = operands
    if symbol == ":":
        return span(a, b)
    if symbol == "@":
        return matrix_product(a, b)
    if symbol == "*" and min(a.ndim, b.ndim) > 1 and max(a.ndim, b.ndim) > 2:
        raise BadValue(
            f"`*` between {describe(shape_of(a))} and {describe(shape_of(b))} means different "
            "things in Stan and R. Write `@` for the matrix product, or `.*` to work by element."
        )
    is_by_square = b.ndim == 3 and a.shape[-1] == b.shape[1] == b.shape[2]
    if symbol == "/" and a.ndim in (2, 3) and is_by_square:
        raise BadValue(
            "`/` by a square matrix means different things in Stan and R. Write `a @ inverse(b)` "
            "for Stan's division, or `./` to work by element."
        )
    if is_text(a) != is_text(b):
        raise BadValue("Text is compared with a number, and they are never equal.")
    return _BY_ELEMENT[symbol.lstrip(".")](*align(a, b))


def _stack(*items: Array) -> Array:
    if not items:
        return constant([])
    shapes = list(dict.fromkeys(map(shape_of, items)))
    if len(shapes) > 1:
        raise BadValue(
            f"The items in brackets differ: {describe(shapes[0])} and {describe(shapes[1])}. "
            "`append_row` joins vectors."
        )
    if len(shapes[0]) >= _MOST_DIMENSIONS:
        raise BadValue(f"An array has at most {_MOST_DIMENSIONS} dimensions.")
    return np.stack(same_draws(*items), axis=1)


def span(first: Array, last: Array) -> Array:
    """`first:last`. It is empty when it ends one before it starts, as `2:N` does for N = 1."""
    low, high = (int(shared(whole(with_dimensions(x, 0), "A range's end"))) for x in (first, last))
    if high < low - 1:
        raise BadValue(f"The range {low}:{high} runs backwards. Write `reverse({high}:{low})`.")
    check_size((high - low + 1,))
    return constant(np.arange(low, high + 1))


def matrix_product(a: Array, b: Array) -> Array:
    """`a @ b` for each draw. A vector is a row on the left and a column on the right."""
    a, b = with_dimensions(a, 1, 2), with_dimensions(b, 1, 2)
    if a.ndim == 2 and b.ndim == 3 and b.shape[1] == 1 != a.shape[1]:
        a = a[..., np.newaxis]  # The outer product, `a @ transpose(b)`.
    if a.shape[-1] != b.shape[1]:
        raise BadValue(f"Cannot multiply {describe(shape_of(a))} by {describe(shape_of(b))}.")
    shape = check_size((max(len(a), len(b)), *a.shape[1:-1], *b.shape[2:]))
    if len(a) == 1 and b.ndim == 2:
        return b @ a[0].T  # A design matrix by each draw's coefficients, as one BLAS call.
    left = a if a.ndim == 3 else a[:, np.newaxis, :]
    right = b if b.ndim == 3 else b[:, :, np.newaxis]
    return (left @ right).reshape(shape)
