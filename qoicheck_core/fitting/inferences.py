"""Which inference a definition gets."""

from collections.abc import Mapping
from contextlib import suppress

from qoicheck_core.definition import Definition, EngineName, Sampler
from qoicheck_core.errors import DefinitionError, Place
from qoicheck_core.fitting.by_stan import ByStan
from qoicheck_core.fitting.from_prior import FromPrior
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.fitting.stored import Inference
from qoicheck_core.language.arrays import Array
from qoicheck_core.namespace import Namespace
from qoicheck_core.stan.data import DataRejected, to_json
from qoicheck_core.stan.engine import Nuts
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.stanli_engine import StanliEngine, Unsupported

ROUGH_DRAWS = 2


def program_of(definition: Definition) -> Program:
    """It is empty under `engine: rejection`."""
    code = "" if definition.sampler.engine == "rejection" else definition.model
    program = Program(code, "model", definition.includes)
    if definition.is_fitted_by_stan and not program.parameters:
        raise Place("model").error("The program has no parameters, so there is nothing to fit.")
    return program


def open_inference(
    definition: Definition, names: Namespace, engine: EngineName, rules: Rules
) -> Inference:
    if engine == "rejection":
        return FromPrior(definition, names, rules.kept, rejecting=True)
    return ByStan(names.program, engine, rules)


def asked_engine(sampler: Sampler) -> str:
    return sampler.engine if sampler.method == "nuts" else "cmdstan"


def dry_run(
    definition: Definition, names: Namespace, data: Mapping[str, Array]
) -> tuple[EngineName, Mapping[str, Array] | None]:
    """The engine that will fit, and a few draws of the right shapes if they can be had at once.

    It tries stanli for CmdStan too, since compiling is slow.
    """
    asked = asked_engine(definition.sampler)
    if not definition.is_fitted_by_stan:
        prior = FromPrior(definition, names, ROUGH_DRAWS, rejecting=False)
        return "rejection", prior.fit(data, 1, None).draws
    with names.placing_rejections():
        try:
            posterior = StanliEngine(names.program).given(to_json(data), seed=1)
        except DefinitionError as error:
            if asked == "cmdstan" or (asked == "auto" and isinstance(error, Unsupported)):
                return "cmdstan", None
            raise
    engine: EngineName = "cmdstan" if asked == "cmdstan" else "stanli"
    with suppress(DefinitionError, DataRejected):  # Whether it can be sampled is for the fits.
        sample = posterior.sample(Nuts(1, chains=1, warmup=0, draws=ROUGH_DRAWS, max_treedepth=1))
        return engine, sample.named(names.program, ROUGH_DRAWS)
    return engine, None
