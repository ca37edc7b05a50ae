"""Ranks one replicate: each prior-side value among its posterior-side draws."""

import numpy as np

from qoicheck_core import limits
from qoicheck_core.calibration.payloads import Scores
from qoicheck_core.calibration.simulation import Simulation
from qoicheck_core.language.arrays import describe, real, shape_of
from qoicheck_core.language.streams import stream
from qoicheck_core.sides import Side
from qoicheck_core.statistics.ranks import rank, ties


def score(simulation: Simulation, posterior_side: Side) -> Scores:
    """Ranks every element of every pair."""
    plan = simulation.plan
    most = min(limits.COMPARISONS, limits.RANKS // plan.definition.replicates)
    shapes, blocks = [], []
    for bound in plan.pairs:
        pair = bound.pair
        true = real(simulation.prior_side.value(bound.prior))
        draws = real(posterior_side.value(bound.posterior))
        if shape_of(true) != shape_of(draws):
            raise bound.place.error(
                f"`{pair.prior}` is {describe(shape_of(true))} on the prior side, but "
                f"`{pair.posterior}` is {describe(shape_of(draws))} on the posterior side."
                + " `size=` draws a vector."
                * (true.ndim == 1 and pair.family == "automatic")
            )
        if (most := most - true.size) < 0:
            raise bound.place.error(
                f"Too many comparisons: `{pair.prior}` adds {true.size:,}. A check has at most "
                f"{limits.COMPARISONS:,}, and {limits.RANKS:,} ranks over all its replicates."
            )
        shapes.append(shape_of(true))
        true = true.ravel()
        draws = draws.reshape(len(draws), true.size)
        draws = np.broadcast_to(draws, (posterior_side.draws, true.size))
        purpose = "ties", pair.prior, pair.posterior
        ranks = rank(true, draws, stream(plan.definition.seed, simulation.replicate, *purpose))
        with np.errstate(all="ignore"):
            mean = draws.mean(axis=0)
            variance = ((draws - mean) ** 2).sum(axis=0) / (len(draws) - 1)
        blocks.append(np.column_stack([ranks, true, mean, variance, ties(true, draws).all(axis=0)]))
    return Scores(tuple(shapes), np.concatenate(blocks))
