"""The log density of each top-level prior: what power-scaling may scale.

Scaling a hierarchical prior as well would count its top level twice (Kallioinen et al. 2024).
"""

from collections.abc import Iterator

from qoicheck_core.base.tables import listed
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.runner import density_gap
from qoicheck_core.language.signatures import log_density
from qoicheck_core.language.syntax import (
    Call,
    Derived,
    Number,
    Operation,
    Statement,
    names_in,
    walk,
)
from qoicheck_core.model.deriving.laws import SiteLaw
from qoicheck_core.model.graph import Node, first_missing
from qoicheck_core.model.model import Model
from qoicheck_core.records.outline import Unchecked
from qoicheck_core.stan.syntax import tree

LPRIOR = "lprior"


def top_level_priors(predictions: Predictions) -> tuple[dict[str, Node], list[Unchecked]]:
    model, use = predictions.model, predictions.model.use
    drawn = [statement for statement in model.block("prior") if statement.drawn]
    parameters = {statement.name for statement in drawn} | set(model.program.parameters)
    nodes, unchecked = {}, []
    for statement in drawn:
        reason, density = "", log_density(statement)
        reads = {u.name for u in names_in(statement.expression)}
        if (reads | model.needed_by(reads)) & parameters or _is_raw(model, statement, parameters):
            continue
        if not density:
            reason = "Its distribution has no density."
        else:
            total = Call(statement.place, "sum", (density,))
            node = predictions.observed(
                predictions.binder.define(f"prior of {statement.name}", total)
            )
            reason = "The fit does not output it." if first_missing(node) else ""
        if reason:
            unchecked.append(Unchecked(name=f"the prior of {statement.name}", reason=reason))
        else:
            nodes[statement.name] = node
    if LPRIOR in model.statements or LPRIOR in predictions.draws:
        nodes[LPRIOR] = predictions.observed(use(LPRIOR))
    else:
        explained = model.needed_by(s.name for s in model.block("prior")) | set(nodes)
        for name, declared in model.program.parameters.items():
            if name not in explained and not declared.sizes:
                reason = "No statement gives it a density of its own, so it is not scaled."
                unchecked.append(Unchecked(name=f"the prior of {name}", reason=reason))
    return nodes, unchecked


def _is_raw(model: Model, statement: Statement, parameters: set[str]) -> bool:
    """Whether it is a standard normal vector that a parameter scales: a non-centred effect."""
    call = statement.expression
    if isinstance(call, Derived):
        return isinstance(call.law, SiteLaw) and _is_scaled(model, call.law, parameters)
    assert isinstance(call, Call)
    arguments = [a.value if isinstance(a, Number) else None for a in call.arguments]
    standard = call.name == "std_normal" or (call.name == "normal" and arguments == [0, 1])
    if not standard or [key for key, _ in call.keywords] != ["size"]:
        return False
    others = parameters - {statement.name}
    return any(
        statement.name in own and (other | model.needed_by(other)) & others
        for own, other in _factors(model)
    )


def _is_scaled(model: Model, law: SiteLaw, parameters: set[str]) -> bool:
    """Whether a derived prior is that of a non-centred effect."""
    code, unit = law.code, (tree.Literal("0"), tree.Literal("1"))
    densities = {(s.density.family, s.density.arguments) for s in law.sites.values() if s.density}
    if not (code.types[law.name].shape and densities <= {("std_normal", ()), ("normal", unit)}):
        return False
    functions = (
        c for c in tree.calls_in(*code.statements) if c.name in model.program.scope.functions
    )
    products = (
        n for n in tree.walk(*code.statements) if isinstance(n, tree.Binary) and "*" in n.symbol
    )
    return any(
        law.name in tree.variables_in(node) and code.reads(parameters - {law.name}, node)
        for node in (*products, *functions)
    )


def _factors(model: Model) -> Iterator[tuple[set[str], set[str]]]:
    """The names on the two sides of each product, both ways round."""
    for node in (*walk(s.expression) for s in model.generative.values()):
        if isinstance(node, Operation) and node.symbol in ("*", ".*", "@"):
            left, right = ({use.name for use in names_in(side)} for side in node.operands)
            yield from ((left, right), (right, left))


def refuse_other_priors(predictions: Predictions) -> None:
    """Refuses a statement of `prior` that is not the program's, since it would be scaled."""
    for mismatch in density_gap(predictions).statements:
        if mismatch.field == "prior":
            theirs = listed([*map(str, mismatch.program)])
            place = predictions.model.generative[mismatch.name].place
            raise place.error(f"The Stan program has {theirs}. `prior` must say the same.")
