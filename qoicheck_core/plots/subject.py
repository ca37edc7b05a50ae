"""What a plot shows: the ranks so far, with the verdicts that they would get."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from qoicheck_core.calibration.comparisons import compare
from qoicheck_core.calibration.records import Comparison
from qoicheck_core.calibration.series import Series
from qoicheck_core.definition import Definition

Curve = tuple[Comparison, Series]


@dataclass(frozen=True)
class Subject:
    definition: Definition
    series: Sequence[Series]

    @cached_property
    def curves(self) -> list[Curve]:
        comparisons = compare(self.series, self.definition.max_rank, self.definition.alpha)
        return list(zip(comparisons, self.series, strict=True))
