"""One draw from the prior and its data set, and the two sides that are built from it."""

from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, OutOfRange, Place
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.language.arrays import describe, is_text, real, shape_of
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.overflow import Overflow, tolerating
from qoicheck_core.language.syntax import Call, names_in
from qoicheck_core.model.deriving.rows import check_rows
from qoicheck_core.model.deriving.verifying import refuse_unsimulated, verify
from qoicheck_core.model.graph import Node, Rule, reachable
from qoicheck_core.model.grids.shapes import FittedShapes
from qoicheck_core.model.sides import Side
from qoicheck_core.records.payloads import Values
from qoicheck_core.stan.data import broken_bound

_EXTREME = 1e9
_STAND_IN = 1e100  # For a value that overflowed. Its cube is finite.
_TOO_WIDE = "The prior is too wide: narrow it, in the model too, or give `discard_if`."


class Simulation:
    """A data set and its true values. `number` picks the random streams, or the upload."""

    def __init__(self, plan: Plan, number: int, discarded: int = 0) -> None:
        self.plan = plan
        self.number = number
        self.discarded = discarded
        self._true_sides: dict[int, dict[Node, list[Array]]] = {}
        supplied: dict[str, Array] = {}
        attempt = (f"after {discarded} discarded",) if discarded else ()
        self._new_side = partial(
            Side, plan.definition.seed, number, 1, supplied, plan.constants, attempt
        )
        self._side = self._new_side()
        inputs = {name: self._side.value(plan.nodes[name]) for name in plan.source.supply.takes}
        with plan.model.placing_rejections():
            supplied |= plan.source.values(number, inputs, self.seed("simulator"))

    def seed(self, purpose: str) -> int:
        return int(self._side.stream(purpose).integers(1, 2**31))

    def is_discarded(self) -> bool:
        if self.plan.discard is None:
            return False
        with suppress(OutOfRange):
            if self._holds(self._side):
                return True
            if not self._overflowed_data(self._side):
                return False
        return self._holds_after_overflow()

    def _holds_after_overflow(self) -> bool:
        """Whether `discard_if` holds as the data are, or with huge numbers for infinite ones.

        Otherwise one infinity would make `sd(y)` NaN, and one NaN `max(y)`, and neither exceed
        anything. Both tests read only the data.
        """
        side, finite = self._new_side(), self._new_side()
        with tolerating(Overflow()):
            if self._holds(side):
                return True
            for node, x in self._overflowed_data(side).items():
                finite.shared[node] = np.nan_to_num(x, nan=_STAND_IN).clip(-_STAND_IN, _STAND_IN)
            return self._holds(finite)

    def _overflowed_data(self, side: Side) -> dict[Node, Array]:
        """The drawn data that the side has evaluated, where they are not all finite."""
        nodes = (self.plan.nodes[name] for name in self.plan.known)
        drawn = {n: side.value(n) for n in nodes if n in side.shared and _is_drawn(n)}
        return {n: x for n, x in drawn.items() if not (is_text(x) or np.isfinite(x).all())}

    def _holds(self, side: Side) -> bool:
        assert self.plan.discard
        condition = side.value(self.plan.discard)
        if condition.dtype != bool or condition.size != 1:
            found = describe(shape_of(condition)) if condition.dtype == bool else "not a comparison"
            advice = "Write it like `max(y) > 1000` or `any(y < 0)`."
            raise Place("discard_if").error(f"Expected one condition, but it is {found}. {advice}")
        return bool(condition.item())

    @cached_property
    def _values(self) -> dict[str, Array]:
        values = {}
        for name, node in self.plan.nodes.items():
            try:
                values[name] = self._side.value(node)
            except OutOfRange as error:
                raise error.saying(_TOO_WIDE) if self._has_overflowed(node) else error from None
        return values

    def _has_overflowed(self, node: Node) -> bool:
        """Whether the refusal of a node is of a parameter that a draw has pushed to its limit."""
        with suppress(DefinitionError), tolerating(overflow := Overflow()):
            self._new_side().value(node)
            return any(_varies(rule, overflow.parameters) for rule in reachable([node]))
        return False

    @cached_property
    def prior_side(self) -> Side:
        shapes = {name: shape_of(value) for name, value in self._values.items()}
        response = self.plan.model.block("response")
        outcomes = sorted(
            response, key=lambda s: (s.name not in self.plan.program.data, not s.drawn)
        )
        rows = next((shapes[s.name][0] for s in outcomes if shapes[s.name]), None)
        self._side.fitted = FittedShapes(shapes, rows)
        return self._side

    def true_sides(self, times: int) -> dict[Node, list[Array]]:
        """The prior side of every pair, and where it can be had, that of its own ranks."""
        if times not in self._true_sides:
            roots = [bound.prior for bound in self.plan.pairs]
            own = [bound.paired.own.prior for bound in self.plan.pairs if bound.paired]
            try:
                self._true_sides[times] = self.prior_side.simulated([*roots, *own], times)
            except DefinitionError:
                self._true_sides[times] = self.prior_side.simulated(roots, times)
        return self._true_sides[times]

    def _numbers(self, names: list[str]) -> dict[str, Array]:
        return {n: real(self._values[n]) for n in names if not is_text(self._values[n])}

    def values(self) -> Values:
        """The data and true values, for download. The data have Stan's types if they can."""
        data = {name: value[0] for name, value in self._numbers(self.plan.known).items()}
        with suppress(DefinitionError):
            data |= self.stan_data
        return Values(data, {name: x[0] for name, x in self._numbers(self.plan.true).items()})

    @cached_property
    def stan_data(self) -> dict[str, Array]:
        drawn = [name for name in self.plan.known if _is_drawn(self.plan.nodes[name])]
        for name, value in self._numbers(drawn).items():
            if np.isinf(value).any():
                place = self.plan.model.generative[name].place
                raise place.error(f"`{name}` overflows to infinity. {_TOO_WIDE}", OutOfRange)
        try:
            with self.plan.model.placing_rejections():
                return self.plan.model.fitted_data(self._values)
        except DefinitionError as error:
            raise error.saying(_TOO_WIDE) if self._has_huge_counts(drawn) else error from None

    def _has_huge_counts(self, drawn: Iterable[str]) -> bool:
        data = self.plan.program.data
        counts = self._numbers([n for n in drawn if n in data and data[n].type.base == "int"])
        return any((np.abs(x) >= 2**31).any() for x in counts.values())

    def verify(self) -> None:
        """Confirms on this data set what was derived from the program."""
        model, data = self.plan.model, self.stan_data
        refuse_unsimulated(model, self._values)
        check_rows(model, self._values.__getitem__)
        verify(model, data, {name: self._values[name] for name in self.plan.known})

    def extreme(self) -> str | None:
        """The first simulated value whose magnitude suggests that the prior is too wide."""
        for name, value in self._numbers(self.plan.true + self.plan.known).items():
            size = np.abs(value).max(initial=0)
            if size > _EXTREME or 0 < size < 1 / _EXTREME:
                return f"`{name}` has a magnitude of {size:.2g}"
        return None

    def out_of_bounds(self) -> str | None:
        parameters = self.plan.program.parameters.values()
        return next(filter(None, (broken_bound(p, self._values) for p in parameters)), None)

    def posterior_side(self, draws: Mapping[str, Array], count: int) -> Side:
        """The side that is given the draws, the fitted data and shapes, and no true value."""
        given = {name: self._values[name] for name in self.plan.known}
        for name, value in draws.items():
            shape = self.prior_side.fitted.shapes.get(name, ())
            given[name] = np.empty((count, *shape)) if 0 in shape and not value.size else value
        side = Side(self.plan.definition.seed, self.number, count, given, self.plan.constants)
        side.fitted = self.prior_side.fitted
        return side


def _is_drawn(node: Node) -> bool:
    return isinstance(node, Rule) and node.statement.drawn


def _varies(node: Node, parameters: Container[str]) -> bool:
    """Whether it is drawn with one of these parameters, and an earlier draw decides that."""
    if not isinstance(node, Rule) or not isinstance(call := node.statement.expression, Call):
        return False
    family = DISTRIBUTIONS.get(call.name)
    given = zip(family.parameters if family else (), call.arguments, strict=False)
    suspects = [x for name, x in given if name in parameters]
    if "lower" in parameters or "upper" in parameters:
        suspects = [call]
    sources = (node.inputs[use] for x in suspects for use in names_in(x))
    return any(map(_is_drawn, reachable(sources)))
