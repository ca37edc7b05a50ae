"""Functions that reduce a value's elements to a statistic, weighted or by group."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadValue,
    align,
    common_shape,
    describe,
    flat,
    real,
    same_draws,
    shape_of,
    shared,
    with_dimensions,
)
from qoicheck_core.language.functions.registry import function
from qoicheck_core.language.groups import Groups, groups_of
from qoicheck_core.language.labels import labelled
from qoicheck_core.statistics.ranks import sorted_quantile


@dataclass(frozen=True)
class _Reducer:
    """Reduces draw-by-element arrays to draw-by-group ones. Without `groups` there is one."""

    length: int
    groups: Groups | None
    weights: Array | None

    def reduce(self, f: np.ufunc, x: Array, neutral: float) -> Array:
        """Each group reduced by `f`. An element whose weight is 0 counts as `neutral`."""
        if self.weights is not None and not self.weights.all():
            x = np.where(self.weights != 0, x, neutral)
        if self.groups and self.length:
            return f.reduceat(x, self.groups.starts, axis=1)
        return x if self.groups else f.reduce(x, axis=1, keepdims=True, initial=neutral)

    def sum(self, x: Array) -> Array:
        return self.reduce(np.add, x if self.weights is None else x * self.weights, 0)

    @cached_property
    def total(self) -> Array:
        if self.weights is not None:
            return self.reduce(np.add, self.weights, 0)
        return real(self.groups.sizes if self.groups else np.array([self.length]))[np.newaxis]

    def mean(self, x: Array) -> Array:
        return self.sum(x) / self.total

    def centred(self, x: Array) -> Array:
        mean = self.mean(x)
        return x - (mean.repeat(self.groups.sizes, axis=1) if self.groups else mean)

    def variance(self, x: Array) -> Array:
        """The variance, weighted as by R's `cov.wt`: equal weights of any size change nothing."""
        weights = self.weights
        count = self.total if weights is None else self.reduce(np.add, real(weights > 0), 0)
        lost = 1 if weights is None else self.mean(weights)
        spread = self.sum(self.centred(x) ** 2) / np.maximum(self.total - lost, 0)
        return np.where(count == 1, 0.0, spread)  # As in Stan.

    def skewness(self, x: Array) -> Array:
        centred = self.centred(x)
        squares = centred**2  # NumPy's cube is ten times slower than a product.
        return self.mean(squares * centred) / self.mean(squares) ** 1.5

    def extreme(self, f: np.ufunc, x: Array, neutral: float) -> Array:
        """The minimum or maximum: infinite of no elements, as in Stan, and NaN of no weight."""
        found = self.reduce(f, x, neutral)
        return found if self.weights is None else np.where(self.total > 0, found, np.nan)

    def quantile(self, x: Array, p: float) -> Array:
        starts = self.groups.starts[1:] if self.groups else np.empty(0, int)
        if self.weights is None:
            parts = [_quantile_of(part, p) for part in np.split(x, starts, axis=1)]
        else:
            split = (np.split(v, starts, axis=1) for v in same_draws(x, self.weights))
            parts = [_weighted_quantile(part, w, p) for part, w in zip(*split, strict=True)]
        return np.stack(parts, axis=1)[:, : self.total.shape[1]]


def _quantile_of(x: Array, p: float) -> Array:
    """Each row's quantile by type 7, as in R and Stan. NumPy sorts faster than it takes one."""
    if not x.size:
        return np.full(len(x), np.nan)
    ordered = np.sort(x)
    return np.where(np.isnan(ordered[:, -1]), np.nan, sorted_quantile(ordered, p))


def _weighted_quantile(x: Array, weights: Array, p: float) -> Array:
    """Inverts the weighted ECDF, and averages where that is flat at p: R's type 2."""
    if not x.size:
        return np.full(len(x), np.nan)
    order = x.argsort(axis=1)
    x, cumulative = (np.take_along_axis(v, order, axis=1) for v in (x, weights))
    share = cumulative.cumsum(axis=1)
    share = share / share[:, -1:]
    low = ((share >= p - 1e-12) & (share > 0)).argmax(axis=1)
    high = ((share > p + 1e-12) | (share == 1)).argmax(axis=1)
    draws = np.arange(len(x))
    undefined = np.isnan(x[:, -1] * 0 + share[:, -1]) & ~np.isinf(x[:, -1])
    return np.where(undefined, np.nan, (x[draws, low] + x[draws, high]) / 2)


def _summarise(
    f: Callable[..., Array], values: list[Array], by: Array | None, weights: Array | None
) -> Array:
    if weights is not None:
        if shape_of(weights) not in ((), shape_of(values[0])):
            found, wanted = (describe(shape_of(value)) for value in (weights, values[0]))
            raise BadValue(f"`weights=` is {found}, but the values are {wanted}.")
        if ((weights := real(weights)) < 0).any():
            raise BadValue("A weight must not be negative.")
        aligned, _ = align(weights, values[0])
        weights = flat(np.broadcast_to(aligned, (len(weights), *shape_of(values[0]))))
    values = [flat(real(value)) for value in values]
    length = values[0].shape[1]
    if by is None:
        return f(_Reducer(length, None, weights), *values)[:, 0]
    groups = groups_of(by, length)
    reducer = _Reducer(length, groups, None if weights is None else groups.arranged(weights))
    return labelled(f(reducer, *map(groups.arranged, values)), groups.labels)


def _weighted(name: str, f: Callable[[_Reducer, Array], Array]) -> None:
    function("Summaries", name)(lambda x, *, by=None, weights=None: _summarise(f, [x], by, weights))


def _unweighted(name: str, f: Callable[[_Reducer, Array], Array]) -> None:
    function("Summaries", name)(lambda x, *, by=None: _summarise(f, [x], by, None))


_weighted("sum", _Reducer.sum)
_weighted("mean", _Reducer.mean)
_weighted("median", lambda reducer, x: reducer.quantile(x, 0.5))
_weighted("min", lambda reducer, x: reducer.extreme(np.minimum, x, np.inf))
_weighted("max", lambda reducer, x: reducer.extreme(np.maximum, x, -np.inf))
_weighted("sd", lambda reducer, x: np.sqrt(reducer.variance(x)))
_weighted("variance", _Reducer.variance)
_weighted("skewness", _Reducer.skewness)
_unweighted("prod", lambda reducer, x: reducer.reduce(np.multiply, x, 1))
_unweighted("any", lambda reducer, x: reducer.reduce(np.logical_or, x != 0, False))
_unweighted("all", lambda reducer, x: reducer.reduce(np.logical_and, x != 0, True))


@function("Summaries")
def _quantile(
    x: Array, p: Array, *, by: Array | None = None, weights: Array | None = None
) -> Array:
    levels = shared(with_dimensions(p, 0, 1))
    if not (((levels >= 0) & (levels <= 1)).all() and levels.size):
        raise BadValue("A quantile's probability lies from 0 to 1.")
    if levels.ndim and by is not None:
        raise BadValue("With `by=`, give one probability.")

    def at(level: float) -> Array:
        return _summarise(lambda reducer, v: reducer.quantile(v, level), [x], by, weights)

    return np.stack([at(level) for level in levels], axis=1) if levels.ndim else at(float(levels))


@function("Summaries")
def _cor(x: Array, y: Array, *, by: Array | None = None, weights: Array | None = None) -> Array:
    def correlation(reducer: _Reducer, a: Array, b: Array) -> Array:
        a, b = reducer.centred(a), reducer.centred(b)
        return reducer.sum(a * b) / np.sqrt(reducer.sum(a * a) * reducer.sum(b * b))

    common_shape(shape_of(x), shape_of(y))
    return _summarise(correlation, [with_dimensions(v, 1) for v in (x, y)], by, weights)
