"""What every kind of check records: before it runs, and for each of its replicates."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from qoicheck_core.definition import Definition, EngineName, Kind, Sampler
from qoicheck_core.errors import Finite, Frozen, Problem
from qoicheck_core.fitting.records import Diagnostics, Trial
from qoicheck_core.tables import listed

Family = Literal["compare", "automatic", "explore"]
FAMILIES: dict[Family, str] = {
    "compare": "Claims",
    "automatic": "Automatic claims",
    "explore": "Explored",
}


class Pair(Frozen):
    prior: str
    posterior: str
    family: Family


class Unchecked(Frozen):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"Not checked: {self.name}. {self.reason}"


class Outline(Frozen):
    """What a valid definition will compare, and on which engine."""

    valid: Literal[True] = True
    kind: Kind
    engine: EngineName | None = Field(description="Null where nothing is fitted")
    sampler: Sampler
    replicates: int = Field(description="On observed data, the number of fits")
    max_rank: int
    alpha: float
    pairs: tuple[Pair, ...] = ()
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
        shared = definition.model_dump(include={"kind", "sampler", "max_rank", "alpha"})
        return cls.model_validate(shared | fields)

    @property
    def in_words(self) -> list[str]:
        action = f"fit {self.replicates:,} data set{'s' * (self.replicates > 1)} on {self.engine}"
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
        ]

    @property
    def has_pilots(self) -> bool:
        """Whether its first replicates choose the settings for the rest."""
        return self.kind == "calibration" and self.sampler.is_nuts


class Replicate(Frozen):
    """How one replicate ended. Only a `ranked` one counts toward the comparisons.

    On observed data it is one fit, of all the rows, a split or an alternative, and ends `checked`.
    """

    replicate: int
    status: Literal["ranked", "checked", "unconverged", "timed_out", "failed"]
    error: Problem | None = None
    engine_version: str | None = None
    diagnostics: Diagnostics | None = None
    trials: tuple[Trial, ...] = Field(default=(), description="The recipes that a pilot tried")
    reused: bool = Field(default=False, description="Whether its fit came from the store")
    witnessed: bool | None = Field(
        default=None, description="Whether stanli's values were confirmed. Null on other engines"
    )
    dataset: int | None = Field(default=None, description="Its position among the `datasets`")
    discarded: int = Field(default=0, description="Data sets that `discard_if` refused before it")
    pilot: bool = Field(
        default=False,
        description="One of the first four, or a later fit whose extra chains disagreed",
    )
    out_of_bounds: str | None = Field(
        default=None, description="A true value that the program's declaration rules out"
    )
    extreme: str | None = Field(default=None, description="A simulated value of extreme magnitude")

    @property
    def is_sound(self) -> bool:
        return self.status in ("ranked", "checked")


class Replicates(Frozen):
    replicates: list[Replicate]


class Fits(Frozen):
    """The replicates' fits, in sum. R-hat and ESS are the worst among the sound ones."""

    ranked: int = Field(description="Or `checked`")
    unconverged: int
    timed_out: int
    failed: int
    discarded: int
    with_divergences: int
    retried_for_divergences: int
    with_treedepth_hits: int
    rhat: Finite
    ess_bulk: Finite
    ess_tail: Finite

    @classmethod
    def of(cls, replicates: Sequence[Replicate]) -> Fits:
        statuses = Counter(r.status for r in replicates)
        ranked = [r.diagnostics for r in replicates if r.is_sound and r.diagnostics]
        return cls(
            ranked=sum(r.is_sound for r in replicates),
            unconverged=statuses["unconverged"],
            timed_out=statuses["timed_out"],
            failed=statuses["failed"],
            discarded=sum(r.discarded for r in replicates),
            with_divergences=sum(d.divergences > 0 for d in ranked),
            retried_for_divergences=sum(d.diverged_before for d in ranked),
            with_treedepth_hits=sum(d.treedepth_hits > 0 for d in ranked),
            rhat=max((d.rhat for d in ranked if d.rhat), default=None),
            ess_bulk=min((d.ess_bulk for d in ranked), default=None),
            ess_tail=min((d.ess_tail for d in ranked), default=None),
        )
