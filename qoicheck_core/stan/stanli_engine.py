"""stanli interprets the program, so it needs no compiler and starts at once."""

import re
import warnings
from collections.abc import Mapping

import stanli

from qoicheck_core.definition import Approximation, EngineName
from qoicheck_core.errors import DefinitionError, Place
from qoicheck_core.language.arrays import Array
from qoicheck_core.stan.engine import Nuts, Sample, refusal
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

    def __init__(self, program: Program) -> None:
        self._program = program

    def load(self, data: Mapping[str, Array], seed: int) -> stanli.Model:
        """Checks the data and runs `transformed data`."""
        try:
            with warnings.catch_warnings(record=True) as notes:
                warnings.simplefilter("always")
                model = stanli.Model(mir=self._program.mir, data=dict(data), seed=seed)
        except RuntimeError as error:
            text = str(error)
            uncompiled = text.startswith("stanli compile") and "out of bounds" not in text
            if uncompiled or (text.startswith("stanli") and "unsupported" in text):
                raise _unsupported(text) from None
            raise refusal(self._program, _PREAMBLE.sub("", text), before_sampling=True) from None
        # stanli only warns when it leaves out transformed parameters and generated quantities.
        if any("draws carry only" in str(note.message) for note in notes):
            raise _unsupported("its generated quantities or transformed parameters")
        return model

    def sample(self, data: Mapping[str, Array], nuts: Nuts) -> Sample:
        model = self.load(data, nuts.seed)
        try:
            fit = model.sample(
                seed=nuts.seed,
                chains=nuts.chains,
                parallel_chains=1,
                warmup=nuts.warmup,
                adapt_engaged=nuts.warmup > 0,
                samples=nuts.draws * nuts.thin,
                thin=nuts.thin,
                delta=nuts.adapt_delta,
                max_depth=nuts.max_treedepth,
                metric=nuts.metric,
                refresh=0,
            )
        except RuntimeError as error:
            text = _PREAMBLE.sub("", str(error))
            raise refusal(self._program, text, before_sampling=False) from None
        shape = fit.n_chains, fit.n_draws
        divergent, depth = (fit[name].reshape(shape) for name in ("divergent__", "treedepth__"))
        return Sample(tuple(fit.names), fit.draws(), divergent, depth)

    def approximate(
        self, data: Mapping[str, Array], method: Approximation, seed: int, draws: int
    ) -> Sample:
        raise _unsupported(f"it has no {method}")

    def generate(self, data: Mapping[str, Array], seed: int) -> Sample:
        return self.sample(data, Nuts(seed, chains=1, warmup=0, draws=1))


def _unsupported(reason: str) -> Unsupported:
    reason = _PREAMBLE.sub("", reason).split(" | ")[0][:200]
    message = f"stanli cannot run this program ({reason}). Use `engine: cmdstan`."
    return Unsupported(*Place("sampler.engine").error(message).problems)
