"""What every distribution shares: checked parameters, and the rule for shapes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qoicheck_core.language.arrays import (
    Array,
    BadParameter,
    BadValue,
    Shape,
    check_size,
    common_shape,
    describe,
    lift,
    real,
    shape_of,
    show,
)


@dataclass(frozen=True)
class Domain:
    """The values that a parameter may take. `dimensions` are those of one value."""

    text: str
    holds: Callable[[Array], Any]
    dimensions: int = 0
    whole: bool = False


def _is_whole(x: Array) -> Array:
    return (x == np.floor(x)) & (np.abs(x) < 2.0**62)


REAL = Domain("finite", np.isfinite)
LOGIT = Domain("a number", lambda x: ~np.isnan(x))
POSITIVE = Domain("positive and finite", lambda x: (x > 0) & (x < np.inf))
RATE = Domain("finite and not negative", lambda x: (x >= 0) & (x < np.inf))
PROBABILITY = Domain("from 0 to 1", lambda x: (x >= 0) & (x <= 1))
PROPORTION = Domain("strictly between 0 and 1", lambda x: (x > 0) & (x < 1))
INTEGER = Domain("a whole number", _is_whole, whole=True)
COUNT = Domain("a whole number from 0", lambda x: _is_whole(x) & (x >= 0), whole=True)


@dataclass(frozen=True)
class Family:
    """`sample(rng, shape, *parameters)` gives one outcome for each position of `shape`."""

    parameters: Mapping[str, Domain]
    sample: Callable[..., Array]
    log_density: Callable[..., Array] | None
    dimensions: int = 0  # Of one outcome: 1 for a simplex, 2 for a correlation matrix.

    def checked(self, values: Sequence[Array]) -> tuple[list[Array], Shape]:
        """The parameters, and the shape that they are repeated over."""
        checked, shapes = [], []
        for (name, domain), value in zip(self.parameters.items(), map(real, values), strict=True):
            shapes.append(leading(value, domain.dimensions, f"`{name}`"))
            wrong = ~domain.holds(value)
            if wrong.any():
                found = f", but is {show(value[wrong][0])}" if wrong.shape == value.shape else ""
                raise BadParameter(f"`{name}` must be {domain.text}{found}.")
            checked.append(value.astype(np.int64) if domain.whole else value)
        return checked, common_shape(*shapes)

    def lifted(self, values: Sequence[Array], shape: Shape) -> list[Array]:
        domains = self.parameters.values()
        return [lift(v, len(shape) + d.dimensions) for v, d in zip(values, domains, strict=True)]


def leading(value: Array, dimensions: int, what: str) -> Shape:
    """The shape before the dimensions that make up one vector or matrix."""
    if value.ndim - 1 < dimensions:
        wanted = "a vector" if dimensions == 1 else "a matrix"
        raise BadValue(f"{what} must be {wanted}, but is {describe(shape_of(value))}.")
    return value.shape[1 : value.ndim - dimensions]


def sized(batch: Shape, size: Shape | None, draws: int) -> Shape:
    """`size=` gives the leading dimensions. It may restate those that the parameters have."""
    if size is None or size == batch[: len(size)]:
        shape = batch
    elif batch and size[-len(batch) :] == batch:
        shape = size
    else:
        shape = size + batch
    check_size((draws, *shape))
    return shape
