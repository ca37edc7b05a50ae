"""YAML and JSON text to plain values, within limits, remembering the lines."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from qoicheck_core.base import limits
from qoicheck_core.base.errors import DefinitionError, Problem

_NULLS = ("", "~", "null", "Null", "NULL")
_PASTING_MISTAKES = {
    "\t": "There is a tab here. Indent with spaces.",
    "\xa0": "There is a no-break space here. Type a plain one.",
    "```": "Remove the Markdown fence.",
}


@dataclass(frozen=True)
class Position:
    """Where a field stands in its file. `text_line` is where a literal block's text begins."""

    line: int
    text_line: int | None = None


@dataclass(frozen=True)
class Markup:
    """A document's plain value, and where each field stands, by its path."""

    value: Any
    positions: dict[str, Position] = field(default_factory=dict)


def join_path(path: str, key: str | int) -> str:
    """A field's path, such as `grids.new.set` or `compare[1].prior`. Lists count from 1."""
    if isinstance(key, int):
        return f"{path}[{key + 1}]"
    return f"{path}.{key}" if path else key


def _error(message: str, path: str = "", line: int | None = None) -> DefinitionError:
    return DefinitionError(Problem(message=message, field=path or None, file_line=line))


def read_json(text: str) -> Markup:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in pairs:
            if key in mapping:
                raise _error("This field is given twice.", key)
            mapping[key] = value
        return mapping

    if text.count("[") + text.count("{") > limits.JSON_LISTS:  # Each takes 20 times its text.
        raise _error(f"The document has more than {limits.JSON_LISTS:,} lists and objects.")
    try:
        value = json.loads(text, object_pairs_hook=without_repeats)
        json.dumps(value, ensure_ascii=False).encode()  # JSON can escape what is not Unicode.
    except json.JSONDecodeError as error:
        raise _error(f"Not valid JSON: {error.msg}.", line=error.lineno) from None
    except RecursionError:
        raise _error("The document is nested too deeply.") from None
    except ValueError as error:
        raise _error(f"Not valid JSON: {error}.") from None
    return Markup(value)


def read_yaml(text: str) -> Markup:
    """Parses YAML. Scalars stay text for their fields to read, so `on`, `n` and `1:20` survive."""
    try:
        return _Builder(yaml.parse(text, Loader=yaml.CBaseLoader)).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(text, error) from None
    except yaml.YAMLError as error:
        raise _error(f"Not valid YAML: {str(error).splitlines()[0]}.") from None


def _syntax_error(text: str, error: yaml.MarkedYAMLError) -> DefinitionError:
    number = error.problem_mark.line + 1 if error.problem_mark else 1
    lines = text.splitlines()[:number]
    nearby = "\n".join(lines[-3:])  # The parser often stops a line or two after the mistake.
    advice = next(
        (advice for mark, advice in _PASTING_MISTAKES.items() if mark in nearby),
        "Put statements under `|`, indented alike, and quote an expression that starts with `[` "
        "or has a comma inside `{}`.",
    )
    message = f"Not valid YAML: {' '.join(filter(None, [error.problem, error.context]))}. {advice}"
    source = lines[-1][:160] if lines else None
    return DefinitionError(Problem(message=message, file_line=number, source=source))


class _Builder:
    """Builds from the parser's events, so that an oversized document is refused part-way."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.positions: dict[str, Position] = {}
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0
        self.aliased = 0

    def document(self) -> Markup:
        values = []
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                values.append(self.value(next(self.events), "", 0))
                if len(values) > 1 and values.pop() is not None:
                    raise _error("A file holds one definition.", line=_line(event))
        return Markup(values[0] if values else None, self.positions)

    def value(self, event: Any, path: str, depth: int) -> Any:
        before = self.size
        if depth > limits.DOCUMENT_DEPTH:
            raise _error("The document is nested too deeply.", line=_line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise _error(f"No anchor `&{event.anchor}` stands above.", path, _line(event))
            value, size = self.anchors[event.anchor]
            self.aliased += size
            if self.aliased > limits.ALIASED_VALUES:
                message = f"Aliases stand for more than {limits.ALIASED_VALUES:,} values."
                raise _error(message, line=_line(event))
            self.count(size, event)
            return value
        if event.tag:
            message = "YAML reads a leading `!` as a tag. Put the expression in quotes."
            raise _error(message, path, _line(event))
        self.count(1 + len(getattr(event, "value", "")) // 1000, event)
        value = self.content(event, path, depth)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def content(self, event: Any, path: str, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            if event.style == "|" and path in self.positions:
                self.positions[path] = Position(self.positions[path].line, _line(event) + 1)
            return None if not event.style and event.value in _NULLS else event.value
        if isinstance(event, yaml.SequenceStartEvent):
            items: list[Any] = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                inner = join_path(path, len(items))
                self.positions[inner] = Position(_line(item))
                items.append(self.value(item, inner, depth + 1))
            return items
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise _error("A field's name must be plain text.", path, _line(key))
            inner = join_path(path, key.value)
            if key.value in mapping:
                raise _error("This field is given twice.", inner, _line(key))
            self.positions[inner] = Position(_line(key))
            mapping[key.value] = self.value(next(self.events), inner, depth + 1)
        return mapping

    def count(self, size: int, event: Any) -> None:
        self.size += size
        if self.size > limits.DOCUMENT_VALUES:
            message = f"The document has more than {limits.DOCUMENT_VALUES:,} values."
            raise _error(message, line=_line(event))


def _line(event: Any) -> int:
    return event.start_mark.line + 1


def is_json(text: str) -> bool:
    return text.lstrip()[:1] in ("{", "[")
