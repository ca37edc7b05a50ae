"""What a calibration check records: before it runs, for each replicate, and at its end."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from qoicheck_core.definition import EngineName, Sampler
from qoicheck_core.errors import Frozen, Problem

# One chain cannot see a second mode, so the first replicates run several from dispersed starts.
PILOTS = 4
PILOT_CHAINS = 4
# Stan's advice of 1.01 is too strict here: most sound fits of a multilevel model exceed it.
RHAT_LIMIT = 1.1
# A check stops if none of its first replicates can be ranked.
FIRST_FITS = 10

LOG_LIKELIHOOD = "log_likelihood"

Family = Literal["compare", "automatic", "explore"]
Verdict = Literal["fail", "undetermined", "suspect", "pass", "constant"]  # Worst first.
CheckVerdict = Literal["pass", "fail", "undetermined"]
Finite = Annotated[
    float | None, AfterValidator(lambda x: x if x is not None and math.isfinite(x) else None)
]


class Pair(Frozen):
    prior: str
    posterior: str
    family: Family


class Unchecked(Frozen):
    name: str
    reason: str


class Outline(Frozen):
    """What a valid definition will compare, and on which engine."""

    valid: Literal[True] = True
    engine: EngineName
    pairs: tuple[Pair, ...]
    unchecked: tuple[Unchecked, ...]
    from_stan: tuple[str, ...] = Field(
        default=(),
        description="Names whose statements Stan's output replaces on the posterior side",
    )


class Diagnostics(Frozen):
    """Of the run that was kept. R-hat and ESS are the worst over the parameters."""

    engine_version: str
    chains: int
    iterations: int = Field(description="Per chain, after warm-up and any doubling")
    draws: int = Field(description="Kept over all chains. The counts below are among these")
    adapt_delta: float
    rhat: Finite = Field(description="Null if a chain did not move")
    ess_bulk: float
    ess_tail: float
    divergences: int
    treedepth: int = Field(description="The deepest tree")
    treedepth_hits: int = Field(description="Draws that reached `max_treedepth`")

    @property
    def chains_disagree(self) -> bool:
        return self.chains > 1 and (self.rhat or math.inf) > RHAT_LIMIT


class Replicate(Frozen):
    """How one replicate ended. Only a `ranked` one counts toward the comparisons."""

    replicate: int
    status: Literal["ranked", "unconverged", "timed_out", "failed"]
    error: Problem | None = None
    diagnostics: Diagnostics | None = None
    pilot: bool = Field(
        default=False,
        description="One of the first four, or a later fit whose extra chains disagreed",
    )
    out_of_bounds: str | None = Field(
        default=None, description="A true value that the program's declaration rules out"
    )
    extreme: str | None = Field(default=None, description="A simulated value of extreme magnitude")


class Replicates(Frozen):
    replicates: list[Replicate]


class Comparison(Frozen):
    prior: str
    posterior: str
    element: str | None = Field(description="An index such as `2,3`. Null for a single number")
    claim: bool = Field(description="Whether it counts toward the check's verdict")
    family: Family
    verdict: Verdict
    p_value: Finite
    p_adjusted: Finite
    bias: Finite = Field(description="Mean of (posterior mean - prior value)")
    spread: Finite = Field(description="1 is right. Above 1, the posterior side is too narrow")
    replicates: int = Field(description="How many ranks it has")
    note: str | None = Field(description="Why it is undetermined")

    @property
    def label(self) -> str:
        index = f"[{self.element}]" if self.element else ""
        same = self.prior == self.posterior
        return self.prior + index if same else f"{self.prior}{index} vs {self.posterior}{index}"


class Fits(Frozen):
    """The replicates' fits, in sum. R-hat and ESS are the worst among the ranked."""

    ranked: int
    unconverged: int
    timed_out: int
    failed: int
    with_divergences: int
    with_treedepth_hits: int
    rhat: Finite
    ess_bulk: Finite
    ess_tail: Finite


class Result(Frozen):
    verdict: CheckVerdict
    reason: str
    warnings: tuple[str, ...]
    comparisons: tuple[Comparison, ...]
    unchecked: tuple[Unchecked, ...]
    fits: Fits
    engine: EngineName
    engine_version: str | None
    sampler: Sampler
    seed: int
    alpha: float
    max_rank: int
    qoicheck_version: str
