"""What a worker and its fit process say to each other: JSON, and frames of bytes."""

from typing import Literal

from pydantic import Field

from qoicheck_core.base.errors import Problem
from qoicheck_core.base.frozen import Frozen
from qoicheck_core.definition.fields import Definition
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Replicate


class Request(Frozen):
    """A worker's request. `fit` and `confirm` are of the definition that was last loaded."""

    action: Literal["validate", "load", "fit", "confirm", "compile", "starter"]
    definition: Definition | None = None
    outline: Outline | None = None
    code: str = ""
    file: str = ""
    includes: dict[str, str] = Field(default_factory=dict)
    observed: str = ""
    replicate: int = 0
    settings: str | None = None


class Reply(Frozen):
    """A reply, then bytes for each of its `frames`: `scores`, `values` or a fit's key.

    One that `wants` a fit is answered with that fit's bytes, or with none. One that asks
    `to_compile` is answered once that is done. Any other is the last.
    """

    wants: str | None = None
    to_compile: str | None = None
    frames: tuple[str, ...] = ()
    record: Replicate | None = None
    fit_key: str | None = None
    other_key: str | None = None
    outline: Outline | None = None
    problems: tuple[Problem, ...] = ()
    text: str = ""
    unavailable: str | None = None
    fault: tuple[str, bool] | None = None  # An `EngineFault`: its message, and `may_be_rewrites`.
