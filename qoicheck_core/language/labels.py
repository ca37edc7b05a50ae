"""Labels: the distinct values of a column, and vectors whose elements carry them."""

from collections.abc import Iterable, Sequence

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import suggestion
from qoicheck_core.language.arrays import BadValue, Shape, is_text, real, show
from qoicheck_core.language.marks import Labels, marked, marks_of


def labelled(value: Array, labels: Labels | None) -> Array:
    return value if labels is None else marked(value, labels=labels)


def labels_of(value: Array) -> Labels | None:
    return marks_of(value).labels


def element_names(shape: Shape, labels: Labels | None) -> Sequence[str]:
    """Each element's label or indices, last index fastest. A single number's name is empty."""
    return labels or [",".join(str(i + 1) for i in at) for at in np.ndindex(shape)]


def common_labels(values: Iterable[Array]) -> Labels | None:
    """The labels that the values share. Others are refused, as elements pair by position."""
    distinct = list(dict.fromkeys(filter(None, map(labels_of, values))))
    if len(distinct) > 1:
        first, second = distinct[:2]
        odd = next((a for a in (*first, *second) if (a in first) != (a in second)), first[0])
        raise BadValue(
            f"The labels differ: only one of the two has `{odd[:40]}`. "
            "`to_vector` drops the labels, to pair elements by position."
        )
    return distinct[0] if distinct else None


def factorize(column: Array) -> tuple[Array, Array]:
    """The sorted distinct values, and each element's position among them."""
    if not is_text(column):
        if np.isnan(column := real(column)).any():
            raise BadValue("NaN cannot be a label.")
        return np.unique(column + 0.0, return_inverse=True)  # Adding 0 turns -0 into 0.
    cells = column.tolist()
    # `[state, age]` holds numbers among its text, and they keep their order.
    levels = sorted(set(cells), key=lambda cell: (isinstance(cell, str), cell))
    position = {level: i for i, level in enumerate(levels)}
    return np.array(levels, object), np.fromiter(map(position.__getitem__, cells), np.intp)


def as_labels(levels: Array) -> Labels:
    """The levels as text. Numbers are cut to 10 digits, unless that would make two alike."""
    cells = levels.tolist()
    short = tuple(cell if isinstance(cell, str) else show(cell) for cell in cells)
    return short if len(set(short)) == len(short) else tuple(map(str, cells))


def positions_among(levels: Sequence[str], wanted: Array) -> Array:
    """Each wanted label's position, from 1. The result has the shape of `wanted`."""
    distinct, index = factorize(wanted.ravel())
    position = {level: i for i, level in enumerate(levels, start=1)}
    labels = as_labels(distinct)
    for label in labels:
        if label not in position:
            raise UnknownLabel(label, levels)
    return np.array([position[label] for label in labels], float)[index].reshape(wanted.shape)


class UnknownLabel(BadValue):
    def __init__(self, label: str, levels: Sequence[str]) -> None:
        known = ", ".join(level[:20] for level in levels[:6]) + (", ..." if len(levels) > 6 else "")
        super().__init__(
            f"The label `{label[:40]}` is not among the {len(levels)} known ({known})."
            + suggestion(label, levels[:1000])
        )


def why_text(value: Array) -> str:
    """The first element that is not a number. In a column of numbers it is the mistake."""
    for row, cell in enumerate(value[0:1].ravel().tolist(), start=1):
        try:
            float(str(cell).replace(",", "."))
        except ValueError:
            return f"`{cell[:40]}` in row {row}" if value.ndim > 1 else f"`{cell[:40]}`"
    return "text"
