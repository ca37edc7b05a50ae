"""One replicate: simulate, fit, evaluate both sides, rank."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from qoicheck_core.calibration.fitting import Fit, first_run, fit
from qoicheck_core.calibration.payloads import Outcome, Values
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.records import PILOT_CHAINS, PILOTS, Replicate
from qoicheck_core.calibration.scoring import score
from qoicheck_core.calibration.simulation import Simulation
from qoicheck_core.definition import EngineName
from qoicheck_core.errors import DefinitionError, Problem
from qoicheck_core.language.arrays import shape_of
from qoicheck_core.language.streams import stream
from qoicheck_core.stan.engine import Engine
from qoicheck_core.stan.stanli_engine import StanliEngine

# Among this many first replicates, a fit that misses a true value by so many SDs gets more chains.
SECOND_LOOKS = 40
FAR_SDS = 5


def open_engine(name: EngineName, plan: Plan) -> Engine:
    if name == "stanli":
        return StanliEngine(plan.program)
    from qoicheck_core.stan.cmdstan_engine import CmdStanEngine  # Slow to import.

    return CmdStanEngine(plan.program)


def run_replicate(plan: Plan, engine: Engine, number: int) -> Iterator[Outcome]:
    """Yields the outcome last. Before the fit, yields what to keep if that never returns.

    A replicate that fails is recorded, and never drawn again: that would bias the ranks.
    """
    record = Replicate(replicate=number, status="failed", pilot=number <= PILOTS)
    values, scores = Values(), b""
    try:
        simulation = Simulation(plan, number)
        record = record.changed(
            extreme=simulation.extreme(), out_of_bounds=simulation.out_of_bounds()
        )
        values = simulation.values()
        yield Outcome(record, values=values.to_bytes())

        fitted = _fit(simulation, engine, pilot=record.pilot)
        values = replace(values, draws=simulation.draws(fitted.sample, plan.definition.max_rank))
        if other := _in_other_modes(simulation, engine, fitted, values):
            fitted, record = other, record.changed(pilot=True)
        record = record.changed(diagnostics=fitted.diagnostics)
        if fitted.converged:
            posterior_side = simulation.posterior_side(values.draws, plan.definition.max_rank)
            scores = score(simulation, posterior_side).to_bytes()
            record = record.changed(status="ranked")
        else:
            record = record.changed(status="unconverged", error=_short(fitted))
    except DefinitionError as error:
        record = record.changed(error=error.problems[0])
    yield Outcome(record, scores, values.to_bytes())


def _fit(simulation: Simulation, engine: Engine, *, pilot: bool) -> Fit:
    definition = simulation.plan.definition
    sampler = definition.sampler
    seed = int(stream(definition.seed, simulation.replicate, "sampler").integers(1, 2**31))
    with simulation.placing_rejections():
        return fit(
            engine,
            simulation.plan.program,
            simulation.stan_data,
            first_run(sampler, definition.max_rank, seed, pilot=pilot),
            least_ess=definition.max_rank + 1,
            may_shorten_steps=sampler.tune and sampler.adapt_delta is None,
        )


def _in_other_modes(
    simulation: Simulation, engine: Engine, fitted: Fit, values: Values
) -> Fit | None:
    """A fit far from the truth is from a wrong model or a stuck chain. More chains tell which.

    Their fit is returned only if they disagree, which leaves the check undetermined. So the truth
    never chooses among the draws that a verdict rests on.
    """
    enough = not fitted.converged or fitted.diagnostics.chains >= PILOT_CHAINS
    if enough or simulation.replicate > SECOND_LOOKS or not _far_from_truth(values):
        return None
    with suppress(DefinitionError):
        if (again := _fit(simulation, engine, pilot=True)).diagnostics.chains_disagree:
            return again
    return None


def _far_from_truth(values: Values) -> bool:
    for name, true in values.true_values.items():
        draws = values.draws.get(name)
        if draws is not None and shape_of(draws) == true.shape:
            rounding = 1e-9 * np.abs(true)  # A constant has an SD of 0.
            if (np.abs(draws.mean(axis=0) - true) > FAR_SDS * draws.std(axis=0) + rounding).any():
                return True
    return False


def _short(fitted: Fit) -> Problem:
    found = fitted.diagnostics
    rhat = f"R-hat is {found.rhat:.2f}" if found.rhat else "a chain did not move"
    return Problem(
        field="sampler",
        message=f"The sampler did not converge in {found.iterations:,} iterations: the least "
        f"ESS is {min(found.ess_bulk, found.ess_tail):.0f}, and {rhat}.",
    )
