"""The table of compound distributions, which are built from distributions of one number."""

from collections.abc import Callable
from dataclasses import dataclass

from qoicheck_core.language.distributions.censored import Censored, censored
from qoicheck_core.language.distributions.mixture import Mixture, hurdle, mixture, zero_inflated
from qoicheck_core.language.syntax import Call, Expression


@dataclass(frozen=True)
class Compound:
    """A way to combine distributions. `build` takes the numbers, and then the components."""

    build: Callable[..., Mixture | Censored]
    numbers: tuple[str, ...] = ()
    takes_several: bool = False
    ends: tuple[str, ...] = ()  # The keywords beside `size=`, of which it needs at least one.

    @property
    def parameters(self) -> list[str]:
        more = ["distribution", "..."] if self.takes_several else []
        return [*self.numbers, "distribution", *more, *(f"{end}=" for end in self.ends)]


COMPOUNDS = {
    "zero_inflated": Compound(zero_inflated, ("p",)),
    "hurdle": Compound(hurdle, ("p",)),
    "mixture": Compound(mixture, ("w",), takes_several=True),
    "censored": Compound(censored, ends=("lower", "upper")),
}


def split(call: Call) -> tuple[tuple[Expression, ...], tuple[Expression, ...]]:
    """A compound's arguments: those that are numbers, and its components."""
    count = len(COMPOUNDS[call.name].numbers)
    return call.arguments[:count], call.arguments[count:]
