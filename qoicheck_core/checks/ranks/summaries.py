"""One plain sentence for each comparison: what was found, the numbers, and what to try."""

import math

from qoicheck_core.checks.ranks.gaps import CLEAR, Gap
from qoicheck_core.checks.ranks.records import Comparison, Verdict

_MORE_ROWS = "give the grid more rows, or average an expected value such as `mu` in place of `y`"
_NOTABLE_NOISE = 0.1
_FAR_TOO_NARROW = 3


def summarise(gap: Gap, verdict: Verdict, detectable_gap: float, sampler_cause: str) -> str:
    """The comparison's sentence. A `sampler_cause` takes the place of the usual advice."""
    if verdict == "pass":
        return (
            f"The sides agree in {len(gap.series.rank):,} replicates, though a gap under "
            f"{detectable_gap:.2g} in the ranks' ECDF could have been missed."
        )
    if verdict == "noisy":
        noise = _noise(gap) or "the grid is noisy"
        return f"A grid's simulation noise can explain the gap, since {noise}: {_MORE_ROWS}."
    finding = _finding(gap)
    if verdict == "suspect":
        return f"{finding}, which may be chance among this many comparisons: add replicates."
    return f"{finding}; {sampler_cause or _advice(gap)}."


def summarise_gap(c: Comparison, gap: Gap | None = None) -> str:
    """The sentence on sides that differ at the same draws, with the ranks' `gap` if it shows."""
    assert c.paired
    size = f", a gap of {c.paired.distance:.2g} posterior SDs" if c.paired.distance else ""
    sides = f"`{c.posterior}` is {c.paired.in_words} `{c.prior}`"
    advice = "check the formula, and the population that each side describes"
    if c.prior == c.posterior:
        sides = f"Stan's `{c.posterior}` is {c.paired.in_words} its statement"
        advice = "check that the two mean the same"
    if gap and gap.diagnosis != "shifted":
        noise = _noise(gap)
        advice += f". {_finding(gap)}" + (f", though {noise}" if noise else "")
    return f"At the same draws, {sides}{size}; {advice}."


def summarise_same(c: Comparison, own_ranks: str = "") -> str:
    """The sentence on sides that are the same, with that on their own ranks unless they pass."""
    assert c.paired
    upper = max(c.paired.distance_upper or 0, 0.01)
    same = f"At the same draws, the sides are the same to within {upper:.2g} posterior SDs."
    return same if c.verdict == "pass" else f"{same} Its own ranks stray, though. {own_ranks}"


def _finding(gap: Gap) -> str:
    if gap.diagnosis == "shifted" and gap.has_values:
        is_narrow = _FAR_TOO_NARROW < gap.spread < math.inf
        also = f", and {gap.spread:.3g} times too narrow" if is_narrow else ""
        return f"The posterior side is {_shift(gap)}{also}"
    covers = f"its 90% intervals cover {gap.coverage_90:.0%}"
    leans = f"{gap.share_above:.0%} of the posterior side's draws lie above the prior value"
    if gap.diagnosis == "shifted":
        return f"The posterior side is too {'high' if gap.rank_shift > 0 else 'low'}: {leans}"
    if abs(gap.rank_shift) > CLEAR:
        start = f"The means do not clearly differ, but {leans}"
    elif gap.bias_interval and min(gap.bias_interval) * max(gap.bias_interval) > 0:
        start = f"The posterior side may be {'higher' if gap.bias > 0 else 'lower'} on average"
    else:
        start = "The sides agree on average"
    start += ", but" if "agree" in start else ", and"
    if gap.diagnosis == "shape":
        return f"{start} the shapes differ: {covers}"
    narrow = gap.diagnosis == "too_narrow"
    factor = gap.spread if narrow else 1 / gap.spread if gap.spread else math.inf
    times = f"{factor:.3g} times " if 1 < factor < math.inf else ""
    if factor < 1:
        covers += ", and a few wild replicates distort `spread`"
    if narrow == (gap.coverage_90 > 0.9):  # Then the ranks in the middle are what stray.
        return f"{start} the shapes differ: {covers}"
    width = f"the posterior side is {times}too {'narrow' if narrow else 'wide'}"
    return f"{start} {width} ({covers})"


def _shift(gap: Gap) -> str:
    true, way = gap.series.prior_value, "higher" if gap.bias > 0 else "lower"
    sds = f"{abs(gap.bias) / gap.posterior_sd:.2g}" if gap.posterior_sd else ""
    in_sds = f", or {sds} posterior {'SD' if sds == '1' else 'SDs'}" if sds else ""
    if (true > 0).all() and abs(share := gap.bias / true.mean()) < 1:
        return f"{100 * abs(share):.2g}% {way} on average (by {abs(gap.bias):.2g}{in_sds})"
    return f"{way} by {abs(gap.bias):.2g} on average{in_sds}"


def _noise(gap: Gap) -> str:
    """A clause on the grid noise of the side that has more. Empty if neither has much."""
    posterior = gap.noise_share.posterior or 0
    prior = gap.prior_noise / gap.posterior_sd**2 if gap.posterior_sd else 0
    if prior > max(posterior, _NOTABLE_NOISE):
        return f"the prior side's grid noise is {math.sqrt(prior):.2g} posterior SDs"
    if posterior > _NOTABLE_NOISE:
        return f"{posterior:.0%} of the posterior side's variance is grid noise"
    return ""


def _advice(gap: Gap) -> str:
    pair = gap.series.pair
    if pair.prior == pair.posterior:
        return "check that the simulation and the fitted model say the same"
    if gap.diagnosis == "shifted":
        return "check the formula, and the population that each side describes"
    advice = "check that both sides describe the same population, with the same weights"
    return advice + (f", though {noise}" if (noise := _noise(gap)) else "")
