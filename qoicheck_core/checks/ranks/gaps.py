"""What kind of gap lies between the two sides of a comparison, and how large it is."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.ranks.records import Diagnosis, NoiseShare
from qoicheck_core.checks.ranks.series import Series
from qoicheck_core.statistics.uniformity import counts_below, ecdf_difference

CLEAR = 3.3  # Standard errors: chance gives as many once in a thousand.
# A spread is asked about only once the ranks have left their band, so less will do.
_CLEAR_SPREAD = 2


def coverage(ranks: Array, max_rank: int, level: Array | float) -> Array:
    """The share of true values inside the central interval. A rank at its edge counts in part."""
    cumulative = np.concatenate([[0], counts_below(ranks, max_rank), [len(ranks)]]) / len(ranks)
    edges = np.linspace(0, 1, max_rank + 2)
    below, within = (np.interp((1 + sign * level) / 2, edges, cumulative) for sign in (-1, 1))
    return within - below


def _t_statistic(x: Array) -> float:
    """How many standard errors the mean is from 0."""
    return float(x.mean() / (x.std(ddof=1) / math.sqrt(len(x))))


@dataclass(frozen=True)
class Gap:
    """The gap in a series of two ranks or more. Turn NumPy's warnings off: undefined is NaN."""

    series: Series
    max_rank: int

    @cached_property
    def difference(self) -> Array:
        return self.series.posterior_mean - self.series.prior_value

    @cached_property
    def _null_variance(self) -> Array:
        """Each replicate's squared difference, if the sides agree."""
        return self.series.posterior_variance * (1 + 1 / self.max_rank)

    @cached_property
    def bias(self) -> float:
        return float(self.difference.mean())

    @cached_property
    def _difference_sd(self) -> float:
        return float(self.difference.std(ddof=1))

    @property
    def bias_interval(self) -> tuple[float, float] | None:
        count = len(self.difference)
        half = special.stdtrit(count - 1, 0.975) * self._difference_sd / math.sqrt(count)
        return (self.bias - half, self.bias + half) if math.isfinite(self.bias + half) else None

    @cached_property
    def spread(self) -> float:
        """The SD of the differences over what the posterior expects. Above 1 it is too narrow."""
        return float(self._difference_sd / np.sqrt(self._null_variance.mean()))

    @property
    def posterior_sd(self) -> float:
        return float(np.sqrt(self.series.posterior_variance.mean()))

    @property
    def contraction(self) -> float:
        return float(1 - self.series.posterior_variance.mean() / self._prior_variance)

    @cached_property
    def _prior_variance(self) -> np.float64:
        return self.series.prior_value.var(ddof=1)

    @property
    def ecdf_gap(self) -> float:
        ranks = self.series.usable_ranks
        return float(np.abs(ecdf_difference(counts_below(ranks, self.max_rank), len(ranks))).max())

    @cached_property
    def coverage_90(self) -> float:
        return float(coverage(self.series.usable_ranks, self.max_rank, 0.9))

    @cached_property
    def prior_noise(self) -> float:
        """The variance that a grid's simulation adds to the prior side."""
        if not (again := self.series.again):
            return 0
        return float(((self.series.prior_value - again.prior_value) ** 2).mean() / 2)

    @cached_property
    def noise_share(self) -> NoiseShare:
        if not (again := self.series.again):
            share = 0 if math.isfinite(self.bias) else math.nan
            return NoiseShare(prior=share, posterior=share)
        noises = self.prior_noise, again.posterior_noise.mean()
        totals = self._prior_variance, self.series.posterior_variance.mean()
        prior, posterior = (min(n / t, 1) if n else 0 for n, t in zip(noises, totals, strict=True))
        return NoiseShare(prior=prior, posterior=posterior)

    @cached_property
    def _centred_ranks(self) -> Array:
        """The ranks from -1/2 to 1/2."""
        return (self.series.usable_ranks + 0.5) / (self.max_rank + 1) - 0.5

    @property
    def rank_shift(self) -> float:
        """The mean rank's shift in standard errors: positive if the posterior side is too high."""
        return -float(self._centred_ranks.mean() * math.sqrt(12 * len(self._centred_ranks)))

    @property
    def share_above(self) -> float:
        """The share of the posterior side's draws that lie above their prior value."""
        return 0.5 - float(self._centred_ranks.mean())

    @property
    def has_values(self) -> bool:
        return math.isfinite(self._difference_sd + self.posterior_sd)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The kind of gap. Without finite values, the ranks' mean and variance decide it."""
        shift, narrowness = self.rank_shift, self._rank_variance_z
        if self.has_values:
            shift = _t_statistic(self.difference)
            narrowness = narrowness if self.spread_misleads else self._log_spread_z
        if abs(shift) > CLEAR:
            return "shifted"
        if abs(narrowness) > _CLEAR_SPREAD:
            return "too_narrow" if narrowness > 0 else "too_wide"
        return "shape"

    @property
    def spread_misleads(self) -> bool:
        """Whether a few wild fits have turned the spread against what the ranks clearly show."""
        by_ranks, by_spread = self._rank_variance_z, self._log_spread_z
        opposed = abs(by_spread) > _CLEAR_SPREAD and by_ranks * by_spread < 0
        return opposed and abs(by_ranks) > CLEAR > abs(self.rank_shift)

    @property
    def _rank_variance_z(self) -> float:
        excess = self._centred_ranks.var() - (1 - 1 / (self.max_rank + 1) ** 2) / 12
        return float(excess * math.sqrt(180 * len(self._centred_ranks)))

    @cached_property
    def _log_spread_z(self) -> float:
        """The logarithm of the spread in standard errors, by the delta method."""
        if self.spread in (0, math.inf):
            return math.copysign(math.inf, self.spread - 1)
        squares = (self.difference - self.bias) ** 2
        influence = squares / squares.mean() - self._null_variance / self._null_variance.mean()
        return float(2 * np.log(self.spread) * math.sqrt(len(squares)) / influence.std(ddof=1))

    @property
    def is_noise(self) -> bool:
        """Whether the gap goes when the two simulations are set against each other.

        A quantity that is compared with itself has the same noise on both sides, which cannot
        disturb its ranks.
        """
        again, pair = self.series.again, self.series.pair
        if not again or self.diagnosis == "shifted":
            return False
        noisy = [bool(self.prior_noise), bool(again.posterior_noise.any())]
        if not any(noisy) or (all(noisy) and pair.prior == pair.posterior):
            return False
        raw = self.difference**2 - self._null_variance
        product = self.difference * (again.posterior_mean - again.prior_value)
        clean = product - again.posterior_covariance * (1 + 1 / self.max_rank)
        return bool(abs(_t_statistic(clean)) < CLEAR and abs(clean.mean()) < abs(raw.mean()) / 2)
