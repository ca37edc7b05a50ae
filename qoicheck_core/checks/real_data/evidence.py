"""What one fit to real data shows, and its bytes in the database."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field, InstanceOf

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.frozen import Finite, Frozen
from qoicheck_core.checks.kind import Payloads
from qoicheck_core.checks.real_data.records import Estimate, Range, Sensitivity, Statistic
from qoicheck_core.records.outline import Unchecked
from qoicheck_core.records.payloads import flattened, grouped, pack_with, unpack_with


@dataclass(frozen=True)
class StatisticDraws:
    """Each statistic's values at some draws, a column for each, and its share of ties."""

    observed: Array
    replicated: Array
    tied: Array


@dataclass(frozen=True)
class OutcomeDraws:
    """An outcome's replicates, reduced to what the plots need. The last four need real data."""

    curves: Array  # A few data sets, each sorted.
    rows: Array  # The rows that `intervals` and `at_rows` are of, from 1.
    intervals: Array  # Five quantiles of each.
    expected: Array | None = None  # The frequency of each count, between its 90% limits.
    observed: Array | None = None  # Sorted.
    at_rows: Array | None = None
    pit: Array | None = None
    frequencies: Array | None = None


@dataclass(frozen=True)
class RowFigures:
    """A figure for each row that a fit predicts. `held` has the positions of held-out rows."""

    lpd: Array | None = None
    elpd: Array | None = None
    pareto_k: Array | None = None
    pit: Array | None = None
    held: Array | None = None
    weight: Array | None = None  # Where a row counts several times.
    group: Array | None = None  # Where groups are left out whole.


class Evidence(Frozen):
    """What one fit shows. The last three fields are stored as arrays, and the others as JSON."""

    label: str = ""
    draws: int
    statistics: tuple[Statistic, ...] = ()
    estimates: tuple[Estimate, ...] = ()
    ranges: tuple[Range, ...] = ()
    overflows: tuple[str, ...] = ()
    sensitivities: tuple[Sensitivity, ...] = ()
    outcomes: tuple[str, ...] = ()
    figures: Mapping[str, Finite] = Field(default={}, description="Numbers of a kind's own")
    fingerprint: str = Field(default="", description="Of the observed outcomes")
    unchecked: tuple[Unchecked, ...] = ()
    warnings: tuple[str, ...] = ()
    statistic_draws: InstanceOf[StatisticDraws] | None = Field(default=None, exclude=True)
    outcome_draws: Mapping[str, InstanceOf[OutcomeDraws]] = Field(default={}, exclude=True)
    rows: InstanceOf[RowFigures] = Field(default=RowFigures(), exclude=True)

    def to_bytes(self) -> bytes:
        records = [("statistics", self.statistic_draws), ("rows", self.rows)]
        groups: dict[str, dict[str, Array]] = {}
        for name, record in (*records, *self.outcome_draws.items()):
            arrays = vars(record).items() if record else ()
            groups.setdefault(name, {}).update((key, x) for key, x in arrays if x is not None)
        return pack_with(self, flattened(groups))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Evidence:
        evidence, arrays = unpack_with(cls, stored)
        groups = grouped(arrays)

        def read(record: Any, group: str) -> Any:
            own = {k: x for k, x in groups.get(group, {}).items() if k in record.__match_args__}
            return record(**own) if own else None

        return evidence.changed(
            statistic_draws=read(StatisticDraws, "statistics"),
            outcome_draws={n: read(OutcomeDraws, n) for n in evidence.outcomes if n in groups},
            rows=read(RowFigures, "rows") or RowFigures(),
        )


def stored_evidence(payloads: Payloads) -> list[Evidence]:
    """The evidence of each fit, in order."""
    return [Evidence.from_bytes(payload) for _, payload in sorted(payloads)]
