"""What is wrong with a definition, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

from pydantic import Field

from qoicheck_core.base.frozen import Frozen

_EXCERPT = 160


class Problem(Frozen):
    """A fault, and the place in the definition that caused it."""

    message: str
    field: str | None = Field(default=None, description="Such as `prior` or `grids.new.set`")
    line: int | None = Field(default=None, description="Counted from 1 within the field's text")
    column: int | None = None
    source: str | None = Field(default=None, description="The text of that line")
    file: str | None = Field(default=None, description="The submitted file that holds the field")
    file_line: int | None = Field(default=None, description="The line within that file")

    def __str__(self) -> str:
        place = [self.field, self.line and f"line {self.line}"]
        place.append(self.column and f"column {self.column}")
        where = ", ".join(part for part in place if part)
        return f"{where}: {self.message}" if where else self.message


class DefinitionError(Exception):
    """The definition cannot be read, or cannot be run on one replicate."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems

    def saying(self, more: str) -> Self:
        return type(self)(*(p.changed(message=f"{p.message} {more}") for p in self.problems))


class OutOfRange(DefinitionError):
    """A distribution cannot take a value. Other draws may not have that fault."""


class BadSetting(Exception):
    """An environment variable has a value that cannot be used."""


class EngineUnavailable(Exception):
    """This machine cannot run the engine. No replicate is to blame."""


class EngineFault(Exception):
    """stanli miscomputes the program, or refuses it late. No replicate is to blame.

    The message is a clause that says how. `may_be_rewrites` is false for a refusal.
    """

    def __init__(self, message: str, *, may_be_rewrites: bool = True) -> None:
        super().__init__(message)
        self.may_be_rewrites = may_be_rewrites


@dataclass(frozen=True)
class Place:
    field: str
    line: int | None = None
    column: int | None = None
    source: str | None = None

    def error(self, message: str, kind: type[DefinitionError] = DefinitionError) -> DefinitionError:
        source = self.source if self.source and len(self.source) <= _EXCERPT else None
        return kind(
            Problem(
                message=message, field=self.field, line=self.line, column=self.column, source=source
            )
        )


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, or nothing if none is near."""
    by_case = {candidate.lower(): candidate for candidate in known if candidate != name}
    nearest = get_close_matches(name.lower()[:100], by_case, n=1)
    return f" Did you mean `{by_case[nearest[0]]}`?" if nearest else ""
