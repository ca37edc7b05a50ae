"""The bodies that only the API has."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import ConfigDict, Field
from pydantic_core import to_json

from qoicheck_core.calibration.series import RANK_COLUMNS, Series, rank_rows
from qoicheck_core.errors import Finite, Frozen


class Health(Frozen):
    status: Literal["ok"] = "ok"


class Readiness(Frozen):
    status: Literal["ok", "degraded"] = Field(description="`degraded` while the broker is down")
    database: Literal["ok"] = "ok"
    broker: Literal["ok", "unreachable"] | None = Field(description="Null with local workers")


class SubmitQuery(Frozen):
    model_config = ConfigDict(extra="forbid")

    shared: bool = Field(default=False, description="Whether the whole lab may read it")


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
