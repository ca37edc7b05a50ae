"""Values. Each is an array whose first axis is the draw: of length 1 if all draws share it.

Numbers are float64, whole ones too, so nothing wraps around. Only conditions are boolean. Text is
an array of Python strings.
"""

import math
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array

type Shape = tuple[int, ...]


class BadValue(Exception):
    """An operation cannot take these values. The evaluator adds the place."""


class BadParameter(BadValue):
    """A parameter lies outside its distribution's domain."""


class VariesByDraw(Exception):
    """The result's shape differs between draws, so they have to be taken one at a time."""


class OverBudget(Exception):
    """So many draws at once need an array of `needed` numbers. Fewer have to be taken."""

    def __init__(self, needed: int) -> None:
        self.needed = needed


_BUDGET: ContextVar[float] = ContextVar("budget", default=math.inf)


def budget(numbers: float) -> AbstractContextManager[Any]:
    """A context in which an operation raises `OverBudget` before it would make a larger array."""
    return _BUDGET.set(numbers)


def constant(value: ArrayLike) -> Array:
    """The numbers as a value that all draws share."""
    return np.asarray(value, dtype=np.float64)[np.newaxis]


def is_text(value: Array) -> bool:
    return value.dtype == object


def real(value: Array) -> Array:
    """The value as float64. Text is refused."""
    if is_text(value):
        raise BadValue("Expected numbers, but found text. `codes` turns labels into numbers.")
    return value.astype(np.float64, copy=False)


def shape_of(value: Array) -> Shape:
    return value.shape[1:]


def size_of(value: Array) -> int:
    return math.prod(shape_of(value))


def describe(shape: Shape) -> str:
    if not shape:
        return "a single number"
    if len(shape) == 1:
        return f"a vector of {shape[0]}"
    return f"a {' x '.join(map(str, shape))} {'matrix' if len(shape) == 2 else 'array'}"


def show(number: Any) -> str:
    return f"{float(number):.10g}"


def check_size(shape: Shape) -> Shape:
    """The shape, unless an array of it would exceed the budget or the limit."""
    needed = max(math.prod(shape), *shape, 1)
    if needed > _BUDGET.get():
        raise OverBudget(needed)
    if needed > limits.ARRAY_ELEMENTS:
        raise BadValue(f"This needs more than {limits.ARRAY_ELEMENTS:,} numbers.")
    return shape


def with_dimensions(value: Array, *allowed: int) -> Array:
    """The value, if it has an `allowed` number of dimensions besides the draw's."""
    if value.ndim - 1 not in allowed:
        wanted = " or ".join(("a single number", "a vector", "a matrix")[n] for n in allowed)
        raise BadValue(f"Expected {wanted}, but found {describe(shape_of(value))}.")
    return _number_or_text(value)


def _number_or_text(value: Array) -> Array:
    return value if is_text(value) else real(value)


def common_shape(*shapes: Shape) -> Shape:
    """The one shape that all have, single numbers aside. Nothing is recycled."""
    distinct = list(dict.fromkeys(shape for shape in shapes if shape))
    if len(distinct) > 1:
        raise BadValue(f"The shapes differ: {' and '.join(map(describe, distinct))}.")
    return distinct[0] if distinct else ()


def lift(value: Array, dimensions: int) -> Array:
    """The value with axes added after the draw's, so that it repeats along leading dimensions."""
    return value.reshape(len(value), *[1] * (dimensions + 1 - value.ndim), *shape_of(value))


def repeated(value: Array, shape: Shape) -> Array:
    """The value in this shape, if it is a single number. Another shape must be the same."""
    shape = common_shape(shape_of(value), shape)
    return np.broadcast_to(lift(value, len(shape)), check_size((len(value), *shape)))


def align(*values: Array) -> list[Array]:
    """The values, ready to be combined by element."""
    shape = common_shape(*map(shape_of, values))
    check_size((max(map(len, values)), *shape))
    return [lift(_number_or_text(value), len(shape)) for value in values]


def same_draws(*values: Array) -> list[Array]:
    """The values, each broadcast to the same number of draws."""
    count = max(map(len, values))
    check_size((count, sum(size_of(value) for value in values)))
    return [np.broadcast_to(value, (count, *shape_of(value))) for value in values]


def flat(value: Array) -> Array:
    """The elements as one vector, first index fastest, as in Stan and R."""
    axes = (0, *range(value.ndim - 1, 0, -1))
    return value.transpose(axes).reshape(len(value), size_of(value))


def shared(value: Array) -> Array:
    """The value without its draw axis, for one that decides a shape."""
    if len(value) > 1 and not (value == value[0]).all():
        raise VariesByDraw
    return value[0]


def whole(value: Array, what: str) -> Array:
    """The value as int64. `what` names it in the error if it is not whole."""
    if value.dtype == np.int64 and np.abs(value).max(initial=0) < 2**62:
        return value.copy()
    wrong = ~(np.abs(real(value)) < 2.0**62) | (value != np.floor(real(value)))
    if wrong.any():
        raise BadValue(f"{what} must be a whole number, but is {show(value[wrong][0])}.")
    return value.astype(np.int64)


def counts(value: Array, what: str) -> Array:
    """Whole numbers from 0 that decide a shape."""
    numbers = shared(whole(value, what))
    if (numbers < 0).any():
        raise BadValue(f"{what} must not be negative, but is {numbers.min()}.")
    return numbers


def count(value: Array, what: str) -> int:
    return int(counts(with_dimensions(value, 0), what))
