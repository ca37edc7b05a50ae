"""Whether the fits to real data can be relied on."""

from collections.abc import Iterator, Sequence

from qoicheck_core.fitting import advice
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Replicate

_RHAT_LIMIT, _RHAT_ADVISED = 1.05, 1.01
_MANY_DIVERGENCES = 0.01  # Of the draws.

type LabelledFits = Sequence[tuple[str, Replicate]]


def why_unreliable(outline: Outline, fits: LabelledFits) -> str:
    """The reason for an `undetermined` verdict. Empty if every fit is sound."""
    if not (unsound := list(_unsound(fits))):
        return ""
    others = f" So are {len(unsound) - 1} more." if len(unsound) > 1 else ""
    diverged = any(r.diagnostics and r.diagnostics.divergences for _, r in fits)
    remedy = (advice.for_divergences if diverged else advice.for_slow_mixing)(outline)
    return f"{unsound[0]}{others} Do not rely on these figures. {remedy}"


def _unsound(fits: LabelledFits) -> Iterator[str]:
    for label, replicate in fits:
        which, found = f"The fit of {label}" if label else "The fit", replicate.diagnostics
        if replicate.error:
            yield f"{which} is unsound. {replicate.error.message}"
        elif found and (found.rhat or 1) > _RHAT_LIMIT:
            yield f"{which} is unsound: its chains disagree, with an R-hat of {found.rhat:.2f}."
        elif found and found.divergences > _MANY_DIVERGENCES * found.draws:
            yield f"{which} is unsound: {found.divergences} of {found.draws:,} draws diverged."


def cautions(outline: Outline, fits: LabelledFits) -> Iterator[str]:
    """Warnings about trouble that is too slight to leave the check undetermined."""
    found = [r.diagnostics for _, r in fits if r.diagnostics]
    if divergences := sum(d.divergences for d in found):
        yield (
            f"{divergences} of the draws diverged, so part of the posterior may have been missed. "
            + advice.for_divergences(outline)
        )
    if (rhat := max((d.rhat or 1 for d in found), default=1)) > _RHAT_ADVISED + 0.005:
        yield f"R-hat reaches {rhat:.2f}. More `sampler.draws` would lower it."
    if outline.sampler.method != "nuts" and outline.engine:
        yield f"The draws are from {outline.sampler.method}, whose convergence is not checked."
