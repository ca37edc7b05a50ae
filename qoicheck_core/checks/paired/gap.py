"""The gap between two quantities at the same draws: its size, and whether it is clear."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.paired.records import Paired

FEWEST_DRAWS = 10
FEWEST_REPEATS, MOST_REPEATS = 2, 200
EITHER_WAY = "typically"  # Starts the words for a gap that has no one direction.
_STANDARD_ERRORS = 3
_MOST_UNDEFINED = 0.05
_FAR_BELOW = 0.1
_OF_A_RARE_EVENT = 1e6  # The noise share of repeats that are all alike, since it has yet to occur.
_TO_TELL_ELEMENTS_APART = 16  # Repeats.
# By chance, a gap is this many standard errors wide in under this share of the draws.
_DWARFING, _DWARFING_BY_CHANCE = 4, 0.2
_EXPLAINS = 0.7  # Of the squared gap, for a factor or a shift to describe it.


def averaged(first: Array, second: Array) -> Array:
    """Each side's mean over its repeats, the first axis, and the variance of their difference."""

    def variance_of_mean(x: Array) -> Array:
        return x.var(axis=0, ddof=1) / len(x) if len(x) > 1 else np.zeros(x.shape[1:])

    with np.errstate(all="ignore"):
        if len(first) == len(second):  # They may share their noise, which then cancels.
            noise = variance_of_mean(second - first)
        else:
            noise = variance_of_mean(first) + variance_of_mean(second)
        return np.array([first.mean(axis=0), second.mean(axis=0), noise])


def noise_share(first: Array, second: Array, variance: Array) -> float:
    """The variance of one repeat's difference over the posterior's, at the noisiest element.

    The sides are by repeat, draw and element.
    """
    a, b, noise = averaged(first, second)
    if ((noise == 0).all(axis=0) & (a != b).any(axis=0)).any():
        return _OF_A_RARE_EVENT
    repeats = max(len(first), len(second))
    with np.errstate(all="ignore"):
        shares = np.nan_to_num(noise * repeats / variance, posinf=1).clip(max=_OF_A_RARE_EVENT)
    each = np.sqrt((shares**2).mean(axis=0))
    is_rough = repeats * len(a) < _TO_TELL_ELEMENTS_APART
    return float(each.mean() if is_rough and each.size else each.max(initial=0))


def repeats_needed(share: float, draws: int, tolerance: float) -> int:
    """The repeats at each of so many draws that let `distance_upper` come down to `tolerance`."""
    needed = 1 + _STANDARD_ERRORS * share * math.sqrt(2 / draws) / tolerance**2
    return max(FEWEST_REPEATS, math.ceil(min(needed, MOST_REPEATS)))


@dataclass(frozen=True)
class PairedGap:
    """One element's sides at some draws, each `averaged` over its repeats.

    `variance` is the second side's over the posterior. `miss` is the squared distance from its
    posterior mean to the first side's true value, or 0 on real data.
    """

    first: Array
    second: Array
    noise: Array
    variance: Array
    miss: Array

    def judged(self, tolerance: float, tests: int = 1) -> Paired | None:
        """None if too few draws have values. `tests` counts the pairs that chance could fail."""
        columns = np.array(np.broadcast_arrays(*(vars(self)[n] for n in self.__match_args__)))
        defined = np.isfinite(columns).all(axis=0)
        if defined.sum() < max(FEWEST_DRAWS, (1 - _MOST_UNDEFINED) * len(defined)):
            return None
        with np.errstate(all="ignore"):
            return PairedGap(*columns[:, defined])._judged(tolerance, tests)

    def _judged(self, tolerance: float, tests: int) -> Paired:
        in_variances = self._over(self._variance)
        distance = math.sqrt(max(in_variances.mean(), 0))
        # A value far below 0 is surely noise. Raising it gives a valid limit, often a lower one.
        limits = [_upper_limit(in_variances.clip(min=low)) for low in (-np.inf, -_FAR_BELOW)]
        upper = max(distance, min(limits))
        differs = distance > tolerance and self._is_clear(tests)
        relative = np.sqrt(max(self._squares.mean(), 0) / (self.first**2).mean())
        return Paired(
            verdict="differ" if differs else "same" if upper < 2 * tolerance else "unclear",
            distance=distance,
            distance_upper=upper,
            difference=self._difference.mean(),
            relative=relative,
            in_words=self._in_words(relative) if differs else "",
        )

    @cached_property
    def _difference(self) -> Array:
        return self.second - self.first

    @cached_property
    def _squares(self) -> Array:
        """Unbiased for the squared gap without noise."""
        return self._difference**2 - self.noise

    @cached_property
    def _variance(self) -> Array:
        """The posterior variance, or where that is 0, the nearest thing to a scale."""
        return np.where(self.variance > 0, self.variance, self.variance.mean() or self.noise.mean())

    def _over(self, scale: Array) -> Array:
        return np.where(self._squares == 0, 0, self._squares / scale)

    def _is_clear(self, tests: int) -> bool:
        if not self.noise.any():
            return True
        dwarfs = (self.noise > 0) & (self._difference**2 > _DWARFING**2 * self.noise)
        tamed = self._over(self._variance + self.miss)
        chance = special.ndtr(-_STANDARD_ERRORS) / tests
        needed = -special.stdtrit(len(tamed) - 1, chance) * _standard_error(tamed)
        as_often = special.bdtrc(dwarfs.sum() - 1, len(dwarfs), _DWARFING_BY_CHANCE)
        return bool(tamed.mean() > needed or as_often < chance / 10)

    def _in_words(self, relative: float) -> str:
        """What the second side is, to go before the first's name."""
        first, difference, total = self.first, self._difference, self._squares.mean()
        share = (difference * first).mean() / (first**2).mean()
        shift, is_positive = difference.mean(), bool((first > 0).all())
        by_share, by_shift = share**2 * (first**2).mean(), shift**2
        way = "higher" if shift > 0 else "lower"
        if by_share > _EXPLAINS * total and (
            by_share > by_shift or (is_positive and abs(share) < 1)
        ):
            if abs(share) >= 1:
                return f"{1 + share:.3g} times"
            way = way if is_positive else "farther from 0" if share > 0 else "nearer to 0"
            return f"{_percent(shift / first.mean() if is_positive else share)} {way} than"
        if by_shift > _EXPLAINS * total:
            return f"{abs(shift):.3g} {way} than"
        size = (
            _percent(relative) if is_positive and relative < 1 else f"{math.sqrt(abs(total)):.2g}"
        )
        return f"{EITHER_WAY} {size} away from"


def _upper_limit(squares: Array) -> float:
    error = _standard_error(squares)
    return math.sqrt(max(squares.mean() + _STANDARD_ERRORS * error, 0)) if error >= 0 else math.inf


def _standard_error(x: Array) -> float:
    return float(x.std(ddof=1) / math.sqrt(len(x)))


def _percent(share: float) -> str:
    return f"{float(f'{100 * abs(share):.2g}'):g}%"
