"""The kinds of check, as the fit process meets them."""

from typing import Protocol

from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.preflight import preflight
from qoicheck_core.checks.calibration.replicate import Calibration
from qoicheck_core.checks.external.runner import External
from qoicheck_core.checks.real_data.runner import Observed
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.stored import Fetch
from qoicheck_core.records.diagnostics import Tuning
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import ReplicateOutput


class Runner(Protocol):
    def run(self, number: int, tuning: Tuning | None, fetch: Fetch, /) -> ReplicateOutput: ...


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
