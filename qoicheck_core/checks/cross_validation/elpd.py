"""Each observation's `elpd`, gathered from a cross-validation's fits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.frozen import Finite, Frozen
from qoicheck_core.checks.real_data.evidence import Evidence


@dataclass(frozen=True)
class Pointwise:
    """Each observation's figures. `fold` or `pareto_k` is NaN, by the method that was used.

    Rows of one `group` were left out together and share its effect, so they are not independent.
    """

    elpd: Array
    lpd: Array
    pareto_k: Array
    pit: Array
    fold: Array
    group: Array
    weight: Array  # How many times each counts. `elpd` and `lpd` are for all of those.

    @classmethod
    def of(cls, evidence: Sequence[Evidence]) -> Pointwise:
        whole, *folds = (each.rows for each in evidence)
        assert whole.lpd is not None
        elpd, k, pit, fold = (
            np.full(len(whole.lpd), np.nan) if x is None else x.copy()
            for x in (whole.elpd, whole.pareto_k, whole.pit, None)
        )
        for number, rows in enumerate(folds, start=1):
            elpd[rows.held], fold[rows.held] = rows.lpd, number
            pit[rows.held] = np.nan if rows.pit is None else rows.pit
        group = np.arange(len(elpd)) if whole.group is None else whole.group
        weight = np.ones(len(elpd)) if whole.weight is None else whole.weight
        return cls(weight * elpd, weight * whole.lpd, k, pit, fold, group, weight)

    def standard_error(self, values: Array) -> float:
        """The standard error of their sum."""
        totals = np.bincount(self.group, values)
        if len(totals) == len(values) and (count := self.weight.sum()) > 1:
            each = np.divide(values, self.weight, out=np.zeros(len(values)), where=self.weight > 0)
            return math.sqrt(count / (count - 1) * self.weight @ (each - values.sum() / count) ** 2)
        return math.sqrt(len(totals) * totals.var(ddof=1)) if len(totals) > 1 else math.nan


class Observation(Frozen):
    row: int
    elpd: Finite
    pareto_k: Finite
    pit: Finite
    fold: int | None


class Observations(Frozen):
    observations: list[Observation]

    @classmethod
    def of(cls, found: Pointwise) -> Observations:
        rows = np.array([found.elpd, found.pareto_k, found.pit, np.nan_to_num(found.fold)]).T
        return cls(
            observations=[
                Observation(row=row, elpd=elpd, pareto_k=k, pit=pit, fold=int(fold) or None)
                for row, (elpd, k, pit, fold) in enumerate(rows.tolist(), start=1)
            ]
        )

    def csv(self) -> str:
        cells = (["" if x is None else str(x) for _, x in row] for row in self.observations)
        return "".join(",".join(line) + "\n" for line in (Observation.model_fields, *cells))


def k_limit(draws: int) -> float:
    """The Pareto k above which PSIS is unreliable (Vehtari et al. 2024)."""
    return min(1 - 1 / math.log10(draws), 0.7)
