"""What is recorded of a fit, and what the pilots decide for the other fits."""

import math

from pydantic import Field

from qoicheck_core.base.frozen import Finite, Frozen
from qoicheck_core.definition.fields import Metric

# Stan's advice of 1.01 is too strict here: most sound fits of a multilevel model exceed it.
RHAT_LIMIT = 1.1
STAN = "stan"  # In place of a recipe: Stan's own warm-up.


class Diagnostics(Frozen):
    """The diagnostics of the NUTS run that was kept. R-hat and ESS are the worst parameter's."""

    recipe: str = Field(description="How it warmed up. For a pilot, how its first chain did")
    chains: int
    iterations: int = Field(description="Per chain, after warm-up")
    draws: int = Field(description="Kept over all chains. The counts below are among these")
    adapt_delta: float
    rhat: Finite = Field(description="Null if a chain did not move")
    ess_bulk: float
    ess_tail: float
    divergences: int
    diverged_before: bool = Field(default=False, description="In a run with a larger step")
    treedepth: int = Field(description="The deepest tree")
    treedepth_hits: int = Field(description="Draws that reached `max_treedepth`")

    @property
    def chains_disagree(self) -> bool:
        return self.chains > 1 and (self.rhat or math.inf) > RHAT_LIMIT


class Trial(Frozen):
    """What one of a pilot's chains says that its recipe needs to reach the ESS."""

    recipe: str
    cost: int | None = Field(description="In gradients. Null if the recipe did not work")
    draws: int


class Tuning(Frozen):
    """How the fits after the pilots warm up."""

    recipe: str
    metric: Metric
    warmup: int
    draws: int = Field(description="To begin with. A fit takes more until it has its ESS")
