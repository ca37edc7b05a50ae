"""What a plot shows: the ranks so far, with the verdicts that they have or would get."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from qoicheck_core.calibration.comparisons import compare
from qoicheck_core.calibration.records import Comparison, Outline, Result
from qoicheck_core.calibration.series import Series

Curve = tuple[Comparison, Series]


def is_named(comparison: Comparison, names: str) -> bool:
    """Whether either side is among the names, as `gamma`, `gamma[3]` or `grid_*`."""
    element = f"[{comparison.element}]" if comparison.element else ""
    sides = comparison.prior, comparison.posterior
    own = [name.lower() for side in sides for name in (side, side + element)]
    patterns = [names, *names.split()]
    return any(fnmatchcase(name, p.lower().replace("[", "[[]")) for p in patterns for name in own)


@dataclass(frozen=True)
class Subject:
    """`names` filters the comparisons. Their verdicts stay those of the whole check."""

    title: str
    outline: Outline
    series: Sequence[Series]
    result: Result | None = None
    names: str = ""

    @cached_property
    def curves(self) -> list[Curve]:
        if self.result:
            comparisons: Sequence[Comparison] = self.result.comparisons
        else:
            comparisons = compare(self.series, self.outline.max_rank, self.outline.alpha)
        curves = zip(comparisons, self.series, strict=True)
        return [curve for curve in curves if not self.names or is_named(curve[0], self.names)]
