"""The kinds of check, as the fit process meets them."""

from collections.abc import Iterator
from typing import Protocol

from qoicheck_core.calibration.external import External
from qoicheck_core.calibration.payloads import Outcome
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.preflight import preflight
from qoicheck_core.calibration.records import Outline
from qoicheck_core.calibration.replicate import Calibration
from qoicheck_core.definition import Definition, EngineName


class Runner(Protocol):
    def run(self, number: int) -> Iterator[Outcome]:
        """Yields the replicate's outcome last, and before it what to keep if that never comes."""
        ...


def validate(definition: Definition) -> Outline:
    if definition.kind == "external":
        return External(definition).outline()
    return preflight(definition)


def open_runner(definition: Definition, engine: EngineName | None) -> Runner:
    return External(definition) if engine is None else Calibration(Plan(definition), engine)
