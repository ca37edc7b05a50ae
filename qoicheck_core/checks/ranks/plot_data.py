"""What a plot shows: the ranks so far, with the verdicts that they have or would get."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from qoicheck_core.base.tables import is_named
from qoicheck_core.checks.ranks.comparisons import compare
from qoicheck_core.checks.ranks.records import Comparison, Result
from qoicheck_core.checks.ranks.series import Series
from qoicheck_core.records.outline import Outline

type Curve = tuple[Comparison, Series]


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

    @cached_property
    def curves(self) -> list[Curve]:
        if self.result:
            comparisons: Sequence[Comparison] = self.result.comparisons
        else:
            comparisons = compare(self.series, self.outline.max_rank, self.outline.alpha)
        curves = zip(comparisons, self.series, strict=True)
        return [
            (c, s) for c, s in curves if is_named([c.prior, c.posterior], c.element, self.names)
        ]
