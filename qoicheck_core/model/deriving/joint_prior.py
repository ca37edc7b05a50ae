"""Draws all the parameters at once, by NUTS on the prior's terms alone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.arrays import BadValue
from qoicheck_core.model.deriving.code import Code
from qoicheck_core.model.deriving.routines import Expressed
from qoicheck_core.model.deriving.sites import Sites
from qoicheck_core.stan.data import DataRejected, stan_data, to_json
from qoicheck_core.stan.engine import Nuts, NutsSample
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.stanli_engine import StanliEngine
from qoicheck_core.stan.syntax import dependence, tree
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.syntax.types import Scope, with_statements
from qoicheck_core.statistics.convergence import convergence

JOINT = "the joint prior"  # The name of the vector of all the parameters.
_WARMUP, _TRIAL_DRAWS, _TRIAL_CHAINS = 300, 500, 4
_LEAST_ESS, _MOST_RHAT, _LARGEST = 100, 1.05, 1e12
_MOST_DIVERGENT = 0.02
_APART = 5  # Autocorrelation times between two draws.


@dataclass(frozen=True, eq=False)
class JointPrior:
    """It has no density of its own, since its terms are the program's."""

    sites: Sites
    _spacings: list[int]  # That of the first data, once a trial has measured it.

    @cached_property
    def program(self) -> Program:
        """The program without its outcomes, and all that depends on them."""
        code, whole = self.sites.code, self.sites.code.program.tree
        sources = dependence.sources(
            whole.transformed_data, whole.transformed_parameters, whole.model
        )

        def kept(statement: tree.Statement, _: Scope) -> list[tree.Statement]:
            own = [part for part in statement.children() if not isinstance(part, tree.Block)]
            reads = tree.variables_in(*own) | dependence.writes(statement)
            is_of_outcome = not dependence.behind(reads, sources).isdisjoint(self.sites.outcomes)
            is_term = isinstance(statement, tree.Tilde | tree.Increment)
            is_likelihood = is_term and statement.at in self.sites.of_likelihood
            return (
                [statement]
                if isinstance(statement, tree.Block) or not (is_of_outcome or is_likelihood)
                else []
            )

        def changed(part: tree.Node) -> tree.Node:
            return (
                with_statements(part, code.program.scope, kept)
                if isinstance(part, tree.Block)
                else part
            )

        return Program(
            printed(replace(whole, generated_quantities=tree.Block()).with_children(changed))
        )

    def sample(self, values: Mapping[str, Array], rng: Generator, draws: int) -> Array:
        if not self._spacings:
            self._spacings.append(self._spacing(values))
        seed, [spacing] = int(rng.integers(1, 2**31)), self._spacings
        found = self._run(values, Nuts(seed, 1, _WARMUP, draws + 1, thin=spacing, adapt_delta=0.95))
        return self._parameters(found)[0, 1:]

    def _spacing(self, values: Mapping[str, Array]) -> int:
        """The iterations between nearly independent draws. It refuses a prior without any."""
        trial = self._run(values, Nuts(1, _TRIAL_CHAINS, _WARMUP // 2, 10, max_treedepth=6))
        if np.abs(self._parameters(trial)).max() <= _LARGEST:  # Most improper ones run off at once.
            nuts = Nuts(1, _TRIAL_CHAINS, _WARMUP, _TRIAL_DRAWS, adapt_delta=0.95)
            trial = self._run(values, nuts)
        worst = convergence(draws := self._parameters(trial))
        is_rough = trial.divergent.mean() > _MOST_DIVERGENT or np.abs(draws).max() > _LARGEST
        if is_rough or not (worst.ess >= _LEAST_ESS and worst.rhat < _MOST_RHAT):
            raise BadValue(
                "NUTS cannot draw from the prior's terms alone, so the prior may be improper. Make "
                "it proper in the program, or write its statements in `prior`."
            )
        return 2 ** math.ceil(math.log2(_APART * max(draws[..., 0].size / worst.ess, 1)))

    def _run(self, values: Mapping[str, Array], nuts: Nuts) -> NutsSample:
        try:
            data = to_json(stan_data(self.program, values))
            return StanliEngine(self.program, rewrites=False).given(data, nuts.seed).sample(nuts)
        except (DefinitionError, DataRejected) as error:
            raise BadValue(f"The prior's terms cannot be sampled alone: {error}") from None

    def _parameters(self, sample: NutsSample) -> Array:
        each = (sample.positions(name) for name in self.program.parameters)
        return sample.draws[..., np.concatenate([at.ravel() for at in each if at is not None])]


@dataclass(frozen=True, eq=False)
class Piece:
    """One parameter's part of the joint draw."""

    code: Code
    name: str

    def __call__(self, values: Mapping[str, Array]) -> Array:
        sizes, start = {n: x for n, x in values.items() if n != JOINT}, 0
        for name, declared in self.code.program.parameters.items():
            shape = [int(Expressed(self.code, size)(sizes)[0]) for size in declared.type.shape]
            if name == self.name:
                break
            start += math.prod(shape)
        return values[JOINT][:, start : start + math.prod(shape)].reshape(
            len(values[JOINT]), *shape
        )
