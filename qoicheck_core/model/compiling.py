"""From a definition to its validated `Model`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from qoicheck_core.base.errors import Place
from qoicheck_core.definition.fields import Definition
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.syntax import Column, Derived, Expression, Name, Statement, rewritten
from qoicheck_core.language.tokens import IDENTIFIER
from qoicheck_core.model.columns import with_tables
from qoicheck_core.model.deriving.censoring import with_censoring
from qoicheck_core.model.deriving.completing import completed
from qoicheck_core.model.deriving.laws import OBSERVED
from qoicheck_core.model.deriving.sizes import with_sizes
from qoicheck_core.model.deriving.unseen import with_implied_settings
from qoicheck_core.model.expectations import with_expectations
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.likelihood import with_log_likelihood
from qoicheck_core.model.model import BLOCKS, Model, Supply
from qoicheck_core.model.ordering import Orders
from qoicheck_core.model.validation.labels import check_labels
from qoicheck_core.model.validation.names import check_names
from qoicheck_core.stan.program import Declaration, Program
from qoicheck_core.stan.syntax.tree import Type


def program_of(definition: Definition, *, fits: bool = True) -> Program:
    """The definition's Stan program. It is empty under `engine: rejection`."""
    if definition.sampler.engine == "rejection":
        return Program("", "model", definition.includes)
    program = Program(definition.model, "model", definition.includes)
    if fits and not program.parameters:
        raise Place("model").error("The program has no parameters, so there is nothing to fit.")
    return program


def simulated_model(definition: Definition, program: Program, supply: Supply) -> Model:
    """The model of a check that simulates its data. It has the log-likelihood as a quantity."""
    model = _parsed(definition, program, supply, fits=True, on_real_data=False)
    model = _with_unbounded_outcomes(with_censoring(_with_observed_gaps(_whole(completed(model)))))
    return _validated(with_log_likelihood(model))


def real_data_model(
    definition: Definition,
    *,
    fits: bool = True,
    held_out_table: str | None = None,
    derives_response: bool = True,
) -> Model:
    """The model of a check on real data. The held-out table's rows follow those of `observed`."""
    program = program_of(definition, fits=fits)
    model = _parsed(definition, program, Supply(), fits=fits, on_real_data=True)
    model = _whole(completed(model, with_response=derives_response), held_out_table)
    return _validated(_with_observations(_with_observed_gaps(model)))


def _whole(model: Model, held_out_table: str | None = None) -> Model:
    model = with_sizes(with_tables(with_expectations(model), held_out_table))
    return with_implied_settings(_with_prior_outputs(model))


def _with_observed_gaps(model: Model) -> Model:
    """A copy in which a derived outcome keeps its real value where it has no density.

    That is so for the first elements of a time series.
    """
    changed = {}
    for name, observed in model.observations.items():
        derived = (statement := model.generative[name]).expression
        if isinstance(derived, Derived) and isinstance(observed.expression, Column):
            names, inputs = (*derived.names, OBSERVED), (*derived.inputs, observed.expression)
            changed[name] = replace(
                statement, expression=replace(derived, names=names, inputs=inputs)
            )
    return model.with_generative(changed)


def _with_unbounded_outcomes(model: Model) -> Model:
    """A copy whose program takes any simulated value. The bounds of data truncate nothing."""
    derived = [
        name for name in model.program.data if name in model.derived and name in model.outcomes
    ]
    return replace(model, program=model.program.without_bounds(derived))


def _validated(model: Model) -> Model:
    check_names(model)
    check_labels(model)
    return model


def _parsed(
    definition: Definition, program: Program, supply: Supply, *, fits: bool, on_real_data: bool
) -> Model:
    """The model of the statements alone, without the tables."""
    parsed = [*parse_statements(getattr(definition, b), b, definition.grids) for b in BLOCKS]
    model = Model(
        definition,
        program,
        supply,
        Orders(parsed, program),
        is_fitted_by_stan=fits and definition.sampler.engine != "rejection",
        on_real_data=on_real_data,
        outputs=frozendict(program.outputs),
    )
    outcomes = {statement.name for statement in parsed if statement.place.field == "response"}
    blocks, observations = [], dict[str, Statement]()
    for statement in map(model.annotated, parsed):
        if statement.place.field != "data" or statement.name not in outcomes:
            blocks.append(statement)
        elif observations.setdefault(statement.name, statement) is not statement:
            raise statement.place.error(f"`{statement.name}` is already defined in data.")
    generative = dict(model.with_statements(blocks).statements)
    for name, place in supply.gives.items():
        generative.setdefault(name, Statement(place, name, Expression(place), drawn=True))
    model = model.with_generative(generative).with_statements(_quantities(model))
    return replace(model, observations=frozendict(observations), grids=frozendict(_grids(model)))


def _quantities(model: Model) -> Iterator[Statement]:
    for name, text in model.definition.quantities.items():
        place = _place_of(name, "quantities")
        if text.strip() != name:  # `tau: tau` only lists a name that exists.
            yield Statement(place, name, model.parse(text, place.field))


def _grids(model: Model) -> Iterator[tuple[str, Grid]]:
    for name, given in model.definition.grids.items():
        _place_of(name, "grids")
        grid = Grid.parse(name, given, model.definition.grids)
        yield name, replace(grid, settings=tuple(map(model.annotated, grid.settings)))


def _place_of(name: str, field: str) -> Place:
    """The place of a named entry. It refuses a name that no expression could spell."""
    place = Place(f"{field}.{name}")
    if not re.fullmatch(IDENTIFIER, name) or len(name) > 100:
        raise place.error("A name is a letter, then up to 99 letters, digits or `_`.")
    return place


def _with_prior_outputs(model: Model) -> Model:
    """A copy whose draws are those of `prior`, where Stan makes none."""
    drawn = (s for s in model.block("prior") if s.drawn and not model.is_fitted_by_stan)
    outputs = {s.name: Declaration(s.name, "parameters", Type("real"), s.place) for s in drawn}
    return replace(model, outputs=model.outputs | outputs)


def _with_observations(model: Model) -> Model:
    """A copy that names each outcome's observed value. The outcome's own statement serves grids.

    What the outcome itself depends on, such as a lag or `N = length(y)`, reads the observed value.
    """
    model = replace(model, observed_as=frozendict({n: f"observed {n}" for n in model.observations}))
    before = {outcome: model.needed_by([outcome]) for outcome in model.observations}

    def reading_observed(statement: Statement) -> Statement:
        is_new = statement.name not in model.generative
        reads = {o for o, needed in before.items() if is_new or statement.name in needed}

        def change(node: Expression) -> Expression:
            if isinstance(node, Name) and not node.grid and node.name in reads:
                return model.as_observed(node)
            return node

        return rewritten(statement, change)

    renamed = (replace(s, name=model.observed_as[s.name]) for s in model.observations.values())
    statements = *model.generative.values(), *renamed
    return model.with_generative({s.name: reading_observed(s) for s in statements})
