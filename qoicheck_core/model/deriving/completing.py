"""Completes a model with what its definition leaves to the program."""

from dataclasses import replace

from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.language.syntax import names_in
from qoicheck_core.model.deriving.likelihoods import ADVICE, refusal
from qoicheck_core.model.deriving.sites import Sites
from qoicheck_core.model.deriving.statements import Deriver
from qoicheck_core.model.deriving.unseen import unseen_parameters
from qoicheck_core.model.model import Model


def completed(model: Model, *, with_response: bool = True) -> Model:
    """A copy with the derived statements. One that the user wrote wins, name by name."""
    definition, program = model.definition, model.program
    is_supplied = bool(model.supply.gives)
    derives_response = with_response and not is_supplied and not _is_drawn(model, "response")
    read = _read(model)
    unstated = program.outputs.keys() | program.data.keys() | read
    if not program.parameters or not (derives_response or unstated - model.statements.keys()):
        return model
    try:
        sites = Sites(program, definition.outcome)
    except DefinitionError:
        if derives_response or definition.outcome:
            raise
        return model
    deriver = Deriver(sites, model.generative, model.statements.keys() - model.generative.keys())
    observations = dict(model.observations)
    if derives_response and not sites.outcomes and program.data and not definition.prior:
        raise Place("outcome").error(
            "No data stand as the variate of a density, so the outcome is not known. Name it here, "
            f"if the program has a loop over its rows. {ADVICE.replace('its', 'the', 1)}"
        )
    for name in sites.outcomes if derives_response else _other_outcomes(model, sites):
        if name in model.generative and model.generative[name].place.field == "data":
            observations[name] = model.generative[name]
        if name not in model.generative or name in observations:
            real = deriver.outcome(name, is_simulated=not model.on_real_data)
            observations |= {name: real} if real else {}
            _refuse_if_it_decides_the_data(model, deriver, name)
    is_simulated = not (model.on_real_data and model.is_fitted_by_stan)
    lacking = deriver.replaced if is_simulated else set()
    if is_supplied:
        lacking = program.parameters.keys() - model.generative.keys()
    deriver.read(n for n in sorted(read) if not deriver.parameters_behind(n) & lacking)
    if not is_supplied:
        _add_priors(model, deriver, is_simulated=is_simulated)
    derived = {name: s.place.source or "" for name, s in deriver.statements.items()}
    model = model.with_generative(deriver.statements)
    return replace(model, observations=frozendict(observations), derived=frozendict(derived))


def _refuse_if_it_decides_the_data(model: Model, deriver: Deriver, name: str) -> None:
    """Refuses to simulate an outcome that the program reshapes, or takes its own statistics of."""
    if model.on_real_data:
        return
    code, statements = deriver.sites.code, deriver.statements
    reads = {use.name for use in names_in(statements[name].expression)}
    if name not in model.program.data or any(name in code.behind(read) for read in reads):
        at = next(iter(deriver.sites.of(name).values())).at
        raise refusal(
            code, at, name, "The program's data depend on it, so no new ones follow from it"
        )


def _is_drawn(model: Model, block: str) -> bool:
    """Whether the user's own statements of that block draw anything, or give an outcome."""
    return any(s.drawn or s.name in model.program.data for s in model.block(block))


def _read(model: Model) -> set[str]:
    """The names that the user's statements, and the prior sides of the pairs, read."""
    pairings = *model.definition.compare, *model.definition.explore
    texts = [*pairing.prior for pairing in pairings]
    texts += [
        *(text for text in pairing.posterior if text not in model.outputs) for pairing in pairings
    ]
    on_grids = {statement.name for grid in model.grids.values() for statement in grid.statements}
    named = {text.rpartition(".")[2].strip() for text in texts}
    return {use.name for use in model.uses()} | named | on_grids - model.outputs.keys()


def _other_outcomes(model: Model, sites: Sites) -> list[str]:
    """Those to derive beside the user's: the named ones, or any that nothing else could give."""
    unstated = [name for name in sites.outcomes if name not in model.generative]
    has_no_source = model.definition.observed is None and not model.supply.gives
    read = {use.name for use in model.uses()} | model.program.data.keys()
    is_misspelt = any(s.drawn and s.name not in read for s in model.block("response"))
    is_asked = bool(model.definition.outcome) or (has_no_source and not is_misspelt)
    return [name for name in unstated if is_asked and name in model.program.data]


def _add_priors(model: Model, deriver: Deriver, *, is_simulated: bool) -> None:
    parameters = model.program.parameters
    open_names = [n for n in parameters if n not in model.generative and n not in deriver.replaced]
    if not is_simulated:
        definition = model.definition
        is_restated = definition.prior and definition.response
        needs_all = definition.kind in ("sensitivity", "prior_predictive") and not is_restated
        wanted = open_names if needs_all else unseen_parameters(model, deriver.sites.code)
        deriver.some_priors(name for name in open_names if name in wanted)
    elif not model.definition.prior.strip():
        deriver.all_priors(open_names)
    else:
        while True:
            statements = *model.generative.values(), *deriver.statements.values()
            read = {use.name for statement in statements for use in names_in(statement.expression)}
            if not (needed := [n for n in open_names if n in read - deriver.statements.keys()]):
                break
            deriver.all_priors(needed)
