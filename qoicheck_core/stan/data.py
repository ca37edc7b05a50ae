"""A replicate's values as the data that the program declares."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache

import numpy as np

from qoicheck_core.errors import DefinitionError
from qoicheck_core.language.arrays import Array, BadValue, count, describe, real, show
from qoicheck_core.language.evaluator import evaluate
from qoicheck_core.language.parser import parse_expression
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.language.syntax import Expression, Statement
from qoicheck_core.stan.program import Declaration, Program

_LARGEST_INT = 2**31 - 1


class DataRejected(Exception):
    """Stan cannot take this value for the name."""

    def __init__(self, declared: Declaration, reason: str) -> None:
        super().__init__(
            f"Stan rejects `{declared.name}`, which line {declared.place.line} of the model "
            f"declares: {reason.rstrip('.')}."
        )
        self.name = declared.name


def stan_data(program: Program, values: Mapping[str, Array]) -> dict[str, Array]:
    """Converts to the declared types where nothing is lost. The result has no draw axis."""
    return {
        name: _typed(declared, _shaped(declared, real(values[name])[0], values))
        for name, declared in program.data.items()
    }


def _shaped(declared: Declaration, value: Array, values: Mapping[str, Array]) -> Array:
    """stanli checks only the number of elements, so it would misread a transposed matrix."""
    sizes = [_size(text, values) for text in declared.sizes]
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


@cache
def _size_expression(text: str) -> Expression:
    expression = parse_expression(text.replace("%/%", "/").replace("/", "%/%"), "model")
    check_statement(Statement(expression.place, "size", expression))
    return expression


def _size(text: str, values: Mapping[str, Array]) -> int | None:
    """None where the size needs more of Stan than the language has."""
    with suppress(DefinitionError, BadValue, KeyError):
        return count(evaluate(_size_expression(text), lambda name: values[str(name)]), "A size")
    return None


def _typed(declared: Declaration, value: Array) -> Array:
    if declared.type != "int":
        return value
    for wrong, rule in (
        (value != np.floor(value), "an int must be a whole number"),
        (np.abs(value) > _LARGEST_INT, f"Stan's integers end at {_LARGEST_INT:,}"),
    ):
        if wrong.any():
            raise DataRejected(declared, f"{rule}, but it holds {show(value[wrong][0])}")
    return value.astype(np.int64)
