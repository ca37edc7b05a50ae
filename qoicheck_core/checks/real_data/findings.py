"""Each statistic's finding and its sentence, over all the blocks of a check."""

import math
from collections.abc import Sequence
from typing import get_args

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.tables import listed
from qoicheck_core.checks.cross_validation.elpd import k_limit
from qoicheck_core.checks.real_data.records import (
    NOTABLE_SHIFT,
    Finding,
    Findings,
    Shown,
    Statistic,
)
from qoicheck_core.language.streams import stream
from qoicheck_core.statistics.multiplicity import holm
from qoicheck_core.statistics.uniformity import p_value

PIT_RANK = 99
MOST_IMPLAUSIBLE = 0.01  # Of the values. A normal prior puts a few beyond any limit.


def as_ranks(probabilities: Array) -> Array:
    return np.minimum(np.floor(np.asarray(probabilities) * (PIT_RANK + 1)), PIT_RANK)


def uniformity(probabilities: Array) -> float:
    return p_value(as_ranks(probabilities), PIT_RANK)


def one_of_each(values: Array, groups: Array | None) -> Array:
    """A random row of each group, since the test of uniformity needs independent values."""
    if groups is None or len(groups) != len(values):
        return values
    order = np.random.default_rng(0).permutation(len(groups))
    return values[order[np.unique(groups[order], return_index=True)[1]]]


def severity(statistic: Statistic) -> tuple[int, float]:
    """A sort key, the worst first."""
    order = get_args(Finding).index(statistic.finding or "ok")
    return order, 1 if statistic.p_adjusted is None else statistic.p_adjusted


def judged(statistics: Sequence[Statistic], alpha: float, draws: int) -> tuple[Statistic, ...]:
    tested = [i for i, statistic in enumerate(statistics) if statistic.finding == "ok"]
    both_tails = np.array([_both_tails(statistics[i]) for i in tested])
    final = list(statistics)
    for i, p, adjusted in zip(tested, both_tails, holm(both_tails).tolist(), strict=True):
        finding = "extreme" if adjusted < alpha else "suspect" if p < alpha else "ok"
        final[i] = final[i].changed(p_adjusted=adjusted, finding=finding)
    needed = math.ceil(2 * len(tested) / alpha)
    return tuple(
        s.changed(summary=f"{_sentence(s, draws, needed)} {s.summary}".strip()) for s in final
    )


def lacks_draws(statistic: Statistic) -> bool:
    """Whether it lies beyond every replicate, and they are too few to make it extreme."""
    return statistic.beyond_all and statistic.finding != "extreme"


def objections(found: Findings) -> list[str]:
    """A sentence for each kind of finding that keeps a check from passing."""
    statistics, limit = found.statistics, k_limit(found.draws)
    diagnosed = [(s.label, s.diagnosis) for s in found.sensitivities]
    named = {
        "Extreme": [s.label for s in statistics if s.finding == "extreme"],
        "Beyond every replicate, with too few draws to judge at this `alpha`": [
            s.label for s in statistics if lacks_draws(s)
        ],
        "Undefined": [s.label for s in statistics if s.finding == "undefined"],
        f"Over {MOST_IMPLAUSIBLE:.0%} outside the plausible limits": [
            r.name for r in found.ranges if (r.share_outside or 0) > MOST_IMPLAUSIBLE
        ],
        "Not always finite": [r.name for r in found.ranges if None in (r.minimum, r.maximum)],
        f"Rows with a Pareto k above {limit:.2g}": [
            str(x.row) for x in found.influential if x.pareto_k is None or x.pareto_k > limit
        ],
        "The prior and the data conflict": [name for name, d in diagnosed if d == "conflict"],
        "The prior decides": [name for name, d in diagnosed if d == "strong_prior"],
        "Moved by an alternative": [
            *{r.label: None for r in found.alternatives if abs(r.shift or 0) >= NOTABLE_SHIFT}
        ],
    }
    sentences = [f"{words}: {listed(names)}." for words, names in named.items() if names]
    if found.pit_p_value is not None and found.pit_p_value < found.alpha:
        sentences.append("The PIT values are not uniform.")
    if found.kind == "cross_validation" and found.elpd is None:
        sentences.append("`elpd` is not finite.")
    return sentences


def divided(blocks: Sequence[Shown], seed: int) -> list[Statistic]:
    """Tests each statistic's p-values for uniformity (Li and Huggins 2024), with random ties."""
    found: dict[str, list[tuple[Statistic, float]]] = {}
    for evidence, arrays in blocks:
        for statistic, tied in zip(evidence.statistics, arrays["statistics/tied"], strict=True):
            found.setdefault(statistic.label, []).append((statistic, tied))
    return [_over_blocks(label, each, seed) for label, each in found.items()]


def _over_blocks(label: str, each: list[tuple[Statistic, float]], seed: int) -> Statistic:
    usable = [(s, tied) for s, tied in each if s.p_value is not None]
    if not usable:
        return each[0][0]
    p, tied = np.array([(s.p_value, tied) for s, tied in usable], float).T
    p = np.clip(p + tied * (stream(seed, 0, "ties", label).random(len(p)) - 0.5), 0, 1)

    def average(values: object) -> Array:
        return np.array(values, float).mean(axis=0)

    means = {
        field: average([getattr(s, field) for s, _ in usable]).tolist()
        for field in ("observed", "mean", "sd", "median", "interval_90")
    }
    finding = "weak" if (tied == 1).all() else "ok"
    tests = {"p_values": p.tolist(), "p_value": uniformity(p), "finding": finding, "summary": ""}
    return Statistic.model_validate(dict(usable[0][0]) | means | tests | {"beyond_all": False})


def _both_tails(statistic: Statistic) -> float:
    p = statistic.p_value or 0
    return p if statistic.p_values else 2 * min(p, 1 - p)


def _sentence(s: Statistic, draws: int, needed: int) -> str:
    """`needed` is the fewest draws with which a statistic can be extreme."""
    if s.p_value is None:
        return ""
    if s.finding == "weak":
        return "It is weak: the model matches it by construction, so it could not show a misfit."
    chance = ", which may be chance among this many statistics" * (s.finding == "suspect")
    if s.p_values:
        even = "are" if s.finding == "ok" else "are not"
        above = f"{np.mean(s.p_values):.0%} of the predictions lie above the held-out value"
        return f"The p-values of {len(s.p_values)} blocks {even} near uniform{chance}: {above}."
    if s.finding == "ok" and not s.beyond_all:
        return "The observed value is typical of the replicated data."
    side, share = ("higher", s.p_value) if s.p_value < 0.5 else ("lower", 1 - s.p_value)
    beyond = (share * (draws + 1) - 1) / draws
    most = f"all {draws:,}" if s.beyond_all else f"{100 * (1 - beyond):.4g}% of the"
    sentence = f"The observed value is {side} than in {most} replicated data sets"
    if lacks_draws(s):
        return f"{sentence}, but it takes {needed:,} draws in all to tell that from chance."
    return f"{sentence}{chance}."
