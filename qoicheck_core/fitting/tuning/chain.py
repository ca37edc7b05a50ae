"""One chain of Stan's NUTS, run in stretches. Between them its metric can change."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.fitting.tuning import metrics
from qoicheck_core.fitting.tuning.recipes import INITIAL_WINDOW, OPTIMISER_COST, Recipe
from qoicheck_core.stan.engine import Exploration, Mode, Nuts, NutsSample, Point, Posterior, joined

_EXPLORING_DELTA = 0.6
_FIRST_STEP = 0.5  # About right wherever the metric is.
_SAME_MODE = 2  # In log density.
_MOST_SEARCHES = 8
_AS_ONE_GRADIENT = 4000  # Elements of a dense metric, against a small model.
_MOST_REPEATS = 12
_RELEARNING = (140, 8)  # Iterations, and the deepest tree.


class Unsuitable(Exception):
    """The recipe does not work for this posterior."""


class Chain:
    """A chain warmed up by a recipe. `sample` has its draws since, and `cost` counts gradients."""

    sample: NutsSample

    def __init__(
        self, posterior: Posterior, recipe: Recipe, rules: Rules, rng: Generator, call_cost: int
    ) -> None:
        self.recipe = recipe
        self.adapt_delta = rules.sampler.adapt_delta or recipe.adapt_delta
        self.step_size: float | None = None
        self.cost = 0
        self.thin = 1
        self.lower_optima: list[float] = []  # The log densities where other searches ended.
        self._posterior, self._rng, self._call_cost = posterior, rng, call_cost
        self._max_treedepth = rules.sampler.max_treedepth
        self._depth = min(recipe.max_treedepth or self._max_treedepth, self._max_treedepth)
        self._point: Point | None = None
        self._metric: Array | None = None
        if recipe.from_mode:
            self._find_mode()
        elif recipe.arrives:
            self._reach_typical_set()
        for length in recipe.windows:
            self._adapt_metric(length, recipe.window_depth, dense=recipe.dense)

    @property
    def steps_per_draw(self) -> float:
        return float(self.sample.steps.mean())

    @property
    def overhead(self) -> float:
        """The factor on a gradient's cost: a dense metric adds a matrix product to each."""
        metric = self._metric
        return 1 if metric is None or metric.ndim == 1 else 1 + metric.size / _AS_ONE_GRADIENT

    def begin(self, draws: int) -> None:
        """Finds the step size, and takes the first draws."""
        warmup, self.thin = self.recipe.last_warmup, 1
        self.step_size = self.step_size and _FIRST_STEP
        sample = self._posterior.sample(self._nuts(warmup, draws))
        self._continue_from(sample)
        self._metric = sample.inverse_metric
        self.sample = replace(
            sample, draws=sample.draws[:, warmup:], statistics=sample.statistics[:, warmup:]
        )

    def extend(self, draws: int, most: int) -> None:
        """Takes more draws. Past `most` it keeps every other one, so memory does not grow."""
        more = self._posterior.sample(self._nuts(0, draws))
        self._continue_from(more)
        whole = joined([self.sample, more], axis=1)
        draws_so_far, statistics = whole.draws, whole.statistics
        if statistics.shape[1] > most:
            pairs = statistics.shape[1] // 2 * 2
            draws_so_far, self.thin = draws_so_far[:, 1::2], 2 * self.thin
            statistics = np.maximum(statistics[:, :pairs:2], statistics[:, 1::2])
        self.sample = replace(more, draws=draws_so_far, statistics=statistics)

    def shorten_steps(self, adapt_delta: float) -> None:
        self.adapt_delta, self._depth = adapt_delta, self._max_treedepth

    def relearn(self) -> None:
        """Estimates the metric again from a long window, and allows the deepest trees."""
        self._adapt_metric(*_RELEARNING, dense=self.recipe.dense)
        self._depth = self._max_treedepth

    def _find_mode(self) -> None:
        """Starts at the mode. Two searches must agree: optimisers stop where samplers do not."""
        modes: list[Mode] = []
        for _ in range(_MOST_SEARCHES):
            self.cost += OPTIMISER_COST + self._call_cost
            with suppress(DefinitionError):
                modes.append(self._posterior.mode(self._seed()))
            modes.sort(key=lambda mode: -mode.log_density)
            if modes[1:] and modes[0].log_density - modes[1].log_density < _SAME_MODE:
                break
        else:
            raise Unsuitable
        first, _, *others = modes
        self.lower_optima = [mode.log_density for mode in others]
        hessian = first.hessian()
        if not np.isfinite(hessian).all():
            raise Unsuitable
        self._point, self._metric = first.point, metrics.from_hessian(hessian)
        self.cost += len(hessian) + self._call_cost

    def _reach_typical_set(self) -> None:
        """Runs short windows from a random start, until the log density stops climbing."""
        for _ in range(_MOST_REPEATS):
            found = self._adapt_metric(INITIAL_WINDOW, self.recipe.window_depth, dense=False)
            thirds = np.array_split(found.sample.log_density[0], 3)
            # At rest, the log density has a variance of about half the dimensions.
            if thirds[2].mean() - thirds[1].mean() < 2 + 2 * np.sqrt(found.positions.shape[1] / 2):
                return
        raise Unsuitable

    def _adapt_metric(self, length: int, depth: int, *, dense: bool) -> Exploration:
        """Runs a window and estimates the metric, without the draws that found the step size."""
        self.thin, self.step_size = 1, self.step_size and _FIRST_STEP
        nuts = replace(
            self._nuts(length, 2),  # CmdStanPy 2.0 cannot read a single draw.
            adapt_delta=_EXPLORING_DELTA,
            max_treedepth=min(depth, self._max_treedepth),
        )
        found = self._posterior.explore(nuts)
        self._continue_from(found.sample)
        kept = slice(INITIAL_WINDOW // 3, None)
        with np.errstate(all="ignore"):
            draws = found.positions[kept], found.gradients[kept]
            self._metric = metrics.from_draws(*draws, self._metric, dense=dense)
        if not np.isfinite(self._metric).all():
            raise Unsuitable
        return found

    def _nuts(self, warmup: int, draws: int) -> Nuts:
        dense = self._metric is not None and self._metric.ndim == 2
        return Nuts(
            self._seed(),
            chains=1,
            warmup=warmup,
            draws=draws,
            thin=self.thin,
            adapt_delta=self.adapt_delta,
            max_treedepth=self._depth,
            metric="dense_e" if dense else "diag_e",
            start=self._point,
            inverse_metric=self._metric,
            step_size=self.step_size,
            keep_warmup=warmup > 0,
        )

    def _continue_from(self, sample: NutsSample) -> None:
        self._point, self.step_size = sample.point(self._posterior.program), sample.step_size
        self.cost += int((sample.steps + 1).sum()) * self.thin + self._call_cost
        if not all(np.isfinite(value).all() for value in self._point.values()):
            raise Unsuitable

    def _seed(self) -> int:
        return int(self._rng.integers(1, 2**31))
