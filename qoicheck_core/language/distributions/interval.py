"""A distribution of one number within inclusive bounds, by SciPy's distribution functions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from qoicheck_core.language.arrays import Array, BadValue, Shape


@dataclass(frozen=True)
class Interval:
    """The bounds may be infinite."""

    law: Any
    arguments: tuple[Any, ...]
    lower: Array
    upper: Array

    @property
    def _is_discrete(self) -> bool:
        return hasattr(self.law, "pmf")

    @property
    def _below(self) -> Array:
        """The largest value under the interval."""
        return np.ceil(self.lower) - 1 if self._is_discrete else self.lower

    def _log_mass(self, low: Array, high: Array) -> Array:
        """log P(low < X <= high), from whichever tail keeps its precision."""
        law, arguments = self.law, self.arguments
        in_upper_tail = law.cdf(low, *arguments) > 0.5
        big = np.where(in_upper_tail, law.logsf(low, *arguments), law.logcdf(high, *arguments))
        small = np.where(in_upper_tail, law.logsf(high, *arguments), law.logcdf(low, *arguments))
        return np.where(big <= small, -np.inf, big + np.log(-np.expm1(small - big)))

    def log_total(self) -> Array:
        total = self._log_mass(self._below, self.upper)
        if not (np.exp(total) > 0).all():
            raise BadValue("The distribution has no probability between `lower` and `upper`.")
        return total

    def logcdf(self, x: Array) -> Array:
        return self._log_mass(self._below, np.minimum(x, self.upper)) - self.log_total()

    def logccdf(self, x: Array) -> Array:
        return self._log_mass(np.maximum(x, self._below), self.upper) - self.log_total()

    def sample(self, rng: Generator, shape: Shape) -> Array:
        """By the inverse CDF, counted from the nearer tail."""
        law, arguments = self.law, self.arguments
        step = np.exp(self.log_total()) * (1 - rng.random(shape))
        start = law.cdf(self._below, *arguments)
        drawn = law.ppf(np.minimum(start + step, 1), *arguments)
        if (start > 0.5).any():
            from_above = law.isf(law.sf(self.upper, *arguments) + step, *arguments)
            drawn = np.where(start > 0.5, from_above, drawn)
        if self._is_discrete:
            return np.clip(drawn, np.ceil(self.lower), np.floor(self.upper))
        return np.clip(drawn, self.lower, self.upper)
