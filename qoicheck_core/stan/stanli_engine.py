"""stanli interprets the program, so it needs no compiler and starts at once."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial

import numpy as np
import stanli

from qoicheck_core.definition import Approximation, EngineName
from qoicheck_core.errors import DefinitionError, Place
from qoicheck_core.language.arrays import Array
from qoicheck_core.stan.data import DataRejected, to_json
from qoicheck_core.stan.engine import (
    STATISTICS,
    Exploration,
    Mode,
    Nuts,
    NutsSample,
    Point,
    Sample,
    refusal,
)
from qoicheck_core.stan.program import Program

_PREAMBLE = re.compile(
    r"stanli (compile|MIR check|prepare_data): |^\d+ of \d+ chains failed; first: chain \d+: "
    r"|initialization failed: .*; first error: "
)


class Unsupported(DefinitionError):
    """The program is valid Stan, but stanli cannot run it."""


class StanliEngine:
    name: EngineName = "stanli"
    version: str = stanli.__version__
    call_cost = 30

    def __init__(self, program: Program) -> None:
        self._program = program

    @cached_property
    def _fast_mir(self) -> str:
        return stanli.stan_to_mir(self._program.code, fast_math=True)

    def given(self, data: str, seed: int, *, fast: bool = False) -> StanliPosterior:
        """Checks the data and runs `transformed data`. Only the plain mode may refuse."""
        if fast:
            with suppress(RuntimeError, DefinitionError, DataRejected):
                return self._given(self._fast_mir, data, seed, fast=True)
        return self._given(self._program.mir, data, seed, fast=False)

    def _given(self, mir: str, data: str, seed: int, *, fast: bool) -> StanliPosterior:
        try:
            with warnings.catch_warnings(record=True) as notes:
                warnings.simplefilter("always")
                model = stanli.Model(mir=mir, data=data, seed=seed, fast_math=fast)
        except RuntimeError as error:
            text = str(error)
            uncompiled = text.startswith("stanli compile") and not re.search(
                "out of bounds|bad_alloc", text
            )
            if uncompiled or (text.startswith("stanli") and "unsupported" in text):
                raise _unsupported(text) from None
            raise refusal(self._program, _PREAMBLE.sub("", text), before_sampling=True) from None
        # stanli only warns when it leaves out transformed parameters and generated quantities.
        if any("draws carry only" in str(note.message) for note in notes):
            raise _unsupported("its generated quantities or transformed parameters")
        return StanliPosterior(self._program, model)


class StanliPosterior:
    def __init__(self, program: Program, model: stanli.Model) -> None:
        self.program = program
        self.model = model

    def sample(self, nuts: Nuts) -> NutsSample:
        with self._refusals():
            fit = self.model.sample(
                seed=nuts.seed,
                chains=nuts.chains,
                parallel_chains=nuts.at_once,
                warmup=nuts.warmup,
                adapt_engaged=nuts.warmup > 0,
                save_warmup=nuts.keep_warmup,
                samples=nuts.draws * nuts.thin,
                thin=nuts.thin,
                delta=nuts.adapt_delta,
                max_depth=nuts.max_treedepth,
                metric=nuts.metric,
                inits=None if nuts.start is None else self._unconstrained(nuts.start),
                inv_metric=nuts.inverse_metric,
                step_size=nuts.step_size,
                refresh=0,
            )
        statistics = fit.sampler_stats[..., [stanli.SAMPLER_COLUMNS.index(s) for s in STATISTICS]]
        adapted = float(fit.step_size[0]), fit.inv_metric[0]
        return NutsSample(tuple(fit.names), fit.draws(), statistics, *adapted)

    def explore(self, nuts: Nuts) -> Exploration:
        """stanli gives only constrained draws, so each is taken back."""
        sample = self.sample(nuts)
        with self._refusals():
            points = (sample.point(self.program, i) for i in range(sample.draws.shape[1]))
            positions = np.array([self._unconstrained(point) for point in points])
            return Exploration(sample, positions, self._gradients(positions))

    def mode(self, seed: int) -> Mode:
        with self._refusals():
            found = self.model.optimize(seed=seed)
        point = Sample(tuple(found), np.array([[list(found.values())]])).point(self.program)
        return Mode(point, found.lp, partial(self._hessian, found.unconstrained))

    def approximate(self, method: Approximation, seed: int, draws: int) -> Sample:
        raise _unsupported(f"it has no {method}")

    def generate(self, seed: int) -> Sample:
        return self.sample(Nuts(seed, chains=1, warmup=0, draws=1))

    def log_density(self, point: Point) -> float:
        """With the Jacobian."""
        with self._refusals():
            return self.model.log_prob_grad(self._unconstrained(point))[0]

    def _unconstrained(self, point: Point) -> Array:
        return self.model.unconstrain(to_json(point))

    def _gradients(self, positions: Array) -> Array:
        return np.array([self.model.log_prob_grad(position)[1] for position in positions])

    def _hessian(self, position: Array) -> Array:
        steps = 1e-7 * np.maximum(np.abs(position), 1)
        with self._refusals():
            gradients = self._gradients(np.vstack([position, position + np.diag(steps)]))
        return (gradients[1:] - gradients[0]) / steps[:, np.newaxis]

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, ValueError) as error:
            text = _PREAMBLE.sub("", str(error))
            raise refusal(self.program, text, before_sampling=False) from None


def _unsupported(reason: str) -> DefinitionError:
    reason = _PREAMBLE.sub("", reason).split(" | ")[0][:200]
    message = f"stanli cannot run this program ({reason}). Use `engine: cmdstan`."
    return Place("sampler.engine").error(message, Unsupported)
