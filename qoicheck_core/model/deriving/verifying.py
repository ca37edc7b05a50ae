"""Confirms what was derived against the program, before anything rests on it."""

from collections.abc import Mapping

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.arrays import shape_of
from qoicheck_core.language.signatures import log_density
from qoicheck_core.language.syntax import Derived, Law, Name, Statement
from qoicheck_core.model.binding import by_statements
from qoicheck_core.model.density.comparing import Densities
from qoicheck_core.model.deriving.censoring import Censored, derived_laws
from qoicheck_core.model.deriving.laws import OBSERVED, SiteLaw
from qoicheck_core.model.deriving.likelihoods import refusal
from qoicheck_core.model.deriving.outcome_laws import Transformed
from qoicheck_core.model.graph import first_missing
from qoicheck_core.model.grids.grid import REPLICATED
from qoicheck_core.model.grids.shapes import FittedShapes
from qoicheck_core.model.model import Model
from qoicheck_core.model.sides import Side
from qoicheck_core.stan.data import to_json
from qoicheck_core.stan.engine import Nuts
from qoicheck_core.stan.stanli_engine import StanliEngine, Unsupported

_DRAWS = 24
_ROUGHLY = Nuts(1, chains=2, warmup=40, draws=_DRAWS // 2, max_treedepth=4)


def verify(model: Model, data: Mapping[str, Array], known: Mapping[str, Array]) -> None:
    """At a few rough draws, each derived density must be the program's, and sum to 1.

    `data` are what the program is given, and `known` the values of the posterior side's names.
    """
    laws = [model.generative[name] for name in model.derived if _has_law(model.generative[name])]
    if not laws:
        return
    program = model.program.generating(()) or model.program
    try:
        with model.placing_rejections():
            sample = StanliEngine(program).given(to_json(data), seed=1).sample(_ROUGHLY)
    except Unsupported as error:
        raise _refusal(
            laws[-1], f"stanli cannot run the program to confirm it ({error.reason})."
        ) from None
    side = Side(1, 0, _DRAWS, {**known, **sample.named(program, _DRAWS)}, {})
    side.fitted = FittedShapes({name: shape_of(x) for name, x in side.given.items()}, None)
    binder = by_statements(model, model.outputs.keys() - program.outputs.keys())
    for statement in laws:
        density = log_density(statement)
        assert density
        nodes = [binder.bind(binder.define(f"density of {statement.name}", density))]
        if statement.place.field == "response":
            nodes.append(binder.on(REPLICATED, model.use(statement.name)))
        try:
            side.simulated(
                [node for node in nodes if not first_missing(node)], 1, range(_DRAWS - 2, _DRAWS)
            )
        except DefinitionError as error:
            raise _refusal(statement, error.problems[0].message) from None
    gap = Densities(model).gap(data, side)
    for mismatch in gap.statements:
        if {
            mismatch.name,
            *(line.source.split()[0] for line in mismatch.through),
        } <= model.derived.keys():
            raise _refusal(
                model.generative[mismatch.name], "Its density comes out other than the program's."
            )
    for statement in laws:
        if statement.place.field == "response" and (
            gap.distance is None or statement.name in gap.unchecked
        ):
            raise _refusal(statement, "Its density cannot be confirmed against the program's.")


def refuse_unsimulated(model: Model, values: Mapping[str, Array]) -> None:
    """Refuses the weights and censoring that leave it open how whole data sets arise."""
    for name, law in derived_laws(model):
        statement = model.generative[name]
        own = statement.expression
        assert isinstance(own, Derived)
        pairs = zip(own.names, own.inputs, strict=True)
        given = {key: values[use.name] for key, use in pairs if isinstance(use, Name)}
        reached = law.cells(given | {OBSERVED: values[name]}, values[name])
        for cells in (cells for cells in reached if cells.position.size):
            if (cells.weight != 1).any():
                raise _refusal(statement, "Its weights do not say how a data set arises")
            if cells.censored is not None and not isinstance(law, Censored):
                why = (
                    "To simulate censoring, `observed` needs it and one column that marks its rows"
                )
                raise _refusal(statement, why)


def _has_law(statement: Statement) -> bool:
    return isinstance(statement.expression, Derived) and isinstance(statement.expression.law, Law)


def _refusal(statement: Statement, why: str) -> DefinitionError:
    derived = statement.expression
    assert isinstance(derived, Derived)
    law = derived.law.law if isinstance(derived.law, Transformed) else derived.law
    assert isinstance(law, SiteLaw)
    return refusal(law.code, next(iter(law.sites.values())).at, statement.name, why.rstrip("."))
