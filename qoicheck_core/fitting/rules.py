"""The rules for a fit, which keep sampler trouble from being reported as a wrong model."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.definition.fields import Sampler
from qoicheck_core.records.diagnostics import RHAT_LIMIT, Diagnostics, Trial
from qoicheck_core.stan.engine import NutsSample, Sample
from qoicheck_core.stan.program import Program
from qoicheck_core.statistics.convergence import convergence

PILOT_CHAINS = 4
CAUTIOUS_ADAPT_DELTA = 0.95
# Successive NUTS draws alternate about the mean, which distorts ranks unless they are thinned.
_DRAWS_PER_RANK = 3
_FEWEST_DRAWS = 20
_SETTLED_ESS = 100


class GeneratingFailed(DefinitionError):
    """`generated quantities` raised an error, as for a Poisson rate that overflows."""

    @classmethod
    def of(cls, program: Program) -> DefinitionError:
        return Place(program.field).error(
            "Stan stopped: `generated quantities` raised an error for some draws. "
            "With `engine: cmdstan`, the draws of the parameters are kept.",
            cls,
        )


@dataclass(frozen=True)
class Fit:
    sample: Sample
    diagnostics: Diagnostics | None  # Only NUTS has them.
    converged: bool
    trials: tuple[Trial, ...] = ()


@dataclass(frozen=True)
class Rules:
    """How many chains and draws a fit needs, and when it counts as converged."""

    sampler: Sampler
    max_rank: int
    on_real_data: bool = False

    @classmethod
    def for_real_data(cls, sampler: Sampler) -> Rules:
        """Four chains of 1,000 draws with an ESS of 400, as Vehtari et al. (2021) advise."""
        chains = max(sampler.chains, PILOT_CHAINS)
        return cls(sampler.changed(chains=chains, draws=sampler.draws or 1000), 399, True)

    @property
    def kept(self) -> int:
        """The draws that a fit is thinned to."""
        return self.sampler.chains * self.fewest_draws if self.on_real_data else self.max_rank

    @property
    def ess(self) -> int:
        return self.max_rank + 1

    @property
    def fewest_draws(self) -> int:
        """The fewest draws that each chain takes."""
        shared = math.ceil(_DRAWS_PER_RANK * self.ess / self.sampler.chains)
        return max(shared, self.sampler.draws or 0, _FEWEST_DRAWS)

    @property
    def may_shorten_steps(self) -> bool:
        return self.sampler.tune and self.sampler.adapt_delta is None

    def chains(self, *, pilot: bool) -> int:
        return max(self.sampler.chains, PILOT_CHAINS if pilot else 1)

    def are_met(self, found: Diagnostics) -> bool:
        return min(found.ess_bulk, found.ess_tail) >= self.ess and not found.chains_disagree

    def diagnose(
        self, program: Program, sample: NutsSample, recipe: str, thin: int, adapt_delta: float
    ) -> Diagnostics:
        worst = convergence(parameters(program, sample))
        chains, draws, _ = sample.draws.shape
        return Diagnostics(
            recipe=recipe,
            chains=chains,
            iterations=draws * thin,
            draws=chains * draws,
            adapt_delta=adapt_delta,
            rhat=worst.rhat,
            ess_bulk=worst.ess_bulk,
            ess_tail=worst.ess_tail,
            divergences=int(sample.divergent.sum()),
            treedepth=int(sample.depth.max()),
            treedepth_hits=int((sample.depth >= self.sampler.max_treedepth).sum()),
        )


def settled_apart(program: Program, sample: Sample) -> bool:
    """Whether chains that each look converged alone disagree.

    Longer chains might then mix, but a fit with one chain would have stopped in one mode.
    """
    draws = parameters(program, sample)
    settled = draws[[convergence(chain[np.newaxis]).ess >= _SETTLED_ESS for chain in draws]]
    return len(settled) > 1 and convergence(settled).rhat > RHAT_LIMIT


def parameters(program: Program, sample: Sample) -> Array:
    """The draws of the `parameters` block: chain by draw by element."""
    draws = sample.draws[..., : _parameter_count(sample.columns, tuple(program.parameters))]
    if np.isnan(draws).any():  # stanli blanks the whole draw.
        raise GeneratingFailed.of(program)
    return draws


@lru_cache(maxsize=8)
def _parameter_count(columns: tuple[str, ...], names: tuple[str, ...]) -> int:
    """How many columns are parameters. Stan writes those first."""
    return sum(re.split(r"\W", column, maxsplit=1)[0] in names for column in columns)
