"""The verdict of the whole check, with its reason and what else the reader should know."""

from collections.abc import Sequence

from qoicheck_core.base.tables import counted
from qoicheck_core.checks.ranks import trouble
from qoicheck_core.checks.ranks.answering import answered
from qoicheck_core.checks.ranks.comparisons import compare
from qoicheck_core.checks.ranks.confirming import confirmation
from qoicheck_core.checks.ranks.records import Result
from qoicheck_core.checks.ranks.series import Series
from qoicheck_core.definition.fields import Definition
from qoicheck_core.model.likelihood import LOG_LIKELIHOOD
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Fits, Replicate


def conclude(
    definition: Definition,
    outline: Outline,
    replicates: Sequence[Replicate],
    series: Sequence[Series],
) -> Result:
    fits, went_on = Fits.of(replicates), confirmation(outline, len(replicates))
    # No fit's draws can show such a prior, so the densities agree, and the sampler is not to blame.
    outside = trouble.out_of_bounds(replicates)
    cause = "" if outside else trouble.sampler_cause(outline, fits)
    level = went_on.alpha if went_on else outline.alpha
    comparisons = compare(series, outline.max_rank, outline.alpha, cause, outline.tolerance, level)
    gaps = (c.detectable_gap for c in comparisons if c.claim and c.detectable_gap)
    result = Result.of(
        definition,
        outline,
        replicates,
        verdict="undetermined",
        reason="",
        warnings=[*outline.warnings, *trouble.cautions(outline, replicates, fits)],
        comparisons=comparisons,
        confirmation=went_on,
        detectable_gap=max(gaps, default=None),
        max_rank=outline.max_rank,
    )
    tested_on = counted(fits.ranked, "replicate")
    result = answered(result, outline, tested_on, trouble.why_unranked(outline, replicates))
    reason, warnings = [result.reason], [*result.warnings]
    by_ranks = any(
        c.claim and c.verdict == "fail" and c.decided_by != "paired" for c in comparisons
    )
    if result.verdict == "fail" and by_ranks and cause:
        reason.append(f"{cause[0].upper()}{cause[1:]}.")
    if outside and result.verdict != "pass":
        result = result.changed(headline=f"{outside} {result.headline}")
    if result.verdict == "fail" and outline.from_stan:
        warnings.append(
            f"On the posterior side, Stan's output is used for {', '.join(outline.from_stan)}, "
            "in place of the definition's. Check that the two mean the same."
        )
    if result.verdict == "pass" and any(u.name == LOG_LIKELIHOOD for u in outline.unchecked):
        reason.append("Without `log_lik`, a program that ignores its data would pass too.")
    if went_on:
        reason.append(
            f"A claim failed narrowly after {went_on.after:,} replicates, so the check went on to "
            f"{went_on.replicates:,} and judged them at {went_on.alpha:.2g}."
        )
    return result.changed(reason=" ".join(reason), warnings=tuple(warnings))
