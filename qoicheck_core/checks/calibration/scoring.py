"""Ranks one replicate: each prior-side value among its posterior-side draws."""

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.calibration.plan import BoundPair
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.checks.ranks.pairing import check_comparisons
from qoicheck_core.checks.ranks.ranking import rank_pair, rank_present
from qoicheck_core.checks.ranks.scores import Scores
from qoicheck_core.language.arrays import BadValue, describe, real, shape_of, size_of
from qoicheck_core.language.labels import common_labels
from qoicheck_core.language.marks import Labels, any_empty
from qoicheck_core.model.sides import Side


def score(simulation: Simulation, posterior_side: Side, times: int = 2) -> Scores:
    """Ranks every element of every pair. What a grid simulates is simulated twice."""
    plan, true = simulation.plan, simulation.true_sides(times)
    sizes = [(b.pair.prior, b.place, size_of(true[b.prior][0])) for b in plan.pairs]
    check_comparisons(sizes, plan.most_replicates)
    draws = posterior_side.simulated((bound.posterior for bound in plan.pairs), times)
    blocks = []
    for bound in plan.pairs:
        values = true[bound.prior], draws[bound.posterior]
        labels = _labels(bound, values[0][0], values[1][0])
        terms = (simulation.prior_side, bound.prior), (posterior_side, bound.posterior)
        ranking = rank_present if any_empty([*side for side in values]) else rank_pair
        seed = plan.definition.seed
        blocks.append(ranking(bound.pair, *values, labels, seed, simulation.number, terms))
    return Scores(tuple(blocks))


def _labels(bound: BoundPair, true: Array, draws: Array) -> Labels | None:
    pair = bound.pair
    if shape_of(true) != shape_of(draws):
        lacks_size = true.ndim == 1 and pair.family == "automatic"
        raise bound.place.error(
            f"`{pair.prior}` is {describe(shape_of(true))} on the prior side, but "
            f"`{pair.posterior}` is {describe(shape_of(draws))} on the posterior side."
            + (" `size=` draws a vector." if lacks_size else "")
        )
    try:
        return common_labels([real(true), real(draws)])
    except BadValue as error:
        raise bound.place.error(f"`{pair.prior}` against `{pair.posterior}`: {error}") from None
