"""The kinds of check, as the fit process meets them."""

from typing import Protocol

from qoicheck_core.calibration.external import External
from qoicheck_core.calibration.payloads import Outcome
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.preflight import preflight
from qoicheck_core.calibration.records import Outline
from qoicheck_core.calibration.replicate import Calibration, Fetch
from qoicheck_core.definition import Definition, EngineName
from qoicheck_core.fitting.records import Tuning


class Runner(Protocol):
    def run(self, number: int, tuning: Tuning | None, fetch: Fetch) -> Outcome: ...


def validate(definition: Definition) -> Outline:
    if definition.kind == "external":
        return External(definition).outline()
    return preflight(definition)


def open_runner(definition: Definition, engine: EngineName | None) -> Runner:
    return External(definition) if engine is None else Calibration(Plan(definition), engine)
