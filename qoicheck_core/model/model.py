"""The names that a definition defines, from its statements and its files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.fields import Definition
from qoicheck_core.inputs.columns import Columns
from qoicheck_core.language.parser import parse_expression, parse_statements
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.language.syntax import Expression, Name, Number, Statement, names_in, rewritten
from qoicheck_core.language.tokens import IDENTIFIER
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.ordering import Orders
from qoicheck_core.stan.data import DataRejected, stan_data
from qoicheck_core.stan.program import Declaration, Program
from qoicheck_core.stan.syntax.tree import Type

ROWS = "rows"
BLOCKS = ("prior", "data", "response")


@dataclass(frozen=True)
class Supply:
    """The names that a simulator or uploaded data sets give, and those that they take."""

    gives: dict[str, Place]
    known: tuple[str, ...] = ()  # Given as data, though Stan may not declare them.
    takes: tuple[str, ...] = ()


class Model:
    """`model` holds the three blocks and the data's columns, and `statements` the quantities too.

    A supplied name takes its supplied value. Its statement, if it has one, serves the grids.
    """

    def __init__(self, definition: Definition, program: Program, supply: Supply) -> None:
        self.program = program
        self.supply = supply
        self.outputs = dict(program.outputs)
        self._grid_names = set(definition.grids)
        self.statements: dict[str, Statement] = {}
        blocks = {b: parse_statements(getattr(definition, b), b, self._grid_names) for b in BLOCKS}
        self._orders = Orders((*block for block in blocks.values()), program)
        blocks = {name: [*map(self._informed, block)] for name, block in blocks.items()}
        self._outcomes = {statement.name for statement in blocks["response"]}
        self.observations: dict[str, Statement] = {}  # What `data` or `observed` gives an outcome.
        self.observed_as: dict[str, str] = {}  # On real data, the names that those go by.
        for statement in (s for s in blocks["data"] if s.name in self._outcomes):
            if self.observations.setdefault(statement.name, statement) is not statement:
                raise statement.place.error(f"`{statement.name}` is already defined in data.")
        blocks["data"] = [s for s in blocks["data"] if s.name not in self._outcomes]
        self._definition = definition
        for statement in (*block for block in blocks.values()):
            self.add(statement)
        for name, place in supply.gives.items():
            self.statements.setdefault(name, Statement(place, name, Expression(place), drawn=True))
        self.model = dict(self.statements)

        self.quantities: list[str] = []
        for name, text in definition.quantities.items():
            place = _named(name, f"quantities.{name}")
            self.quantities.append(name)
            if text.strip() != name:  # `tau: tau` only lists a name that exists.
                self.add(Statement(place, name, self.parse(text, place.field)))
        self.grids = {}
        for name, grid in definition.grids.items():
            _named(name, f"grids.{name}")
            parsed = Grid.parse(name, grid, self._grid_names)
            settings = tuple(map(self._informed, parsed.settings))
            self.grids[name] = replace(parsed, settings=settings)
        self.observed: Columns | None = None
        self._add_tables(definition)
        if not definition.is_fitted_by_stan:
            for s in filter(lambda statement: statement.drawn, self.block("prior")):
                self.outputs[s.name] = Declaration(s.name, "parameters", Type("real"), s.place)

    @property
    def outcomes(self) -> list[str]:
        """The names of `response` that are observed, or else sent to Stan, or else never read."""
        response = self.block("response")
        read = {use.name for statement in response for use in names_in(statement.expression)}
        names = [statement.name for statement in response]
        sent = [name for name in names if name in self.program.data]
        return list(self.observations) or sent or [name for name in names if name not in read]

    def as_observed(self, use: Name) -> Name:
        name = self.observed_as.get(use.name)
        return Name(use.place, name) if name else use

    def fitted_data(self, values: Mapping[str, Array]) -> dict[str, Array]:
        """What a fit is given, without the draw's axis."""
        if self._definition.is_fitted_by_stan:
            return stan_data(self.program, values)
        return {name: np.asarray(values[name][0]) for name in self.known_when_fitting()}

    @contextmanager
    def placing_rejections(self) -> Iterator[None]:
        """Points a value that Stan rejects back to what made it."""
        try:
            yield
        except DataRejected as error:
            statement = self.model[self.observed_as.get(error.name, error.name)]
            raise self.supply.gives.get(error.name, statement.place).error(str(error)) from None

    def parse(self, text: str, field: str) -> Expression:
        expression = parse_expression(text, field, self._grid_names)
        return self._informed(Statement(Place(field), "", expression)).expression

    def _informed(self, statement: Statement) -> Statement:
        """A copy that knows the types that Stan declares, and the levels of each `by=`."""
        declarations = self.program.data | self.program.outputs

        def typed(node: Expression) -> Expression:
            if isinstance(node, Name) and node.name in declarations:
                return replace(node, declared=declarations[node.name].type.base)
            return node

        return self._orders.applied(rewritten(statement, typed))

    def add(self, statement: Statement) -> None:
        check_statement(statement)
        if first := self.statements.get(statement.name):
            where = first.place.field + (f", line {first.place.line}" if first.place.line else "")
            raise statement.place.error(f"`{statement.name}` is already defined in {where}.")
        if len(self.statements) >= limits.STATEMENTS:
            raise statement.place.error(f"More than {limits.STATEMENTS:,} names are defined.")
        self.statements[statement.name] = statement

    def block(self, block: str) -> list[Statement]:
        return [s for s in self.model.values() if s.place.field == block]

    def known_when_fitting(self) -> list[str]:
        """What is sent to Stan, the drawn names of `data`, and those supplied as data."""
        drawn = [statement.name for statement in self.block("data") if statement.drawn]
        sent: Iterable[str] = self.program.data
        if not self._definition.is_fitted_by_stan:
            sent = self.observed_as if self._definition.on_observed_data else self.outcomes
        return list(dict.fromkeys([*sent, *drawn, *self.supply.known]))

    def mentioned(self) -> set[str]:
        """Every name that the check could read from a fit."""
        definition = self._definition
        pairings = *definition.compare, *definition.explore
        compared = {text.rpartition(".")[2].strip() for p in pairings for text in p.posterior}
        conventional = {"log_lik", "lprior"} if definition.on_observed_data else set()
        return (
            {*self.statements, *(use.name for use in self._uses(definition))}
            | compared
            | conventional
        )

    def of_prior(self) -> list[str]:
        """The names of `prior`, or the true values that are supplied in its place."""
        known = self.known_when_fitting()
        supplied = [n for n in self.supply.gives if self.is_only_supplied(n) and n not in known]
        return [statement.name for statement in self.block("prior")] + supplied

    def is_only_supplied(self, name: str) -> bool:
        return name in self.supply.gives and self.model[name].place.field not in BLOCKS

    def needed_by(self, names: Iterable[str]) -> set[str]:
        """These, and the names of the model that their statements read, however indirectly."""
        found, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) not in found and name in self.model:
                found.add(name)
                pending += [u.name for u in names_in(self.model[name].expression) if not u.grid]
        return found

    def _add_tables(self, definition: Definition) -> None:
        uses = self._uses(definition)
        plain = {use.name for use in uses if not use.grid} | {
            *self.program.data,
            *self.supply.takes,
        }
        on_grids = {use.name for use in uses if use.grid}
        undefined = (plain | on_grids) - {*self.statements, *self.outputs}
        if definition.observed is not None:
            unstated = self._outcomes - self.observations.keys()
            wanted = plain | on_grids | self._outcomes
            open_names = undefined | (unstated if definition.on_observed_data else set())
            read = partial(
                Columns, wanted=wanted, open_names=open_names, declared=self.program.data
            )
            self.observed = read(definition.observed, "observed")
            if definition.kind == "holdout" and definition.holdout.table is not None:
                self.observed.append(read(definition.holdout.table, "holdout.table"))
            self._add_observed(self.observed)
        covariates = {*self.known_when_fitting(), *(s.name for s in self.block("observed"))}
        # A column `n` of counts is not meant for the size `N`, in whichever case it is written.
        sizes = {name for name, declared in self.program.data.items() if not declared.sizes}
        parameters = {*self.of_prior(), *self.program.parameters}
        for name, grid in self.grids.items():
            if (text := definition.grids[name].table) is not None:
                wanted = plain | on_grids | set(self.model)
                open_names = undefined | (covariates - sizes - self._outcomes)
                table = Columns(text, f"grids.{name}.table", wanted, open_names)
                for outcome in self.block("response"):  # It is simulated, as in the data.
                    if outcome.drawn or outcome.name in self.program.data:
                        table.statements.pop(outcome.name, None)
                for parameter in sorted(parameters & table.statements.keys()):
                    raise table.place.error(
                        f"The column `{parameter}` has the name of a parameter. Rename it. To "
                        "replace the parameter, do that in `set`."
                    )
                self.grids[name] = replace(grid, table=table)

    def _add_observed(self, observed: Columns) -> None:
        columns = dict(observed.statements)
        if observed.rows is not None and ROWS not in columns and ROWS not in self.statements:
            columns[ROWS] = Statement(observed.place, ROWS, Number(observed.place, observed.rows))
        for name, column in columns.items():
            is_outcome = name in self._outcomes
            other = (self.observations if is_outcome else self.statements).get(name)
            if other and name not in self.supply.gives:
                raise other.place.error(f"`{name}` is a column of `observed` too. Rename one.")
            if is_outcome:
                self.observations[name] = column
            else:
                self.model[name] = self.statements[name] = column

    def _uses(self, definition: Definition) -> list[Name]:
        statements = [*self.statements.values(), *self.observations.values()]
        statements += parse_statements(definition.holdout.set, "holdout.set", self._grid_names)
        statements += [*grid.statements for grid in self.grids.values()]
        expressions = [statement.expression for statement in statements]
        texts = {f"quantities.{name}": name for name in self.quantities}
        texts |= {f"plausible.{name}": name for name in definition.plausible}
        for field in ("log_lik", "discard_if", "folds_by", "holdout.by"):
            texts |= {field: text} if (text := attrgetter(field)(definition)) else {}
        expressions += [self.parse(text, field) for field, text in texts.items()]
        return [*names_in(expression) for expression in expressions]


def _named(name: str, field: str) -> Place:
    place = Place(field)
    if not re.fullmatch(IDENTIFIER, name) or len(name) > 100:
        raise place.error("A name is a letter, then up to 99 letters, digits or `_`.")
    return place
