"""One replicate: simulate, fit, evaluate both sides, rank."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.discarding import Simulations
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.scoring import score
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.checks.ranks.records import PILOTS
from qoicheck_core.fitting.inferences import open_inference
from qoicheck_core.fitting.rules import PILOT_CHAINS, Rules
from qoicheck_core.fitting.stored import Fetch, StoredFit, stored_or_new
from qoicheck_core.language.arrays import shape_of
from qoicheck_core.records.diagnostics import Tuning
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.records.replicates import Replicate

# Among this many first replicates, a fit that misses a true value by so many SDs gets more chains.
SECOND_LOOKS = 40
FAR_SDS = 5


class Calibration:
    def __init__(self, plan: Plan, outline: Outline) -> None:
        assert outline.engine
        self._plan = plan
        self._simulations = Simulations(plan)
        rules = Rules(plan.definition.sampler, plan.definition.max_rank)
        self._inference = open_inference(
            plan.definition, plan.names, outline.engine, rules, rewrites=not outline.fallback
        )

    def run(self, number: int, tuning: Tuning | None, fetch: Fetch) -> ReplicateOutput:
        """A replicate that fails is recorded, and never drawn again: that would bias the ranks."""
        definition = self._plan.definition
        pilot = number <= PILOTS and definition.sampler.is_nuts
        outcome = ReplicateOutput(Replicate(replicate=number, status="failed", pilot=pilot))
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
            if trouble := fit.record.trouble:
                return outcome.changed(status="unconverged", error=trouble)
            scores = score(simulation, simulation.posterior_side(fit.draws, definition.max_rank))
            return replace(outcome, scores=scores.to_bytes()).changed(status="ranked")
        except DefinitionError as error:
            return outcome.changed(error=error.problems[0])

    def confirm(self, number: int, tuning: Tuning | None, fetch: Fetch) -> None:
        """Witnesses the fit of a replicate that went without."""
        simulation = self._simulations.of(number)
        unscored = ReplicateOutput(Replicate(replicate=number, status="failed"))
        fit, _ = self._fit(simulation, tuning, unscored, fetch)
        self._inference.confirm(simulation.stan_data, simulation.seed("sampler"), fit)

    def _fit(
        self, simulation: Simulation, tuning: Tuning | None, outcome: ReplicateOutput, fetch: Fetch
    ) -> tuple[StoredFit, ReplicateOutput]:
        data, seed = simulation.stan_data, simulation.seed("sampler")
        with simulation.placing_rejections():
            return stored_or_new(self._inference, data, seed, tuning, outcome, fetch)

    def _second_look(
        self, simulation: Simulation, fit: StoredFit, outcome: ReplicateOutput, fetch: Fetch
    ) -> tuple[StoredFit, ReplicateOutput]:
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
