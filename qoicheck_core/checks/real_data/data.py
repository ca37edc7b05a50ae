"""A definition with its real data: the names, and the values that a fit is given."""

import hashlib
from dataclasses import replace
from functools import cached_property

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.inferences import program_of
from qoicheck_core.language.arrays import is_text, real, show
from qoicheck_core.language.labels import why_text
from qoicheck_core.language.syntax import Expression, Name, Statement, names_in, rewritten
from qoicheck_core.model.binding import Binder
from qoicheck_core.model.graph import Missing, Node, Rule, reachable
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.model import Model, Supply
from qoicheck_core.model.sides import Side
from qoicheck_core.model.validation.labels import check_labels
from qoicheck_core.model.validation.names import check_names


class RealData:
    """`held_out` has the rows that its fit does not see, and `held_rows` their positions."""

    def __init__(
        self,
        definition: Definition,
        names: Model,
        held_out: Grid | None = None,
        held_rows: Array | None = None,
    ) -> None:
        self.definition, self.names = definition, names
        self.held_out, self.held_rows = held_out, held_rows
        self.is_alternative = False
        self.binder = Binder(names, "prior")
        self.side = Side(definition.seed, 0, 1, {}, {})

    @classmethod
    def of(cls, definition: Definition) -> RealData:
        names = Model(definition, program_of(definition), Supply({}))
        _name_observations(names)
        check_names(names, from_fit=names.outputs if definition.is_fitted_by_stan else ())
        check_labels(names)
        return cls(definition, names)

    def use(self, name: str) -> Name:
        statement = self.names.statements.get(name)
        declared = self.names.outputs.get(name)
        return Name((statement or declared or Expression(Place(f"quantities.{name}"))).place, name)

    @cached_property
    def values(self) -> dict[str, Array]:
        """Of each name that a fit is given or a prediction reads, if no parameter decides it."""
        names = self.names
        required = [*names.known_when_fitting(), *names.observed_as]
        wanted = names.needed_by([*required, *names.observed_as.values(), *names.outcomes])
        nodes = {name: self.binder.bind(self.use(name)) for name in names.model if name in wanted}
        for name in required:
            if unknown := unknown_behind(nodes[name]):
                raise self._not_observed(name, unknown)
        values = {n: self.side.value(node) for n, node in nodes.items() if not unknown_behind(node)}
        for name in required:
            self._check_defined(name, values[name])
        return values

    @cached_property
    def data(self) -> dict[str, Array]:
        with self.names.placing_rejections():
            return self.names.fitted_data(self.values)

    @property
    def fingerprint(self) -> str:
        """Of the outcomes' values, whatever they are called. Empty if there are none."""
        outcomes = (real(self.values[name]).astype("<f4") for name in self.names.observed_as)
        parts = sorted(outcome.tobytes() for outcome in outcomes)
        return hashlib.sha256(b"".join(parts)).hexdigest() if parts else ""

    def evaluate(self, expression: Expression) -> Array | None:
        """None if it depends on a parameter."""
        node = self.binder.rule(Statement(expression.place, "value", expression))
        return None if unknown_behind(node) else self.side.value(node)

    def _not_observed(self, name: str, unknown: str) -> Exception:
        names = self.names
        if names.model[unknown if unknown in names.model else name].place.field == "response":
            columns = ", ".join(names.observed.names[:12]) if names.observed else ""
            return Place("observed").error(
                f"`kind: {self.definition.kind}` needs the real values of `{unknown}`. Give them "
                "as a column of `observed`, or by a statement of `data`."
                + f" The table's columns are {columns}."
                * bool(columns)
            )
        return self.use(name).place.error(
            f"The fit is given `{name}`, which depends on the parameter `{unknown}`. "
            "With real data, give it a fixed value."
        )

    def _check_defined(self, name: str, value: Array) -> None:
        place = self.names.model[self.names.observed_as.get(name, name)].place
        is_outcome = name in self.names.observed_as
        if is_text(value) and is_outcome:
            raise place.error(f"`{name}` must be numbers, but holds {why_text(value)}.")
        if is_text(value):
            return
        if (wrong := np.argwhere(~np.isfinite(value) if is_outcome else np.isnan(value))).size:
            where = f" in row {wrong[0][1] + 1}" if value.ndim > 1 else ""
            raise place.error(
                f"`{name}` is {show(value[tuple(wrong[0])])}{where}. Look for the log of 0 or of a "
                "negative number, or a division by 0."
            )


def unknown_behind(node: Node) -> str | None:
    """A parameter or simulated value that it depends on."""
    for source in reachable([node]):
        if isinstance(source, Missing):
            return source.use.name
        statement = source.statement if isinstance(source, Rule) else None
        if statement and statement.drawn and statement.place.field in ("prior", "response"):
            return statement.name
    return None


def _name_observations(names: Model) -> None:
    """An outcome's observed value becomes a name of the model, and its own statement serves grids.

    What the outcome itself depends on, such as a lag or `N = length(y)`, reads the observed value.
    """
    names.observed_as = {name: f"observed {name}" for name in names.observations}
    before = {outcome: names.needed_by([outcome]) for outcome in names.observations}
    renamed = (replace(s, name=names.observed_as[s.name]) for s in names.observations.values())
    for statement in [*names.model.values(), *renamed]:
        is_new = statement.name not in names.model
        reads = {o for o, needed in before.items() if is_new or statement.name in needed}
        if reads & {use.name for use in names_in(statement.expression)}:
            statement = _reading_observed(names, statement, reads)
        names.model[statement.name] = names.statements[statement.name] = statement


def _reading_observed(names: Model, statement: Statement, outcomes: set[str]) -> Statement:
    def change(node: Expression) -> Expression:
        plain = isinstance(node, Name) and not node.grid and node.name in outcomes
        return names.as_observed(node) if plain and isinstance(node, Name) else node

    return rewritten(statement, change)
