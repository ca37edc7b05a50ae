"""What every distribution shares: checked parameters, and the rule for shapes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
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
from qoicheck_core.language.distributions import overflow
from qoicheck_core.language.distributions.overflow import HUGE


@dataclass(frozen=True)
class Domain:
    """The values that a parameter may take. `dimensions` are those of one value.

    The rest is for an overflow, which leads to a value on the `edge`. It is clipped to `nearest`.
    Without that the draw is undefined, and a `spare` value of the last axis's length stands in.
    """

    text: str
    holds: Callable[[Array], Any]
    dimensions: int = 0
    whole: bool = False
    edge: Callable[[Array], Any] = np.isinf
    nearest: tuple[float, float] | None = None
    spare: Callable[[int], Any] = lambda _: 1

    def anywhere(self, mask: Array, value: Array) -> Array:
        """Whether a mask by element holds anywhere in each of the value's vectors or matrices."""
        return mask.any(axis=tuple(range(value.ndim - self.dimensions, mask.ndim)))


def _is_whole(x: Array) -> Array:
    return (x == np.floor(x)) & (np.abs(x) < 2.0**62)


REAL = Domain("finite", np.isfinite, nearest=(-HUGE, HUGE))
LOGIT = Domain("a number", lambda x: ~np.isnan(x))
POSITIVE = Domain(
    "positive and finite",
    lambda x: (x > 0) & (x < np.inf),
    edge=lambda x: x >= 0,
    nearest=(1 / HUGE, HUGE),
)
RATE = Domain(
    "finite and not negative",
    lambda x: (x >= 0) & (x < np.inf),
    edge=np.isposinf,
    nearest=(0, HUGE),
)
PROBABILITY = Domain("from 0 to 1", lambda x: (x >= 0) & (x <= 1), edge=np.isnan)
PROPORTION = Domain(
    "strictly between 0 and 1",
    lambda x: (x > 0) & (x < 1),
    edge=PROBABILITY.holds,
    nearest=(1 / HUGE, 1 - 2**-53),
    spare=lambda _: 0.5,
)
INTEGER = Domain("a whole number", _is_whole, whole=True, edge=lambda x: np.abs(x) >= 2.0**62)
COUNT = Domain(
    "a whole number from 0",
    lambda x: _is_whole(x) & (x >= 0),
    whole=True,
    edge=lambda x: x >= 2.0**62,
)


@dataclass(frozen=True)
class Checked:
    """Parameters, and the shape that they are repeated over.

    `limits` has a mask for each that overflowed: 1 where it is at a limit, 2 where it is undefined.
    """

    values: list[Array]
    shape: Shape
    limits: list[Array]


@dataclass(frozen=True)
class Family:
    """A distribution. `sample(rng, shape, *parameters)` draws at each position of `shape`."""

    parameters: Mapping[str, Domain]
    sample: Callable[..., Array]
    log_density: Callable[..., Array] | None
    dimensions: int = 0  # Of one outcome: 1 for a simplex, 2 for a correlation matrix.

    def checked(self, values: Sequence[Array], draws: int) -> Checked:
        checked, shapes, limits = [], [], []
        for (name, domain), value in zip(self.parameters.items(), map(real, values), strict=True):
            shapes.append(leading(value, domain.dimensions, f"`{name}`"))
            if not domain.holds(value).all():
                value, limit = _overflowed(name, domain, value, draws)
                limits.append(limit)
            checked.append(value.astype(np.int64) if domain.whole else value)
        return Checked(checked, common_shape(*shapes), limits)

    def lifted(self, values: Sequence[Array], shape: Shape) -> list[Array]:
        """The parameters, ready to broadcast over `shape`."""
        domains = self.parameters.values()
        return [lift(v, len(shape) + d.dimensions) for v, d in zip(values, domains, strict=True)]


def _overflowed(name: str, domain: Domain, value: Array, draws: int) -> tuple[Array, Array]:
    """A value within the domain and its mask for `Checked.limits`, or else the refusal."""
    wrong = ~domain.holds(value)
    by_element = wrong.shape == value.shape
    undefined, infinite = (
        f(value) if by_element else domain.anywhere(f(value), value) for f in (np.isnan, np.isinf)
    )
    shown, infinite = wrong & ~undefined & ~domain.edge(value), wrong & infinite
    if not shown.any():
        shown = wrong
        rounded = wrong & ~undefined & (np.abs(value) <= 1 if by_element else ~infinite)
        beyond = wrong & ~rounded & ~undefined
        if overflow.explains(name, draws, rounded=rounded, infinite=beyond, undefined=undefined):
            wrong = domain.anywhere(wrong, value)
            if domain.nearest and not domain.dimensions:
                value = np.where(wrong, np.clip(value, *domain.nearest), value)
            else:
                undefined = wrong
            spared = undefined.reshape(*undefined.shape, *[1] * domain.dimensions)
            return np.where(spared, domain.spare(value.shape[-1]), value), 1 * wrong + undefined
    found = f", but is {show(value[shown][0])}" if by_element else ""
    is_flat = len(value) < draws and infinite.any()
    advice = " An improper distribution cannot be used." if is_flat else ""
    raise BadParameter(f"`{name}` must be {domain.text}{found}.{advice}")


def leading(value: Array, dimensions: int, what: str) -> Shape:
    """The shape before the dimensions that make up one vector or matrix."""
    if value.ndim - 1 < dimensions:
        wanted = "a vector" if dimensions == 1 else "a matrix"
        raise BadValue(f"{what} must be {wanted}, but is {describe(shape_of(value))}.")
    return value.shape[1 : value.ndim - dimensions]


def sized(batch: Shape, size: Shape | None, draws: int) -> Shape:
    """The shape to draw. `size=` gives its leading dimensions, and may restate the parameters'."""
    if size is None or size == batch[: len(size)]:
        shape = batch
    elif batch and size[-len(batch) :] == batch:
        shape = size
    else:
        shape = size + batch
    check_size((draws, *shape))
    return shape
