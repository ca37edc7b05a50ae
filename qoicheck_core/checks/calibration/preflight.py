"""Validation: a dry run of a replicate, so that a mistake shows at submission."""

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.discarding import Simulations
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.scoring import Scorer
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.checks.paired.meanings import meanings
from qoicheck_core.checks.ranks.comparisons import NAN_CAUSES
from qoicheck_core.checks.ranks.confirming import replicates_to_confirm
from qoicheck_core.checks.ranks.records import FIRST_FITS
from qoicheck_core.definition.fields import Definition, EngineName
from qoicheck_core.fitting.inferences import ROUGH_DRAWS, asked_engine, dry_run
from qoicheck_core.language.arrays import is_text, shape_of
from qoicheck_core.language.categories import is_absent
from qoicheck_core.language.labels import labels_of
from qoicheck_core.records.outline import Outline
from qoicheck_core.stan.funnels import funnels
from qoicheck_core.stan.stanli_engine import Unsupported


def preflight(definition: Definition) -> Outline:
    """The outline, after one data set has worked. A fault that only some have is no error here."""
    plan = Plan(definition, may_compile=False)  # Compiling would take most of validation's time.
    simulations = Simulations(plan)
    replicates, errors = simulations.count(), []
    for number in range(1, min(FIRST_FITS, replicates) + 1):
        try:
            engine, warnings = _engine(plan, simulations, number)
        except DefinitionError as error:
            errors.append(error)
            continue
        pairs = tuple(bound.pair for bound in plan.pairs)
        return Outline.of(
            definition,
            engine=engine,
            replicates=replicates,
            replicates_to_confirm=replicates_to_confirm(definition, replicates, simulations.exist),
            pairs=pairs,
            meanings=meanings(plan.model, pairs),
            derived=plan.model.derived_in_order,
            funnels=funnels(plan.program),
            quantities=tuple(definition.quantities),
            unchecked=tuple(plan.unchecked),
            from_stan=tuple(plan.from_stan),
            warnings=tuple(warnings),
        )
    raise errors[0]


def _engine(plan: Plan, simulations: Simulations, number: int) -> tuple[EngineName, list[str]]:
    try:
        simulation = simulations.of(number)
    except Unsupported:  # Without a data set, stanli cannot be tried on the model either.
        return "stanli" if asked_engine(plan.definition.sampler) == "stanli" else "cmdstan", []
    simulation.verify()
    tried = dry_run(plan.model, simulation.stan_data)
    if tried.draws is not None and (draws := _plausible(simulation, dict(tried.draws))) is not None:
        Scorer(simulation, simulation.posterior_side(draws, ROUGH_DRAWS), times=1).ranked()
    return tried.engine, [*tried.warnings, *_undefined(simulation)]


def _undefined(simulation: Simulation) -> list[str]:
    """A warning for the first NaN on the prior side, which needs no draws."""
    priors = {bound.prior: bound.pair.prior for bound in simulation.plan.pairs}
    for node, [value] in simulation.true_sides(times=1).items():
        if is_text(value) or node not in priors:
            continue
        if (where := np.flatnonzero(np.isnan(value) & ~is_absent(value))).size:
            element = f"[{labels[where[0]]}]" if (labels := labels_of(value)) else ""
            return [f"`{priors[node]}{element}` is NaN for the first data set. {NAN_CAUSES}"]
    return []


def _plausible(simulation: Simulation, draws: dict[str, Array]) -> dict[str, Array] | None:
    """Draws of the right shapes. Nothing is ranked here, so the true values can stand in.

    Without warm-up the sampler's own lie anywhere, and could overflow where a fit's would not.
    """
    for name, true in simulation.values().true_values.items():
        if name in draws and shape_of(draws[name]) == true.shape:
            draws[name] = np.broadcast_to(true, draws[name].shape)
    return None if any(np.isnan(value).any() for value in draws.values()) else draws
