"""The fields of a check definition: the public format."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from qoicheck_core.base import limits
from qoicheck_core.base.errors import suggestion
from qoicheck_core.base.frozen import Frozen
from qoicheck_core.definition.kinds import KindName

EngineName = Literal["stanli", "cmdstan", "rejection"]
Metric = Literal["diag_e", "dense_e", "unit_e"]
Approximation = Literal["laplace", "pathfinder", "advi"]


def _exponent_as_number(value: object) -> object:
    """The number behind a text such as `1e3`, as R users write 1000."""
    is_exponent = isinstance(value, str) and re.fullmatch(r"[0-9.]+[eE]\+?\d", value)
    return float(str(value)) if is_exponent else value


def _as_new_groups(value: object) -> object:
    names = [value] if isinstance(value, str) else value
    is_listed = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return dict.fromkeys(names, "new") if isinstance(names, list) and is_listed else value


_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Count = Annotated[int, BeforeValidator(_exponent_as_number)]
_OneOrMore = BeforeValidator(
    lambda value: [value] if isinstance(value, str) else value,
    json_schema_input_type=str | list[str],
)
Names = Annotated[tuple[str, ...], Field(min_length=1), _OneOrMore]
# Data are kept as text, and read in the fit process.
Data = Annotated[
    str,
    BeforeValidator(
        lambda value: json.dumps(value) if isinstance(value, list | dict) else value,
        json_schema_input_type=str | list[Any] | dict[str, Any],
    ),
]


def _at(key: str, message: str) -> PydanticCustomError:
    return PydanticCustomError("at_field", "{message}", {"message": message, "key": key})


SUBMITTED = "submitted"  # As the context of validation.


def _at_most(limit: int) -> AfterValidator:
    """A limit on new definitions only. A stored one must open under any later settings."""

    def check(value: Any, info: ValidationInfo) -> Any:
        size = len(value) if isinstance(value, dict) else value
        if info.context == SUBMITTED and size and size > limit:
            raise PydanticCustomError("limit", "The limit is {most}", {"most": f"{limit:,}"})
        return value

    return AfterValidator(check)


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
                raise _at(key, f"Unknown field.{advice}")
        return {key: value for key, value in given.items() if value is not None}


class Grid(_Section):
    """A reference population: the same model with some names replaced."""

    rows: Annotated[Count | None, _at_most(limits.GRID_ROWS)] = Field(default=None, ge=1)
    table: Data | None = Field(default=None, description="Rows, as CSV")
    cross: str = Field(default="", description="Vectors, whose combinations are the rows")
    set: str = Field(default="", description="Statements, in order, that replace or add names")
    unseen: Annotated[
        dict[str, Literal["new", "resample"]],
        BeforeValidator(_as_new_groups, json_schema_input_type=str | list[str] | dict[str, str]),
    ] = Field(default_factory=dict, description="Indices that get a new group in each row")


class Pairing(_Section):
    """Every prior-side name against every posterior-side name."""

    prior: Names
    posterior: Names


class Sampler(_Section):
    """How each replicate is fitted."""

    engine: Annotated[Literal["auto", EngineName], _AnyCase] = "auto"
    method: Annotated[Literal["nuts", Approximation], _AnyCase] = "nuts"
    tune: bool = Field(default=True, description="False gives Stan's defaults")
    chains: Annotated[int, _at_most(limits.CHAINS)] = Field(default=1, ge=1)
    warmup: Annotated[Count | None, _at_most(limits.ITERATIONS)] = Field(default=None, ge=1)
    draws: Annotated[Count | None, _at_most(limits.ITERATIONS)] = Field(
        default=None, ge=1, description="The fewest, for each chain"
    )
    adapt_delta: float | None = Field(default=None, gt=0, lt=1)
    max_treedepth: int = Field(default=10, ge=1, le=20)
    metric: Annotated[Metric, _AnyCase] | None = None
    timeout: Annotated[float | None, _at_most(limits.FIT_SECONDS)] = Field(
        default=None, gt=0, description="Seconds for one replicate: 600, if the limit allows"
    )
    digits: int = Field(default=0, ge=-15, le=15, description="Decimals that `rejection` matches")

    @property
    def seconds(self) -> float:
        return min(self.timeout or 600, limits.FIT_SECONDS)

    @property
    def is_nuts(self) -> bool:
        return self.method == "nuts" and self.engine != "rejection"

    @model_validator(mode="after")
    def _engine_has_the_method(self) -> Self:
        if self.method != "nuts" and self.engine in ("stanli", "rejection"):
            raise _at("engine", f"`method: {self.method}` needs `engine: cmdstan`.")
        return self


class Holdout(_Section):
    """Which rows are kept from the fit."""

    fraction: float | None = Field(default=None, gt=0, lt=1, description="Half, by default")
    by: str | None = Field(default=None, description="A column, whose groups are held out whole")
    table: Data | None = Field(default=None, description="The held-out rows, as a second table")
    set: str = Field(default="", description="Statements for the held-out rows, as in a grid")
    divided: Annotated[int, Field(ge=2), _at_most(limits.FITS)] | bool = Field(
        default=False, union_mode="left_to_right", description="A number of blocks, or true"
    )

    @model_validator(mode="after")
    def _is_one_split(self) -> Self:
        for name in ("fraction", "by", "divided") if self.table is not None else ():
            if getattr(self, name):
                raise _at(name, "All the rows of `table` are held out. Give only one of the two.")
        return self


TABLES = "observed", "datasets", "values"  # The fields that hold data, besides each `table`.
_MAY_DIFFER = (
    *("model", "includes", "prior", "data", "response", "observed"),
    *("outcome", "log_lik", "grids", "quantities", "sampler"),
)


class Definition(_Section):
    """One check. It is data: no part of it is run as Python."""

    name: str = Field(default="Unnamed check", max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")
    kind: Annotated[KindName, _AnyCase] = "calibration"
    model: str = Field(default="", description="The Stan program")
    includes: dict[str, str] = Field(default_factory=dict, description="Texts for `#include`")
    prior: str = Field(default="", description="Statements that draw the parameters")
    simulator: str = Field(default="", description="A Stan program that draws everything")
    datasets: Data | None = Field(default=None, description="Simulated elsewhere, as JSON")
    observed: Data | None = Field(default=None, description="Real data, as CSV or Stan's JSON")
    data: str = Field(default="", description="Statements for what is known when fitting")
    response: str = Field(default="", description="Statements that draw the outcome")
    outcome: Annotated[tuple[str, ...], _OneOrMore] = Field(
        default=(), description="The data to derive a response for, where that is ambiguous"
    )
    log_lik: str | None = Field(default=None, description="The log-likelihood of each observation")
    discard_if: str | None = Field(default=None, description="When to draw a data set again")
    grids: dict[str, Grid] = Field(default_factory=dict)
    quantities: dict[str, str] = Field(default_factory=dict)
    compare: tuple[Pairing, ...] = Field(default=(), description="Claims, which decide the verdict")
    explore: tuple[Pairing, ...] = Field(
        default=(), description="Questions, which are only reported"
    )
    plausible: dict[str, tuple[float | None, float | None]] = Field(
        default_factory=dict, description="Prior predictive: a name's lowest and highest value"
    )
    holdout: Holdout = Holdout()
    folds: Annotated[Count | None, _at_most(limits.FITS)] = Field(
        default=None, ge=2, description="To refit"
    )
    folds_by: str | None = Field(default=None, description="A column, whose groups stay whole")
    alternatives: Annotated[dict[str, dict[str, Any]], _at_most(limits.ALTERNATIVES)] = Field(
        default_factory=dict, description="The fields that differ"
    )
    values: Data | None = Field(default=None, description="Draws or ranks from other software")
    replicates: Annotated[Count | None, _at_most(limits.REPLICATES)] = Field(
        default=None, ge=1, description="100, or all that are uploaded"
    )
    seed: int = Field(default=1, ge=0, lt=2**63)
    alpha: float = Field(default=0.05, ge=1e-6, le=0.5)
    tolerance: float = Field(default=0.1, ge=0.001, le=10, description="A gap, in posterior SDs")
    confirm: bool = Field(
        default=True, description="Whether a marginal failure gets more replicates"
    )
    max_rank: Annotated[int, _at_most(limits.MAX_RANK)] = Field(default=99, ge=1)
    sampler: Sampler = Sampler()

    def alternative(self, name: str, context: object = None) -> Definition:
        """An alternative in full. Its `includes`, `grids`, `quantities` and `sampler` are added."""
        own = self.model_dump(exclude={"alternatives"})
        for field, value in self.alternatives[name].items():
            merges = isinstance(own[field], dict) and isinstance(value, dict)
            own[field] = own[field] | value if merges else value
        return Definition.model_validate(own, context=context)

    @model_validator(mode="before")
    @classmethod
    def _replicates_unless_uploaded(cls, given: Any) -> Any:
        deciding = ("replicates", "datasets", "values")
        if isinstance(given, dict) and all(given.get(key) is None for key in deciding):
            return given | {"replicates": 100}
        return given

    @model_validator(mode="after")
    def _limits_are_in_order(self) -> Self:
        for name, (low, high) in self.plausible.items():
            if low is not None and high is not None and low >= high:
                raise _at(f"plausible.{name}", "Expected `[low, high]`, with the lower first.")
        return self

    @model_validator(mode="after")
    def _alternatives_are_definitions(self, info: ValidationInfo) -> Self:
        for name, fields in self.alternatives.items():
            for field in (field for field in fields if field not in _MAY_DIFFER):
                message = f"An alternative may change only {', '.join(_MAY_DIFFER)}."
                raise _at(f"alternatives.{name}.{field}", message)
            try:
                self.alternative(name, info.context)
            except ValidationError as error:
                first = error.errors()[0]
                keys = (*first["loc"], first.get("ctx", {}).get("key"))
                path = ".".join(str(key) for key in ("alternatives", name, *keys) if key)
                raise _at(path, first["msg"]) from None
        return self

    @model_validator(mode="after")
    def _code_is_within_its_limit(self, info: ValidationInfo) -> Self:
        tables: dict[str, Any] = dict.fromkeys([*TABLES, "alternatives"], True)
        tables |= {"grids": {"__all__": {"table"}}, "holdout": {"table"}}
        if (
            info.context == SUBMITTED
            and len(self.model_dump_json(exclude=tables)) > limits.CODE_CHARACTERS
        ):
            most = f"{limits.CODE_CHARACTERS:,} characters"
            raise ValueError(f"The programs and statements exceed {most}")
        return self
