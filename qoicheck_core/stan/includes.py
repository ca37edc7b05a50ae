"""Resolves `#include` from the definition alone. Stan's own would read any file."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place, suggestion

_COMMENT_OR_STRING = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_INCLUDE = re.compile(r'#include\s*(?:"([^"]*)"|<([^>]*)>|(\S*))')
_DEEPEST = 20


@dataclass(frozen=True)
class Line:
    code: str  # Without comments, but with every column where it was.
    place: Place


def expanded(source: str, field: str, includes: Mapping[str, str]) -> list[Line]:
    lines, size = [], 0
    for line in _lines(source, (field,), includes):
        if (size := size + len(line.code) + 1) > limits.CODE_CHARACTERS:
            most = f"{limits.CODE_CHARACTERS:,} characters"
            raise Place(field).error(f"With its includes, the program exceeds {most}.")
        lines.append(line)
    return lines


def included(source: str) -> list[str]:
    """The names that it asks for."""
    code = _COMMENT_OR_STRING.sub(_blank_comment, source)
    return ["".join(forms) for forms in _INCLUDE.findall(code)]


def _lines(source: str, within: tuple[str, ...], includes: Mapping[str, str]) -> Iterator[Line]:
    source = re.sub(r"\r\n?", "\n", source)
    blanked = _COMMENT_OR_STRING.sub(_blank_comment, source)
    pairs = zip(source.split("\n"), blanked.split("\n"), strict=True)
    for number, (text, code) in enumerate(pairs, start=1):
        place = Place(within[-1], number, None, text)
        # Stan gets no `#include` at all, so no difference between its lexer and ours can hide one.
        while found := _INCLUDE.search(code):
            at = Place(within[-1], number, found.start() + 1, text)
            name = _known(found[1] or found[2] or found[3] or "", includes, at)
            if (field := f"includes.{name}") in within or len(within) > _DEEPEST:
                raise at.error(f"`{name}` includes itself, or is nested over {_DEEPEST} deep.")
            yield Line(code[: found.start()], place)
            yield from _lines(includes[name], (*within, field), includes)
            code = " " * found.end() + code[found.end() :]
        yield Line(code, place)


def _known(name: str, includes: Mapping[str, str], at: Place) -> str:
    for known in includes:
        if posixpath.normpath(f"/{known}") == posixpath.normpath(f"/{name.lstrip('/')}"):
            return known
    advice = suggestion(name, includes) or f" Add `includes: {{{name}: {{file: {name}}}}}`."
    raise at.error(f"`includes` has no text called `{name}`.{advice}")


def _blank_comment(match: re.Match[str]) -> str:
    """An unclosed comment is left for Stan to report."""
    text = match.group()
    if text.startswith('"') or (text.startswith("/*") and not text.endswith("*/", 2)):
        return text
    return re.sub(r"[^\n]", " ", text)
