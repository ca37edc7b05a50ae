"""stanli interprets the program, so it needs no compiler and starts at once."""

import math
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import stanli

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Problem
from qoicheck_core.definition.fields import Approximation, EngineName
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
    r"|initialization failed: .*; first error: |write_array failed on draw \d+: "
)


# stanli reads its switches from the environment, as it builds a model.
type Switches = Mapping[str, str]
INTERPRETED_OUTPUTS: Switches = frozendict(STANLI_WA_FORCE_INTERP="1")
_REWRITES = "CONSTFOLD", "COPY_PROP", "CSE", "FILL_SINK", "INPLACE", "PARTITION", "REROLL", "ISLAND"
_NO_REWRITES: Switches = {**INTERPRETED_OUTPUTS, **{f"STANLI_NO_{r}": "1" for r in _REWRITES}}


class Unsupported(DefinitionError):
    """The program is valid Stan, but stanli cannot run it."""

    reason: str


class StanliEngine:
    """Without its `rewrites` it is slower, and right on some programs where it was not."""

    name: EngineName = "stanli"
    version: str = stanli.__version__
    call_cost = 30

    def __init__(self, program: Program, *, rewrites: bool = True) -> None:
        self._program, self._rewrites = program, rewrites

    @cached_property
    def _fast_mir(self) -> str:
        return stanli.stan_to_mir(self._program.code, fast_math=True)

    def given(self, data: str, seed: int, *, fast: bool = False) -> StanliPosterior:
        """Checks the data and runs `transformed data`. Only the plain mode may refuse."""
        if fast and self._rewrites:
            with suppress(RuntimeError, DefinitionError, DataRejected):
                return StanliPosterior(self._program, self._fast_mir, data, seed, {}, fast=True)
        switches = {} if self._rewrites else _NO_REWRITES
        return StanliPosterior(self._program, self._program.mir, data, seed, switches)


class StanliPosterior:
    def __init__(
        self,
        program: Program,
        mir: str,
        data: str,
        seed: int,
        switches: Switches,
        *,
        fast: bool = False,
    ) -> None:
        self.program, self.data, self.seed, self.switches = program, data, seed, switches
        with (
            self._calling(before_sampling=True),
            warnings.catch_warnings(record=True, action="always") as notes,
        ):
            self.model = stanli.Model(mir=mir, data=data, seed=seed, fast_math=fast)
        # stanli only warns when it leaves out transformed parameters and generated quantities.
        if any("draws carry only" in str(note.message) for note in notes):
            raise unsupported("its generated quantities or transformed parameters")
        self.dimensions: int = self.model.n_unconstrained
        self.width = 1  # The number of its outputs' columns, once it has sampled.

    def sample(self, nuts: Nuts) -> NutsSample:
        return self._sample(nuts, None if nuts.start is None else self.position(nuts.start))

    def outputs_at(self, positions: Array) -> NutsSample:
        """One draw at each point, with `lp__`. stanli gives outputs only while it samples, so these
        are chains whose steps are too small to move them.
        """
        nuts = Nuts(self.seed, len(positions), 0, 1, max_treedepth=1, step_size=1e-300)
        # With this metric a step underflows, so that a 0, as in a Cholesky factor, stays 0.
        nuts = replace(nuts, inverse_metric=np.full(positions.shape[1], 1e-100))
        found = self._sample(nuts, positions)
        draws, statistics = found.draws.swapaxes(0, 1), found.statistics.swapaxes(0, 1)
        return replace(found, draws=draws, statistics=statistics)

    def _sample(self, nuts: Nuts, inits: Array | None) -> NutsSample:
        with self._calling():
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
                inits=inits,
                inv_metric=nuts.inverse_metric,
                step_size=nuts.step_size,
                refresh=0,
            )
        statistics = fit.sampler_stats[..., [stanli.SAMPLER_COLUMNS.index(s) for s in STATISTICS]]
        adapted = float(fit.step_size[0]), fit.inv_metric[0]
        self.width = len(fit.names)
        return NutsSample(tuple(fit.names), fit.draws(), statistics, *adapted)

    def explore(self, nuts: Nuts) -> Exploration:
        """stanli gives only constrained draws, so each is taken back."""
        sample = self.sample(nuts)
        with self._calling():
            points = (sample.point(self.program, i) for i in range(sample.draws.shape[1]))
            positions = np.array([self.model.unconstrain(to_json(point)) for point in points])
            return Exploration(sample, positions, self._gradients(positions))

    def mode(self, seed: int) -> Mode:
        with self._calling():
            found = self.model.optimize(seed=seed)
        point = Sample(tuple(found), np.array([[list(found.values())]])).point(self.program)
        return Mode(point, found.lp, partial(self._hessian, found.unconstrained))

    def approximate(self, method: Approximation, seed: int, draws: int) -> Sample:
        raise unsupported(f"it has no {method}")

    def generate(self, seed: int) -> Sample:
        return self.sample(Nuts(seed, chains=1, warmup=0, draws=1))

    def log_density(self, position: Array) -> float:
        """With the Jacobian, at a point on the unconstrained scale. NaN where Stan stops."""
        try:
            return self.model.log_prob_grad(position)[0]
        except RuntimeError:
            return math.nan

    def position(self, point: Point) -> Array:
        """The point on the unconstrained scale."""
        with self._calling():
            return self.model.unconstrain(to_json(point))

    def _gradients(self, positions: Array) -> Array:
        return np.array([self.model.log_prob_grad(position)[1] for position in positions])

    def _hessian(self, position: Array) -> Array:
        steps = 1e-7 * np.maximum(np.abs(position), 1)
        with self._calling():
            gradients = self._gradients(np.vstack([position, position + np.diag(steps)]))
        return (gradients[1:] - gradients[0]) / steps[:, np.newaxis]

    @contextmanager
    def _calling(self, *, before_sampling: bool = False) -> Iterator[None]:
        """Sets the switches, since any call may build the model anew, and words stanli's errors."""
        os.environ.update(self.switches)
        try:
            yield
        except (RuntimeError, ValueError) as error:
            text = str(error)
            is_compiling = text.startswith("stanli compile") and not re.search(
                "out of bounds|bad_alloc", text
            )
            if is_compiling or re.search(r"\bstanli [\w ]+: .*unsupported|^unsupported ", text):
                raise unsupported(text) from None
            reason = _PREAMBLE.sub("", text)
            raise refusal(self.program, reason, before_sampling=before_sampling) from None
        finally:
            for name in self.switches:
                del os.environ[name]


def unsupported(reason: str) -> DefinitionError:
    reason = _PREAMBLE.sub("", reason).split(" | ")[0][:200]
    message = f"stanli cannot run this program ({reason}). Use `engine: cmdstan`."
    error = Unsupported(Problem(field="sampler.engine", message=message))
    error.reason = reason
    return error
