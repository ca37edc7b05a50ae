"""Functions that reduce all of a value's elements to a statistic."""

from collections.abc import Callable
from typing import Any

import numpy as np

from qoicheck_core.language.arrays import (
    Array,
    BadValue,
    common_shape,
    constant,
    flat,
    real,
    shape_of,
    shared,
    with_dimensions,
)
from qoicheck_core.language.functions.registry import function


def _summary(name: str, f: Callable[[Array], Any], fewest: int = 1) -> None:
    def apply(x: Array) -> Array:
        return f(flat(real(x))) if x[0].size >= fewest else constant(np.nan)

    function("Summaries", name)(apply)


def _centred(x: Array) -> Array:
    return x - x.mean(axis=1, keepdims=True)


_summary("sum", lambda x: x.sum(axis=1), fewest=0)
_summary("prod", lambda x: x.prod(axis=1), fewest=0)
_summary("any", lambda x: x.any(axis=1), fewest=0)
_summary("all", lambda x: x.all(axis=1), fewest=0)
_summary("mean", lambda x: x.mean(axis=1))
_summary("median", lambda x: np.median(x, axis=1))
_summary("min", lambda x: x.min(axis=1))
_summary("max", lambda x: x.max(axis=1))
_summary("sd", lambda x: x.std(axis=1, ddof=1), fewest=2)
_summary("variance", lambda x: x.var(axis=1, ddof=1), fewest=2)
_summary("skewness", lambda x: (_centred(x) ** 3).mean(axis=1) / x.var(axis=1) ** 1.5, fewest=2)


@function("Summaries")
def _quantile(x: Array, p: Array) -> Array:
    """R's default, type 7, which is also Stan's."""
    levels = shared(with_dimensions(p, 0, 1))
    if not ((levels >= 0) & (levels <= 1)).all():
        raise BadValue("A quantile's probability lies from 0 to 1.")
    if not x[0].size:
        return constant(levels * np.nan)
    return np.quantile(flat(real(x)), levels, axis=1).T


@function("Summaries")
def _cor(x: Array, y: Array) -> Array:
    common_shape(shape_of(x), shape_of(y))
    a, b = (_centred(with_dimensions(value, 1)) for value in (x, y))
    return (a * b).sum(axis=1) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
