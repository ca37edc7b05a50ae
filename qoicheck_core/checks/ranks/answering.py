"""From a check's comparisons and densities to its verdict, its populations and its headline."""

from collections.abc import Sequence

from qoicheck_core.base.tables import listed
from qoicheck_core.checks.ranks.comparisons import severity
from qoicheck_core.checks.ranks.headline import headline
from qoicheck_core.checks.ranks.populations import populations
from qoicheck_core.checks.ranks.records import Answer, Comparison
from qoicheck_core.records.conclusion import CheckVerdict
from qoicheck_core.records.outline import Outline


def answered[A: Answer](answer: A, outline: Outline, tested_on: str, trouble: str) -> A:
    """The answer with its words. Any `trouble` with the fits leaves it undetermined."""
    answer = answer.changed(meanings=outline.meanings, tolerance=outline.tolerance)
    if trouble:
        mismatch = answer.density.in_words if answer.density else ""
        words = f"{trouble} {mismatch}".strip()
        return answer.changed(verdict="undetermined", reason=trouble, headline=words)
    answer = answer.changed(populations=populations(answer.comparisons))
    verdict, reason = _verdict(answer.comparisons, tested_on)
    if (density := answer.density) and density.statements:
        names = listed([f"`{mismatch.name}`" for mismatch in density.statements])
        mismatch = f"The definition and the program give {names} different densities"
        if density.verdict == "differ":
            verdict, reason = "fail", f"{mismatch}. {reason if verdict == 'fail' else ''}".strip()
        else:
            reason += f" {mismatch}, though by little."
    explored = [c for c in answer.comparisons if not c.claim and c.verdict == "fail"]
    if explored:
        labels = [c.changed(element=None).label for c in explored]
        reason += f" Explored pairs that differ: {listed([*dict.fromkeys(labels)])}."
    return answer.changed(verdict=verdict, reason=reason, headline=headline(answer) or reason)


def _verdict(comparisons: Sequence[Comparison], tested_on: str) -> tuple[CheckVerdict, str]:
    claims = sorted((c for c in comparisons if c.claim and c.verdict != "constant"), key=severity)
    if failed := [c for c in claims if c.verdict == "fail"]:
        return (
            "fail",
            f"{len(failed)} of {len(claims)} claims failed: {listed([c.label for c in failed])}.",
        )
    if unknown := [c for c in claims if c.verdict in ("undetermined", "noisy")]:
        example = f"Take {unknown[0].label}. " if len(unknown) > 1 else ""
        return "undetermined", (
            f"{len(unknown)} of {len(claims)} claims are undecided: "
            f"{listed([c.label for c in unknown])}. {example}{unknown[0].summary}"
        )
    if not claims:
        return "undetermined", "No claim varies, so nothing was tested."
    reason = f"No claim failed, of {len(claims)} tested on {tested_on}."
    if suspect := [c for c in claims if c.verdict == "suspect"]:
        reason += (
            f" {len(suspect)} left the band, as chance allows among this many: "
            f"{listed([c.label for c in suspect])}. More replicates will tell."
        )
    return "pass", reason
