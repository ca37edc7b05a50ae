"""A compiled definition: every name that it defines, from its statements and its files."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.fields import Definition
from qoicheck_core.inputs.columns import Columns
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.compounds import COMPOUNDS
from qoicheck_core.language.functions.registry import FUNCTIONS
from qoicheck_core.language.parser import parse_expression, parse_statements
from qoicheck_core.language.signatures import EXPECTED, check_statement
from qoicheck_core.language.syntax import (
    Call,
    Derived,
    Expression,
    Name,
    Statement,
    names_in,
    rewritten,
)
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.ordering import Orders
from qoicheck_core.records.outline import Unchecked
from qoicheck_core.stan.data import DataRejected, stan_data
from qoicheck_core.stan.lanes.calling import Called
from qoicheck_core.stan.lanes.machine import functions_of
from qoicheck_core.stan.program import Declaration, Program

ROWS = "rows"
BLOCKS = ("prior", "data", "response")


@dataclass(frozen=True)
class Supply:
    """The names that a simulator or uploaded data sets give, and the data that they take."""

    gives: Mapping[str, Place] = frozendict()
    known: tuple[str, ...] = ()  # Given as data, though Stan may not declare them.
    takes: Mapping[str, Declaration] = frozendict()


@dataclass(frozen=True, eq=False)
class Model:
    """The statements of a definition, with its Stan program. `compiling.py` makes one.

    A supplied name takes its supplied value. Its statement, if it has one, serves the grids.
    """

    definition: Definition
    program: Program
    supply: Supply
    orders: Orders
    is_fitted_by_stan: bool
    on_real_data: bool
    outputs: frozendict[str, Declaration]  # What a fit has draws of.
    observations: frozendict[str, Statement] = frozendict()  # An outcome's `data` or column.
    observed_as: frozendict[str, str] = frozendict()  # On real data, the names that those go by.
    generative: frozendict[str, Statement] = frozendict()  # The three blocks and the columns.
    statements: frozendict[str, Statement] = frozendict()  # Those, and the quantities.
    grids: frozendict[str, Grid] = frozendict()
    observed: Columns | None = None
    unchecked: tuple[Unchecked, ...] = ()
    derived: frozendict[str, str] = frozendict()  # What was derived from the program, as text.

    @property
    def quantities(self) -> list[str]:
        return list(self.definition.quantities)

    @property
    def outcomes(self) -> list[str]:
        """The names of `response` that are observed, or else sent to Stan, or else never read."""
        response = self.block("response")
        read = {use.name for statement in response for use in names_in(statement.expression)}
        names = [statement.name for statement in response]
        sent = [name for name in names if name in self.program.data]
        return list(self.observations) or sent or [name for name in names if name not in read]

    @property
    def derived_in_order(self) -> dict[str, str]:
        """What was derived, as it is shown: by block, and each name after those that it reads."""

        def position(name: str) -> tuple[int, int]:
            block = self.generative[name].place.field
            return (block == "prior") + 2 * (block == "response"), len(self.needed_by([name]))

        return {
            name: self.derived[name]
            for name in sorted(self.derived, key=position)
            if self.derived[name]
        }

    def block(self, block: str) -> list[Statement]:
        return [s for s in self.generative.values() if s.place.field == block]

    def use(self, name: str) -> Name:
        """A reference to the name, at the place that defines it."""
        defined = self.statements.get(name) or self.outputs.get(name)
        return Name(defined.place if defined else Place(f"quantities.{name}"), name)

    def as_observed(self, use: Name) -> Name:
        """The name of an outcome's observed value. Any other name stays as it is."""
        name = self.observed_as.get(use.name)
        return Name(use.place, name) if name else use

    def known_when_fitting(self) -> list[str]:
        """What is sent to Stan, the drawn names of `data`, and those supplied as data."""
        drawn = [statement.name for statement in self.block("data") if statement.drawn]
        sent: Iterable[str] = self.program.data
        if not self.is_fitted_by_stan:
            sent = self.observed_as if self.on_real_data else self.outcomes
        return list(dict.fromkeys([*sent, *drawn, *self.supply.known]))

    def of_prior(self) -> list[str]:
        """The names of `prior`, or the true values that are supplied in its place."""
        known = self.known_when_fitting()
        supplied = [n for n in self.supply.gives if self.is_only_supplied(n) and n not in known]
        return [statement.name for statement in self.block("prior")] + supplied

    def is_only_supplied(self, name: str) -> bool:
        return name in self.supply.gives and self.generative[name].place.field not in BLOCKS

    def needed_by(self, names: Iterable[str]) -> set[str]:
        """These names, and the generative ones that their statements read, however indirectly."""
        found, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) not in found and name in self.generative:
                found.add(name)
                uses = names_in(self.generative[name].expression)
                pending += [use.name for use in uses if not use.grid]
        return found

    def uses(self) -> list[Name]:
        """Every reference to a name, in any field of the definition."""
        definition = self.definition
        statements = [*self.statements.values(), *self.observations.values()]
        statements += parse_statements(definition.holdout.set, "holdout.set", definition.grids)
        statements += [*grid.statements for grid in self.grids.values()]
        expressions = [statement.expression for statement in statements]
        texts = {f"quantities.{name}": name for name in self.quantities}
        texts |= {f"plausible.{name}": name for name in definition.plausible}
        for field in ("log_lik", "discard_if", "folds_by", "holdout.by"):
            texts |= {field: text} if (text := attrgetter(field)(definition)) else {}
        expressions += [self.parse(text, field) for field, text in texts.items()]
        return [*names_in(expression) for expression in expressions]

    def parts(self) -> set[str]:
        """The names that another statement or `log_lik` reads."""
        expressions = [statement.expression for statement in self.statements.values()]
        if self.definition.log_lik:
            expressions.append(self.parse(self.definition.log_lik, "log_lik"))
        return {use.name for expression in expressions for use in names_in(expression)}

    def mentioned(self) -> set[str]:
        """Every name that the check could read from a fit."""
        pairings = *self.definition.compare, *self.definition.explore
        compared = {text.rpartition(".")[2].strip() for p in pairings for text in p.posterior}
        conventional = {"log_lik", "lprior"} if self.on_real_data else set()
        return {*self.statements, *(use.name for use in self.uses()), *compared, *conventional}

    def fitted_data(self, values: Mapping[str, Array]) -> dict[str, Array]:
        """What a fit is given, without the draw's axis."""
        if self.is_fitted_by_stan:
            return stan_data(self.program, values)
        return {name: np.asarray(values[name][0]) for name in self.known_when_fitting()}

    @contextmanager
    def placing_rejections(self) -> Iterator[None]:
        """Points a value that Stan rejects back to what made it."""
        try:
            yield
        except DataRejected as error:
            statement = self.generative[self.observed_as.get(error.name, error.name)]
            raise self.supply.gives.get(error.name, statement.place).error(str(error)) from None

    def parse(self, text: str, field: str) -> Expression:
        expression = parse_expression(text, field, self.definition.grids)
        return self.annotated(Statement(Place(field), "", expression)).expression

    def annotated(self, statement: Statement) -> Statement:
        """A copy that knows the types that Stan declares, and the levels of each `by=`."""
        declarations = self.program.data | self.program.outputs

        def typed(node: Expression) -> Expression:
            if isinstance(node, Name) and node.name in declarations:
                return replace(node, declared=declarations[node.name].type.base)
            return self._resolved(node) if isinstance(node, Call) else node

        return self.orders.applied(rewritten(statement, typed))

    def _resolved(self, call: Call) -> Expression:
        """What stands for `expected(y)`, or for a call of one of the program's own functions."""
        if call.name in self.program.scope.functions and call.name not in (
            *FUNCTIONS,
            *DISTRIBUTIONS,
            *COMPOUNDS,
        ):
            called = Called(functions_of(self.program.tree), call.name)
            return Derived(
                call.place, tuple(map(str, range(len(call.arguments)))), call.arguments, called
            )
        if call.name != EXPECTED:
            return call
        match call.arguments, call.keywords:
            case (Name() as outcome,), ():
                return Name(outcome.place, f"{EXPECTED} {outcome.name}", outcome.grid)
        raise call.place.error("Expected the name of an outcome, as in `expected(new.y)`.")

    def with_statements(self, new: Iterable[Statement]) -> Model:
        """A copy with more names. It refuses one that is defined already."""
        statements = dict(self.statements)
        for statement in new:
            check_statement(statement)
            if first := statements.get(statement.name):
                line = f", line {first.place.line}" if first.place.line else ""
                message = f"`{statement.name}` is already defined in {first.place.field}{line}."
                raise statement.place.error(message)
            if len(statements) >= limits.STATEMENTS:
                raise statement.place.error(f"More than {limits.STATEMENTS:,} names are defined.")
            statements[statement.name] = statement
        return replace(self, statements=frozendict(statements))

    def with_generative(self, new: Mapping[str, Statement]) -> Model:
        """A copy in which these statements join the generative ones, or replace them."""
        new = frozendict(new)
        return replace(self, generative=self.generative | new, statements=self.statements | new)
