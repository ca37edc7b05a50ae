import itertools
import math
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from scipy import stats

from qoicheck_core.statistics.multiplicity import holm
from qoicheck_core.statistics.uniformity import band, counts_below, ecdf_difference, p_value


@cache
def exact_tail(count, total, i, cells):
    z = Fraction(i, cells)
    mass = [math.comb(total, k) * z**k * (1 - z) ** (total - k) for k in range(total + 1)]
    return min(sum(mass[: count + 1]), sum(mass[count:]))


def enumerated(total, max_rank):
    """Every set of ranks with its gamma and its probability, in exact fractions."""
    cells = max_rank + 1
    for ranks in itertools.combinations_with_replacement(range(cells), total):
        tails = (exact_tail(sum(r < i for r in ranks), total, i, cells) for i in range(1, cells))
        repeats = math.prod(math.factorial(ranks.count(r)) for r in range(cells))
        yield ranks, 2 * min(tails), Fraction(math.factorial(total) // repeats, cells**total)


def leaves(ranks, max_rank, alpha):
    counts, limits = counts_below(ranks, max_rank), band(len(ranks), max_rank, alpha)
    return bool(((counts < limits.lower) | (counts > limits.upper)).any())


@pytest.mark.parametrize(("total", "max_rank"), [(1, 1), (1, 5), (4, 3), (6, 4), (12, 2), (5, 7)])
def test_the_p_value_equals_brute_force_enumeration(total, max_rank):
    outcomes = list(enumerated(total, max_rank))
    exact = {g: sum(p for _, other, p in outcomes if other <= g) for g in {o[1] for o in outcomes}}
    for ranks, gamma, _ in outcomes:
        p = p_value(np.array(ranks), max_rank)
        assert p == pytest.approx(float(exact[gamma]), rel=1e-10)
        for alpha in (0.01, 0.05, 0.3):
            assert leaves(np.array(ranks), max_rank, alpha) == (p < alpha)


@pytest.mark.parametrize(("total", "max_rank"), [(20, 99), (100, 99), (1000, 99), (100, 999)])
def test_uniform_ranks_leave_the_band_in_close_to_alpha_of_runs(total, max_rank):
    runs, alpha = 40_000, 0.05
    rng = np.random.default_rng(1)
    limits, outside = band(total, max_rank, alpha), 0
    for _ in range(10):
        cells = rng.multinomial(total, np.full(max_rank + 1, 1 / (max_rank + 1)), runs // 10)
        counts = cells.cumsum(axis=1)[:, :-1]
        outside += ((counts < limits.lower) | (counts > limits.upper)).any(axis=1).sum()
    error = 3.3 * math.sqrt(alpha * (1 - alpha) / runs)
    assert 0.9 * alpha - error < outside / runs < alpha + error


def test_the_band_and_the_p_value_never_disagree():
    rng = np.random.default_rng(1)
    samples = np.floor(100 * rng.beta(1.2, 1, (400, 100)))
    rejected = [p_value(ranks, 99) < 0.05 for ranks in samples]
    assert rejected == [leaves(ranks, 99, 0.05) for ranks in samples]
    assert 50 < sum(rejected) < 350


def test_a_tiny_p_value_is_exact():
    """With one degree of freedom it is the two-sided binomial test."""
    ranks = np.repeat([0, 1], [180, 20])
    assert p_value(ranks, 1) == pytest.approx(2 * stats.binom.cdf(20, 200, 0.5), rel=1e-9, abs=0)
    assert p_value(np.zeros(5000), 99) == 0


def test_even_ranks_have_an_ecdf_gap_of_exactly_zero():
    ranks = np.repeat(np.arange(7), 1500)
    assert np.abs(ecdf_difference(counts_below(ranks, 6), len(ranks))).max() == 0
    assert p_value(ranks, 6) == pytest.approx(1)


def test_the_scale_is_the_number_of_draws_and_not_the_largest_rank_seen():
    assert p_value(np.arange(500), 499) == pytest.approx(1)
    assert p_value(np.arange(500), 999) < 1e-100


def test_holm_matches_the_worked_steps():
    # Sorted, and times 4, 3, 2 and 1: 0.02, 0.03, 0.06, 0.04. The last is raised to 0.06.
    np.testing.assert_allclose(holm(np.array([0.01, 0.04, 0.03, 0.005])), [0.03, 0.06, 0.06, 0.02])
