import numpy as np

from qoicheck_core.statistics.ranks import rank, thin, ties


def many_ranks(value, draws):
    draws = np.tile(np.array(draws, float)[:, np.newaxis], 300)
    values = np.full(300, value, float)
    return set(rank(values, draws, ties(values, draws), lambda: np.random.default_rng(1)).tolist())


def test_the_rank_counts_the_draws_below():
    assert many_ranks(0.32, [0.1, 0.2, 0.4]) == {2}


def test_infinite_values_tie():
    assert many_ranks(-np.inf, [-np.inf, -np.inf, 1, 2, np.inf]) == {0, 1, 2}
    assert many_ranks(np.inf, [-np.inf, -np.inf, 1, 2, np.inf]) == {4, 5}


def test_values_tie_within_rounding_and_no_further():
    assert many_ranks(1, [1 - 2e-16, 1 + 2e-16, 1 - 1e-9]) == {1, 2, 3}
    assert many_ranks(1e-30, [2e-30, 0.5e-30]) == {1}


def test_a_nan_on_either_side_has_no_rank():
    assert np.isnan([*many_ranks(np.nan, [1, 2]), *many_ranks(1, [np.nan, 2])]).all()


def test_thinning_is_even_and_takes_exactly_what_is_wanted():
    assert thin(12, 4).tolist() == [2, 5, 8, 11]
    assert set(np.diff(thin(1000, 99))) == {10, 11}
