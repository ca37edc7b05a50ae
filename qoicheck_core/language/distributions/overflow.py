"""Parameters that a wide prior has pushed to the end of the floating-point numbers.

Stan refuses an infinite mean, or a scale of 0, and so does the language. Within `tolerating`, a
draw takes the distribution's limit instead, or is NaN where there is none.
"""

from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from qoicheck_core.base.arrays import Array

HUGE = 1e300  # It stands in for infinity, and its inverse for 0.
_EXTREME = 1e250  # A draw beyond it owes its size to that stand-in.
_MANY_DRAWS = 100
_NONE = np.array(False)  # The mask of a fault that no element has.


@dataclass
class Overflow:
    """A record of overflows. Until one has `happened`, NaN is a mistake, such as `sqrt(-1)`."""

    happened: bool = False
    parameters: set[str] = field(default_factory=set)


_CURRENT: ContextVar[Overflow | None] = ContextVar("overflow", default=None)


def tolerating(overflow: Overflow) -> AbstractContextManager[Any]:
    """A context in which overflowed parameters are recorded in `overflow`, and not refused."""
    return _CURRENT.set(overflow)


def is_tolerated() -> bool:
    return _CURRENT.get() is not None


def note(*_: object) -> None:
    """Records that a number overflowed. It serves as NumPy's callback too."""
    if overflow := _CURRENT.get():
        overflow.happened = True


def explains(
    name: str, draws: int, *, rounded: Array, infinite: Array = _NONE, undefined: Array = _NONE
) -> bool:
    """Whether an overflow explains a parameter's faults, each a mask whose first axis is the draw.

    It does not explain a value that no draw changes, or one that is on the edge in every draw.
    """
    if (overflow := _CURRENT.get()) is None or len(rounded) < draws:
        return False
    if len(rounded) >= _MANY_DRAWS and rounded.all(axis=0).any():
        return False
    overflow.happened |= bool(rounded.any() or infinite.any())
    if undefined.any() and not overflow.happened:
        return False
    overflow.parameters.add(name)
    return True


def in_the_limit(drawn: Array, limits: Array) -> Array:
    """The draws, given how many of each one's parameters were at a limit. Two leave it NaN."""
    size = np.abs(drawn)
    limit = np.where(size > _EXTREME, drawn * np.inf, np.where(size < 1 / _EXTREME, 0, drawn))
    return np.where(limits > 1, np.nan, np.where(limits > 0, limit, drawn))
