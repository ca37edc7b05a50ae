"""Functions that build and rearrange vectors."""

from collections.abc import Callable

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadValue,
    align,
    check_size,
    constant,
    count,
    counts,
    describe,
    flat,
    real,
    same_draws,
    shape_of,
    shared,
    size_of,
    with_dimensions,
)
from qoicheck_core.language.functions.registry import function
from qoicheck_core.language.labels import factorize
from qoicheck_core.language.operators import matrix_product


def _on_vector(name: str, f: Callable[[Array], Array], *, takes_text: bool = False) -> None:
    function("Vectors", name, takes_text=takes_text)(lambda x: f(with_dimensions(x, 1)))


@function("Vectors")
def _log_sum_exp(x: Array, y: Array | None = None) -> Array:
    return special.logsumexp(flat(real(x)), axis=1) if y is None else np.logaddexp(*align(x, y))


_on_vector("softmax", lambda x: special.softmax(x, axis=1) if x.size else x)
_on_vector("log_softmax", lambda x: special.log_softmax(x, axis=1))
_on_vector("cumulative_sum", lambda x: x.cumsum(axis=1))
_on_vector("reverse", lambda x: x[:, ::-1], takes_text=True)
_on_vector("sort", np.sort, takes_text=True)
_on_vector("sort_asc", np.sort)
_on_vector("sort_desc", lambda x: -np.sort(-x))
_on_vector("sort_indices_asc", lambda x: x.argsort(kind="stable") + 1.0)
_on_vector("sort_indices_desc", lambda x: (-x).argsort(kind="stable") + 1.0)
_on_vector("dot_self", lambda x: (x * x).sum(axis=1))
function("Vectors", "to_vector")(lambda x: flat(real(x)))
function("Vectors", "length", "num_elements", takes_text=True)(lambda x: constant(size_of(x)))


@function("Vectors", takes_text=True)
def _size(x: Array) -> Array:
    if x.ndim == 3:
        raise BadValue(
            "Stan counts the elements of a matrix, but the vectors of an array of them, and here "
            "the two are alike. Write `num_elements` or `rows`."
        )
    return constant((*shape_of(x), 1)[0])


@function("Vectors", takes_text=True)
def _unique(x: Array) -> Array:
    """The distinct elements in order of first appearance, as in R."""
    values = shared(with_dimensions(flat(x), 1))
    return values[np.newaxis, np.sort(np.unique(factorize(values)[1], return_index=True)[1])]


@function("Vectors")
def _dot_product(x: Array, y: Array) -> Array:
    return matrix_product(with_dimensions(x, 1), with_dimensions(y, 1))


@function("Vectors")
def _head(x: Array, n: Array) -> Array:
    length = count(n, "n")
    if length > with_dimensions(x, 1).shape[1]:
        raise BadValue(f"Cannot take {length} elements of {describe(shape_of(x))}.")
    return x[:, :length]


@function("Vectors")
def _tail(x: Array, n: Array) -> Array:
    return _head(with_dimensions(x, 1)[:, ::-1], n)[:, ::-1]


@function("Vectors", takes_text=True)
def rep(x: Array, times: Array | None = None, *, each: Array | None = None) -> Array:
    """R's `rep`: `each` goes first, and a vector of `times` repeats each element in place."""
    with_dimensions(x, 0, 1)
    x = flat(x)
    if each is not None:
        check_size((*x.shape, repeats := count(each, "`each`")))
        x = x.repeat(repeats, axis=1)
    if times is None:
        return x
    numbers = counts(with_dimensions(times, 0, 1), "`times`")
    if numbers.size == 1:
        check_size((*x.shape, numbers.item()))
        return np.tile(x, numbers.item())
    if numbers.shape != shape_of(x):
        raise BadValue(f"`times` is {describe(numbers.shape)}, but x is {describe(shape_of(x))}.")
    check_size((len(x), int(real(numbers).sum())))
    return x.repeat(numbers, axis=1)


@function("Vectors")
def rep_vector(x: Array, n: Array) -> Array:
    return rep(with_dimensions(x, 0), with_dimensions(n, 0))


@function("Vectors")
def _seq(a: Array, b: Array, by: Array | None = None, *, length: Array | None = None) -> Array:
    a, b = with_dimensions(a, 0), with_dimensions(b, 0)
    if length is not None:
        if by is not None:
            raise BadValue("Give `by=` or `length=`, not both.")
        check_size((max(len(a), len(b)), n := count(length, "`length`")))
        return np.linspace(a, b, n, axis=1)
    first, last = shared(a), shared(b)
    step = np.copysign(1.0, last - first) if by is None else shared(with_dimensions(by, 0))
    steps = (last - first) / step
    if not 0 <= steps < np.inf:
        raise BadValue(f"Steps of {step:g} do not lead from {first:g} to {last:g}.")
    check_size((n := int(steps + 1e-10) + 1,))  # R's allowance for rounding in the last step.
    return constant(np.clip(first + step * np.arange(n), min(first, last), max(first, last)))


def joined(parts: list[Array], axis: int) -> Array:
    if len({part.shape[1:axis] + part.shape[axis + 1 :] for part in parts}) > 1:
        shapes = " and ".join(describe(shape_of(part)) for part in parts)
        raise BadValue(f"These do not fit together: {shapes}.")
    return np.concatenate(same_draws(*parts), axis=axis)


@function("Vectors", takes_text=True)
def _append_row(x: Array, *more: Array) -> Array:
    """Joins numbers and vectors end to end. Beside a matrix, a vector is a row."""
    parts = [with_dimensions(part, 0, 1, 2) for part in (x, *more)]
    if all(part.ndim < 3 for part in parts):
        return joined([flat(part) for part in parts], axis=1)
    return joined([p if p.ndim == 3 else flat(p)[:, np.newaxis] for p in parts], axis=1)
