"""What a check on real data finds."""

from typing import Literal

from pydantic import Field

from qoicheck_core.base.frozen import Finite, Frozen
from qoicheck_core.definition.kinds import KindName
from qoicheck_core.records.conclusion import Conclusion

THRESHOLD = 0.05  # Of a sensitivity, as Kallioinen et al. (2024) advise.

Finding = Literal["extreme", "suspect", "undefined", "ok", "weak"]  # Worst first.


class Named(Frozen):
    name: str
    element: str | None = Field(description="An index such as `2,3`, or a `by=` label")

    @property
    def label(self) -> str:
        return f"{self.name}[{self.element}]" if self.element else self.name


class Estimate(Named):
    """A quantity's distribution over the draws."""

    mean: Finite
    sd: Finite
    median: Finite
    interval_90: tuple[Finite, Finite]


class Statistic(Estimate):
    """A test statistic: its distribution over the replicated data, and its observed value."""

    observed: Finite = Field(default=None, description="Its mean, if it reads parameters")
    p_value: Finite = Field(
        default=None,
        description="P(replicated >= observed), with ties as half, and with the observed data "
        "counted in the nearer tail. In a divided check, the test that `p_values` are uniform",
    )
    p_values: tuple[float, ...] = Field(default=(), description="Of a divided check's blocks")
    p_adjusted: Finite = Field(default=None, description="For both tails, after Holm's correction")
    beyond_all: bool = Field(default=False, description="Whether it lies beyond every replicate")
    finding: Finding | None = Field(default=None, description="Null without an observed value")
    summary: str = ""


class Range(Frozen):
    """The spread of all the elements of a name, over all the simulated data sets."""

    name: str
    minimum: Finite
    interval_99: tuple[Finite, Finite]
    median: Finite
    maximum: Finite
    observed: tuple[Finite, Finite] | None = Field(description="The least and the greatest")
    plausible: tuple[float | None, float | None] | None
    share_outside: float | None = Field(description="Of the values")
    share_of_datasets: float | None = Field(description="With at least one value outside")


class Sensitivity(Named):
    prior: Finite = Field(description="To all the top-level priors together")
    likelihood: Finite
    priors: dict[str, Finite] = Field(description="To each of them alone")
    sensitive_to: tuple[str, ...] = Field(description="The priors that reach the threshold alone")
    diagnosis: Literal["conflict", "strong_prior"] | None


class Refitted(Estimate):
    alternative: str | None = Field(description="Null for the definition itself")
    shift: Finite = Field(description="Of the mean, in the definition's own posterior SDs")


class Influential(Frozen):
    row: int
    pareto_k: Finite = Field(description="Null if it is infinite")


class Findings(Conclusion):
    """The result of a check on real data. What its kind does not give is null or empty."""

    kind: KindName
    verdict: Literal["undetermined"] | None = Field(description="Null unless a fit is unsound")
    statistics: tuple[Statistic, ...] = ()
    estimates: tuple[Estimate, ...] = Field(default=(), description="What reads no outcome")
    ranges: tuple[Range, ...] = ()
    elpd: Finite = None
    elpd_se: Finite = None
    p_loo: Finite = None
    pit_p_value: Finite = Field(default=None, description="Of the test that the PITs are uniform")
    max_pareto_k: Finite = None
    influential: tuple[Influential, ...] = Field(default=(), description="The largest Pareto k")
    sensitivities: tuple[Sensitivity, ...] = ()
    alternatives: tuple[Refitted, ...] = ()
    plots: tuple[str, ...] = ()
    draws: int = Field(description="Of each fit")
