"""The ranks of one pair in one replicate: each prior-side value among posterior-side draws."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.ranks.scores import Block
from qoicheck_core.language.arrays import real, shape_of, size_of
from qoicheck_core.language.categories import is_absent
from qoicheck_core.language.labels import element_names
from qoicheck_core.language.marks import Labels
from qoicheck_core.language.streams import stream
from qoicheck_core.model.rounding import Terms, ties_by_terms
from qoicheck_core.records.outline import Pair
from qoicheck_core.statistics.ranks import rank


def rank_pair(
    pair: Pair,
    true: Sequence[Array],
    draws: Sequence[Array],
    labels: Labels | None,
    seed: int,
    replicate: int,
    terms: Terms = (),
) -> Block:
    """The scores of a pair. Each side has one simulation or two, and the first is ranked."""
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


def rank_present(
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
    elements = element_names(block.shape, labels)
    is_true, is_drawn = (~is_absent(x[0]).reshape(len(x[0]), len(elements)) for x in (true, draws))
    total, found = len(is_drawn), is_drawn.sum(axis=0)
    kept = np.flatnonzero(is_true[0] & (found > 1))
    true, draws = ([_by_element(x, len(elements)) for x in side] for side in (true, draws))
    for i in kept[found[kept] < total].tolist():
        sides = [x[:, i] for x in true], [x[is_drawn[:, i], i] for x in draws]
        own = rank_pair(pair, *sides, None, seed, replicate).columns[:, 0]
        if not np.isnan(below := own[0]):
            # The other draws fall at random among these, so a uniform rank stays uniform.
            rng = stream(seed, replicate, "empty", pair.prior, pair.posterior, elements[i])
            own[0] += rng.binomial(total - found[i], rng.beta(below + 1, found[i] - below + 1))
        block.columns[:, i] = own
    return Block((len(kept),), tuple(elements[i] for i in kept.tolist()), block.columns[:, kept])


def _filled(simulations: Sequence[Array]) -> list[Array]:
    """The simulations, where a second one repeats the first in an empty category."""
    first, *others = simulations
    return [
        first,
        *(np.where(is_absent(x), first, x) if x.shape == first.shape else x for x in others),
    ]


def _by_element(value: Array, elements: int) -> Array:
    """A column for each element. All NaN if a second simulation has another length."""
    if size_of(value) != elements:
        return np.full((len(value), elements), np.nan)
    return real(np.asarray(value)).reshape(len(value), elements)
