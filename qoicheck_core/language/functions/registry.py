"""The table of functions. A function's Python signature is its signature in the language."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Group = Literal["By element", "Summaries", "Vectors", "Matrices", "Learnt"]


@dataclass(frozen=True)
class Function:
    """One of the group `Learnt` is given the fitted data, and returns the function to apply."""

    group: Group
    apply: Callable[..., Any]
    takes_text: bool


FUNCTIONS: dict[str, Function] = {}


def function[F: Callable[..., Any]](
    group: Group, *names: str, takes_text: bool = False
) -> Callable[[F], F]:
    def register(apply: F) -> F:
        for name in names or [apply.__name__.lstrip("_")]:
            FUNCTIONS[name] = Function(group, apply, takes_text)
        return apply

    return register
