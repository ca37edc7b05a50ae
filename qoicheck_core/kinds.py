"""The kinds of check, as the fit process meets them."""

from typing import Protocol

from qoicheck_core.calibration.external import External
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.preflight import preflight
from qoicheck_core.calibration.replicate import Calibration
from qoicheck_core.definition import Definition
from qoicheck_core.fitting.records import Tuning
from qoicheck_core.fitting.stored import Fetch
from qoicheck_core.observed.runner import Observed
from qoicheck_core.payloads import Outcome
from qoicheck_core.records import Outline


class Runner(Protocol):
    def run(self, number: int, tuning: Tuning | None, fetch: Fetch, /) -> Outcome: ...


def validate(definition: Definition) -> Outline:
    if definition.on_observed_data:
        return Observed(definition).outline()
    return (
        External(definition).outline() if definition.kind == "external" else preflight(definition)
    )


def open_runner(definition: Definition, outline: Outline) -> Runner:
    if definition.on_observed_data:
        return Observed(definition, outline)
    return Calibration(Plan(definition), outline) if outline.engine else External(definition)
