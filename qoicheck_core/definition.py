"""The fields of a check definition: the public format."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from qoicheck_core import limits
from qoicheck_core.errors import Frozen, suggestion

EngineName = Literal["stanli", "cmdstan"]


def _exponent_as_number(value: object) -> object:
    """R users write 1000 as `1e3`."""
    return (
        float(value)
        if isinstance(value, str) and re.fullmatch(r"[0-9.]+[eE]\+?\d", value)
        else value
    )


_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Count = Annotated[int, BeforeValidator(_exponent_as_number)]
Names = Annotated[
    tuple[str, ...],
    Field(min_length=1),
    BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value,
        json_schema_input_type=str | list[str],
    ),
]


class _Section(Frozen):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_fields_only(cls, given: Any) -> Any:
        """Refuses an unknown field, and reads an empty one as absent."""
        if given is None:
            return {}
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                advice = suggestion(str(key), cls.model_fields)
                advice = advice or f" The fields here are {', '.join(cls.model_fields)}."
                if given[key] is None and not str(key).isidentifier():
                    advice = " Inside `{}`, YAML splits at a comma. Put the statement in quotes."
                raise PydanticCustomError(
                    "unknown_field", "Unknown field.{advice}", {"advice": advice, "key": key}
                )
        return {key: value for key, value in given.items() if value is not None}


class Grid(_Section):
    """A reference population: the same model with some names replaced."""

    rows: Count | None = Field(default=None, ge=1, le=limits.ARRAY_ELEMENTS)
    set: str = Field(default="", description="Statements, in order, that replace or add names")


class Pairing(_Section):
    """Every prior-side name against every posterior-side name."""

    prior: Names
    posterior: Names


class Sampler(_Section):
    """How each replicate is fitted."""

    engine: Annotated[Literal["auto", "stanli", "cmdstan"], _AnyCase] = "auto"
    method: Annotated[Literal["nuts"], _AnyCase] = "nuts"
    tune: bool = Field(
        default=True, description="Run a fit that diverges again, with a smaller step"
    )
    chains: int = Field(default=1, ge=1, le=limits.CHAINS)
    warmup: Count = Field(default=1000, ge=1, le=limits.ITERATIONS)
    draws: Count = Field(
        default=1000, ge=1, le=limits.ITERATIONS, description="Per chain, before doubling"
    )
    adapt_delta: float | None = Field(default=None, gt=0, lt=1)
    max_treedepth: int = Field(default=10, ge=1, le=20)
    metric: Annotated[Literal["diag_e", "dense_e", "unit_e"], _AnyCase] = "diag_e"
    timeout: float = Field(default=600, gt=0, le=86_400, description="Seconds for one replicate")


class Definition(_Section):
    """One check. It is data: no part of it is run as Python."""

    name: str = Field(default="Unnamed check", max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")
    kind: Annotated[Literal["calibration"], _AnyCase] = "calibration"
    model: str = Field(description="The Stan program")
    prior: str = Field(description="Statements that draw the parameters")
    data: str = Field(default="", description="Statements for what is known when fitting")
    response: str = Field(default="", description="Statements that draw the outcome")
    log_lik: str | None = Field(default=None, description="The log-likelihood of each observation")
    grids: dict[str, Grid] = Field(default_factory=dict)
    quantities: dict[str, str] = Field(default_factory=dict)
    compare: tuple[Pairing, ...] = Field(default=(), description="Claims, which decide the verdict")
    explore: tuple[Pairing, ...] = Field(
        default=(), description="Questions, which are only reported"
    )
    replicates: Count = Field(default=100, ge=1, le=limits.REPLICATES)
    seed: int = Field(default=1, ge=0, lt=2**63)
    alpha: float = Field(default=0.05, ge=1e-6, le=0.5)
    max_rank: int = Field(default=99, ge=1, le=limits.MAX_RANK)
    sampler: Sampler = Sampler()
