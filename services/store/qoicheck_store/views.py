"""A check as callers see it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from qoicheck_core.calibration.records import CheckVerdict
from qoicheck_core.errors import Frozen, Problem
from qoicheck_core.results import AnyResult

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ACTIVE = ("queued", "running")


class Progress(Frozen):
    total: int
    done: int = Field(description="Replicates that have ended, sound or not")
    failed: int = Field(description="Those among `done` that failed or did not converge")
    reused: int = Field(description="Those among `done` whose fit came from the store")


class CheckSummary(Frozen):
    id: str
    name: str
    kind: str
    state: State = Field(description="A check that finds a mismatch has still `succeeded`")
    verdict: CheckVerdict | None
    created_at: datetime
    finished_at: datetime | None
    progress: Progress
    error: Problem | None = Field(description="Why the check `failed`")

    @property
    def ended(self) -> bool:
        return self.state not in ACTIVE


class Check(CheckSummary):
    result: AnyResult | None = Field(description="Null until the check has `succeeded`")
