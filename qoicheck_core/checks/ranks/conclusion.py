"""The verdict of the whole check, with its reason and what else the reader should know."""

from collections import Counter
from collections.abc import Sequence

from qoicheck_core.base.errors import Problem
from qoicheck_core.base.tables import listed
from qoicheck_core.checks.ranks.comparisons import compare, severity
from qoicheck_core.checks.ranks.records import Comparison, Result
from qoicheck_core.checks.ranks.series import Series
from qoicheck_core.definition.fields import Definition
from qoicheck_core.model.likelihood import LOG_LIKELIHOOD
from qoicheck_core.records.conclusion import CheckVerdict
from qoicheck_core.records.diagnostics import RHAT_LIMIT
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Fits, Replicate

MOST_UNRANKED = 0.05
MANY_FITS = 0.1
MANY_RETRIES = 0.25


def conclude(
    definition: Definition,
    outline: Outline,
    replicates: Sequence[Replicate],
    series: Sequence[Series],
) -> Result:
    fits = Fits.of(replicates)
    suspect = ""
    if _many_diverged(fits) or _many_retried(fits):
        suspect = "many fits diverged, so the sampler may be the cause"
    if outline.engine and (method := definition.sampler.method) != "nuts":
        suspect = f"if `method: nuts` passes, the cause is the approximation by {method}"
    comparisons = compare(series, outline.max_rank, outline.alpha, suspect)
    verdict, reason = _verdict(replicates, comparisons, fits)
    if verdict == "fail" and suspect:
        reason += f" {suspect[0].upper()}{suspect[1:]}."
    warnings = [*outline.warnings, *_warnings(replicates, fits)]
    if verdict == "fail" and outline.from_stan:
        warnings.append(
            f"On the posterior side, Stan's output is used for {', '.join(outline.from_stan)}, "
            "in place of the definition's. Check that the two mean the same."
        )
    if verdict == "pass" and any(entry.name == LOG_LIKELIHOOD for entry in outline.unchecked):
        reason += " Without `log_lik`, a program that ignores its data would pass too."
    gaps = (c.detectable_gap for c in comparisons if c.claim and c.detectable_gap)
    return Result.of(
        definition,
        outline,
        replicates,
        verdict=verdict,
        reason=reason,
        warnings=warnings,
        comparisons=comparisons,
        detectable_gap=max(gaps, default=None),
        max_rank=outline.max_rank,
    )


def stopped_early(first: Sequence[Replicate]) -> Problem:
    """The error of a check none of whose first replicates could be ranked."""
    example = _typical(first)
    assert example.error
    message = (
        f"The check stopped, since none of its first {len(first)} replicates could be ranked. "
        f"Replicate {example.replicate}: {example.error.message} {_blame_prior(first)}"
    )
    return example.error.changed(message=message.strip())


def _verdict(
    replicates: Sequence[Replicate], comparisons: Sequence[Comparison], fits: Fits
) -> tuple[CheckVerdict, str]:
    pilots = [r for r in replicates if r.pilot]
    if split := [r for r in pilots if r.diagnostics and r.diagnostics.chains_disagree]:
        return "undetermined", (
            f"The sampler's chains disagree (R-hat above {RHAT_LIMIT}) in {len(split)} of "
            f"{len(pilots)} pilot fits. The posterior may have modes that one chain "
            "cannot explore. This is sampler trouble, and says nothing about the quantities."
        )
    if (unranked := len(replicates) - fits.ranked) > MOST_UNRANKED * len(replicates):
        return "undetermined", (
            f"{unranked} of {len(replicates)} replicates could not be ranked, which is over "
            f"{MOST_UNRANKED:.0%}, so the rest may be a biased selection. "
            + _blame_prior(replicates)
        ).strip()
    if pilots and not any(r.diagnostics for r in pilots):
        return "undetermined", "No pilot fit finished, so a second mode cannot be ruled out."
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
    reason = f"No claim failed, of {len(claims)} tested on {fits.ranked} replicates."
    if suspect := [c for c in claims if c.verdict == "suspect"]:
        reason += (
            f" {len(suspect)} left the band, as chance allows among this many: "
            f"{listed([c.label for c in suspect])}. More replicates will tell."
        )
    return "pass", reason


def _warnings(replicates: Sequence[Replicate], fits: Fits) -> list[str]:
    warnings = []
    if unranked := [r for r in replicates if r.status != "ranked"]:
        example = _typical(unranked)
        warnings.append(
            f"{len(unranked)} of {len(replicates)} replicates were not ranked. "
            f"Replicate {example.replicate}: {example.error}"
        )
    if outside := [r.out_of_bounds for r in replicates if r.out_of_bounds]:
        warnings.append(
            f"In {len(outside)} of {len(replicates)} replicates the prior drew a value that the "
            f"program rules out: {outside[0]}. Truncate its statement with `lower=` or `upper=`."
        )
    if _many_diverged(fits):
        warnings.append(
            f"{fits.with_divergences} of {fits.ranked} ranked fits had divergent transitions, "
            "which can distort ranks. Raise `sampler.adapt_delta`, or reparameterise the model."
        )
    elif _many_retried(fits):
        warnings.append(
            f"{fits.retried_for_divergences} of {fits.ranked} ranked fits had divergent "
            "transitions until they took smaller steps. They may still miss a narrow part of the "
            "posterior."
        )
    if fits.with_treedepth_hits > MANY_FITS * fits.ranked:
        warnings.append(
            f"{fits.with_treedepth_hits} of {fits.ranked} ranked fits reached `max_treedepth`. "
            "That makes them slow, but not wrong."
        )
    return warnings


def _many_diverged(fits: Fits) -> bool:
    return fits.with_divergences > MANY_FITS * fits.ranked


def _many_retried(fits: Fits) -> bool:
    return fits.retried_for_divergences > MANY_RETRIES * fits.ranked


def _typical(unranked: Sequence[Replicate]) -> Replicate:
    """The first replicate with the commonest kind of trouble."""
    kinds = [(r.status, r.error and (r.error.field, r.error.line)) for r in unranked]
    return unranked[kinds.index(Counter(kinds).most_common(1)[0][0])]


def _blame_prior(replicates: Sequence[Replicate]) -> str:
    unranked = [r for r in replicates if r.status != "ranked"]
    extreme = [r for r in unranked if r.extreme]
    if 2 * len(extreme) < len(unranked):
        return ""
    return (
        f"In {len(extreme)} of them the prior gave extreme values (in replicate "
        f"{extreme[0].replicate}, {extreme[0].extreme}). Narrow the prior, in the model too."
    )
