"""One replicate: simulate, fit, evaluate both sides, rank."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.base.frozen import Frozen
from qoicheck_core.checks.calibration.discarding import Simulations
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.scoring import Scorer
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.checks.kind import Runner, Settings
from qoicheck_core.checks.ranks.records import SECOND_LOOKS
from qoicheck_core.fitting.inferences import open_inference
from qoicheck_core.fitting.rules import PILOT_CHAINS, Rules
from qoicheck_core.fitting.stored import Fetch, StoredFit, stored_or_new
from qoicheck_core.language.arrays import shape_of
from qoicheck_core.model.density.comparing import Densities
from qoicheck_core.records.diagnostics import Tuning
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.records.replicates import Replicate

# One chain cannot see a second mode, so the first replicates run several from dispersed starts.
PILOTS = 4
FAR_SDS = 5  # From a true value, for a fit to get a second look.
_DENSITY_SPACING = 25  # After the pilots, unless they find a mismatch.
_MOST_DENSITIES = 100


class Choices(Frozen):
    """What the pilots choose for the other replicates."""

    tuning: Tuning | None = None
    noise_shares: tuple[float, ...] = ()  # For each pair.
    densities_differ: bool = False


class CalibrationRunner(Runner):
    def __init__(self, plan: Plan, outline: Outline) -> None:
        assert outline.engine
        self._plan = plan
        self._simulations = Simulations(plan)
        self._densities = Densities(plan.model)
        rules = Rules(plan.definition.sampler, plan.definition.max_rank)
        self._inference = open_inference(
            plan.model, outline.engine, rules, rewrites=not outline.fallback
        )

    def run(self, number: int, settings: Settings, fetch: Fetch) -> ReplicateOutput:
        """Runs a replicate. One that fails is never drawn again, which would bias the ranks."""
        definition = self._plan.definition
        chosen = Choices.model_validate_json((number > PILOTS and settings) or "{}")
        pilot = number <= PILOTS and definition.sampler.is_nuts
        output = ReplicateOutput(Replicate(replicate=number, status="failed", pilot=pilot))
        try:
            simulation = self._simulations.of(number)
            values = simulation.values()
            output = replace(output, values=values.to_bytes()).changed(
                dataset=simulation.number if self._plan.source.size else None,
                discarded=simulation.discarded,
                extreme=simulation.extreme(),
                out_of_bounds=simulation.out_of_bounds(),
            )
            fit, output = self._fit(simulation, chosen.tuning, output, fetch)
            if number <= SECOND_LOOKS and _may_be_stuck(fit, values.true_values):
                fit, output = self._second_look(simulation, fit, output, fetch)
            side = simulation.posterior_side(fit.draws, definition.max_rank)
            is_due = chosen.densities_differ or number <= PILOTS or number % _DENSITY_SPACING == 0
            if is_due and number <= _MOST_DENSITIES:
                output = output.changed(density=self._densities.gap(simulation.stan_data, side))
            if trouble := fit.record.trouble:
                return output.changed(status="unconverged", error=trouble)
            scorer = Scorer(simulation, side)
            output = replace(output, scores=scorer.scores(chosen.noise_shares).to_bytes())
            shares = scorer.noise_shares() if number <= PILOTS else ()
            return output.changed(status="ranked", noise_shares=shares)
        except DefinitionError as error:
            return output.changed(error=error.problems[0])

    def confirm(self, number: int, settings: Settings, fetch: Fetch) -> None:
        simulation = self._simulations.of(number)
        unscored = ReplicateOutput(Replicate(replicate=number, status="failed"))
        tuning = Choices.model_validate_json(settings or "{}").tuning
        fit, _ = self._fit(simulation, tuning, unscored, fetch)
        self._inference.confirm(simulation.stan_data, simulation.seed("sampler"), fit)

    def _fit(
        self, simulation: Simulation, tuning: Tuning | None, output: ReplicateOutput, fetch: Fetch
    ) -> tuple[StoredFit, ReplicateOutput]:
        data, seed = simulation.stan_data, simulation.seed("sampler")
        with self._plan.model.placing_rejections():
            return stored_or_new(self._inference, data, seed, tuning, output, fetch)

    def _second_look(
        self, simulation: Simulation, fit: StoredFit, output: ReplicateOutput, fetch: Fetch
    ) -> tuple[StoredFit, ReplicateOutput]:
        """Refits with more chains, which tell a stuck chain from a wrong model.

        Their fit counts only if they disagree, which leaves the check undetermined. So the truth
        never chooses among the draws that a verdict rests on.
        """
        with suppress(DefinitionError):
            again, other = self._fit(simulation, None, output, fetch)
            if again.record.diagnostics and again.record.diagnostics.chains_disagree:
                return again, replace(other, other_key=output.fit_key).changed(pilot=True)
            return fit, replace(output, new_fits=other.new_fits, other_key=other.fit_key)
        return fit, output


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
