"""Ranks one replicate: each prior-side value among its posterior-side draws."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.calibration.plan import BoundPair
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.checks.ranks.scores import Block, Scores
from qoicheck_core.language.arrays import BadValue, describe, real, shape_of, size_of
from qoicheck_core.language.categories import is_absent
from qoicheck_core.language.labels import common_labels, element_names
from qoicheck_core.language.marks import Labels, any_empty
from qoicheck_core.language.streams import stream
from qoicheck_core.model.rounding import Terms, ties_by_terms
from qoicheck_core.model.sides import Side
from qoicheck_core.records.outline import Pair
from qoicheck_core.statistics.ranks import rank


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
        ranking = _rank_present if any_empty([*side for side in values]) else rank_pair
        seed = plan.definition.seed
        blocks.append(ranking(bound.pair, *values, labels, seed, simulation.number, terms))
    return Scores(tuple(blocks))


def check_comparisons(sizes: Sequence[tuple[str, Place, int]], replicates: int) -> None:
    room = min(limits.COMPARISONS, limits.RANKS // replicates)
    for name, place, size in sizes:
        if (room := room - size) < 0:
            raise place.error(
                f"Too many comparisons: `{name}` adds {size:,}. A check has at most "
                f"{limits.COMPARISONS:,}, and {limits.RANKS:,} ranks over all its replicates."
            )


def _labels(bound: BoundPair, true: Array, draws: Array) -> Labels | None:
    pair = bound.pair
    if shape_of(true) != shape_of(draws):
        raise bound.place.error(
            f"`{pair.prior}` is {describe(shape_of(true))} on the prior side, but "
            f"`{pair.posterior}` is {describe(shape_of(draws))} on the posterior side."
            + " `size=` draws a vector."
            * (true.ndim == 1 and pair.family == "automatic")
        )
    try:
        return common_labels([real(true), real(draws)])
    except BadValue as error:
        raise bound.place.error(f"`{pair.prior}` against `{pair.posterior}`: {error}") from None


def rank_pair(
    pair: Pair,
    true: Sequence[Array],
    draws: Sequence[Array],
    labels: Labels | None,
    seed: int,
    replicate: int,
    terms: Terms = (),
) -> Block:
    """Each side has one simulation or two. The first is ranked."""
    shape = shape_of(true[0])
    true, draws = ([_by_element(x, size_of(true[0])) for x in side] for side in (true, draws))
    value, first = true[0][0], draws[0]
    tied = ties_by_terms(value, first, terms)
    rng = partial(stream, seed, replicate, "ties", pair.prior, pair.posterior)
    with np.errstate(all="ignore"):
        means = [x.mean(axis=0) for x in draws]
        centred = [x - mean for x, mean in zip(draws, means, strict=True)]
        moments = [(centred[0] * x).sum(axis=0) / (len(x) - 1) for x in centred]
        columns = [rank(value, first, tied, rng), value, means[0], moments[0], tied.all(axis=0)]
        if len(true) > 1 or len(draws) > 1:
            noise = ((first - draws[-1]) ** 2).mean(axis=0) / 2
            columns += [true[-1][0], means[-1], moments[-1], noise]
    return Block(shape, labels, np.array(columns, float))


def _rank_present(
    pair: Pair,
    true: Sequence[Array],
    draws: Sequence[Array],
    labels: Labels | None,
    seed: int,
    replicate: int,
    terms: Terms,
) -> Block:
    """The block without the elements whose category is empty."""
    true, draws = _filled(true), _filled(draws)
    block = rank_pair(pair, true, draws, labels, seed, replicate, terms)
    names = element_names(block.shape, labels)
    is_true, is_drawn = (~is_absent(x[0]).reshape(len(x[0]), len(names)) for x in (true, draws))
    total, found = len(is_drawn), is_drawn.sum(axis=0)
    kept = np.flatnonzero(is_true[0] & (found > 1))
    true, draws = ([_by_element(x, len(names)) for x in side] for side in (true, draws))
    for i in kept[found[kept] < total].tolist():
        sides = [x[:, i] for x in true], [x[is_drawn[:, i], i] for x in draws]
        own = rank_pair(pair, *sides, None, seed, replicate).columns[:, 0]
        if not np.isnan(below := own[0]):
            # The other draws fall at random among these, so a uniform rank stays uniform.
            rng = stream(seed, replicate, "empty", pair.prior, pair.posterior, names[i])
            own[0] += rng.binomial(total - found[i], rng.beta(below + 1, found[i] - below + 1))
        block.columns[:, i] = own
    return Block((len(kept),), tuple(names[i] for i in kept.tolist()), block.columns[:, kept])


def _filled(simulations: Sequence[Array]) -> list[Array]:
    """Where a second simulation has an empty category, it repeats the first."""
    first, *others = simulations
    return [
        first,
        *(np.where(is_absent(x), first, x) if x.shape == first.shape else x for x in others),
    ]


def _by_element(value: Array, elements: int) -> Array:
    """A second simulation may have another length, and then tells nothing."""
    if size_of(value) != elements:
        return np.full((len(value), elements), np.nan)
    return real(np.asarray(value)).reshape(len(value), elements)
