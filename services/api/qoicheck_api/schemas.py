"""The bodies that only the API has."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import ConfigDict, Field
from pydantic_core import to_json

from qoicheck_core.calibration.records import CheckVerdict
from qoicheck_core.calibration.series import RANK_COLUMNS, Series, rank_rows
from qoicheck_core.errors import Finite, Frozen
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
