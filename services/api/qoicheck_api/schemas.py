"""The bodies that only the API has."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
from pydantic import ConfigDict, Field
from pydantic_core import to_json

from qoicheck_core.calibration.payloads import Values
from qoicheck_core.calibration.records import CheckVerdict, Finite, Replicate
from qoicheck_core.calibration.series import RANK_COLUMNS, Series, rank_rows
from qoicheck_core.errors import Frozen
from qoicheck_core.language.arrays import Array
from qoicheck_store.views import CheckSummary, State


class Health(Frozen):
    status: Literal["ok"] = "ok"


class ListQuery(Frozen):
    model_config = ConfigDict(extra="forbid")  # A misspelt filter would list everything.

    state: State | None = None
    verdict: CheckVerdict | None = None
    name: str = Field(default="", max_length=200, pattern=r"^[^\x00]*$", description="Any part")
    limit: int = Field(default=50, ge=1, le=500)
    offset: int = Field(default=0, ge=0, le=10**9)


class CheckPage(Frozen):
    checks: list[CheckSummary]
    total: int = Field(description="How many match, on all pages")


class Rank(Frozen):
    replicate: int
    prior: str
    posterior: str
    element: str | None
    rank: int | None = Field(description="Null if a value was NaN")
    max_rank: int
    prior_value: Finite
    posterior_mean: Finite


class Ranks(Frozen):
    ranks: list[Rank]


def ranks_json(all_series: Iterable[Series], max_rank: int) -> Iterator[bytes]:
    """`Ranks`, in pieces, since there may be millions of rows."""
    yield b'{"ranks":['
    for position, series in enumerate(all_series):
        rows = [dict(zip(RANK_COLUMNS, row, strict=True)) for row in rank_rows(series, max_rank)]
        yield b"," * bool(position) + to_json(rows, inf_nan_mode="null")[1:-1]
    yield b"]}"


class ReplicateDetail(Replicate):
    """As in Stan's JSON, numbers that are not finite are the texts `NaN`, `Inf` and `-Inf`."""

    data: dict[str, Any]
    true_values: dict[str, Any]
    draws: dict[str, Any] = Field(description="The first index is the draw")

    @classmethod
    def of(cls, record: Replicate, values: Values) -> "ReplicateDetail":
        groups = {g: {n: _nested(x) for n, x in group.items()} for g, group in vars(values).items()}
        return cls.model_validate(dict(record) | groups)


def _nested(array: Array) -> Any:
    cells = array.astype(object)
    for text, where in (("NaN", np.isnan), ("Inf", np.isposinf), ("-Inf", np.isneginf)):
        cells[where(array)] = text
    return cells.tolist()
