"""What a plot shows: the ranks so far, with the verdicts that they have or would get."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.tables import is_named
from qoicheck_core.checks.ranks.comparisons import compare
from qoicheck_core.checks.ranks.records import Answer, Comparison, Result
from qoicheck_core.checks.ranks.series import Series
from qoicheck_core.records.outline import Outline

type Curve = tuple[Comparison, Series]


@dataclass(frozen=True)
class PairedPlotData:
    """Each paired comparison with its two sides, at one draw for each `point`."""

    title: str
    answer: Answer | None
    points: Sequence[tuple[Comparison, Array, Array]]
    point: str

    @property
    def is_empty(self) -> bool:
        return not self.points

    @property
    def pairs(self) -> PairedPlotData:
        return self


@dataclass(frozen=True)
class RankPlotData:
    """The series to plot. `names` filters them, and their verdicts stay as they are."""

    title: str
    outline: Outline
    series: Sequence[Series]
    result: Result | None = None
    names: str = ""

    @property
    def is_empty(self) -> bool:
        return not self.curves

    @property
    def pairs(self) -> PairedPlotData:
        gaps = [(c, s.paired.gap) for c, s in self.curves if c.paired and s.paired]
        points = [(c, gap.first, gap.second) for c, gap in gaps]
        return PairedPlotData(self.title, self.result, points, "replicate")

    @cached_property
    def curves(self) -> list[Curve]:
        outline = self.outline
        if self.result:
            comparisons: Sequence[Comparison] = self.result.comparisons
        else:
            comparisons = compare(
                self.series, outline.max_rank, outline.alpha, "", outline.tolerance
            )
        curves = zip(comparisons, self.series, strict=True)
        return [
            (c, s) for c, s in curves if is_named([c.prior, c.posterior], c.element, self.names)
        ]
