"""Adds the columns of `observed` and of the grids' tables to a model, as far as it reads them."""

from dataclasses import replace

from qoicheck_core.inputs.columns import Columns
from qoicheck_core.language.syntax import Number, Statement
from qoicheck_core.model.model import ROWS, Model


def with_tables(model: Model, held_out_table: str | None = None) -> Model:
    uses, definition = model.uses(), model.definition
    outcomes = {statement.name for statement in model.block("response")}
    read = {use.name for use in uses} | {*model.program.data, *model.supply.takes}
    undefined = read - {*model.statements, *model.outputs}
    if definition.observed is not None:
        unstated = outcomes - model.observations.keys() if model.on_real_data else set()
        names = read | outcomes, undefined | unstated, model.program.data
        observed = Columns(definition.observed, "observed", *names)
        if held_out_table is not None:
            observed.append(Columns(held_out_table, "holdout.table", *names))
        model = _with_observed(model, observed, outcomes)
    covariates = {*model.known_when_fitting(), *(s.name for s in model.block("observed"))}
    # A column `n` of counts is not meant for the size `N`, in whichever case it is written.
    sizes = {name for name, declared in model.program.data.items() if not declared.sizes}
    wanted, open_names = read | set(model.generative), undefined | (covariates - sizes - outcomes)
    grids = dict(model.grids)
    for name, given in definition.grids.items():
        if given.table is not None:
            table = Columns(given.table, f"grids.{name}.table", wanted, open_names)
            grids[name] = replace(grids[name], table=_covariates_only(model, table))
    return replace(model, grids=frozendict(grids))


def _with_observed(model: Model, observed: Columns, outcomes: set[str]) -> Model:
    program = model.program
    # As Stan does, ignore data that have the name of something which the program fits or computes.
    own = model.derived.keys() - program.data.keys() | program.parameters.keys() - {
        *model.statements
    }
    columns = {name: s for name, s in observed.statements.items() if name not in own}
    place = observed.place
    if observed.rows is not None and ROWS not in columns and ROWS not in model.statements:
        columns[ROWS] = Statement(place, ROWS, Number(place, observed.rows))
    for name in columns:
        other = (model.observations if name in outcomes else model.statements).get(name)
        if other and name not in model.supply.gives:
            raise other.place.error(f"`{name}` is a column of `observed` too. Rename one.")
    observations = model.observations | {n: s for n, s in columns.items() if n in outcomes}
    model = model.with_generative({n: s for n, s in columns.items() if n not in outcomes})
    return replace(model, observed=observed, observations=observations)


def _covariates_only(model: Model, table: Columns) -> Columns:
    """A grid's table without its outcomes, which are simulated. It may not hold a parameter."""
    for outcome in model.block("response"):
        if outcome.drawn or outcome.name in model.program.data:
            table.statements.pop(outcome.name, None)
    for name in sorted({*model.of_prior(), *model.program.parameters} & table.statements.keys()):
        raise table.place.error(
            f"The column `{name}` has the name of a parameter. Rename it. To replace the "
            "parameter, do that in `set`."
        )
    return table
