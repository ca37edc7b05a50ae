"""A Stan program that is submitted without a definition, and perhaps with its data."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import override

from qoicheck_core.base.errors import Problem
from qoicheck_core.definition.document import Document

_NOT_GIVEN = re.compile(r"(The program declares the data `\w+`), but nothing in .*? gives it\.")
_NOT_INCLUDED = re.compile(r"`includes` has no text called (`.*?`)\.( Add .*)?")


class ProgramDocument(Document):
    """The definition that a program stands for. `fields` are added to it, as `observed` is.

    `includes` has the file for each name that the program includes. `data_option` is how this
    interface takes data, for the message that asks for some.
    """

    def __init__(
        self,
        file: str,
        read_file: Callable[[str], bytes],
        *,
        includes: Mapping[str, str],
        fields: Mapping[str, object],
        data_option: str,
    ) -> None:
        self._has_data = fields.get("observed") is not None
        self._advice = f"Give the data with {data_option}, as Stan's JSON or a table."
        own = {
            "name": PurePath(file).stem,
            "model": {"file": file},
            "includes": {name: {"file": path} for name, path in includes.items()},
        }
        content = json.dumps(own).encode()
        super().__init__(content, read_file, name=file, is_json=True, overrides=fields)

    @override
    def place(self, problem: Problem) -> Problem:
        """The problem, placed, and in words for someone who wrote no definition."""
        lack = "the data do not have it." if self._has_data else f"was given none. {self._advice}"
        message = _NOT_GIVEN.sub(rf"\1, but {lack}", problem.message)
        message = _NOT_INCLUDED.sub(
            r"The included file \1 was not found with the program.", message
        )
        if problem.field == "observed" and not self._has_data:
            problem, message = Problem(message=""), f"This check needs data. {self._advice}"
        elif problem.field == "observed" and "observed" not in self._files:
            return problem.changed(message=message)  # It is in no file, least of all the program.
        return super().place(problem.changed(message=message))
