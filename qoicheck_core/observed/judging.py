"""Each statistic's finding and its sentence, over all the blocks of a check."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from qoicheck_core.language.arrays import Array
from qoicheck_core.language.streams import stream
from qoicheck_core.observed.records import Finding, Shown, Statistic
from qoicheck_core.statistics.multiplicity import holm
from qoicheck_core.statistics.uniformity import p_value

PIT_RANK = 99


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
    return tuple(s.changed(summary=f"{_sentence(s, draws)} {s.summary}".strip()) for s in final)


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
    return Statistic.model_validate(dict(usable[0][0]) | means | tests)


def _both_tails(statistic: Statistic) -> float:
    p = statistic.p_value or 0
    return p if statistic.p_values else 2 * min(p, 1 - p)


def _sentence(s: Statistic, draws: int) -> str:
    if s.p_value is None:
        return ""
    if s.finding == "weak":
        return "It is weak: the model matches it by construction, so it could not show a misfit."
    chance = ", which may be chance among this many statistics" * (s.finding == "suspect")
    if s.p_values:
        even = "are" if s.finding == "ok" else "are not"
        above = f"{np.mean(s.p_values):.0%} of the predictions lie above the held-out value"
        return f"The p-values of {len(s.p_values)} blocks {even} near uniform{chance}: {above}."
    if s.finding == "ok":
        return "The observed value is typical of the replicated data."
    side, share = ("higher", s.p_value) if s.p_value < 0.5 else ("lower", 1 - s.p_value)
    most = f"all {draws:,}" if share == 0 else f"{100 * (1 - share):.4g}% of the"
    return f"The observed value is {side} than in {most} replicated data sets{chance}."
