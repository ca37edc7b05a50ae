"""The result of a check that ranks."""

from typing import Literal

from pydantic import Field

from qoicheck_core.base.frozen import Finite, Frozen
from qoicheck_core.checks.paired.records import Paired, Populations
from qoicheck_core.records.conclusion import CheckVerdict, Conclusion
from qoicheck_core.records.diagnostics import Tuning
from qoicheck_core.records.outline import Family, Meaning

FIRST_FITS = 10  # A check stops if none of so many first replicates can be ranked.
SECOND_LOOKS = 40  # Among so many first replicates, a fit that is far off gets more chains.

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
    decided_by: Literal["paired", "own_ranks", "ranks"] | None = None
    paired: Paired | None = Field(default=None, description="Null if the sides cannot be paired")
    summary: str
    replicates: int = Field(description="How many ranks it has")
    p_value: Finite = Field(default=None, description="Of the plotted ranks")
    p_adjusted: Finite = Field(default=None, description="Of the ranks that decide")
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


class Answer(Conclusion):
    """The result of a check that compares quantities."""

    verdict: CheckVerdict
    headline: str | None = Field(default=None, description="The answer in plain words")
    meanings: tuple[Meaning, ...] | None = Field(default=None, description="Of the listed names")
    populations: Populations | None = Field(default=None, description="Names that are the `same`")
    comparisons: tuple[Comparison, ...]
    tolerance: float | None = None


class Confirmation(Frozen):
    """A marginal failure, after which the check went on."""

    after: int = Field(description="Replicates")
    replicates: int = Field(description="In all")
    alpha: float = Field(description="The level at which they were all judged")


class Result(Answer):
    """The result of a calibration check, or of an external one."""

    confirmation: Confirmation | None = Field(default=None, description="Null unless it went on")
    detectable_gap: float | None = Field(description="The largest among the claims")
    tuning: Tuning | None = Field(default=None, description="What the pilots chose")
    max_rank: int
