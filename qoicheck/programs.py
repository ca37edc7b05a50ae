"""A Stan program on disk, with the files that it includes and its data's file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from qoicheck_core.base.errors import DefinitionError, Problem
from qoicheck_core.definition.document import decoded, read_path
from qoicheck_core.definition.roles import is_data, is_program
from qoicheck_core.stan.includes import included


@dataclass(frozen=True)
class ProgramFiles:
    """`includes` has a text for each name that was found beside the program."""

    source: str
    includes: dict[str, str]

    @classmethod
    def read(cls, program: Path) -> Self:
        source = _text(program)
        includes, pending = dict[str, str](), included(source)
        while pending:
            if (name := pending.pop()) not in includes and (program.parent / name).is_file():
                includes[name] = _text(program.parent / name)
                pending += included(includes[name])
        return cls(source, includes)


def refuse_data(file: Path, data_option: str) -> None:
    """Refuses data that stand in the place of a program or a definition."""
    if is_data(file.name, read_path(file).decode(errors="replace")):
        advice = f"Give the Stan program first, and the data with {data_option}."
        raise DefinitionError(Problem(message=f"`{file}` seems to hold data. {advice}"))


def refuse_program(file: Path) -> None:
    """Refuses a program that stands in the place of data."""
    if is_program(file.name):
        message = f"`{file}` is a Stan program. The data must be Stan's JSON or a table."
        raise DefinitionError(Problem(message=message))


def _text(file: Path) -> str:
    return decoded(read_path(file), str(file))
