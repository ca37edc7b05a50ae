"""Scores one replicate: each prior-side value among its posterior-side draws, and paired."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.pairing import Pairer, Sides
from qoicheck_core.checks.calibration.plan import BoundPair
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.checks.paired.gap import averaged, noise_share
from qoicheck_core.checks.paired.noise import is_single_prediction
from qoicheck_core.checks.ranks.pairing import check_comparisons, common_elements
from qoicheck_core.checks.ranks.ranking import rank_pair, rank_present
from qoicheck_core.checks.ranks.scores import COLUMNS, PAIRED_COLUMNS, Block, Scores
from qoicheck_core.language.arrays import real, shape_of, size_of
from qoicheck_core.language.labels import element_names
from qoicheck_core.language.marks import any_empty
from qoicheck_core.model.graph import Node
from qoicheck_core.model.sides import Side


class Scorer:
    """One replicate with its draws. What a grid simulates is simulated so many `times`."""

    def __init__(self, simulation: Simulation, posterior_side: Side, times: int = 2) -> None:
        self._simulation, self._side, plan = simulation, posterior_side, simulation.plan
        self._true = simulation.true_sides(times)
        sizes = [(b.pair.prior, b.place, size_of(self._true[b.prior][0])) for b in plan.pairs]
        check_comparisons(sizes, plan.most_replicates)
        self._draws = posterior_side.simulated((bound.posterior for bound in plan.pairs), times)
        self._blocks: dict[tuple[Node, Node, str, str], Block] = {}
        self._sides: dict[BoundPair, Sides] = {}
        self._is_single = cache(is_single_prediction)
        self._pairer = Pairer(simulation, posterior_side)

    def ranked(self) -> dict[BoundPair, Block]:
        """The ranks of every element of every pair."""
        return {bound: self._block(bound) for bound in self._simulation.plan.pairs}

    def scores(self, noise_shares: Sequence[float]) -> Scores:
        """The ranks with the paired sides, which are repeated as those shares of noise need."""
        blocks = self.ranked()
        self._sides = sides = self._pairer.sides(self._pairer.repeats(noise_shares))
        for bound, block in blocks.items():
            if bound.paired:
                columns = np.full((len(PAIRED_COLUMNS), block.columns.shape[1]), np.nan)
                with suppress(DefinitionError, KeyError):  # The ranks then decide alone.
                    columns = self._paired(bound, block, sides[bound])
                blocks[bound] = replace(block, paired=columns)
        return Scores(tuple(blocks.values()))

    def noise_shares(self) -> tuple[float, ...]:
        """Each pair's, as its repeats in `scores` show them."""
        shares = dict.fromkeys(self._simulation.plan.pairs, 0.0)
        for bound, (first, second) in self._sides.items():
            with np.errstate(all="ignore"):
                variance = real(self._draws[bound.posterior][0]).var(axis=0).ravel()
            if max(len(first), len(second)) > 1 and len(variance) == first.shape[1]:
                shares[bound] = noise_share(first[:, np.newaxis], second[:, np.newaxis], variance)
        return tuple(shares.values()) if any(shares.values()) else ()

    def _block(self, bound: BoundPair) -> Block:
        key = bound.prior, bound.posterior, bound.pair.prior, bound.pair.posterior
        if key not in self._blocks:
            if bound.posterior not in self._draws:
                self._draws |= self._side.simulated([bound.posterior], 1)
            simulation = self._simulation
            values = self._true[bound.prior], self._draws[bound.posterior]
            labels = common_elements(bound.pair, bound.place, values[0][0], values[1][0])
            terms = (simulation.prior_side, bound.prior), (self._side, bound.posterior)
            ranking = rank_present if any_empty([*side for side in values]) else rank_pair
            seed = simulation.plan.definition.seed
            self._blocks[key] = ranking(bound.pair, *values, labels, seed, simulation.number, terms)
        return self._blocks[key]

    def _paired(self, bound: BoundPair, block: Block, sides: Sides) -> Array:
        """The `PAIRED_COLUMNS` of the block's elements."""
        assert bound.paired
        true, own = self._true[bound.prior][0], self._block(bound.paired.own)
        side = self._simulation.prior_side if bound.paired.at_truth else self._side
        means, ranks = averaged(*sides), own.columns[: len(COLUMNS)]
        if not means.shape[1] == ranks.shape[1] == block.columns.shape[1]:  # Empty categories.
            every = element_names(
                shape_of(true),
                common_elements(bound.pair, bound.place, true, self._draws[bound.posterior][0]),
            )
            means, ranks = _of(block, means, every), _of(block, ranks, own.labels or every)
        is_single = np.full(
            means.shape[1], any(self._is_single(side, n) for n in bound.paired.sides)
        )
        return np.vstack([means, np.full(means.shape[1], max(map(len, sides))), is_single, ranks])


def _of(block: Block, columns: Array, labels: Sequence[str]) -> Array:
    """Those columns for the block's elements. Raises `KeyError` if one is not among the labels."""
    positions = dict(zip(labels, range(columns.shape[1]), strict=False))
    return columns[:, [positions[label] for label in element_names(block.shape, block.labels)]]
