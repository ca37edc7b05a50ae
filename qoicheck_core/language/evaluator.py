"""Evaluates an expression for all draws at once, given the values of its names."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.random import Generator

from qoicheck_core.language.arrays import (
    Array,
    BadValue,
    Shape,
    constant,
    counts,
    describe,
    shape_of,
    with_dimensions,
)
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.applied import DENSITIES, Distribution, resample
from qoicheck_core.language.functions import FUNCTIONS
from qoicheck_core.language.indexing import select
from qoicheck_core.language.operators import operate, span
from qoicheck_core.language.signatures import RESAMPLE
from qoicheck_core.language.syntax import Call, Expression, Index, Name, Number, Operation, Slice

Lookup = Callable[[Name], Array]


def evaluate(node: Expression, lookup: Lookup) -> Array:
    if isinstance(node, Number):
        return constant(node.value)
    if isinstance(node, Name):
        return lookup(node)
    with _placed(node):
        if isinstance(node, Operation):
            return operate(node.symbol, *[evaluate(x, lookup) for x in node.operands])
        if isinstance(node, Index):
            return _index(node, lookup)
        assert isinstance(node, Call)
        if node.name in DENSITIES:
            x, distribution = node.arguments
            return DENSITIES[node.name](_distribution(distribution, lookup), evaluate(x, lookup))
        arguments = [evaluate(argument, lookup) for argument in node.arguments]
        keywords = {keyword: evaluate(value, lookup) for keyword, value in node.keywords}
        return FUNCTIONS[node.name].apply(*arguments, **keywords)


def draw(
    call: Expression,
    lookup: Lookup,
    rng: Generator,
    draws: int,
    fill: Shape = (),
    resize: Callable[[Shape], Shape] = lambda size: size,
) -> Array:
    """The right side of a `~`. A grid can `resize` it, or `fill` a shape that it leaves open."""
    assert isinstance(call, Call)
    with _placed(call):
        if call.name == RESAMPLE:
            size = _size(call, lookup, resize) or fill[:1]
            return resample(evaluate(call.arguments[0], lookup), size, rng, draws)
        return _distribution(call, lookup, resize).sample(rng, draws, fill)


def _distribution(
    call: Expression, lookup: Lookup, resize: Callable[[Shape], Shape] = lambda size: size
) -> Distribution:
    assert isinstance(call, Call)
    arguments = [evaluate(argument, lookup) for argument in call.arguments]
    bounds = {key: evaluate(value, lookup) for key, value in call.keywords if key != "size"}
    return Distribution(DISTRIBUTIONS[call.name], arguments, _size(call, lookup, resize), **bounds)


def _size(call: Call, lookup: Lookup, resize: Callable[[Shape], Shape]) -> Shape | None:
    if (size := dict(call.keywords).get("size")) is None:
        return None
    lengths = counts(with_dimensions(evaluate(size, lookup), 0, 1), "`size`")
    return resize(tuple(np.atleast_1d(lengths).tolist()))


def _index(node: Index, lookup: Lookup) -> Array:
    value = evaluate(node.target, lookup)
    shape = shape_of(value)
    if len(node.indices) > len(shape):
        advice = "" if shape else " Its statement may lack `size=`."
        raise BadValue(f"Too many indices for {describe(shape)}.{advice}")
    indices = []
    for index, length in zip(node.indices, shape, strict=False):
        if isinstance(index, Slice):
            first = evaluate(index.first, lookup) if index.first else constant(1)
            last = evaluate(index.last, lookup) if index.last else constant(length)
            indices.append(span(first, last))
        else:
            indices.append(evaluate(index, lookup))
    return select(value, indices)


@contextmanager
def _placed(node: Expression) -> Iterator[None]:
    """Gives a refusal its place. NumPy and SciPy refuse with `ValueError`."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (BadValue, ValueError, OverflowError) as error:
        subject = ""
        if isinstance(node, Call):
            subject = f"In `{node.name}`: "
        elif isinstance(node, Index) and isinstance(node.target, Name):
            subject = f"In `{node.target}[...]`: "
        raise node.place.error(f"{subject}{str(error).rstrip('.')}.") from None
    except MemoryError:
        raise node.place.error("This needs more memory than a fit may use.") from None
