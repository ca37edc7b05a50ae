"""Evaluates both sides of a pair at one draw, as often as their noise needs.

The true values are themselves a draw from the posterior, and have been simulated twice already. So
they are that draw, unless the posterior side reads something that only Stan computes.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.plan import BoundPair
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.checks.paired.gap import FEWEST_REPEATS, MOST_REPEATS, repeats_needed
from qoicheck_core.checks.paired.noise import affordable_repeats, is_noisy
from qoicheck_core.language.arrays import real
from qoicheck_core.model.graph import Node
from qoicheck_core.model.sides import Side

# The rows that a pair may simulate in one replicate, so that it costs little beside the fit.
_ROWS, _TIMES_THE_DATA = 100_000, 100
# With more noise than this, the ranks could not stand in for an unclear pair, so it gets more rows.
_DISTURBS_RANKS, _IF_DISTURBING = 4, 20
# Four pilots understate noise that has heavy tails, so any notable share gets so many rows.
_NOTABLE, _LEAST_ROWS = 0.02, 20_000

type Sides = tuple[Array, Array]  # Each by repeat and element.


@dataclass(frozen=True)
class Pairer:
    """The pairs of one replicate that can be paired."""

    simulation: Simulation
    posterior_side: Side

    def repeats(self, noise_shares: Sequence[float]) -> dict[BoundPair, int]:
        """How often to simulate each pair. The pilots have no `noise_shares`, and measure them."""
        plan, side = self.simulation.plan, self.posterior_side
        rows = max(_ROWS, _TIMES_THE_DATA * (side.fitted.rows or 0))
        found = {}
        for bound, share in zip_longest(plan.pairs, noise_shares):
            if bound.paired and is_noisy(*bound.paired.sides):
                costly = share and share * math.sqrt(plan.most_replicates) > _DISTURBS_RANKS
                budget = rows * (_IF_DISTURBING if costly else 1)
                affordable = partial(affordable_repeats, self._side(bound), bound.paired.sides)
                share = math.inf if share is None else share
                wanted = repeats_needed(share, plan.most_replicates, plan.definition.tolerance)
                if share > _NOTABLE:
                    wanted = min(max(wanted, affordable(_LEAST_ROWS)), MOST_REPEATS)
                found[bound] = min(wanted, affordable(budget))
        return found

    def sides(self, repeats: Mapping[BoundPair, int]) -> dict[BoundPair, Sides]:
        """Each pair's sides, unless they cannot be evaluated in this replicate."""
        paired = {b: b.paired for b in self.simulation.plan.pairs if b.paired}
        true = self.simulation.true_sides(FEWEST_REPEATS)
        found: dict[BoundPair, Sides] = {}
        wanted = {}
        for bound, pairing in paired.items():
            count = repeats.get(bound, 1)
            if not pairing.at_truth:
                wanted[bound] = count
            elif sides := _side_by_side([true.get(node, []) for node in pairing.sides]):
                found[bound] = sides
                wanted |= {bound: count - FEWEST_REPEATS} if count > FEWEST_REPEATS else {}
        for bound, more in self._simulated(wanted).items():
            parts = zip(paired[bound].sides, found.get(bound, more), more, strict=True)
            first, second = (
                np.vstack([old, new]) if bound in found and is_noisy(node) else new
                for node, old, new in parts
            )
            found[bound] = first, second
        return found

    def _side(self, bound: BoundPair) -> Side:
        assert bound.paired
        return self.simulation.prior_side if bound.paired.at_truth else self.posterior_side

    def _simulated(self, counts: Mapping[BoundPair, int]) -> dict[BoundPair, Sides]:
        """Each pair's sides so many times. Pairs that have a side in common share its repeats."""
        most: dict[tuple[Side, Node], int] = {}
        for bound, count in counts.items():
            for node in bound.paired.sides if bound.paired else ():
                key = self._side(bound), node
                most[key] = max(most.get(key, 1), count if is_noisy(node) else 1)
        batches: dict[tuple[Side, int], list[Node]] = {}
        for (side, node), count in most.items():
            batches.setdefault((side, count), []).append(node)
        values: dict[tuple[Side, Node], list[Array]] = {}
        for (side, count), nodes in batches.items():
            with suppress(DefinitionError):
                again = side.at_draws(np.zeros(1, int), "paired", repeats=count)
                values |= {(side, node): x for node, x in again.simulated(nodes, 1).items()}
        found = {}
        for bound in counts:
            nodes = [*bound.paired.sides] if bound.paired else []
            if sides := _side_by_side([values.get((self._side(bound), n), []) for n in nodes]):
                found[bound] = sides
        return found


def _side_by_side(sides: Sequence[Sequence[Array]]) -> Sides | None:
    """The simulations of each side as its rows. None unless all are of one shape."""
    if not all(sides) or len({x.shape[1:] for side in sides for x in side}) > 1:
        return None
    first, second = (np.concatenate([*map(np.asarray, map(real, side))]) for side in sides)
    if min(counts := (len(first), len(second))) > 1:
        first, second = first[: min(counts)], second[: min(counts)]
    return first.reshape(len(first), first[0].size), second.reshape(len(second), first[0].size)
