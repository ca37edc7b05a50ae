"""Validation: a dry run of a replicate, so that a mistake shows at submission."""

from contextlib import suppress

import numpy as np

from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.records import FIRST_FITS, Outline
from qoicheck_core.calibration.scoring import score
from qoicheck_core.calibration.simulation import Simulation
from qoicheck_core.definition import Definition, EngineName
from qoicheck_core.errors import DefinitionError
from qoicheck_core.language.arrays import Array, shape_of
from qoicheck_core.stan.data import DataRejected
from qoicheck_core.stan.engine import Nuts
from qoicheck_core.stan.stanli_engine import StanliEngine, Unsupported

_DRAWS = 2


def preflight(definition: Definition) -> Outline:
    """A fault that only some data sets have is no error here. Those replicates are counted."""
    plan = Plan(definition)
    errors = []
    for number in range(1, min(FIRST_FITS, definition.replicates) + 1):
        try:
            engine = _dry_run(Simulation(plan, number))
        except DefinitionError as error:
            errors.append(error)
        else:
            pairs = tuple(bound.pair for bound in plan.pairs)
            unchecked, from_stan = tuple(plan.unchecked), tuple(plan.from_stan)
            return Outline(engine=engine, pairs=pairs, unchecked=unchecked, from_stan=from_stan)
    raise errors[0]


def _dry_run(simulation: Simulation) -> EngineName:
    """Returns the engine that will fit. It uses stanli for either, since compiling is slow."""
    plan = simulation.plan
    asked = plan.definition.sampler.engine
    data = simulation.stan_data
    for bound in plan.pairs:
        simulation.prior_side.value(bound.prior)
    stanli = StanliEngine(plan.program)
    with simulation.placing_rejections():
        try:
            stanli.load(data, seed=1)
        except DefinitionError as error:
            if asked == "cmdstan" or (asked == "auto" and isinstance(error, Unsupported)):
                return "cmdstan"
            raise
    sample = None
    with suppress(DefinitionError, DataRejected):  # Whether it can be sampled is for the fits.
        sample = stanli.sample(data, Nuts(1, chains=1, warmup=0, draws=_DRAWS, max_treedepth=1))
    if sample:
        draws = _plausible(simulation, simulation.draws(sample, _DRAWS))
        if draws is not None:
            score(simulation, simulation.posterior_side(draws, _DRAWS))
    return "cmdstan" if asked == "cmdstan" else "stanli"


def _plausible(simulation: Simulation, draws: dict[str, Array]) -> dict[str, Array] | None:
    """Draws of the right shapes. Nothing is ranked here, so the true values can stand in.

    Without warm-up the sampler's own lie anywhere, and could overflow where a fit's would not.
    """
    for name, true in simulation.values().true_values.items():
        if name in draws and shape_of(draws[name]) == true.shape:
            draws[name] = np.broadcast_to(true, draws[name].shape)
    return None if any(np.isnan(value).any() for value in draws.values()) else draws
