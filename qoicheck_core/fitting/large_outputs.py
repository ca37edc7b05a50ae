"""Keeps a fit's memory bounded where the program outputs something for each of many rows.

An engine returns every output of every draw. So a chain is run in short stretches, and the large
outputs are dropped from each.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.stan.engine import Exploration, Nuts, NutsSample, Posterior, Sample, joined

MOST_NUMBERS = 12_500_000


def without_large_outputs(posterior: Posterior, seed: int, draws: int) -> Posterior:
    """The posterior cut to its parameters, then `log_lik`, then the smallest outputs that fit."""
    program = posterior.program
    try:
        probe = posterior.sample(Nuts(seed, 1, warmup=0, draws=2, max_treedepth=1))
    except DefinitionError:
        return posterior
    sizes = {n: at.size for n in program.outputs if (at := probe.positions(n)) is not None}
    room, left_out = MOST_NUMBERS // draws, []
    for name in sorted(
        sizes, key=lambda n: (n not in program.parameters, sizes[n] > 1, n != "log_lik", sizes[n])
    ):
        if name in program.parameters or sizes[name] <= max(room, 1):
            room -= sizes[name]
        else:
            left_out.append(name)
    if left_out and program.can_resume:
        return WithoutLargeOutputs(posterior, probe, left_out)
    return posterior


class WithoutLargeOutputs:
    """A posterior whose NUTS draws lack the outputs that are `left_out`."""

    def __init__(self, whole: Posterior, probe: Sample, left_out: Collection[str]) -> None:
        self.program, self.left_out, self._whole = whole.program, left_out, whole
        self.mode, self.approximate, self.generate = whole.mode, whole.approximate, whole.generate
        self._kept = [i for i, c in enumerate(probe.columns) if c.partition("[")[0] not in left_out]
        self._columns = tuple(probe.columns[i] for i in self._kept)
        self._stretch = max(10, MOST_NUMBERS // len(probe.columns))

    def sample(self, nuts: Nuts) -> NutsSample:
        rng = np.random.default_rng(nuts.seed)
        return joined([self._chain(nuts, rng) for _ in range(nuts.chains)], axis=0)

    def explore(self, nuts: Nuts) -> Exploration:
        found = self._whole.explore(nuts)
        return replace(found, sample=self._drop_large(found.sample))

    def _chain(self, nuts: Nuts, rng: np.random.Generator) -> NutsSample:
        parts = []
        for draws in np.array_split(np.arange(nuts.draws), -(-nuts.draws // self._stretch)):
            run = replace(nuts, seed=int(rng.integers(1, 2**31)), chains=1, draws=len(draws))
            parts.append(last := self._drop_large(self._whole.sample(run)))
            nuts = replace(
                nuts,
                warmup=0,
                keep_warmup=False,
                start=last.point(self.program),
                step_size=last.step_size,
                inverse_metric=last.inverse_metric,
            )
        return joined(parts, axis=1)

    def _drop_large(self, sample: NutsSample) -> NutsSample:
        return replace(sample, columns=self._columns, draws=sample.draws[..., self._kept])
