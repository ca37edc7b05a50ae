"""The result of a check that ranks."""

from typing import Literal

from pydantic import Field

from qoicheck_core.base.frozen import Finite, Frozen
from qoicheck_core.records.conclusion import CheckVerdict, Conclusion
from qoicheck_core.records.diagnostics import Tuning
from qoicheck_core.records.outline import Family

FIRST_FITS = 10  # A check stops if none of so many first replicates can be ranked.

Verdict = Literal["fail", "undetermined", "noisy", "suspect", "pass", "constant"]  # Worst first.
Diagnosis = Literal["shifted", "too_narrow", "too_wide", "shape"]


class NoiseShare(Frozen):
    """The share of each side's variance that is a grid's simulation noise."""

    prior: Finite
    posterior: Finite


class Comparison(Frozen):
    """The test of one element of one pair."""

    prior: str
    posterior: str
    element: str | None = Field(description="An index such as `2,3`, or a `by=` label")
    claim: bool = Field(description="Whether it counts toward the check's verdict")
    family: Family
    verdict: Verdict
    diagnosis: Diagnosis | None = Field(default=None, description="Of a `fail` or a `suspect`")
    summary: str
    replicates: int = Field(description="How many ranks it has")
    p_value: Finite = None
    p_adjusted: Finite = None
    bias: Finite = Field(default=None, description="Mean of (posterior mean - prior value)")
    bias_interval: tuple[float, float] | None = Field(default=None, description="At 95%")
    spread: Finite = Field(
        default=None, description="1 is right. Above 1, the posterior side is too narrow"
    )
    coverage_90: Finite = Field(default=None, description="Of the central 90% intervals")
    ecdf_gap: Finite = Field(default=None, description="The rank ECDF's farthest from uniform")
    detectable_gap: Finite = Field(
        default=None,
        description="The band's largest half-width, at the level at which it alone would fail",
    )
    contraction: Finite = Field(default=None, description="1 - posterior over prior variance")
    noise_share: NoiseShare | None = None

    @property
    def label(self) -> str:
        index = f"[{self.element}]" if self.element else ""
        same = self.prior == self.posterior
        return self.prior + index if same else f"{self.prior}{index} vs {self.posterior}{index}"


class Result(Conclusion):
    """The result of a calibration check, or of an external one."""

    verdict: CheckVerdict
    comparisons: tuple[Comparison, ...]
    detectable_gap: float | None = Field(description="The largest among the claims")
    tuning: Tuning | None = Field(default=None, description="What the pilots chose")
    max_rank: int
