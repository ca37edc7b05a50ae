"""The table of functions. A function's Python signature is its signature in the language."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from qoicheck_core.language.arrays import Array

Group = Literal["By element", "Summaries", "Vectors", "Matrices"]
F = TypeVar("F", bound=Callable[..., Array])


@dataclass(frozen=True)
class Function:
    group: Group
    apply: Callable[..., Array]


FUNCTIONS: dict[str, Function] = {}


def function(group: Group, *names: str) -> Callable[[F], F]:
    def register(apply: F) -> F:
        for name in names or [apply.__name__.lstrip("_")]:
            FUNCTIONS[name] = Function(group, apply)
        return apply

    return register
