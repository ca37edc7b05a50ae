"""A definition with its real data: the names, and the values that a fit is given."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.definition.fields import Definition
from qoicheck_core.language.arrays import is_text, real, show
from qoicheck_core.language.labels import why_text
from qoicheck_core.language.syntax import Expression, Statement
from qoicheck_core.model.binding import Binder
from qoicheck_core.model.compiling import real_data_model
from qoicheck_core.model.deriving.verifying import verify
from qoicheck_core.model.graph import Missing, Node, Rule, reachable
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.model import Model
from qoicheck_core.model.sides import Side

_NEED_NO_RESPONSE = "cross_validation", "sensitivity", "agreement"


@dataclass(frozen=True, eq=False)
class RealData:
    """A model with the real data of one fit."""

    model: Model
    from_prior: bool = False  # Whether its draws come from the prior, in place of a fit.
    is_alternative: bool = False
    held_out: Grid | None = None  # The rows that the fit does not see.
    held_rows: Array | None = None  # Their positions.

    @property
    def definition(self) -> Definition:
        return self.model.definition

    @cached_property
    def binder(self) -> Binder:
        return Binder(self.model, "prior")

    @cached_property
    def side(self) -> Side:
        return Side(self.definition.seed, 0, 1, {}, {})

    @cached_property
    def values(self) -> dict[str, Array]:
        """The value of each name that a fit or a prediction reads, and no parameter decides."""
        model = self.model
        required = [*model.known_when_fitting(), *model.observed_as]
        wanted = model.needed_by([*required, *model.observed_as.values(), *model.outcomes])
        nodes = {
            name: self.binder.bind(self.model.use(name))
            for name in model.generative
            if name in wanted
        }
        for name in required:
            if unknown := unknown_behind(nodes[name]):
                raise self._not_observed(name, unknown)
        values = {n: self.side.value(node) for n, node in nodes.items() if not unknown_behind(node)}
        for name in required:
            self._check_defined(name, values[name])
        return values

    @cached_property
    def fitted(self) -> dict[str, Array]:
        """The data that the fit is given."""
        with self.model.placing_rejections():
            return self.model.fitted_data(self.values)

    @property
    def fingerprint(self) -> str:
        """A hash of the outcomes' values, whatever they are called. Empty if there are none."""
        outcomes = (real(self.values[name]).astype("<f4") for name in self.model.observed_as)
        parts = sorted(outcome.tobytes() for outcome in outcomes)
        return hashlib.sha256(b"".join(parts)).hexdigest() if parts else ""

    def evaluate(self, expression: Expression) -> Array | None:
        """The expression's value, or None if it depends on a parameter."""
        node = self.binder.rule(Statement(expression.place, "value", expression))
        return None if unknown_behind(node) else self.side.value(node)

    def _not_observed(self, name: str, unknown: str) -> Exception:
        model = self.model
        if model.generative.get(unknown, model.generative[name]).place.field == "response":
            columns = ", ".join(model.observed.names[:12]) if model.observed else ""
            advice = f" The observed data have {columns}." if columns else ""
            return Place("observed").error(
                f"`kind: {self.definition.kind}` needs the real values of `{unknown}`. Give them "
                f"as a column of `observed`, or by a statement of `data`.{advice}"
            )
        return self.model.use(name).place.error(
            f"The fit is given `{name}`, which depends on the parameter `{unknown}`. "
            "With real data, give it a fixed value."
        )

    def _check_defined(self, name: str, value: Array) -> None:
        place = self.model.generative[self.model.observed_as.get(name, name)].place
        is_outcome = name in self.model.observed_as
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


def real_data_of(definition: Definition, held_out_table: str | None = None) -> RealData:
    """The model of a fit, once what it derives has been confirmed.

    A check that can do with the program's `log_lik`, or predicts nothing, goes on without a
    response that cannot be derived.
    """
    try:
        data = RealData(model := real_data_model(definition, held_out_table=held_out_table))
        if model.derived:
            verify(model, data.fitted, data.values)
    except DefinitionError:
        if definition.response or definition.grids or definition.kind not in _NEED_NO_RESPONSE:
            raise
        model = real_data_model(definition, derives_response=False)
        has_log_lik = definition.log_lik or "log_lik" in model.outputs or definition.alternatives
        if definition.kind != "agreement" and not has_log_lik:
            raise
        return RealData(model)
    return data
