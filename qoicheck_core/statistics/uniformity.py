"""The exact test of uniform ranks and its simultaneous band (Säilynoja, Bürkner and Vehtari 2022).

With R ranks from 0 to M, c_i counts those below i, for i = 1..M. Under uniformity it is
Binomial(R, i / (M + 1)). The statistic is gamma = 2 min_i min(P(B <= c_i), P(B >= c_i)).
The p-value and the band both come from `_chance_of_leaving`, so they cannot disagree.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array

# Tail probabilities that are equal in exact arithmetic may differ in their last bits.
_ROUNDING = 1 + 1e-11


@dataclass(frozen=True)
class Band:
    """The lowest and highest count that passes, for each i."""

    lower: Array
    upper: Array


def counts_below(ranks: Array, max_rank: int) -> Array:
    """c_i for i = 1..M: how many ranks are below each i."""
    return np.bincount(ranks.astype(np.int64), minlength=max_rank + 1).cumsum()[:-1]


def ecdf_difference(counts: Array, total: int) -> Array:
    """The ECDF less the uniform one. Whole numbers until the last step, so even ranks give 0."""
    cells = len(counts) + 1
    return (counts * cells - np.arange(1, cells) * total) / (cells * total)


def p_value(ranks: Array, max_rank: int) -> float:
    """The chance that uniform ranks give a gamma as small as these do."""
    total, counts = len(ranks), counts_below(ranks, max_rank)
    # By symmetry, P(B >= c_i) is the lower tail of R - c_i at the mirrored i.
    tail = min(_lower_tail(counts, total).min(), _lower_tail(total - counts[::-1], total).min())
    return _p_value(float(tail), total, max_rank)


@lru_cache(maxsize=256)
def band(total: int, max_rank: int, alpha: float) -> Band:
    """The simultaneous band. Ranks leave it exactly when their p-value is below alpha."""
    rejected, accepted = alpha / (4 * max_rank), 1.0  # Bonferroni's bound, and no bound.
    while accepted > rejected * (1 + 1e-9):
        middle = (rejected * accepted) ** 0.5
        if _p_value(middle, total, max_rank) < alpha:
            rejected = middle
        else:
            accepted = middle
    lower = _lowest_counts(rejected, total, max_rank)
    return Band(lower, total - lower[::-1])


def detectable_gap(total: int, max_rank: int, alpha: float) -> float:
    """The band's largest half-width. A gap in the ECDF below it may well pass."""
    limits = band(total, max_rank, alpha)
    return float((limits.upper - limits.lower).max() / (2 * total))


def binomial_interval(total: int, chances: Array, alpha: float) -> tuple[Array, Array]:
    """The central counts that hold 1 - alpha of a binomial, for each chance on its own."""
    low = _bisect(lambda c: _binomial_cdf(c, total, 1 - chances) > alpha / 2, len(chances), total)
    high = _bisect(lambda c: _binomial_cdf(c, total, chances) > alpha / 2, len(chances), total)
    return low, total - high


def _binomial_cdf(counts: Array, total: int, miss: Array) -> Array:
    return np.where(counts < total, special.betainc(total - counts, counts + 1, miss), 1.0)


def _lower_tail(counts: Array, total: int) -> Array:
    cells = len(counts) + 1
    return _binomial_cdf(counts, total, np.arange(cells - 1, 0, -1) / cells)


def _lowest_counts(tail: float, total: int, max_rank: int) -> Array:
    """For each i, the smallest count whose lower tail is above `tail`."""
    return _bisect(lambda counts: _lower_tail(counts, total) > tail * _ROUNDING, max_rank, total)


def _bisect(holds: Callable[[Array], Array], size: int, total: int) -> Array:
    """The smallest counts for which it holds, or else one more than the total."""
    low, high = np.zeros(size, dtype=np.int64), np.full(size, total + 1)
    while (low < high).any():
        middle = (low + high) // 2
        above = holds(middle) | (middle > total)
        low, high = np.where(above, low, middle + 1), np.where(above, middle, high)
    return low


@lru_cache(maxsize=4096)
def _p_value(tail: float, total: int, max_rank: int) -> float:
    if tail == 0:
        return 0.0
    return _chance_of_leaving(tuple(_lowest_counts(tail, total, max_rank).tolist()), total)


@lru_cache(maxsize=256)
def _chance_of_leaving(lower: tuple[int, ...], total: int) -> float:
    """The chance that uniform ranks take some c_i outside its limits.

    The cells' counts are taken as independent Poisson, so each step is a convolution, and the end
    is conditioned on the total. Summing what leaves keeps a small probability exact, where one
    minus what stays would not.
    """
    cells = len(lower) + 1
    log_factorial = special.gammaln(np.arange(total + 1) + 1)

    def log_poisson(counts: Array, mean: float) -> Array:
        return counts * np.log(mean) - mean - log_factorial[counts]

    step = np.trim_zeros(np.exp(log_poisson(np.arange(total + 1), total / cells)), "b")
    log_condition = log_poisson(np.array(total), total)
    mass, first, left = np.ones(1), 0, 0.0
    for i, (low, mirrored) in enumerate(zip(lower, reversed(lower), strict=True), start=1):
        mass = np.convolve(mass, step)[: total + 1 - first]
        counts = first + np.arange(len(mass))
        outside = (counts < low) | (counts > total - mirrored)
        if outside.all():
            return 1.0
        rest = log_poisson(total - counts[outside], total * (cells - i) / cells)
        left += mass[outside] @ np.exp(rest - log_condition)
        mass, first = mass[~outside], max(first, low)
    return min(float(left), 1.0)
