"""One replicate: simulate, fit, evaluate both sides, rank."""

from collections.abc import Iterator
from dataclasses import replace

from qoicheck_core.calibration.fitting import Fit, first_run, fit
from qoicheck_core.calibration.payloads import Outcome, Values
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.records import Replicate
from qoicheck_core.calibration.scoring import score
from qoicheck_core.calibration.simulation import Simulation
from qoicheck_core.definition import EngineName
from qoicheck_core.errors import DefinitionError, Problem
from qoicheck_core.language.streams import stream
from qoicheck_core.stan.engine import Engine
from qoicheck_core.stan.stanli_engine import StanliEngine


def open_engine(name: EngineName, plan: Plan) -> Engine:
    if name == "stanli":
        return StanliEngine(plan.program)
    from qoicheck_core.stan.cmdstan_engine import CmdStanEngine  # Slow to import.

    return CmdStanEngine(plan.program)


def run_replicate(plan: Plan, engine: Engine, number: int) -> Iterator[Outcome]:
    """Yields the outcome last. Before the fit, yields what to keep if that never returns.

    A replicate that fails is recorded, and never drawn again: that would bias the ranks.
    """
    record = Replicate(replicate=number, status="failed")
    values, scores = Values(), b""
    try:
        simulation = Simulation(plan, number)
        record = record.model_copy(update={"extreme": simulation.extreme()})
        values = simulation.values()
        yield Outcome(record, values=values.to_bytes())

        fitted = _fit(simulation, engine)
        record = record.model_copy(update={"diagnostics": fitted.diagnostics})
        count = plan.definition.max_rank
        values = replace(values, draws=simulation.draws(fitted.sample, count))
        if fitted.converged:
            scores = score(simulation, simulation.posterior_side(values.draws, count)).to_bytes()
            record = record.model_copy(update={"status": "ranked"})
        else:
            record = record.model_copy(update={"status": "unconverged", "error": _short(fitted)})
    except DefinitionError as error:
        record = record.model_copy(update={"error": error.problems[0]})
    yield Outcome(record, scores, values.to_bytes())


def _fit(simulation: Simulation, engine: Engine) -> Fit:
    definition, number = simulation.plan.definition, simulation.replicate
    sampler = definition.sampler
    seed = int(stream(definition.seed, number, "sampler").integers(1, 2**31))
    with simulation.placing_rejections():
        return fit(
            engine,
            simulation.plan.program,
            simulation.stan_data(),
            first_run(sampler, definition.max_rank, number, seed),
            least_ess=definition.max_rank + 1,
            may_shorten_steps=sampler.tune and sampler.adapt_delta is None,
        )


def _short(fitted: Fit) -> Problem:
    found = fitted.diagnostics
    rhat = f"R-hat is {found.rhat:.2f}" if found.rhat else "a chain did not move"
    return Problem(
        field="sampler",
        message=f"The sampler did not converge in {found.iterations:,} iterations: the least "
        f"ESS is {min(found.ess_bulk, found.ess_tail):.0f}, and {rhat}.",
    )
