"""`kind: calibration`."""

from collections.abc import Sequence

import numpy as np

from qoicheck_core.base.errors import Place
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.preflight import preflight
from qoicheck_core.checks.calibration.replicate import PILOTS, CalibrationRunner, Choices
from qoicheck_core.checks.calibration.sources import SOURCES
from qoicheck_core.checks.kind import EndedCheck, Runner
from qoicheck_core.checks.ranks.kind import RanksKind
from qoicheck_core.checks.ranks.records import Result
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.fitting.tuning.recipes import choose
from qoicheck_core.records.diagnostics import Tuning
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Replicate


class Calibration(RanksKind):
    def check_fields(self, definition: Definition) -> None:
        super().check_fields(definition)
        given = [name for name in SOURCES if getattr(definition, name)]
        if len(given) > 1:
            message = f"It takes the place of `{given[0]}`. Give only one of the two."
            raise Place(given[1]).error(message)

    def validate(self, definition: Definition) -> Outline:
        return preflight(definition)

    def open(self, definition: Definition, outline: Outline) -> Runner:
        return CalibrationRunner(Plan(definition), outline)

    def first_stage(self, outline: Outline) -> int:
        return PILOTS

    def after_first_stage(self, outline: Outline, records: Sequence[Replicate]) -> str:
        each = np.array([record.noise_shares for record in records if record.noise_shares], ndmin=2)
        return Choices(
            tuning=chosen_tuning(outline, records),
            noise_shares=tuple(np.sqrt((each**2).mean(axis=0)).tolist()),
            densities_differ=any(r.density and r.density.statements for r in records),
        ).model_dump_json()

    def conclude(self, check: EndedCheck) -> Result:
        return super().conclude(check).changed(tuning=chosen_tuning(check.outline, check.records))

    def method(self, result: Result) -> str:
        return (
            "Parameters were drawn from the prior, data were simulated from them, and the model "
            "was fitted to each data set. Each quantity's true value was ranked among "
            f"{result.max_rank} posterior draws. Where the two sides agree the ranks are uniform, "
            "which is tested as in Säilynoja, Bürkner and Vehtari (2022). This is simulation-based "
            "calibration (Talts et al. 2018) and, for two different quantities, the QOI-Check "
            "(Sennhenn-Reulen 2024). Where they can be, the two quantities were also evaluated at "
            "the same draw, with repeats to remove the noise of simulating a grid."
        )


def chosen_tuning(outline: Outline, records: Sequence[Replicate]) -> Tuning | None:
    """The warm-up that the pilots among these replicates choose for the rest."""
    pilots = [record.trials for record in records[:PILOTS] if record.diagnostics]
    rules = Rules(outline.sampler, outline.max_rank)
    return choose(rules, pilots) if outline.sampler.is_nuts else None


KIND = Calibration()
