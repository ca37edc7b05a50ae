"""The bodies that only the API has."""

from typing import Literal

from pydantic import ConfigDict, Field

from qoicheck_core.base.frozen import Finite, Frozen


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
