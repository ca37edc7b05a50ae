"""What to try where the fits are the trouble."""

from qoicheck_core.base.tables import listed
from qoicheck_core.records.outline import Outline

FOR_MODES = (
    "If it is a mixture, declare its locations `ordered`. Otherwise fix the sign or the order of "
    "the parameters that can swap, or narrow their priors."
)
FOR_TIMEOUTS = "Raise `sampler.timeout`, or simulate fewer rows."


def for_divergences(outline: Outline) -> str:
    other = "narrow the priors of its scales, or raise `sampler.adapt_delta` toward 0.99."
    return f"{_non_centring(outline)} Or {other}" if outline.funnels else other.capitalize()


def for_slow_mixing(outline: Outline) -> str:
    other = "narrow vague priors, centre and scale the covariates, or raise `sampler.draws`."
    return f"{_non_centring(outline)} Or {other}" if outline.funnels else other.capitalize()


def _non_centring(outline: Outline) -> str:
    return (
        f"Write {listed(outline.funnels)} non-centred, as a standard normal parameter times its "
        "scale, since the centred form is a funnel."
    )
