"""Evaluates an expression for all draws at once, given the values of its names."""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, OutOfRange
from qoicheck_core.language import categories
from qoicheck_core.language.arrays import (
    BadParameter,
    BadValue,
    Shape,
    budget,
    constant,
    counts,
    describe,
    is_text,
    real,
    shape_of,
    shared,
    with_dimensions,
)
from qoicheck_core.language.categories import propagate_empty
from qoicheck_core.language.distributions import DISTRIBUTIONS, overflow
from qoicheck_core.language.distributions.applied import DENSITIES, Applied, Distribution, resample
from qoicheck_core.language.distributions.compounds import COMPOUNDS, split
from qoicheck_core.language.functions.learnt import part
from qoicheck_core.language.functions.registry import FUNCTIONS
from qoicheck_core.language.indexing import select
from qoicheck_core.language.labels import (
    common_labels,
    labelled,
    labels_of,
    positions_among,
    why_text,
)
from qoicheck_core.language.marks import Levels, Marked, any_empty, empty_in, marked, marks_of
from qoicheck_core.language.operators import TAKE_TEXT, operate, span, works_by_element
from qoicheck_core.language.orientation import as_named, as_written, check_rows, row_after, row_of
from qoicheck_core.language.signatures import RESAMPLE
from qoicheck_core.language.syntax import (
    Call,
    Column,
    Derived,
    Expression,
    Grouping,
    Index,
    Name,
    Number,
    Operation,
    Part,
    Slice,
    Text,
    columns_in,
)


@dataclass(frozen=True)
class Scope:
    """The values of an expression's names.

    On a grid, `fitted` has those that `codes` and `smooth` learn from. The `steady` expressions
    are the same for all draws, and `cache` holds their values between calls.
    """

    lookup: Callable[[Name], Array]
    fitted: Scope | None = None
    steady: Container[Expression] = ()
    cache: dict[Expression, Array] = field(default_factory=dict)


def evaluate(node: Expression, scope: Scope) -> Array:
    """The expression's value, with the draw as its first axis."""
    if isinstance(node, Number):
        return constant(node.value)
    if isinstance(node, Name):
        return as_named(scope.lookup(node), node)
    if isinstance(node, Grouping):
        return evaluate(node.target, scope)
    if isinstance(node, Text):
        return np.array([node.value], object)
    if isinstance(node, Column):
        return node.read()[np.newaxis]
    if node in scope.steady:
        if node not in scope.cache:
            with budget(math.inf):
                scope.cache[node] = evaluate(node, Scope(scope.lookup, scope.fitted))
        return scope.cache[node]
    with _placing_errors(node):
        if isinstance(node, Operation):
            operands = [_argument(x, scope, node.symbol in TAKE_TEXT) for x in node.operands]
            check_rows(node.symbol, operands)
            by_element = works_by_element(node.symbol)
            labels = common_labels(operands) if by_element else None
            result = labelled(operate(node.symbol, *map(np.asarray, operands)), labels)
            result = _with_marks(result, node.symbol, operands, by_element=by_element)
            return as_written(result) if node.symbol == "[]" else result
        if isinstance(node, Index):
            return _index(node, scope)
        if isinstance(node, Part):
            return part(evaluate(node.target, scope), node.name)
        if isinstance(node, Derived):
            assert node.routine
            return node.routine(_inputs(node, scope))
        assert isinstance(node, Call)
        return _call(node, scope)


def draw(
    call: Expression,
    scope: Scope,
    rng: Generator,
    draws: int,
    fill: Shape = (),
    resize: Callable[[Shape], Shape] = lambda size: size,
) -> Array:
    """Draws the right side of a `~`. A grid can `resize` it, or `fill` a shape left open."""
    with _placing_errors(call):
        if isinstance(call, Derived) and call.law:
            return call.law.sample(_inputs(call, scope), rng, draws)
        assert isinstance(call, Call)
        if call.name == RESAMPLE:
            size = _size(call, scope, resize) or fill[:1]
            return resample(np.asarray(evaluate(call.arguments[0], scope)), size, rng, draws)
        return _distribution(call, scope, resize).sample(rng, draws, fill)


def expectation(call: Expression, scope: Scope, resize: Callable[[Shape], Shape]) -> Array:
    """The mean of the distribution that is the call's one argument."""
    with _placing_errors(call):
        return _distribution(call.children()[0], scope, resize).mean()


def with_levels(value: Array, call: Expression, scope: Scope) -> Array:
    """What a `~` drew, marked with the categories that it could have drawn."""
    if not isinstance(call, Call):
        return value
    levels = categories.support(call.name, lambda i: np.asarray(evaluate(call.arguments[i], scope)))
    return marked(value, levels=levels) if levels else value


def _inputs(node: Derived, scope: Scope) -> dict[str, Array]:
    return {name: real(_numbers(x, scope)) for name, x in zip(node.names, node.inputs, strict=True)}


def _with_marks(result: Array, name: str, operands: Sequence[Array], *, by_element: bool) -> Array:
    """The result, with the marks that follow from those of its operands."""
    if Marked not in map(type, operands):
        return result
    row = row_after(name, operands, by_element=by_element) if result.ndim == 2 else None
    return propagate_empty(marked(result, row=row), operands, by_element=by_element)


def _argument(node: Expression, scope: Scope, may_be_text: bool = False) -> Array:
    value = evaluate(node, scope)
    if is_text(value) and not may_be_text:
        subject = f"`{node}`" if isinstance(node, Name) else "This"
        raise node.place.error(
            f"{subject} is text, not numbers: it holds {why_text(value)}. "
            "If these are labels, `codes` numbers them."
        )
    return value


def _numbers(node: Expression, scope: Scope) -> Array:
    return np.asarray(_argument(node, scope))


def _call(call: Call, scope: Scope) -> Array:
    if call.name in DENSITIES:
        x, distribution = call.arguments
        at = _argument(x, scope)
        density = DENSITIES[call.name](_distribution(distribution, scope), np.asarray(at))
        return propagate_empty(density, [at], by_element=density.shape[1:] == at.shape[1:])
    function = FUNCTIONS[call.name]

    def arguments(within: Scope) -> list[Array]:
        return [_argument(x, within, function.takes_text) for x in call.arguments]

    def keywords(within: Scope) -> dict[str, Array]:
        return {k: _argument(x, within, k in ("by", "levels", "order")) for k, x in call.keywords}

    def applied(values: Sequence[Array], named: dict[str, Array]) -> Any:
        # The groups of `by` are remembered by its identity, so it goes as it is.
        plain = {key: x if key == "by" else np.asarray(x) for key, x in named.items()}
        return function.apply(*map(np.asarray, values), **plain)

    values = arguments(scope)
    if function.group == "Learnt":
        fitted = scope.fitted
        learnt = applied(arguments(fitted) if fitted else values, keywords(fitted or scope))
        return learnt(*map(np.asarray, values))
    check_rows(call.name, values)
    named, by_element = keywords(scope), function.group == "By element"
    is_summary = function.group == "Summaries"
    labels = common_labels(values) if by_element else None
    read = categories.without_empty(call.name, values) if is_summary and not named else values
    result = labelled(applied(read, named), labels)
    if is_summary and "by" in named:
        levels = _levels(dict(call.keywords)["by"], named["by"], scope)
        result = categories.with_all_levels(call.name, result, levels) if levels else result
    return _with_marks(result, call.name, [*values, *named.values()], by_element=by_element)


def _levels(by: Expression, column: Array, scope: Scope) -> Levels | None:
    """The categories of `by=`, where they are known apart from the rows."""
    if column.ndim > 2:
        if not (parts := columns_in(by)):
            return None
        columns = [evaluate(part, scope) for part in parts]
        levels = [_levels(part, x, scope) for part, x in zip(parts, columns, strict=True)]
        return categories.crossed(columns, levels)
    if not isinstance(by, Grouping):
        return categories.levels_of(column)
    given = evaluate(by.levels, scope)
    values = shared(np.asarray(span(constant(1), given) if by.kind == "size" else given))
    stated = Levels(values, ordered=by.kind == "order")
    return categories.levels_of(column, stated, binding=by.kind != "size")


def _distribution(
    call: Expression, scope: Scope, resize: Callable[[Shape], Shape] = lambda size: size
) -> Applied:
    assert isinstance(call, Call)
    size = _size(call, scope, resize)
    if call.name not in COMPOUNDS:
        return _plain(call, scope, size)
    numbers, components = split(call)
    arguments = *(_numbers(x, scope) for x in numbers), *(_component(x, scope) for x in components)
    return COMPOUNDS[call.name].build(*arguments, size=size, **_bounds(call, scope))


def _plain(call: Call, scope: Scope, size: Shape | None = None) -> Distribution:
    arguments = [_numbers(argument, scope) for argument in call.arguments]
    return Distribution(DISTRIBUTIONS[call.name], arguments, size, **_bounds(call, scope))


def _component(call: Expression, scope: Scope) -> Distribution:
    """A part of a compound, checked here so that an error has the part's own place."""
    assert isinstance(call, Call)
    with _placing_errors(call):
        (component := _plain(call, scope)).shape()
    return component


def _bounds(call: Call, scope: Scope) -> dict[str, Array]:
    return {key: _numbers(value, scope) for key, value in call.keywords if key != "size"}


def _size(call: Call, scope: Scope, resize: Callable[[Shape], Shape]) -> Shape | None:
    if (size := dict(call.keywords).get("size")) is None:
        return None
    lengths = counts(with_dimensions(_numbers(size, scope), 0, 1), "`size`")
    return resize(tuple(np.atleast_1d(lengths).tolist()))


def _index(node: Index, scope: Scope) -> Array:
    value = evaluate(node.target, scope)
    shape, labels = shape_of(value), labels_of(value)
    if len(node.indices) > len(shape):
        advice = "" if shape else " Its statement may lack `size=`."
        raise BadValue(f"Too many indices for {describe(shape)}.{advice}")
    indices = []
    for index, length in zip(node.indices, shape, strict=False):
        if isinstance(index, Slice):
            first = _numbers(index.first, scope) if index.first else constant(1)
            last = _numbers(index.last, scope) if index.last else constant(length)
            indices.append(span(first, last))
        elif is_text(picked := _argument(index, scope, bool(labels))) and labels:
            indices.append(positions_among(labels, picked))
        else:
            indices.append(np.asarray(picked))
    try:
        result = select(np.asarray(value), indices)
    except BadValue as error:
        advice = f' A number is a position. For a label, write `["{labels[0]}"]`.' if labels else ""
        raise BadValue(f"{error}{advice}") from None
    marks = marks_of(value)
    row = marks.row if result.ndim == 2 else None
    if len(shape) > 1 and result.ndim == 2 and all(i.ndim == 1 for i in indices[: len(shape) - 1]):
        row = row_of(node.target)
    if len(indices) == len(shape) and isinstance(node.indices[-1], Name):
        row = None  # `b[2, g]` has an element for each element of `g`, as `b[g, 2]` has.
    empty = select(empty_in(value), indices) if any_empty([value]) else None
    return marked(result, row=row, empty=empty, levels=marks.levels)


@contextmanager
def _placing_errors(node: Expression) -> Iterator[None]:
    """Gives a refusal its place. NumPy and SciPy refuse with `ValueError`."""
    try:
        with np.errstate(all="ignore", over="call", call=overflow.note):
            yield
    except (BadValue, ValueError, OverflowError) as error:
        subject = ""
        if isinstance(node, Call):
            first = node.arguments[0] if node.name == "codes" else None
            subject = f"In `codes({first})`: " if isinstance(first, Name) else f"In `{node.name}`: "
        elif isinstance(node, Index) and isinstance(node.target, Name):
            subject = f"In `{node.target}[...]`: "
        message = str(error) if str(error).endswith((".", "?")) else f"{error}."
        kind = OutOfRange if isinstance(error, BadParameter | ValueError) else DefinitionError
        raise node.place.error(subject + message, kind) from None
    except MemoryError:
        raise node.place.error(limits.OUT_OF_MEMORY) from None
