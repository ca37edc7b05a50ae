"""A check as callers see it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from qoicheck_core.base.errors import Problem
from qoicheck_core.base.frozen import Frozen
from qoicheck_core.checks.registry import KINDS, AnyResult
from qoicheck_core.definition.kinds import KindName
from qoicheck_core.records.conclusion import CheckVerdict

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ACTIVE = ("queued", "running")


class Progress(Frozen):
    total: int = Field(description="It grows to confirm a failure, and shrinks on an early stop")
    done: int = Field(description="Replicates that have ended, sound or not")
    failed: int = Field(description="Those among `done` that failed or did not converge")
    reused: int = Field(description="Those among `done` whose fit came from the store")


class CheckSummary(Frozen):
    id: str
    name: str
    kind: KindName
    owner: str
    shared: bool = Field(description="Whether the whole lab may read it")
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
    so_far: tuple[str, ...] = Field(default=(), description="Gaps that are clear while it runs")
    result: AnyResult | None = Field(description="Null until the check has `succeeded`")

    @field_validator("result", mode="before")
    @classmethod
    def _of_its_kind(cls, result: object, info: ValidationInfo) -> object:
        return result and KINDS[info.data["kind"]].result_type.model_validate(result)

    @property
    def plots(self) -> Sequence[str]:
        has_some = self.result or self.progress.done > self.progress.failed
        return KINDS[self.kind].plots(self.result) if has_some else ()

    @property
    def downloads(self) -> Mapping[str, str]:
        return KINDS[self.kind].downloads(self.result)

    @property
    def fits_in_words(self) -> str:
        assert self.result
        sentences = [KINDS[self.kind].fits_in_words(self.result)]
        if self.progress.reused:
            sentences.append(f"{self.progress.reused} came from the fit store.")
        if discarded := self.result.fits.discarded:
            sentences.append(f"{discarded} data sets were discarded.")
        return " ".join(sentences)


_NO_NUL = r"^[^\x00]*$"


class ListQuery(Frozen):
    model_config = ConfigDict(extra="forbid")  # A misspelt filter would list everything.

    state: State | None = None
    verdict: CheckVerdict | None = None
    name: str = Field(default="", max_length=200, pattern=_NO_NUL, description="Any part")
    owner: str = Field(default="", max_length=64, pattern=_NO_NUL)
    limit: int = Field(default=50, ge=1, le=500)
    offset: int = Field(default=0, ge=0, le=10**9)


class CheckPage(Frozen):
    checks: list[CheckSummary]
    total: int = Field(description="How many match, on all pages")
