"""`kind: sensitivity`."""

from collections.abc import Iterable, Sequence
from functools import partial

from qoicheck_core.base.errors import Place
from qoicheck_core.base.tables import Row, Table, listed, number
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.kind import RealDataKind
from qoicheck_core.checks.real_data.likelihood import Likelihood
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Findings, Sensitivity
from qoicheck_core.checks.real_data.runner import Part
from qoicheck_core.checks.real_data.statistics import examine_statistics
from qoicheck_core.checks.sensitivity import scaling
from qoicheck_core.checks.sensitivity.alternatives import (
    NOTABLE_SHIFT,
    alternative_data,
    alternatives_table,
    largest_shift_in_words,
    refitted,
)
from qoicheck_core.checks.sensitivity.priors import refuse_other_priors

_NO_PRIOR = (
    "Power-scaling needs the prior's log density: statements in `prior` for the program's "
    "parameters, or `lprior` in the program. An improper flat prior has nothing to scale."
)


class PriorSensitivity(RealDataKind):
    key = frozendict(
        {
            "prior, likelihood": "How far the estimate moves when each is made a little stronger. "
            "From 0.05 it counts.",
            "conflict": "Both matter: the prior and the data disagree.",
            "strong prior": "Only the prior matters: the data say little.",
        }
    )

    def parts(self, whole: RealData) -> list[Part]:
        alternatives = (
            Part(partial(alternative_data, whole, name), name, changed_fields=fields)
            for name, fields in whole.definition.alternatives.items()
        )
        return [Part(lambda: whole), *alternatives]

    def examine(self, predictions: Predictions) -> Evidence:
        targets, definition = scaling.targets(predictions), predictions.data.definition
        evidence = Evidence(draws=predictions.count, estimates=targets.estimates)
        if predictions.data.is_alternative:
            return evidence
        refuse_other_priors(predictions)
        prior, each, unchecked = scaling.log_priors(predictions)
        if prior is None and not definition.alternatives:
            raise Place("prior").error(_NO_PRIOR)
        evidence = evidence.changed(
            statistics=examine_statistics(predictions, defaults=False).statistics,
            unchecked=(*targets.unchecked, *unchecked),
        )
        if prior is None:
            return evidence.changed(warnings=(_NO_PRIOR,))
        likelihood = Likelihood(predictions, refits=False, joint=True)
        if predictions.is_fit:
            scaled = scaling.sensitivities(targets, prior, each, likelihood)
            evidence = evidence.changed(sensitivities=tuple(scaled))
        return evidence.changed(warnings=likelihood.warnings)

    def interpret(self, findings: Findings, evidence: Sequence[Evidence]) -> Findings:
        sentences, plots = [], []
        if findings.sensitivities:
            sentences.append(_diagnoses_in_words(findings.sensitivities))
            plots.append("sensitivity")
        if refits := refitted(evidence):
            sentences.append(largest_shift_in_words(refits))
            plots.append("alternatives")
        reason = " ".join(filter(None, sentences))
        return findings.changed(reason=reason, alternatives=refits, plots=tuple(plots))

    def all_tables(self, findings: Findings) -> Iterable[Table]:
        columns = "diagnosis", "name", "sensitive to", "prior", "likelihood"
        diagnosed_first = sorted(findings.sensitivities, key=lambda s: s.diagnosis is None)
        yield Table("Power-scaling", columns, [*map(_row, diagnosed_first)], labels=3)
        yield alternatives_table(findings.alternatives)

    def flagged(self, findings: Findings) -> dict[str, list[str]]:
        diagnosed = [(s.label, s.diagnosis) for s in findings.sensitivities]
        moved = (r.label for r in findings.alternatives if abs(r.shift or 0) >= NOTABLE_SHIFT)
        return super().flagged(findings) | {
            "The prior and the data conflict": [name for name, d in diagnosed if d == "conflict"],
            "The prior decides": [name for name, d in diagnosed if d == "strong_prior"],
            "Moved by an alternative": [*dict.fromkeys(moved)],
        }


def _diagnoses_in_words(sensitivities: Sequence[Sensitivity]) -> str:
    sentences = []
    for diagnosis, words in (
        ("conflict", "The prior and the data conflict on"),
        ("strong_prior", "The prior, more than the data, decides"),
    ):
        if flagged := [s for s in sensitivities if s.diagnosis == diagnosis]:
            sentences.append(f"{words} {listed([s.label for s in flagged])}.")
        if priors := [*dict.fromkeys(f"`{name}`" for s in flagged for name in s.sensitive_to)]:
            sentences.append(f"Look at the prior of {listed(priors)}.")
    unmoved = f"Nothing is sensitive to the prior, of {len(sensitivities)} tested."
    return " ".join(sentences) or unmoved


def _row(s: Sensitivity) -> Row:
    finding, figures = s.diagnosis or "ok", (number(s.prior, ".3f"), number(s.likelihood, ".3f"))
    return Row((finding.replace("_", " "), s.label, ", ".join(s.sensitive_to), *figures), finding)


KIND = PriorSensitivity()
