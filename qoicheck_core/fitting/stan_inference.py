"""Inference by the Stan program: NUTS under the rules, or an approximation as it is."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, EngineFault
from qoicheck_core.base.versions import VERSIONS
from qoicheck_core.definition.fields import EngineName
from qoicheck_core.fitting import witnessing
from qoicheck_core.fitting.large_outputs import WithoutLargeOutputs, without_large_outputs
from qoicheck_core.fitting.rules import Fit, GeneratingFailed, Rules
from qoicheck_core.fitting.stan_warmup import STANS_ITERATIONS
from qoicheck_core.fitting.stored import FitRecord, StoredFit
from qoicheck_core.fitting.tuning import recipes
from qoicheck_core.fitting.tuning.fitter import Fitter
from qoicheck_core.records.diagnostics import Tuning
from qoicheck_core.stan.data import rows_per_parameter, to_json
from qoicheck_core.stan.engine import Posterior
from qoicheck_core.stan.engines import open_engine
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.stanli_engine import StanliPosterior, Unsupported
from qoicheck_core.stan.witness.confirming import Witness
from qoicheck_core.stan.witness.interpreted import why_not_interpreted

_MANY_ROWS = 10  # With fewer there is little to sum up, and stanli's fast mode is the slower.


class StanInference:
    """Fits a program on one engine. `read` are the names that the check may take from a fit."""

    def __init__(
        self,
        program: Program,
        engine: EngineName,
        rules: Rules,
        read: Collection[str],
        *,
        rewrites: bool = True,
    ) -> None:
        self._program, self._rules, self._read, self._rewrites = program, rules, read, rewrites
        self._engine = open_engine(engine, program, rewrites=rewrites)
        self.version = self._engine.version
        # Only who asks for stanli by name gets it for a program that cannot be witnessed.
        self._unwitnessed = rules.sampler.engine == "stanli" and bool(why_not_interpreted(program))
        sampler = rules.sampler.model_dump(exclude={"engine", "timeout", "digits"})
        versions = engine, self.version, rewrites, recipes.VERSION, VERSIONS["numpy"]
        settings = sampler, rules.max_rank, rules.kept
        self.identity: Sequence[object] = program.fingerprint, *versions, *settings

    @cached_property
    def without_unread(self) -> StanInference | None:
        """The same without the generated quantities that nothing reads, if there are any."""
        if not (program := self._program.generating(self._read)):
            return None
        engine = self._engine.name
        return StanInference(program, engine, self._rules, self._read, rewrites=self._rewrites)

    def fit(
        self, data: Mapping[str, Array], seed: int, tuning: Tuning | None, replicate: int
    ) -> StoredFit:
        with self._witnessed(data, seed) as (posterior, witness):
            if witness and not tuning:  # A wrong density could keep the sampler busy for long.
                witness.confirm_start(witnessing.START_POINTS)
            new, draws = self._draws(posterior, seed, tuning)
            points = witness and self._points_to_witness(data, tuning, replicate, new)
            if witness and points:
                witness.confirm(draws, points.draws, points.others)
        record = FitRecord(converged=new.converged, diagnostics=new.diagnostics, trials=new.trials)
        return StoredFit(record.changed(witnessed=witness and bool(points)), draws)

    def confirm(self, data: Mapping[str, Array], seed: int, fit: StoredFit) -> None:
        """Has the witness recheck a stored fit, where the engine needs one."""
        with self._witnessed(data, seed) as (_, witness):
            if witness:
                witness.confirm(fit.draws, witnessing.BRIEF.draws, witnessing.BRIEF.others)

    @contextmanager
    def _witnessed(
        self, data: Mapping[str, Array], seed: int
    ) -> Iterator[tuple[Posterior, Witness | None]]:
        """Yields the posterior, and its witness if it needs one. stanli's errors are doubted."""
        fast = self._rules.sampler.tune and rows_per_parameter(self._program, data) >= _MANY_ROWS
        try:
            posterior, witness = self._engine.given(to_json(data), seed, fast=fast), None
            if isinstance(posterior, StanliPosterior) and not self._unwitnessed:
                witness = Witness(posterior)
            try:
                yield posterior, witness
            except DefinitionError as error:
                if witness and not isinstance(error, Unsupported):
                    witness.confirm_start(witnessing.START_POINTS)
                raise
        except Unsupported as error:
            reason = f"stanli cannot run the program ({error.reason})"
            raise EngineFault(reason, may_be_rewrites=False) from None

    def _draws(
        self, posterior: Posterior, seed: int, tuning: Tuning | None
    ) -> tuple[Fit, dict[str, Array]]:
        """The fit, and the draws that are kept of it."""
        rules = self._rules
        if (method := rules.sampler.method) != "nuts":
            draws = max(rules.sampler.draws or STANS_ITERATIONS, rules.kept)
            new = Fit(posterior.approximate(method, seed, draws), None, converged=True)
        elif rules.on_real_data:
            posterior = without_large_outputs(posterior, seed, rules.kept)
            new = Fitter(posterior, rules, seed, self._engine.call_cost).on_real_data()
        else:
            fitter = Fitter(posterior, rules, seed, self._engine.call_cost)
            new = fitter.fit(tuning) if tuning else fitter.pilot()
        left_out = posterior.left_out if isinstance(posterior, WithoutLargeOutputs) else ()
        named = new.sample.named(self._program, rules.kept)
        kept = {name: x for name, x in named.items() if name not in left_out}
        if self._is_blank(kept) and self.without_unread:
            raise GeneratingFailed.of(self._program)
        return new, kept

    def _is_blank(self, draws: Mapping[str, Array]) -> bool:
        """Whether a draw lacks all its generated quantities, as on CmdStan when one fails."""
        outputs = self._program.outputs
        generated = [x for name, x in draws.items() if outputs[name].block.startswith("generated")]
        blanks = [np.isnan(x).reshape(len(x), -1).all(axis=1) for x in generated if x.size]
        return bool(blanks) and bool(np.all(blanks, axis=0).any())

    def _points_to_witness(
        self, data: Mapping[str, Array], tuning: Tuning | None, replicate: int, fit: Fit
    ) -> witnessing.Points | None:
        is_early = replicate <= witnessing.ALWAYS_WITNESSED
        if self._rules.on_real_data:
            return witnessing.OF_REAL_DATA if is_early else witnessing.BRIEF
        if not tuning:
            return witnessing.OF_A_PILOT
        is_due = is_early or witnessing.is_due(replicate, self._program, data, fit)
        return witnessing.BRIEF if is_due else None
