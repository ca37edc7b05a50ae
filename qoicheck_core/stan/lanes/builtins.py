"""Stan's operators and functions on values that know their type, by those of the language."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadValue,
    align,
    check_size,
    constant,
    flat,
    real,
    same_draws,
)
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.applied import Distribution
from qoicheck_core.language.functions.registry import FUNCTIONS
from qoicheck_core.language.functions.vectors import joined
from qoicheck_core.language.operators import matrix_product, operate
from qoicheck_core.stan.lanes.values import Value, uniform
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.types import INT, MATRIX, REAL, ROW_VECTOR, VECTOR, Scope, Unsized

_NOT_STANS = (
    "rep",
    "seq",
    "cbind",
    "rbind",
    "sort",
    "length",
    "unique",
    "codes",
    "smooth",
    "quantile",
)
_TRANSPOSED = {VECTOR: ROW_VECTOR, ROW_VECTOR: VECTOR}
_OWN: dict[str, Callable[..., Value]] = {}


def is_builtin(name: str) -> bool:
    return name in _OWN or (name in FUNCTIONS and name not in _NOT_STANS)


@cache
def type_of(form: tree.Expression, *kinds: Unsized) -> Unsized | None:
    """The type of an expression whose variables `0`, `1` and so on have these."""
    return Scope({str(i): kind for i, kind in enumerate(kinds)}, {}).type_of(form)


def slots(count: int, first: int = 0) -> tuple[tree.Expression, ...]:
    return tuple(tree.Variable(str(i)) for i in range(first, first + count))


def _typed(array: Array, form: tree.Expression, values: Sequence[Value]) -> Value:
    kind = type_of(form, *(value.kind for value in values))
    return Value(real(np.asarray(array)), kind or (REAL, VECTOR, MATRIX)[array.ndim - 1])


def unary(symbol: str, x: Value) -> Value:
    if symbol == "'":
        return _transpose(x)
    return Value(real(operate(symbol, x.array)), INT if symbol == "!" else x.kind)


def binary(symbol: str, left: Value, right: Value) -> Value:
    a, b = left.array, right.array
    if symbol == "*" and left.shape and right.shape:
        is_outer = left.kind == VECTOR
        array = a[:, :, np.newaxis] * b[:, np.newaxis] if is_outer else matrix_product(a, b)
    elif symbol == "\\":
        array = matrix_product(np.linalg.inv(a), b)
    elif symbol == "/" and left.shape and right.shape:
        array = matrix_product(a, np.linalg.inv(b))
    elif symbol == "/" and left.kind == right.kind == INT:
        array = operate("%/%", a, b)
    else:
        array = operate(f".{symbol}" if symbol in "*/" else symbol, a, b)
    return _typed(array, tree.Binary(symbol, *slots(2)), [left, right])


def container(bracket: str, items: Sequence[Value]) -> Value:
    array = operate("[]", *(item.array for item in items))
    return _typed(array, tree.Container(bracket, slots(len(items))), items)


def call(name: str, values: Sequence[Value]) -> Value:
    if name in _OWN:
        return _OWN[name](*values)
    form, arrays = tree.Call(name, slots(len(values))), [value.array for value in values]
    if name in ("min", "max") and values[1:]:
        name = f"f{name}"
    try:
        return _typed(FUNCTIONS[name].apply(*arrays), form, values)
    except TypeError:
        raise BadValue(f"This form of `{name}` is not among those that can be derived.") from None


def distribution(family: str, variate: Array, arguments: Sequence[Array]) -> Distribution:
    """The language's distribution, with the argument that Stan reads off the variate."""
    if family.startswith("lkj"):
        arguments = [constant(variate.shape[-1]), *arguments]
    elif family == "multinomial":
        arguments = [*arguments, variate.sum(axis=-1)]
    return Distribution(DISTRIBUTIONS[family], arguments)


def log_probability(family: str, suffix: str, variate: Array, arguments: Sequence[Array]) -> Array:
    """The log density, or a log tail, of each element."""
    applied = distribution(family, variate, arguments)
    read = {"lcdf": applied.logcdf, "cdf": applied.logcdf, "lccdf": applied.logccdf}
    return read.get(suffix, applied.logpdf)(variate)


def _own[F: Callable[..., Value]](*names: str) -> Callable[[F], F]:
    def register(f: F) -> F:
        _OWN.update(dict.fromkeys(names or [f.__name__.lstrip("_")], f))
        return f

    return register


def _repeated(x: Value, sizes: Sequence[Value], kind: Unsized) -> Value:
    counts = [uniform(size.array) for size in sizes]
    array = x.array.reshape(len(x.array), *[1] * len(counts), *x.shape)
    return Value(np.broadcast_to(array, check_size((len(array), *counts, *x.shape))), kind)


def _in_order(x: Value) -> Array:
    """The elements as Stan lists them: an array's by row, and a matrix's by column."""
    return x.array.reshape(len(x.array), -1) if x.kind.arrays else flat(x.array)


def _rows_and_columns(x: Value) -> tuple[int, ...]:
    return {VECTOR: (*x.shape, 1), ROW_VECTOR: (1, *x.shape)}.get(x.kind, x.shape)


@_own()
def _transpose(x: Value) -> Value:
    return Value(x.array.swapaxes(1, -1), _TRANSPOSED.get(x.kind, x.kind))


@_own()
def _rep_matrix(x: Value, *sizes: Value) -> Value:
    found = _repeated(x, sizes, MATRIX)
    return _transpose(found) if x.kind == VECTOR else found


@_own()
def _to_matrix(x: Value, *sizes: Value) -> Value:
    if not sizes:
        return Value(x.array.reshape(len(x.array), *_rows_and_columns(x)), MATRIX)
    rows, columns, by_column = [uniform(size.array) for size in (*sizes, Value(np.ones(1), INT))][
        :3
    ]
    elements = _in_order(x)
    if by_column:
        return Value(elements.reshape(-1, columns, rows).swapaxes(1, 2), MATRIX)
    return Value(elements.reshape(-1, rows, columns), MATRIX)


@_own()
def _segment(x: Value, first: Value, count: Value) -> Value:
    positions = first.array[:, np.newaxis].astype(int) - 1 + np.arange(uniform(count.array))
    if positions.size and not 0 <= positions.min() <= positions.max() < x.shape[0]:
        raise BadValue(f"The segment lies outside 1 to {x.shape[0]}.")
    lanes = np.arange(len(x.array))[:, np.newaxis]
    return Value(x.array[lanes, positions], x.kind)


@_own()
def _log_modified_bessel_first_kind(order: Value, x: Value) -> Value:
    return Value(np.log(special.ive(*align(order.array, x.array))) + x.array, x.kind)


@_own()
def _log_mix(share: Value, *parts: Value) -> Value:
    if parts[1:]:
        return Value(FUNCTIONS["log_mix"].apply(share.array, *(x.array for x in parts)), REAL)
    if len(parts[0].shape) > 1:
        raise BadValue("This form of `log_mix` is not among those that can be derived.")
    return Value(special.logsumexp(np.log(share.array) + parts[0].array, axis=-1), REAL)


def _appending(axis: int) -> Callable[[Value, Value], Value]:
    lengthwise = VECTOR if axis == 1 else ROW_VECTOR

    def append(*parts: Value) -> Value:
        if all(part.kind == lengthwise or not part.shape for part in parts):
            return Value(joined([flat(part.array) for part in parts], 1), lengthwise)
        return Value(joined([_to_matrix(part).array for part in parts], axis), MATRIX)

    return append


def _dimension(position: int) -> Callable[[Value], Value]:
    return lambda x: Value(constant(_rows_and_columns(x)[position]), INT)


_OWN |= {
    "append_row": _appending(1),
    "append_col": _appending(2),
    "append_array": lambda a, b: Value(np.concatenate(same_draws(a.array, b.array), 1), a.kind),
    "rows": _dimension(0),
    "cols": _dimension(1),
    "size": lambda x: Value(constant(x.shape[0] if x.kind.arrays else x.array[0].size), INT),
    "rep_vector": lambda x, n: _repeated(x, [n], VECTOR),
    "rep_row_vector": lambda x, n: _repeated(x, [n], ROW_VECTOR),
    "rep_array": lambda x, *n: _repeated(x, n, Unsized(x.kind.base, x.kind.arrays + len(n))),
    "to_vector": lambda x: Value(_in_order(x), VECTOR),
    "to_row_vector": lambda x: Value(_in_order(x), ROW_VECTOR),
    "to_array_1d": lambda x: Value(
        _in_order(x), Unsized("int" if x.kind.base == "int" else "real", 1)
    ),
    "to_array_2d": lambda x: Value(x.array, Unsized("real", 2)),
    "to_int": lambda x: Value(np.trunc(x.array), Unsized("int", x.kind.arrays)),
    "fma": lambda a, b, c: binary("+", binary(".*", a, b), c),
    "choose": lambda n, k: Value(np.round(FUNCTIONS["choose"].apply(n.array, k.array)), INT),
}
