"""What the plots of a check on real data are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass

from qoicheck_core.base.tables import is_named
from qoicheck_core.checks.real_data.evidence import Evidence, OutcomeDraws
from qoicheck_core.checks.real_data.records import Findings


@dataclass(frozen=True)
class EvidencePlotData:
    """A result with the evidence of its fits. `names` filters the panels."""

    title: str
    findings: Findings
    evidence: Sequence[Evidence]
    names: str
    simulated_from: str
    compared_rows: str
    is_empty = False

    def has(self, name: str, element: str | None = None) -> bool:
        return is_named([name], element, self.names)

    def outcomes(self, needing: str) -> dict[str, OutcomeDraws]:
        """The outcomes that have that field, filtered by name unless that would leave none."""
        every = self.evidence[0].outcome_draws.items()
        apt = {name: draws for name, draws in every if getattr(draws, needing) is not None}
        return {name: draws for name, draws in apt.items() if self.has(name)} or apt
