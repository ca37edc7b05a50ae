"""Gives a `by=` summary an element for each category, also one that has no rows."""

import math
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import is_text, lift, shared
from qoicheck_core.language.labels import as_labels, factorize, labels_of
from qoicheck_core.language.marks import Labels, Levels, any_empty, empty_in, marked, marks_of

_EMPTY_SUMMARY = {"sum": 0.0, "prod": 1.0, "any": False, "all": True}
_FALSE_AND_TRUE = Levels(np.array([0.0, 1]), drawn=True)


def support(distribution: str, argument: Callable[[int], Array]) -> Levels | None:
    """The values that a distribution over categories can give. None for other distributions."""
    match distribution:
        case "bernoulli" | "bernoulli_logit":
            first, last = 0, 1
        case "categorical" | "categorical_logit":
            first, last = 1, argument(0).shape[-1]
        case "ordered_logistic":
            first, last = 1, argument(1).shape[-1] + 1
        case "discrete_range":
            low, high = argument(0), argument(1)
            if len(low) > 1 or len(high) > 1 or not low.size * high.size:
                return None
            first, last = low.min(), high.max()
        case "resample":
            x = argument(0)
            return Levels(x[0], drawn=True) if x.ndim == 2 and len(x) == 1 else None
        case _:
            return None
    few = last - first < limits.COMPARISONS
    return Levels(np.arange(first, last + 1.0), drawn=True) if few else None


def levels_of(
    column: Array, stated: Levels | None = None, *, binding: bool = True
) -> Levels | None:
    """A column's levels: those `stated`, unless they are not `binding` and it may hold others."""
    own = _FALSE_AND_TRUE if column.dtype == bool else marks_of(column).levels
    if stated is None or own is None:
        return stated or own
    if binding or set(_labels(own)) <= set(_labels(stated)):
        return Levels(stated.values, stated.ordered, own.drawn)
    return own


def crossed(columns: Sequence[Array], levels: Sequence[Levels | None]) -> Levels | None:
    """Every combination of levels. None if no column is drawn: the rows then show them all."""
    if not any(own and own.drawn for own in levels):
        return None
    each = [_labels(own or Levels(shared(x))) for x, own in zip(columns, levels, strict=True)]
    if math.prod(map(len, each)) > limits.COMPARISONS:
        return None
    return Levels(np.array([*map(",".join, product(*each))], object), ordered=True)


def _labels(levels: Levels) -> Labels:
    """The levels' labels, in their order."""
    values = levels.values.ravel()
    if levels.ordered:
        return tuple(dict.fromkeys(as_labels(values)))
    return as_labels(factorize(values)[0])


def with_all_levels(summary: str, value: Array, levels: Levels) -> Array:
    """The summary in the levels' order. Labels beyond them go last, and then none is added."""
    listed, present = _labels(levels), labels_of(value) or ()
    if listed == present:
        return value
    place = {label: i for i, label in enumerate(listed)}
    if not place.keys() >= set(present):
        if not levels.ordered:
            return value
        taken = sorted(range(len(present)), key=lambda i: place.get(present[i], len(place)))
        return marked(np.asarray(value)[:, taken], labels=tuple(present[i] for i in taken))
    positions = [place[label] for label in present]
    result = np.full((len(value), len(listed)), _EMPTY_SUMMARY.get(summary, np.nan))
    empty = np.ones(result.shape, bool)
    result[:, positions], empty[:, positions] = value, False
    return marked(result, labels=listed, empty=empty if len(present) < len(listed) else None)


def without_empty(summary: str, values: list[Array]) -> list[Array]:
    """A summary's arguments without empty categories. A sum or product must keep every term."""
    paired = values[: 2 if summary == "cor" else 1]
    if summary in ("sum", "prod") or not any_empty(paired) or not any(map(labels_of, paired)):
        return values
    if any(x.shape[1:] != paired[0].shape[1:] for x in paired):
        return values
    kept = ~np.any([shared(empty_in(x)) for x in paired], axis=0)
    return [np.asarray(x)[:, kept] for x in paired] + values[len(paired) :]


def propagate_empty(result: Array, operands: Sequence[Array], *, by_element: bool) -> Array:
    """The result, marked where it rests on an empty category."""
    if not any_empty(operands) or is_text(result):
        return result
    empty = np.zeros(result.shape, bool)
    for mask in map(empty_in, operands):
        own = mask if by_element else mask.any(axis=tuple(range(1, mask.ndim)))
        empty |= lift(own, result.ndim - 1)
    if not by_element:
        empty = empty_in(result) | empty & np.isnan(result)
    return marked(result, empty=empty)


def is_absent(value: Array) -> Array:
    """A mask of the elements that have no number because a category is empty."""
    return empty_in(value) & np.isnan(value)
