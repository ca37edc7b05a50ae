"""Trouble with the fits: when it leaves a check undetermined, and what to say of it."""

import math
from collections import Counter
from collections.abc import Sequence

from qoicheck_core.base.errors import Problem
from qoicheck_core.checks.ranks.records import FIRST_FITS
from qoicheck_core.fitting import advice
from qoicheck_core.records.density import Density
from qoicheck_core.records.diagnostics import RHAT_LIMIT
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Fits, Replicate

MOST_UNRANKED = 0.05
MANY_FITS = 0.1
MANY_RETRIES = 0.25


def why_unranked(outline: Outline, replicates: Sequence[Replicate]) -> str:
    """Why the fits leave the check undetermined. Empty if they do not."""
    pilots = [r for r in replicates if r.pilot]
    unranked = [r for r in replicates if not r.is_sound]
    if split := [r for r in pilots if _is_split(r)]:
        reason = (
            f"The sampler's chains disagree (R-hat above {RHAT_LIMIT}) in {len(split)} of "
            f"{len(pilots)} pilot fits. The posterior may have modes that one chain "
            "cannot explore. This is sampler trouble, and says nothing about the quantities. "
            + advice.FOR_MODES
            + (f" {advice.for_slow_mixing(outline)}" if outline.funnels else "")
        )
    elif len(unranked) > MOST_UNRANKED * len(replicates):
        reason = (
            f"{len(unranked)} of {len(replicates)} replicates could not be ranked, which is over "
            f"{MOST_UNRANKED:.0%}, so the rest may be a biased selection. "
            + _what_to_try(outline, unranked)
        )
    elif pilots and not any(r.diagnostics for r in pilots):
        reason = "No pilot fit finished, so a second mode cannot be ruled out. "
        reason += _what_to_try(outline, pilots)
    else:
        return ""
    if len(replicates) < (planned := _planned(outline, len(replicates))):
        reason += (
            f" The check stopped after {len(replicates):,} of {planned:,} replicates, since the "
            "others could not change that."
        )
    return " ".join(reason.split())


def out_of_bounds(replicates: Sequence[Replicate]) -> str:
    """Sentences on true values that their declarations rule out. Empty if there are none."""
    if not (outside := [r.out_of_bounds for r in replicates if r.out_of_bounds]):
        return ""
    return (
        f"In {len(outside)} of {len(replicates)} replicates the prior drew a value that the "
        f"program rules out: {outside[0]}. Truncate its statement with `lower=` or `upper=`."
    )


def last_needed(
    outline: Outline, first: Sequence[Replicate], unranked: Sequence[int], total: int
) -> int:
    """The replicate by which the check can only end undetermined, or else the `total`."""
    allowed = math.floor(MOST_UNRANKED * _planned(outline, total))
    ends = [*unranked[allowed : allowed + 1], *(r.replicate for r in first if _is_split(r))]
    return min(max(min(ends, default=total), FIRST_FITS), total)


def _planned(outline: Outline, total: int) -> int:
    has_gone_on = total > outline.replicates
    return (outline.replicates_to_confirm or total) if has_gone_on else outline.replicates


def _is_split(record: Replicate) -> bool:
    return record.pilot and bool(record.diagnostics and record.diagnostics.chains_disagree)


def stopped_early(outline: Outline, first: Sequence[Replicate]) -> Problem:
    """The error of a check none of whose first replicates could be ranked."""
    example = _typical(first)
    assert example.error
    message = (
        f"The check stopped, since none of its first {len(first)} replicates could be ranked. "
        f"Replicate {example.replicate}: {example.error.message} {_what_to_try(outline, first)}"
    )
    density = Density.of([r.density for r in first if r.density], outline.tolerance)
    return example.error.changed(message=f"{message.strip()} {density.in_words}".strip())


def sampler_cause(outline: Outline, fits: Fits) -> str:
    """A clause on how the sampler may explain a failure. Empty if there is no sign of that."""
    if outline.engine and (method := outline.sampler.method) != "nuts":
        return f"if `method: nuts` passes, the cause is the approximation by {method}"
    is_rough = _many_diverged(fits) or _many_retried(fits)
    return "many fits diverged, so the sampler may be the cause" if is_rough else ""


def cautions(outline: Outline, replicates: Sequence[Replicate], fits: Fits) -> list[str]:
    warnings = []
    if unranked := [r for r in replicates if r.status != "ranked"]:
        example = _typical(unranked)
        warnings.append(
            f"{len(unranked)} of {len(replicates)} replicates were not ranked. "
            f"Replicate {example.replicate}: {example.error}"
        )
    if outside := out_of_bounds(replicates):
        warnings.append(outside)
    if _many_diverged(fits):
        warnings.append(
            f"{fits.with_divergences} of {fits.ranked} ranked fits had divergent transitions, "
            f"which can distort ranks. {advice.for_divergences(outline)}"
        )
    elif _many_retried(fits):
        warnings.append(
            f"{fits.retried_for_divergences} of {fits.ranked} ranked fits had divergent "
            "transitions until they took smaller steps. They may still miss a narrow part of the "
            f"posterior. {advice.for_divergences(outline)}"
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


def _what_to_try(outline: Outline, unranked: Sequence[Replicate]) -> str:
    extreme = [r for r in unranked if r.extreme]
    if 2 * len(extreme) < len(unranked):
        by_status = {
            "unconverged": advice.for_slow_mixing(outline),
            "timed_out": advice.FOR_TIMEOUTS,
        }
        return by_status.get(_typical(unranked).status, "")
    return (
        f"In {len(extreme)} of them the prior gave extreme values (in replicate "
        f"{extreme[0].replicate}, {extreme[0].extreme}). Narrow the prior, in the model too."
    )
