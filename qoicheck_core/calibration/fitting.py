"""The rules for a fit, which keep sampler trouble from being reported as a wrong model."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from qoicheck_core.calibration.records import PILOT_CHAINS, RHAT_LIMIT, Diagnostics
from qoicheck_core.definition import Sampler
from qoicheck_core.errors import Place
from qoicheck_core.language.arrays import Array
from qoicheck_core.stan.engine import Engine, Nuts, Sample
from qoicheck_core.stan.program import Program
from qoicheck_core.statistics.convergence import convergence

# Successive NUTS draws alternate about the mean, which distorts ranks unless they are thinned.
DRAWS_PER_RANK = 3
DOUBLINGS = 5
CAUTIOUS_ADAPT_DELTA = 0.95
_SETTLED_ESS = 100


@dataclass(frozen=True)
class Fit:
    sample: Sample
    diagnostics: Diagnostics | None
    converged: bool


def first_run(sampler: Sampler, max_rank: int, seed: int, *, pilot: bool) -> Nuts:
    return Nuts(
        seed=seed,
        chains=max(sampler.chains, PILOT_CHAINS) if pilot else sampler.chains,
        warmup=sampler.warmup,
        draws=max(sampler.draws, math.ceil(DRAWS_PER_RANK * (max_rank + 1) / sampler.chains), 20),
        adapt_delta=sampler.adapt_delta or Nuts.adapt_delta,
        max_treedepth=sampler.max_treedepth,
        metric=sampler.metric,
    )


def fit(
    engine: Engine,
    program: Program,
    data: Mapping[str, Array],
    nuts: Nuts,
    *,
    least_ess: int,
    may_shorten_steps: bool,
) -> Fit:
    """Doubles the iterations until every parameter has the ESS, or the cap is reached.

    A longer run is thinned back to the same number of draws, so memory does not grow.
    """
    while True:
        sample = engine.sample(data, nuts)
        parameters = _parameters(program, sample)
        diagnostics = _diagnose(parameters, sample, nuts)
        if diagnostics.chains_disagree and _settled_apart(parameters):
            return Fit(sample, diagnostics, converged=False)
        ess = min(diagnostics.ess_bulk, diagnostics.ess_tail)
        converged = ess >= least_ess and not diagnostics.chains_disagree
        if (
            may_shorten_steps
            and diagnostics.divergences
            and nuts.adapt_delta < CAUTIOUS_ADAPT_DELTA
        ):
            nuts = replace(nuts, adapt_delta=CAUTIOUS_ADAPT_DELTA)
        elif not converged and nuts.thin < 2**DOUBLINGS:
            nuts = replace(nuts, thin=2 * nuts.thin)
        else:
            return Fit(sample, diagnostics, converged)


def _settled_apart(parameters: Array) -> bool:
    """Whether chains that each look converged alone disagree.

    Longer chains might then mix, but a fit with one chain would have stopped in one mode.
    """
    alone = [convergence(chain[np.newaxis]) for chain in parameters]
    settled = parameters[[min(c.ess_bulk, c.ess_tail) >= _SETTLED_ESS for c in alone]]
    return len(settled) > 1 and convergence(settled).rhat > RHAT_LIMIT


def _parameters(program: Program, sample: Sample) -> Array:
    variables = (re.split(r"\W", column, maxsplit=1)[0] for column in sample.columns)
    parameters = sample.draws[..., [name in program.parameters for name in variables]]
    if np.isnan(parameters).any():  # stanli blanks the whole draw.
        raise Place("model").error(
            "Stan stopped: `generated quantities` raised an error for some draws. "
            "With `engine: cmdstan`, the draws of the parameters are kept."
        )
    return parameters


def _diagnose(parameters: Array, sample: Sample, nuts: Nuts) -> Diagnostics:
    assert sample.divergent is not None and sample.treedepth is not None
    worst = convergence(parameters)
    return Diagnostics(
        chains=nuts.chains,
        iterations=nuts.draws * nuts.thin,
        draws=sample.divergent.size,
        adapt_delta=nuts.adapt_delta,
        rhat=worst.rhat,
        ess_bulk=worst.ess_bulk,
        ess_tail=worst.ess_tail,
        divergences=int(sample.divergent.sum()),
        treedepth=int(sample.treedepth.max()),
        treedepth_hits=int((sample.treedepth >= nuts.max_treedepth).sum()),
    )
