"""What validation says that a check will do."""

from typing import Literal

from pydantic import Field

from qoicheck_core.base.frozen import Frozen
from qoicheck_core.base.tables import counted, listed
from qoicheck_core.definition.fields import Definition, EngineName, Sampler
from qoicheck_core.definition.kinds import KindName

Family = Literal["compare", "automatic", "explore"]
FAMILIES: dict[Family, str] = {
    "compare": "Claims",
    "automatic": "Automatic claims",
    "explore": "Explored",
}


class Pair(Frozen):
    """A prior-side name and the posterior-side name that it is ranked among."""

    prior: str
    posterior: str
    family: Family


class Meaning(Frozen):
    """What a compared name stands for."""

    name: str
    formula: str
    population: str = Field(default="", description="In words, if it is a summary over a grid")


class Unchecked(Frozen):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"Not checked: {self.name}. {self.reason}"


class Outline(Frozen):
    """What a valid definition will compare, and on which engine."""

    valid: Literal[True] = True
    kind: KindName
    engine: EngineName | None = Field(description="Null where nothing is fitted")
    sampler: Sampler
    replicates: int = Field(description="On observed data, the number of fits")
    replicates_to_confirm: int | None = Field(
        default=None, description="In all, after a marginal failure. Null if it cannot go on"
    )
    max_rank: int
    alpha: float
    tolerance: float = 0.1
    pairs: tuple[Pair, ...] = ()
    meanings: tuple[Meaning, ...] = ()
    derived: dict[str, str] = Field(default={}, description="Statements taken from the program")
    funnels: tuple[str, ...] = Field(default=(), description="The program's centred effects")
    quantities: tuple[str, ...] = ()
    unchecked: tuple[Unchecked, ...]
    from_stan: tuple[str, ...] = Field(
        default=(),
        description="Names whose statements Stan's output replaces on the posterior side",
    )
    warnings: tuple[str, ...] = ()
    fallback: Literal["cmdstan", "no_rewrites"] | None = Field(
        default=None, description="How the check started again, after stanli was found wrong"
    )

    @classmethod
    def of(cls, definition: Definition, **fields: object) -> Outline:
        shared = definition.model_dump(
            include={"kind", "sampler", "max_rank", "alpha", "tolerance"}
        )
        return cls.model_validate(shared | fields)

    @property
    def in_words(self) -> list[str]:
        action = f"fit {counted(self.replicates, 'data set')} on {self.engine}"
        if not self.engine:
            action = f"rank {self.replicates:,} replicates" if self.pairs else "draw from the prior"
        lists = {
            title: [
                " vs ".join(dict.fromkeys([p.prior, p.posterior]))
                for p in self.pairs
                if p.family == family
            ]
            for family, title in FAMILIES.items()
        }
        lists["Quantities"] = [] if self.pairs else list(self.quantities)
        lists["Taken from Stan on the posterior side"] = list(self.from_stan)
        return [
            f"The definition is valid. It will {action}.",
            *(f"{title}: {listed(names, 10)}" for title, names in lists.items() if names),
            *map(str, self.unchecked),
            *(["Derived from the program:"] if self.derived else []),
            *(f"  {statement}" for statement in self.derived.values()),
        ]
