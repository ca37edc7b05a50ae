"""Cross-validation's totals, and the comparison of several checks by them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Problem
from qoicheck_core.base.frozen import Finite, Frozen
from qoicheck_core.checks.real_data.records import Findings, Shown

_SMALL_DIFFERENCE = 4  # Below it, the standard error is unreliable (Sivula et al. 2025).


@dataclass(frozen=True)
class Pointwise:
    """For each observation. `fold` and `pareto_k` are NaN where the other method was used.

    Rows of one `group` were left out together and share its effect, so they are not independent.
    """

    elpd: Array
    lpd: Array
    pareto_k: Array
    pit: Array
    fold: Array
    group: Array

    @classmethod
    def of(cls, shown: Sequence[Shown]) -> Pointwise:
        (_, whole), *folds = shown
        lpd = whole["rows/lpd"]
        elpd, k, pit, fold = (
            whole.get(f"rows/{key}", np.full(len(lpd), np.nan)).copy()
            for key in ("elpd", "pareto_k", "pit", "fold")
        )
        for number, (_, arrays) in enumerate(folds, start=1):
            held = arrays["rows/held"]
            elpd[held], fold[held] = arrays["rows/lpd"], number
            pit[held] = arrays.get("rows/pit", np.nan)
        return cls(elpd, lpd, k, pit, fold, whole.get("rows/group", np.arange(len(lpd))))

    def standard_error(self, values: Array) -> float:
        """Of their sum."""
        totals = np.bincount(self.group, values)
        return math.sqrt(len(totals) * totals.var(ddof=1))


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
    """Above it, PSIS is unreliable (Vehtari et al. 2024)."""
    return min(1 - 1 / math.log10(draws), 0.7)


@dataclass(frozen=True)
class Contender:
    id: str
    name: str
    findings: Findings
    shown: Sequence[Shown]


class Standing(Frozen):
    id: str
    name: str
    elpd: float
    elpd_se: float
    p_loo: float
    elpd_diff: float = Field(description="Against the best")
    se_diff: float


class Ranking(Frozen):
    """The best first."""

    verdict: str | None = Field(description="`undetermined` if a fit is unsound, or else null")
    reason: str
    warnings: tuple[str, ...]
    checks: tuple[Standing, ...]


def ranking(contenders: Sequence[Contender]) -> Ranking:
    found = sorted(
        ((c, Pointwise.of(c.shown)) for c in contenders), key=lambda pair: -pair[1].elpd.sum()
    )
    standings = []
    for contender, own in found:
        _refuse_unlike(*found[0], contender, own)
        difference = own.elpd - found[0][1].elpd
        standings.append(
            Standing(
                id=contender.id,
                name=contender.name,
                **contender.findings.model_dump(include={"elpd", "elpd_se", "p_loo"}),
                elpd_diff=difference.sum(),
                se_diff=own.standard_error(difference),
            )
        )
    best, second = standings[:2]
    clear = -second.elpd_diff > max(_SMALL_DIFFERENCE, 2 * second.se_diff)
    reason = f"{best.name} predicts best, by {-second.elpd_diff:.1f} (SE {second.se_diff:.1f})"
    reason += "." if clear else ", which is too little to tell it from the next."
    unsound = [c.name for c in contenders if c.findings.verdict]
    warnings = [f"{c.name}: {warning}" for c in contenders for warning in c.findings.warnings]
    if not all(c.shown[0][0].fingerprint for c in contenders):
        warnings.append("Without a `response`, it is not known that the outcomes are the same.")
    return Ranking(
        verdict="undetermined" if unsound else None,
        reason=f"The fit of {unsound[0]} is unsound, so the order is too." if unsound else reason,
        warnings=tuple(warnings),
        checks=tuple(standings),
    )


def _refuse_unlike(first: Contender, a: Pointwise, second: Contender, b: Pointwise) -> None:
    prints = {c.shown[0][0].fingerprint for c in (first, second)} - {""}
    both = f"`{first.name}` and `{second.name}`"
    if len(a.elpd) != len(b.elpd) or len(prints) > 1:
        message = (
            f"{both} predict different outcomes, so their `elpd` cannot be compared. They need the "
            "same rows in the same order, and the outcome on the same scale."
        )
        raise DefinitionError(Problem(message=message))
    if not np.array_equal(a.fold, b.fold, equal_nan=True):
        message = f"{both} need the same `folds`, `folds_by` and `seed`."
        raise DefinitionError(Problem(message=message))
