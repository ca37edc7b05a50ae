"""A divided holdout's statistics, tested over all its blocks."""

from collections.abc import Sequence

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.findings import uniformity
from qoicheck_core.checks.real_data.records import Statistic
from qoicheck_core.language.streams import stream


def divided(blocks: Sequence[Evidence], seed: int) -> list[Statistic]:
    """Tests each statistic's p-values for uniformity (Li and Huggins 2024), with random ties."""
    found: dict[str, list[tuple[Statistic, float]]] = {}
    for block in blocks:
        assert block.statistic_draws
        for statistic, tied in zip(block.statistics, block.statistic_draws.tied, strict=True):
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
