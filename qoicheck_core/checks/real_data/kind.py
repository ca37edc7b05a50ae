"""A kind of check on real data. It lists its fits, examines each, and interprets them all."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

from qoicheck_core.base.refusals import NotFound
from qoicheck_core.base.tables import Table, counted, is_named, listed
from qoicheck_core.checks.kind import EndedCheck, Kind, Runner, StoredCheck
from qoicheck_core.checks.real_data.data import RealData, real_data_of
from qoicheck_core.checks.real_data.evidence import Evidence, stored_evidence
from qoicheck_core.checks.real_data.findings import lacks_draws, with_findings
from qoicheck_core.checks.real_data.plot_data import EvidencePlotData
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Findings
from qoicheck_core.checks.real_data.runner import Part, PartRunner, outline_of
from qoicheck_core.checks.real_data.soundness import cautions, why_unreliable
from qoicheck_core.checks.real_data.tables import statistic_tables
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.records.outline import Outline

_UNLESS_MEANT = (
    "What rests on it is wrong, unless different likelihoods are meant, as with weights."
)


class RealDataKind(Kind[Findings]):
    result_type = Findings  # Or a subclass, whose own fields have defaults.
    unread_fields = ("replicates",)
    key = frozendict(
        p="The share of simulated data sets with a higher value than the observed. Near 0 or 1, "
        "the model misses that feature.",
        weak="The model matches it by construction, so it cannot show a misfit.",
    )
    simulated_from, compared_rows = "fit", "observed"  # Words for the plots' legends.

    def real_data(self, definition: Definition) -> RealData:
        """The model with all its rows."""
        return real_data_of(definition)

    def parts(self, whole: RealData) -> list[Part]:
        """The fits that it needs."""
        return [Part(lambda: whole)]

    @abstractmethod
    def examine(self, predictions: Predictions) -> Evidence:
        """What one fit shows. Validation calls it too, with two rough draws."""

    def pooled(self, evidence: Sequence[Evidence], seed: int) -> Evidence:
        """The evidence whose figures the result starts from."""
        return evidence[0]

    @abstractmethod
    def interpret(self, findings: Findings, evidence: Sequence[Evidence]) -> Findings:
        """The findings with their `reason`, their `plots` and the kind's own figures."""

    def all_tables(self, findings: Findings) -> Iterable[Table]:
        """Its tables, of which those without rows are left out."""
        return statistic_tables(findings)

    def validate(self, definition: Definition) -> Outline:
        whole = self.real_data(definition)
        return outline_of(whole, self.parts(whole), self.examine)

    def open(self, definition: Definition, outline: Outline) -> Runner:
        whole = self.real_data(definition)
        return PartRunner(whole, self.parts(whole), self.examine, outline)

    def conclude(self, check: EndedCheck) -> Findings:
        definition, outline, records, payloads = check
        evidence = stored_evidence(payloads)
        pooled = self.pooled(evidence, definition.seed)
        fits = [(each.label, record) for each, record in zip(evidence, records, strict=True)]
        warnings = *outline.warnings, *(*e.warnings for e in evidence), *cautions(outline, fits)
        findings = self.result_type.of(
            definition,
            outline,
            records,
            **pooled.model_dump(include={"estimates", "ranges", "sensitivities", "unchecked"}),
            kind=definition.kind,
            verdict=None,
            reason="",
            warnings=[*dict.fromkeys(warnings)],
            statistics=with_findings(pooled.statistics, definition.alpha, pooled.draws),
            draws=pooled.draws,
            sampler=outline.engine and Rules.for_real_data(definition.sampler).sampler,
        )
        if findings.density and (mismatch := findings.density.in_words):
            findings = findings.changed(
                warnings=(f"{mismatch} {_UNLESS_MEANT}", *findings.warnings)
            )
        findings = self.interpret(findings, evidence)
        if reason := why_unreliable(outline, fits):
            return findings.changed(verdict="undetermined", reason=reason)
        return findings

    def tables(self, result: Findings, names: str = "") -> list[Table]:
        kept = {
            field: [r for r in getattr(result, field) if is_named([r.name], r.element, names)]
            for field in ("statistics", "estimates", "sensitivities", "alternatives")
        }
        return [table for table in self.all_tables(result.changed(**kept)) if table.rows]

    def flagged(self, findings: Findings) -> dict[str, list[str]]:
        """For each objection to a sound fit, the names that it is raised against."""
        statistics = findings.statistics
        return {
            "Extreme": [s.label for s in statistics if s.finding == "extreme"],
            "Beyond every replicate, with too few draws to judge at this `alpha`": [
                s.label for s in statistics if lacks_draws(s)
            ],
            "Undefined": [s.label for s in statistics if s.finding == "undefined"],
        }

    def objections(self, result: Findings) -> list[str]:
        if result.verdict:
            return [result.reason]
        return [f"{words}: {listed(at)}." for words, at in self.flagged(result).items() if at]

    def fits_in_words(self, result: Findings) -> str:
        fits = counted(result.fits.ranked + result.fits.unconverged, "fit")
        return f"{fits} of {result.draws:,} draws{result.engine_in_words()}."

    def plots(self, result: Findings | None) -> Sequence[str]:
        return result.plots if result else ()

    def plot_data(self, check: StoredCheck[Findings], names: str = "") -> EvidencePlotData:
        if not check.result:
            raise NotFound("A check on observed data has plots once it has succeeded.")
        evidence, words = stored_evidence(check.payloads), (self.simulated_from, self.compared_rows)
        return EvidencePlotData(check.name, check.result, evidence, names, *words)
