"""The table of functions. A function's Python signature is its signature in the language."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Group = Literal["By element", "Summaries", "Vectors", "Matrices", "Learnt"]


@dataclass(frozen=True)
class Function:
    """A function of the language. A `Learnt` one takes the fitted data, and returns a function."""

    group: Group
    apply: Callable[..., Any]
    takes_text: bool


FUNCTIONS: dict[str, Function] = {}


def function[F: Callable[..., Any]](
    group: Group, *names: str, takes_text: bool = False
) -> Callable[[F], F]:
    """A decorator that lists a function under `names`, or else under its own without the `_`."""

    def register(apply: F) -> F:
        for name in names or [apply.__name__.lstrip("_")]:
            FUNCTIONS[name] = Function(group, apply, takes_text)
        return apply

    return register
