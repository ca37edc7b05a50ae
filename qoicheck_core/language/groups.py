"""The groups of `by=`, with the elements of each side by side."""

import weakref
from dataclasses import dataclass

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue, describe, shape_of, shared
from qoicheck_core.language.labels import as_labels, factorize
from qoicheck_core.language.marks import Labels


@dataclass(frozen=True)
class Groups:
    """The groups of a `by=`. Once `arranged`, each is a run of elements from its start."""

    labels: Labels
    order: Array | None  # None if the elements are in order already.
    starts: Array
    sizes: Array

    def arranged(self, x: Array) -> Array:
        return x if self.order is None else x.take(self.order, axis=1)


# A large grid is summarised a few draws at a time, each time by the same array.
_cache: dict[tuple[int, int], Groups] = {}


def groups_of(by: Array, length: int) -> Groups:
    key = id(by), length
    if key not in _cache:
        _cache[key] = _group(_columns(by, length))
        weakref.finalize(by, _cache.pop, key)
    return _cache[key]


def _columns(by: Array, length: int) -> Array:
    """The columns of `by=`, one in each row. Several are given as `[a, b]` or `cbind(a, b)`."""
    by, shape = np.asarray(by), shape_of(by)
    if len(shape) in (1, 2) and shape[-1] == length and all(shape[:-1]):
        return np.atleast_2d(shared(by))
    if len(shape) == 2 and shape[0] == length and shape[1]:
        return shared(by).T
    raise BadValue(f"`by=` is {describe(shape)}, but there are {length} elements to summarise.")


def _group(columns: Array) -> Groups:
    factors = [factorize(column) for column in columns]
    index = factors[0][1]
    for levels, within in factors[1:]:
        index = np.unique(index * len(levels) + within, return_inverse=True)[1]
    order = index.argsort(kind="stable")
    sizes = np.bincount(index)
    starts = sizes.cumsum() - sizes
    parts = [np.array(as_labels(levels), object)[i[order[starts]]] for levels, i in factors]
    labels = tuple(map(",".join, zip(*parts, strict=True)))
    if len(set(labels)) < len(labels):
        raise BadValue("Two groups get the same label, since their columns hold commas.")
    return Groups(labels, None if (np.diff(index) >= 0).all() else order, starts, sizes)
