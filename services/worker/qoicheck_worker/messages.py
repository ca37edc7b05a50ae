"""What a worker and its fit process say to each other: JSON, then two frames of bytes."""

from typing import Literal

from qoicheck_core.calibration.records import Outline, Replicate
from qoicheck_core.definition import Definition, EngineName
from qoicheck_core.errors import Frozen, Problem


class Request(Frozen):
    """`load` takes a definition and an engine. `fit` takes a replicate of the one last loaded."""

    action: Literal["validate", "load", "fit"]
    definition: Definition | None = None
    engine: EngineName | None = None
    replicate: int = 0


class Reply(Frozen):
    """A request is answered by any number of replies with a `record`, and then one without."""

    record: Replicate | None = None
    outline: Outline | None = None
    problems: tuple[Problem, ...] = ()
    unavailable: str | None = None
