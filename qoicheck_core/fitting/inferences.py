"""Which inference a definition gets."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, EngineFault
from qoicheck_core.definition.fields import EngineName, Sampler
from qoicheck_core.fitting.prior_inference import PriorInference
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.fitting.stan_inference import StanInference
from qoicheck_core.fitting.stored import Inference
from qoicheck_core.fitting.witnessing import START_POINTS
from qoicheck_core.model.model import Model
from qoicheck_core.stan.data import DataRejected, to_json
from qoicheck_core.stan.engine import Nuts
from qoicheck_core.stan.stanli_engine import StanliEngine, StanliPosterior, Unsupported
from qoicheck_core.stan.witness.confirming import Witness
from qoicheck_core.stan.witness.interpreted import why_not_interpreted

ROUGH_DRAWS = 2


def open_inference(model: Model, engine: EngineName, rules: Rules, *, rewrites: bool) -> Inference:
    if engine == "rejection":
        return PriorInference(model, rules.kept, rejecting=True)
    return StanInference(model.program, engine, rules, model.mentioned(), rewrites=rewrites)


def asked_engine(sampler: Sampler) -> str:
    return sampler.engine if sampler.method == "nuts" else "cmdstan"


@dataclass(frozen=True)
class DryRun:
    """The engine that will fit, and a few draws of the right shapes if they can be had at once."""

    engine: EngineName
    draws: Mapping[str, Array] | None = None
    warnings: tuple[str, ...] = ()


def dry_run(model: Model, data: Mapping[str, Array]) -> DryRun:
    """Tries the data on stanli. It does so for CmdStan too, since compiling is slow."""
    asked, program = asked_engine(model.definition.sampler), model.program
    if not model.is_fitted_by_stan:
        prior = PriorInference(model, ROUGH_DRAWS, rejecting=False)
        return DryRun("rejection", prior.fit(data, 1).draws)
    with model.placing_rejections():
        try:
            posterior = StanliEngine(program).given(to_json(data), seed=1)
        except DefinitionError as error:
            if asked == "cmdstan" or (asked == "auto" and isinstance(error, Unsupported)):
                return DryRun("cmdstan")
            raise
    found = DryRun("cmdstan") if asked == "cmdstan" else _witnessed(posterior, asked)
    with suppress(DefinitionError, DataRejected):  # Whether it can be sampled is for the fits.
        sample = posterior.sample(Nuts(1, chains=1, warmup=0, draws=ROUGH_DRAWS, max_treedepth=1))
        return replace(found, draws=sample.named(program, ROUGH_DRAWS))
    return found


def _witnessed(posterior: StanliPosterior, asked: str) -> DryRun:
    """The dry run that the witness allows. The first fit's worker deals with a disagreement."""
    if asked == "stanli" and why_not_interpreted(posterior.program):
        warning = "stanli's values cannot be confirmed for this program, and it miscomputes some. "
        return DryRun("stanli", warnings=(warning + "`engine: cmdstan` is the safe choice.",))
    try:
        with suppress(EngineFault):
            Witness(posterior).confirm_start(START_POINTS)
    except Unsupported:
        if asked == "stanli":
            raise
        return DryRun("cmdstan")
    return DryRun("stanli")
