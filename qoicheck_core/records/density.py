"""How the density of `prior` and `response` compares with the program's."""

import math
import re
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from qoicheck_core.base.frozen import Frozen
from qoicheck_core.base.tables import listed


class Line(Frozen):
    """A line of the definition or of the program."""

    field: str
    line: int | None
    source: str

    def __str__(self) -> str:
        where = f"{self.field}, line {self.line}" if self.line else "derived"
        return f"`{self.source}` ({where})"


class Mismatch(Line):
    """A statement whose density is not the one that the program gives its name."""

    name: str
    distance: float
    through: tuple[Line, ...] = Field(description="The computed statements that it reads")
    program: tuple[Line, ...] = Field(description="The program's lines for that name")

    @property
    def in_words(self) -> str:
        through = f", with {listed([*map(str, self.through)])}," if self.through else ""
        sentence = (
            f"{self}{through} differs from the program's {listed([*map(str, self.program)])}."
        )
        ours, *theirs = (
            re.sub(r"\s|, *(size|lower|upper)=.*(?=\))", "", x.source)
            for x in (self, *self.program)
        )
        if theirs == [ours] and not self.through:
            sentence += " They read alike, so look for a missing Jacobian, or a missing `T[,]`."
        return sentence


class DensityGap(Frozen):
    """The comparison over the draws of one fit."""

    distance: float | None = Field(description="In posterior SDs. Null if nothing was compared")
    statements: tuple[Mismatch, ...] = Field(default=(), description="Those that differ")
    unchecked: tuple[str, ...] = Field(default=(), description="Names whose part is left out")


class Density(DensityGap):
    """The comparison over all the fits that had one, as root mean squares."""

    verdict: Literal["same", "negligible", "differ", "unchecked"]

    @classmethod
    def of(cls, gaps: Sequence[DensityGap], tolerance: float) -> Self:
        unchecked = tuple(dict.fromkeys(*gap.unchecked for gap in gaps))
        if not (distances := [gap.distance for gap in gaps if gap.distance is not None]):
            return cls(verdict="unchecked", distance=None, unchecked=unchecked)

        def pooled(each: Sequence[float]) -> float:
            return math.hypot(*each) / math.sqrt(len(distances))

        by_name: dict[str, list[Mismatch]] = {}
        for mismatch in (*gap.statements for gap in gaps):
            by_name.setdefault(mismatch.name, []).append(mismatch)
        found = [
            ms[0].changed(distance=pooled([m.distance for m in ms])) for ms in by_name.values()
        ]
        distance = pooled(distances)
        return cls(
            verdict="differ" if distance > tolerance else "negligible" if found else "same",
            distance=distance,
            statements=tuple(sorted(found, key=lambda mismatch: -mismatch.distance)),
            unchecked=unchecked,
        )

    @property
    def left_out_in_words(self) -> str:
        if self.verdict == "unchecked":
            return "The statements' densities could not be compared with the program's."
        names = listed(self.unchecked, 8)
        return f"Not compared with the program's density: {names}." if names else ""

    @property
    def in_words(self) -> str:
        """Sentences on the statements that differ. Empty if none does."""
        if not self.statements:
            return ""
        sentences = [mismatch.in_words for mismatch in self.statements[:3]]
        if others := [f"`{mismatch.name}`" for mismatch in self.statements[3:]]:
            sentences.append(f"So do the statements of {listed(others)}.")
        size = f"That moves the posterior by about {self.distance:.2g} SD"
        is_small = self.verdict == "negligible"
        return " ".join(
            [*sentences, f"{size}, which is within `tolerance`." if is_small else f"{size}."]
        )
