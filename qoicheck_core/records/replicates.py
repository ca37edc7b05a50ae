"""How each of a check's replicates ended, and their fits in sum."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from qoicheck_core.base.errors import Problem
from qoicheck_core.base.frozen import Finite, Frozen
from qoicheck_core.records.density import DensityGap
from qoicheck_core.records.diagnostics import Diagnostics, Trial


class Replicate(Frozen):
    """How one replicate ended. Only a `ranked` one counts toward the comparisons.

    On observed data it is one fit, of all the rows, a split or an alternative, and ends `checked`.
    """

    replicate: int
    status: Literal["ranked", "checked", "unconverged", "timed_out", "failed"]
    error: Problem | None = None
    engine_version: str | None = None
    diagnostics: Diagnostics | None = None
    trials: tuple[Trial, ...] = Field(default=(), description="The recipes that a pilot tried")
    noise_shares: tuple[float, ...] = Field(
        default=(), description="In the first replicates, each pair's noise over its variance"
    )
    density: DensityGap | None = Field(default=None, description="Null where it was not compared")
    reused: bool = Field(default=False, description="Whether its fit came from the store")
    witnessed: bool | None = Field(
        default=None, description="Whether stanli's values were confirmed. Null on other engines"
    )
    dataset: int | None = Field(default=None, description="Its position among the `datasets`")
    discarded: int = Field(default=0, description="Data sets that `discard_if` refused before it")
    pilot: bool = Field(
        default=False,
        description="One of the first four, or a later fit whose extra chains disagreed",
    )
    out_of_bounds: str | None = Field(
        default=None, description="A true value that the program's declaration rules out"
    )
    extreme: str | None = Field(default=None, description="A simulated value of extreme magnitude")

    @property
    def is_sound(self) -> bool:
        return self.status in ("ranked", "checked")


class Replicates(Frozen):
    replicates: list[Replicate]


class Fits(Frozen):
    """The replicates' fits, in sum. R-hat and ESS are the worst among the sound ones."""

    ranked: int = Field(description="Or `checked`")
    unconverged: int
    timed_out: int
    failed: int
    discarded: int
    with_divergences: int
    retried_for_divergences: int
    with_treedepth_hits: int
    rhat: Finite
    ess_bulk: Finite
    ess_tail: Finite

    @classmethod
    def of(cls, replicates: Sequence[Replicate]) -> Fits:
        statuses = Counter(r.status for r in replicates)
        ranked = [r.diagnostics for r in replicates if r.is_sound and r.diagnostics]
        return cls(
            ranked=sum(r.is_sound for r in replicates),
            unconverged=statuses["unconverged"],
            timed_out=statuses["timed_out"],
            failed=statuses["failed"],
            discarded=sum(r.discarded for r in replicates),
            with_divergences=sum(d.divergences > 0 for d in ranked),
            retried_for_divergences=sum(d.diverged_before for d in ranked),
            with_treedepth_hits=sum(d.treedepth_hits > 0 for d in ranked),
            rhat=max((d.rhat for d in ranked if d.rhat), default=None),
            ess_bulk=min((d.ess_bulk for d in ranked), default=None),
            ess_tail=min((d.ess_tail for d in ranked), default=None),
        )
