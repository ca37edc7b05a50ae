"""A replicate's values as the data that the program declares."""

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pydantic_core

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.arrays import (
    BadValue,
    align,
    constant,
    count,
    describe,
    is_text,
    real,
    show,
)
from qoicheck_core.language.evaluator import Scope, evaluate
from qoicheck_core.language.labels import why_text
from qoicheck_core.language.parser import parse_expression
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.language.syntax import Expression, Statement
from qoicheck_core.stan.program import Declaration, Program
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.syntax.types import Scope as Types
from qoicheck_core.stan.translation import Translator, Untranslatable

_LARGEST_INT = 2**31 - 1


class DataRejected(Exception):
    """Stan cannot take this value for the name."""

    def __init__(self, declared: Declaration, reason: str) -> None:
        field = declared.place.field
        where = field if field.startswith("includes") else f"the {field}"
        super().__init__(
            f"Stan rejects `{declared.name}`, which line {declared.place.line} of {where} "
            f"declares: {reason.rstrip('.')}."
        )
        self.name = declared.name


def stan_data(program: Program, values: Mapping[str, Array]) -> dict[str, Array]:
    """Converts to the declared types where nothing is lost. The result has no draw axis."""
    return {
        name: _typed(declared, _shaped(declared, _numbers(declared, values[name]), values))
        for name, declared in program.data.items()
    }


def to_json(values: Mapping[str, Array]) -> str:
    return pydantic_core.to_json({name: x.tolist() for name, x in values.items()}).decode()


def rows_per_parameter(program: Program, data: Mapping[str, Array]) -> float:
    """Roughly: a size that only Stan can compute counts as 1."""
    values = {name: constant(x) for name, x in data.items() if not x.ndim}
    sizes = ([n or 1 for n in _sizes(d, values)] for d in program.parameters.values())
    rows = max((len(x) for x in data.values() if x.ndim), default=0)
    return rows / sum(map(math.prod, sizes))


def _numbers(declared: Declaration, value: Array) -> Array:
    if is_text(value):
        reason = f"it holds text, such as {why_text(value)}. `codes` turns labels into numbers"
        raise DataRejected(declared, reason)
    return real(value)[0]


def _shaped(declared: Declaration, value: Array, values: Mapping[str, Array]) -> Array:
    """stanli checks only the number of elements, so it would misread a transposed matrix."""
    sizes = _sizes(declared, values)
    known = tuple(size for size in sizes if size is not None)
    if len(known) == len(sizes) and value.size == np.prod(known) <= 1:
        return value.reshape(known)
    if value.ndim == len(sizes) and all(
        n in (None, m) for n, m in zip(sizes, value.shape, strict=True)
    ):
        return value
    wanted = describe(known) if len(known) == len(sizes) else f"[{', '.join(declared.sizes)}]"
    advice = "" if value.ndim else ". Draw it with `size=`, or repeat it with `rep`"
    raise DataRejected(declared, f"it must be {wanted}, but is {describe(value.shape)}{advice}")


def broken_bound(declared: Declaration, values: Mapping[str, Array]) -> str | None:
    """Says so if the name's value lies outside the bounds that the program declares for it."""
    for side, bound in declared.type.bounds.items():
        value, limit = values.get(declared.name), _evaluated(bound, declared.scope, values)
        with suppress(BadValue):
            if value is not None and limit is not None:
                value, limit = align(real(value), limit)
                if (value < limit if side == "lower" else value > limit).any():
                    return f"`{declared.name}` is declared with `{side}={printed(bound)}`"
    return None


def _sizes(declared: Declaration, values: Mapping[str, Array]) -> list[int | None]:
    def size(expression: tree.Expression) -> int | None:
        with suppress(BadValue):
            found = _evaluated(expression, declared.scope, values)
            return None if found is None else count(found, "A size")
        return None

    return [*map(size, declared.type.shape)]


def _evaluated(node: tree.Expression, types: Types, values: Mapping[str, Array]) -> Array | None:
    """A Stan expression's value, or None where it needs more of Stan than the language has."""
    with suppress(Untranslatable, DefinitionError, KeyError):
        expression = _parsed(Translator(types).text(node))
        return evaluate(expression, Scope(lambda name: values[str(name)]))
    return None


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Expression:
    expression = parse_expression(text, "model")
    check_statement(Statement(expression.place, "value", expression))
    return expression


def _typed(declared: Declaration, value: Array) -> Array:
    if declared.type.base != "int":
        return value
    for wrong, rule in (
        (value != np.floor(value), "an int must be a whole number"),
        (np.abs(value) > _LARGEST_INT, f"Stan's integers end at {_LARGEST_INT:,}"),
    ):
        if wrong.any():
            raise DataRejected(declared, f"{rule}, but it holds {show(value[wrong][0])}")
    return value.astype(np.int64)
