"""One replicate: simulate, fit, evaluate both sides, rank."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from qoicheck_core.calibration.discarding import Simulations
from qoicheck_core.calibration.fitting import Fit, first_run, fit
from qoicheck_core.calibration.payloads import Outcome, Values
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.records import PILOT_CHAINS, PILOTS, Diagnostics, Replicate
from qoicheck_core.calibration.scoring import score
from qoicheck_core.calibration.simulation import Simulation
from qoicheck_core.definition import EngineName
from qoicheck_core.errors import DefinitionError, Problem
from qoicheck_core.language.arrays import shape_of
from qoicheck_core.stan.engine import Engine
from qoicheck_core.stan.engines import open_engine

# Among this many first replicates, a fit that misses a true value by so many SDs gets more chains.
SECOND_LOOKS = 40
FAR_SDS = 5


class Calibration:
    def __init__(self, plan: Plan, engine: EngineName) -> None:
        self._plan = plan
        self._engine = open_engine(engine, plan.program)
        self._simulations = Simulations(plan)

    def run(self, number: int) -> Iterator[Outcome]:
        """A replicate that fails is recorded, and never drawn again: that would bias the ranks."""
        definition, engine = self._plan.definition, self._engine
        pilot = number <= PILOTS and definition.sampler.method == "nuts"
        record = Replicate(replicate=number, status="failed", pilot=pilot)
        values, scores = Values(), b""
        try:
            simulation = self._simulations.of(number)
            record = record.changed(
                dataset=None if definition.datasets is None else simulation.number,
                discarded=simulation.discarded,
                extreme=simulation.extreme(),
                out_of_bounds=simulation.out_of_bounds(),
            )
            values = simulation.values()
            yield Outcome(record, values=values.to_bytes())

            fitted = _fit(simulation, engine, pilot=pilot)
            values = replace(values, draws=simulation.draws(fitted.sample, definition.max_rank))
            if number <= SECOND_LOOKS and (
                other := _in_other_modes(simulation, engine, fitted, values)
            ):
                fitted, record = other, record.changed(pilot=True)
            record = record.changed(engine_version=engine.version, diagnostics=fitted.diagnostics)
            if fitted.diagnostics and not fitted.converged:
                record = record.changed(status="unconverged", error=_short(fitted.diagnostics))
            else:
                posterior_side = simulation.posterior_side(values.draws, definition.max_rank)
                scores = score(simulation, posterior_side).to_bytes()
                record = record.changed(status="ranked")
        except DefinitionError as error:
            record = record.changed(error=error.problems[0])
        yield Outcome(record, scores, values.to_bytes())


def _fit(simulation: Simulation, engine: Engine, *, pilot: bool) -> Fit:
    definition = simulation.plan.definition
    sampler = definition.sampler
    seed = simulation.seed("sampler")
    with simulation.placing_rejections():
        if sampler.method != "nuts":  # Its draws are independent, and it is judged as it is.
            draws = max(sampler.draws, definition.max_rank)
            sample = engine.approximate(simulation.stan_data, sampler.method, seed, draws)
            return Fit(sample, diagnostics=None, converged=True)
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
    few = fitted.diagnostics and fitted.diagnostics.chains < PILOT_CHAINS
    if not (few and fitted.converged and _far_from_truth(values)):
        return None
    with suppress(DefinitionError):
        again = _fit(simulation, engine, pilot=True)
        if again.diagnostics and again.diagnostics.chains_disagree:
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


def _short(found: Diagnostics) -> Problem:
    rhat = f"R-hat is {found.rhat:.2f}" if found.rhat else "a chain did not move"
    return Problem(
        field="sampler",
        message=f"The sampler did not converge in {found.iterations:,} iterations: the least "
        f"ESS is {min(found.ess_bulk, found.ess_tail):.0f}, and {rhat}.",
    )
