"""What a user's file is: a program, a definition or data."""

import re
from pathlib import PurePath

_DEFINITION_KEY = re.compile(r'"(model|kind)"\s*:')  # It tells a JSON definition from data.


def is_program(name: str) -> bool:
    return _suffix(name) == ".stan"


def is_definition(name: str, text: str) -> bool:
    if _suffix(name) == ".json":
        return bool(_DEFINITION_KEY.search(text))
    return _suffix(name) in (".yaml", ".yml")


def is_data(name: str, text: str) -> bool:
    return _suffix(name) in (".csv", ".tsv", ".json") and not is_definition(name, text)


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()
