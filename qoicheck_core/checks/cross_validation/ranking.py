"""The comparison of several cross-validations by `elpd`."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from pydantic import Field

from qoicheck_core.base.errors import DefinitionError, Place, Problem
from qoicheck_core.base.frozen import Frozen
from qoicheck_core.base.tables import Row, Table
from qoicheck_core.checks.cross_validation.elpd import Pointwise
from qoicheck_core.checks.kind import StoredCheck
from qoicheck_core.checks.real_data.evidence import Evidence, stored_evidence
from qoicheck_core.checks.real_data.records import Findings

_SMALL_DIFFERENCE = 4  # Below it, the standard error is unreliable (Sivula et al. 2025).


@dataclass(frozen=True)
class Contender:
    """A cross-validation that has succeeded."""

    id: str
    name: str
    findings: Findings
    evidence: Sequence[Evidence]

    @classmethod
    def of(cls, check: StoredCheck[Any]) -> Contender:
        if isinstance(check.result, Findings):
            evidence = stored_evidence(check.payloads)
            if evidence[0].rows.lpd is not None:
                return cls(check.id, check.name, check.result, evidence)
        raise Place("id").error(
            f"`{check.name}` must be a check with `kind: cross_validation` that has succeeded. "
            f"Its kind is `{check.outline.kind}`, and its state `{check.state}`."
        )


class Standing(Frozen):
    id: str
    name: str
    elpd: float
    elpd_se: float
    p_loo: float
    elpd_diff: float = Field(description="Against the best")
    se_diff: float


class Ranking(Frozen):
    """Cross-validations of the same data, the best first."""

    verdict: str | None = Field(description="`undetermined` if a fit is unsound, or else null")
    reason: str
    warnings: tuple[str, ...]
    checks: tuple[Standing, ...]

    def table(self) -> Table:
        figures = attrgetter("elpd_diff", "se_diff", "elpd", "elpd_se", "p_loo")
        rows = [Row((s.name, *(f"{x:.1f}" for x in figures(s)))) for s in self.checks]
        return Table("Checks by elpd", ("check", "elpd_diff", "SE", "elpd", "SE", "p_loo"), rows)


def ranking(contenders: Sequence[Contender]) -> Ranking:
    found = sorted(
        ((c, Pointwise.of(c.evidence)) for c in contenders), key=lambda pair: -pair[1].elpd.sum()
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
    if not all(c.evidence[0].fingerprint for c in contenders):
        warnings.append("Without a `response`, it is not known that the outcomes are the same.")
    return Ranking(
        verdict="undetermined" if unsound else None,
        reason=f"The fit of {unsound[0]} is unsound, so the order is too." if unsound else reason,
        warnings=tuple(warnings),
        checks=tuple(standings),
    )


def _refuse_unlike(first: Contender, a: Pointwise, second: Contender, b: Pointwise) -> None:
    prints = {c.evidence[0].fingerprint for c in (first, second)} - {""}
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
