"""Functions that learn from the fitted data, and apply what they learnt on a grid."""

from collections.abc import Callable

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import (
    BadValue,
    align,
    check_size,
    count,
    describe,
    flat,
    same_draws,
    shape_of,
    shared,
    with_dimensions,
)
from qoicheck_core.language.functions.registry import function
from qoicheck_core.language.labels import UnknownLabel, as_labels, factorize, positions_among
from qoicheck_core.language.marks import Levels, marked
from qoicheck_core.language.thin_plate import thin_plate

_DEFAULT_K = {1: 10, 2: 30}  # mgcv's.


class Basis(np.ndarray):
    """A smooth's columns: first the `linear` unpenalised ones."""

    linear: int | None = None


def part(value: Array, name: str) -> Array:
    """The `linear` or the `penalized` columns of a smooth's basis."""
    if not isinstance(value, Basis) or value.linear is None:
        raise BadValue(f"Only a `smooth` has `.{name}`, and this is {describe(shape_of(value))}.")
    columns = np.asarray(value)
    return columns[..., : value.linear] if name == "linear" else columns[..., value.linear :]


@function("Learnt", takes_text=True)
def _codes(
    column: Array, /, *, levels: Array | None = None, order: Array | None = None
) -> Callable[[Array], Array]:
    if order is None:
        known = as_labels(factorize(shared(flat(column if levels is None else levels)))[0])
    elif levels is None:
        known = tuple(dict.fromkeys(as_labels(shared(flat(order)))))
    else:
        raise BadValue("Give `levels=` or `order=`, not both.")

    numbers = Levels(np.arange(1.0, len(known) + 1))

    def apply(labels: Array) -> Array:
        try:
            return marked(positions_among(known, labels), levels=numbers)
        except UnknownLabel as error:
            if levels is None and order is None:
                raise BadValue(f"{error} Give all the labels as `levels=`.") from None
            raise

    return apply


@function("Learnt")
def _smooth(x: Array, z: Array | None = None, /, *, k: Array | None = None) -> Callable[..., Array]:
    fitted = shared(_points(with_dimensions(x, 1), *([] if z is None else [z])))
    dimensions = fitted.shape[1]
    spline = thin_plate(fitted, _DEFAULT_K[dimensions] if k is None else count(k, "`k`"))

    def apply(*covariates: Array) -> Array:
        points = _points(*covariates)
        shape = check_size((*points.shape[:2], spline.columns))
        basis = spline.at(points.reshape(-1, dimensions)).reshape(shape).view(Basis)
        basis.linear = dimensions
        return basis

    return apply


def _points(*covariates: Array) -> Array:
    """The covariates as one array: draw by row by covariate."""
    columns = [flat(c) for c in align(*(with_dimensions(c, 0, 1) for c in covariates))]
    points = np.stack(np.broadcast_arrays(*same_draws(*columns)), axis=2)
    if not np.isfinite(points).all():
        raise BadValue("A covariate must be finite.")
    return points
