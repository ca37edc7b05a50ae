"""A replicate's data, true values and draws, as users download them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from qoicheck_core.base.arrays import Array
from qoicheck_core.records.payloads import Values
from qoicheck_core.records.replicates import Replicate


class ReplicateDetail(Replicate):
    """A replicate with its arrays. As in Stan's JSON, `NaN`, `Inf` and `-Inf` are texts."""

    data: dict[str, Any]
    true_values: dict[str, Any]
    draws: dict[str, Any] = Field(description="The first index is the draw")

    @classmethod
    def of(cls, record: Replicate, values: Values, draws: Mapping[str, Array]) -> ReplicateDetail:
        arrays = vars(values) | {"draws": draws}
        groups = {g: {n: _nested(x) for n, x in group.items()} for g, group in arrays.items()}
        return cls.model_validate(dict(record) | groups)


def _nested(array: Array) -> Any:
    cells = array.astype(object)
    for text, where in (("NaN", np.isnan), ("Inf", np.isposinf), ("-Inf", np.isneginf)):
        cells[where(array)] = text
    return cells.tolist()
