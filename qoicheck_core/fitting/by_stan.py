"""Inference by the Stan program: NUTS under the rules, or an approximation as it is."""

from collections.abc import Mapping, Sequence

from qoicheck_core.definition import EngineName
from qoicheck_core.fitting import recipes
from qoicheck_core.fitting.narrowing import Narrowed, narrowed
from qoicheck_core.fitting.plain import STANS_ITERATIONS
from qoicheck_core.fitting.records import Tuning
from qoicheck_core.fitting.rules import Fit, Rules
from qoicheck_core.fitting.stored import FitRecord, StoredFit
from qoicheck_core.fitting.tuned import Fitter
from qoicheck_core.language.arrays import Array
from qoicheck_core.stan.data import rows_per_parameter, to_json
from qoicheck_core.stan.engines import open_engine
from qoicheck_core.stan.program import Program
from qoicheck_core.versions import VERSIONS

_MANY_ROWS = 10  # With fewer there is little to sum up, and stanli's fast mode is the slower.


class ByStan:
    def __init__(self, program: Program, engine: EngineName, rules: Rules) -> None:
        self._program, self._rules = program, rules
        self._engine = open_engine(engine, program)
        self.version = self._engine.version
        sampler = rules.sampler.model_dump(exclude={"engine", "timeout", "digits"})
        versions = engine, self.version, recipes.VERSION, VERSIONS["numpy"]
        self.identity: Sequence[object] = (
            program.fingerprint,
            *versions,
            sampler,
            rules.max_rank,
            rules.kept,
        )

    def fit(self, data: Mapping[str, Array], seed: int, tuning: Tuning | None) -> StoredFit:
        rules = self._rules
        fast = rules.sampler.tune and rows_per_parameter(self._program, data) >= _MANY_ROWS
        posterior = self._engine.given(to_json(data), seed, fast=fast)
        if (method := rules.sampler.method) != "nuts":
            draws = max(rules.sampler.draws or STANS_ITERATIONS, rules.kept)
            new = Fit(posterior.approximate(method, seed, draws), None, converged=True)
        elif rules.on_real_data:
            posterior = narrowed(posterior, seed, rules.kept)
            new = Fitter(posterior, rules, seed, self._engine.call_cost).on_real_data()
        else:
            fitter = Fitter(posterior, rules, seed, self._engine.call_cost)
            new = fitter.fit(tuning) if tuning else fitter.pilot()
        left_out = posterior.left_out if isinstance(posterior, Narrowed) else ()
        named = new.sample.named(self._program, rules.kept)
        return StoredFit(
            FitRecord(converged=new.converged, diagnostics=new.diagnostics, trials=new.trials),
            {name: x for name, x in named.items() if name not in left_out},
        )
