"""A submitted definition with its files: read, checked, and able to place a problem in them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from qoicheck_core.base import limits
from qoicheck_core.base.errors import DefinitionError, Place, Problem
from qoicheck_core.definition.fields import SUBMITTED, TABLES, Definition
from qoicheck_core.definition.markup import Position, join_path, read_json, read_yaml

_MOST_PROBLEMS = 20
_SAVE_AS = {
    ".csv": 'In Excel, save it as "CSV UTF-8".',
    **dict.fromkeys([".xlsx", ".xls", ".ods"], 'Workbooks are not read: save it as "CSV UTF-8".'),
    **dict.fromkeys([".rds", ".rdata", ".rda"], "Write it with `write.csv`."),
}
_PLAIN_MESSAGES = {
    "missing": "This field is required.",
    "string_type": "Expected text. Put statements under `|`, and quote an expression that "
    "starts with `[`.",
    "tuple_type": "Expected a list, with `-` before each entry.",
    "dict_type": "Expected `name: value` entries.",
    "model_type": "Expected `field: value` entries.",
    "string_pattern_mismatch": "Expected one line of text, without control characters.",
    "too_short": "Expected at least one name.",
}


class Document:
    """A parsed definition. `read_file` gives a `{file: NAME}`'s bytes, or raises `OSError`."""

    def __init__(
        self,
        content: bytes,
        read_file: Callable[[str], bytes],
        *,
        name: str,
        is_json: bool,
        overrides: Mapping[str, object] | None = None,
    ) -> None:
        self._name = name
        self._read_file = read_file
        self._positions: dict[str, Position] = {}
        self._files: dict[str, str] = {}
        self._bytes = 0
        with self.placing_errors():
            markup = (read_json if is_json else read_yaml)(self._decode(content, name))
            self._positions = markup.positions
            if not isinstance(markup.value, dict):
                message = "Expected a definition, with fields such as `model:` and `prior:`."
                raise DefinitionError(Problem(message=message))
            for key in overrides or ():  # An error in one of these is at no line of the file.
                self._positions.pop(key, None)
            fields = _merged(markup.value, overrides or {})
            self.definition = _validate({k: self._inline(item, k, 1) for k, item in fields.items()})

    @classmethod
    def from_path(cls, path: Path, overrides: Mapping[str, object] | None = None) -> Document:
        """Reads a definition from disk, and its files relative to it."""
        content = read_path(path)
        is_json = path.suffix.lower() == ".json"
        read_file = within(path.parent)
        return cls(content, read_file, name=str(path), is_json=is_json, overrides=overrides)

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Adds the file and its line to each problem raised within."""
        try:
            yield
        except DefinitionError as error:
            raise DefinitionError(*map(self.place, error.problems)) from None

    def place(self, problem: Problem) -> Problem:
        """The problem, with the file and the line where it stands."""
        path = problem.field or ""
        if path in self._files:
            file, line = self._files[path], problem.line
        else:
            file, line = problem.file or self._name, problem.file_line
            while path and path not in self._positions:
                path = path.rpartition(".")[0]
            if line is None and (position := self._positions.get(path)):
                first = position.text_line
                line = first + problem.line - 1 if first and problem.line else position.line
        return problem.changed(file=file, file_line=line)

    def _decode(self, content: bytes, name: str) -> str:
        self._bytes += len(content)
        if self._bytes > limits.DEFINITION_BYTES:
            message = f"The definition and its files exceed {limits.DEFINITION_BYTES >> 20} MB."
            raise DefinitionError(Problem(message=message))
        return decoded(content, name)

    def _inline(self, value: Any, path: str, depth: int) -> Any:
        """Replaces each `{file: NAME}` with that file's text."""
        if isinstance(value, list) and depth == 1:
            return [self._inline(item, join_path(path, i), 2) for i, item in enumerate(value)]
        if not isinstance(value, dict) or depth > limits.DOCUMENT_DEPTH:
            return value
        name = value.get("file")
        if len(value) > 1 or not isinstance(name, str) or path.endswith("quantities"):
            return {k: self._inline(v, join_path(path, k), depth + 1) for k, v in value.items()}
        try:
            content = self._read_file(name)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise Place(path).error(f"Cannot read the file `{name}`: {reason}.") from None
        text = self._decode(content, name)
        self._files[path] = name
        return text


def decoded(content: bytes, name: str) -> str:
    """The text of the file called `name`. One that is not UTF-8 is refused, with advice."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        advice = _SAVE_AS.get(Path(name).suffix.lower(), "Save it with that encoding.")
        message = f"`{name}` is not UTF-8 text. {advice}"
        line = content.count(b"\n", 0, error.start) + 1
        raise DefinitionError(Problem(message=message, file=name, file_line=line)) from None


@contextmanager
def placed_in(file: str) -> Iterator[None]:
    """Gives this file to the problems raised within, for a Stan program that is read alone."""
    try:
        yield
    except DefinitionError as error:
        placed = (
            p.changed(file=file, file_line=p.line) if p.field == "model" else p
            for p in error.problems
        )
        raise DefinitionError(*placed) from None


def read_path(path: Path) -> bytes:
    """The bytes of a file that its user named."""
    try:
        return _read(path)
    except OSError as error:
        raise DefinitionError(Problem(message=f"Cannot read `{path}`: {error.strerror}.")) from None


def within(folder: Path) -> Callable[[str], bytes]:
    """A `read_file` for names that are relative to it. They may be written on Windows."""
    return lambda name: _read(folder / name.replace("\\", "/"))


def _read(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(limits.DEFINITION_BYTES + 1)


def _merged(fields: dict[str, Any], overrides: Mapping[str, object]) -> dict[str, Any]:
    """The fields with their overrides. Named entries are added to, and data replaced whole."""
    return fields | {
        key: fields[key] | value
        if key not in TABLES and isinstance(value, dict) and isinstance(fields.get(key), dict)
        else value
        for key, value in overrides.items()
    }


def _validate(fields: dict[str, Any]) -> Definition:
    try:
        return Definition.model_validate(fields, context=SUBMITTED)
    except ValidationError as error:
        raise DefinitionError(*map(_problem, error.errors()[:_MOST_PROBLEMS])) from None


def _problem(error: ErrorDetails) -> Problem:
    keys = error["loc"]
    if error["type"] == "at_field":
        keys += (error["ctx"]["key"],)
    message = _PLAIN_MESSAGES.get(error["type"], error["msg"])
    if error["type"] == "string_type" and isinstance(error["input"], dict):
        message = "Expected text, such as `x = 1`, or `{file: NAME}`."
    message += "" if message.endswith((".", "?")) else "."
    return Problem(message=message, field=reduce(join_path, keys, ""))
