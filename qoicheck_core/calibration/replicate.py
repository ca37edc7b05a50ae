"""One replicate: simulate, fit, evaluate both sides, rank."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from qoicheck_core.calibration.discarding import Simulations
from qoicheck_core.calibration.payloads import Outcome
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.records import PILOTS, Replicate
from qoicheck_core.calibration.scoring import score
from qoicheck_core.calibration.simulation import Simulation
from qoicheck_core.calibration.stored_fits import FitRecord, StoredFit, fit_key
from qoicheck_core.definition import EngineName
from qoicheck_core.errors import DefinitionError, Problem
from qoicheck_core.fitting import recipes
from qoicheck_core.fitting.plain import STANS_ITERATIONS
from qoicheck_core.fitting.records import Diagnostics, Tuning
from qoicheck_core.fitting.rules import PILOT_CHAINS, Fit, Rules
from qoicheck_core.fitting.tuned import Fitter
from qoicheck_core.language.arrays import Array, shape_of
from qoicheck_core.stan.data import to_json
from qoicheck_core.stan.engines import open_engine

# Among this many first replicates, a fit that misses a true value by so many SDs gets more chains.
SECOND_LOOKS = 40
FAR_SDS = 5

# Gives the stored fit of that key, if there is one. It is also told what to keep if the fit that
# follows never returns.
Fetch = Callable[[str, Outcome], bytes | None]


class Calibration:
    def __init__(self, plan: Plan, engine: EngineName) -> None:
        self._plan = plan
        self._engine = open_engine(engine, plan.program)
        self._simulations = Simulations(plan)
        self._rules = Rules(plan.definition.sampler, plan.definition.max_rank)

    def run(self, number: int, tuning: Tuning | None, fetch: Fetch) -> Outcome:
        """A replicate that fails is recorded, and never drawn again: that would bias the ranks."""
        definition = self._plan.definition
        pilot = number <= PILOTS and definition.sampler.method == "nuts"
        outcome = Outcome(Replicate(replicate=number, status="failed", pilot=pilot))
        try:
            simulation = self._simulations.of(number)
            values = simulation.values()
            outcome = replace(outcome, values=values.to_bytes()).changed(
                dataset=None if definition.datasets is None else simulation.number,
                discarded=simulation.discarded,
                extreme=simulation.extreme(),
                out_of_bounds=simulation.out_of_bounds(),
            )
            fit, outcome = self._fit(simulation, None if pilot else tuning, outcome, fetch)
            if number <= SECOND_LOOKS and _may_be_stuck(fit, values.true_values):
                fit, outcome = self._second_look(simulation, fit, outcome, fetch)
            if fit.record.diagnostics and not fit.record.converged:
                return outcome.changed(status="unconverged", error=_short(fit.record.diagnostics))
            scores = score(simulation, simulation.posterior_side(fit.draws, definition.max_rank))
            return replace(outcome, scores=scores.to_bytes()).changed(status="ranked")
        except DefinitionError as error:
            return outcome.changed(error=error.problems[0])

    def _fit(
        self, simulation: Simulation, tuning: Tuning | None, outcome: Outcome, fetch: Fetch
    ) -> tuple[StoredFit, Outcome]:
        """From the store if it can. Without a `tuning`, as a pilot."""
        engine, rules, seed = self._engine, self._rules, simulation.seed("sampler")
        sampler = rules.sampler.model_dump(exclude={"engine", "timeout"})
        versions = engine.name, engine.version, recipes.VERSION
        settings = sampler, tuning and tuning.model_dump(), rules.max_rank, seed
        key = fit_key([self._plan.program.fingerprint, *versions, *settings], simulation.stan_data)
        if stored := fetch(key, outcome):
            fit = StoredFit.from_bytes(stored)
        else:
            with simulation.placing_rejections():
                new = self._sample(simulation.stan_data, tuning, seed)
            record = FitRecord(
                converged=new.converged, diagnostics=new.diagnostics, trials=new.trials
            )
            fit = StoredFit(record, simulation.draws(new.sample, rules.max_rank))
            outcome = replace(outcome, new_fits={**outcome.new_fits, key: fit.to_bytes()})
        return fit, replace(outcome, fit_key=key).changed(
            engine_version=engine.version,
            diagnostics=fit.record.diagnostics,
            trials=fit.record.trials,
            reused=bool(stored),
        )

    def _sample(self, data: Mapping[str, Array], tuning: Tuning | None, seed: int) -> Fit:
        rules, posterior = self._rules, self._engine.given(to_json(data), seed)
        if (method := rules.sampler.method) != "nuts":  # It is judged as it is.
            draws = max(rules.sampler.draws or STANS_ITERATIONS, rules.max_rank)
            return Fit(posterior.approximate(method, seed, draws), None, converged=True)
        fitter = Fitter(posterior, rules, seed, self._engine.call_cost)
        return fitter.fit(tuning) if tuning else fitter.pilot()

    def _second_look(
        self, simulation: Simulation, fit: StoredFit, outcome: Outcome, fetch: Fetch
    ) -> tuple[StoredFit, Outcome]:
        """A fit far from the truth is from a wrong model or a stuck chain. More chains tell which.

        Their fit counts only if they disagree, which leaves the check undetermined. So the truth
        never chooses among the draws that a verdict rests on.
        """
        with suppress(DefinitionError):
            again, other = self._fit(simulation, None, outcome, fetch)
            if again.record.diagnostics and again.record.diagnostics.chains_disagree:
                return again, replace(other, other_key=outcome.fit_key).changed(pilot=True)
            return fit, replace(outcome, new_fits=other.new_fits, other_key=other.fit_key)
        return fit, outcome


def _may_be_stuck(fit: StoredFit, true_values: Mapping[str, Array]) -> bool:
    found = fit.record.diagnostics
    if not (found and found.chains < PILOT_CHAINS and fit.record.converged):
        return False
    for name, true in true_values.items():
        draws = fit.draws.get(name)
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
