"""What a value carries beside its numbers. NumPy drops it, and the evaluator passes it on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qoicheck_core.base.arrays import Array

type Labels = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Levels:
    """The categories that a column could hold. They are sorted unless they are `ordered`."""

    values: Array
    ordered: bool = False
    drawn: bool = False


@dataclass(frozen=True, eq=False)
class Marks:
    labels: Labels | None = None  # Of the elements of a `by=` summary.
    empty: Array | None = None  # Where an element rests on a category without rows.
    levels: Levels | None = None
    row: str | None = None  # Why Stan may take the vector for a row: see `orientation.py`.


class Marked(np.ndarray):
    """An array that carries `Marks`."""

    marks = NONE = Marks()

    def __getitem__(self, key: Any) -> Any:
        """The items as a plain array, so that no other library is handed this class."""
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Array, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array


def marks_of(value: Array) -> Marks:
    return value.marks if isinstance(value, Marked) else Marked.NONE


def marked(value: Array, **changes: Any) -> Array:
    """The value with these marks as well as its own. `None` removes one."""
    own = marks_of(value)
    for name, mark in changes.items():
        if getattr(own, name) is not mark:
            result = value.view(Marked)
            result.marks = Marks(**vars(own) | changes)
            return result
    return value


def along_draws(f: Callable[..., Array], *values: Array) -> Array:
    """What `f` makes of the values' draws, with the marks that they share."""
    result, marks = f(*values), [marks_of(value) for value in values]
    if all(own is Marked.NONE for own in marks):
        return result
    empty = f(*map(empty_in, values)) if any_empty(values) else None
    return marked(result, **vars(marks[0]) | {"empty": empty})


def empty_in(value: Array) -> Array:
    """A mask of the elements that rest on a category without rows."""
    empty = marks_of(value).empty
    return np.broadcast_to(False if empty is None else empty, value.shape)


def any_empty(values: Sequence[Array]) -> bool:
    return any(marks_of(value).empty is not None for value in values)
