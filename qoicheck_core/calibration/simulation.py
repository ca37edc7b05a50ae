"""One draw from the prior and its data set, and the two sides that are built from it."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from functools import cached_property

import numpy as np

from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.sources import Simulator, Uploads
from qoicheck_core.errors import DefinitionError, Place
from qoicheck_core.graph import Node
from qoicheck_core.grid_shapes import FittedShapes
from qoicheck_core.language.arrays import Array, describe, is_text, real, shape_of
from qoicheck_core.payloads import Values
from qoicheck_core.sides import Side
from qoicheck_core.stan.data import broken_bound

_EXTREME = 1e9


class Simulation:
    """`number` picks the random streams, or the uploaded data set. It evaluates as it is asked."""

    def __init__(self, plan: Plan, number: int, discarded: int = 0) -> None:
        self.plan = plan
        self.number = number
        self.discarded = discarded
        self._true_sides: dict[int, dict[Node, list[Array]]] = {}
        supplied: dict[str, Array] = {}
        attempt = (f"after {discarded} discarded",) * bool(discarded)
        self._side = Side(plan.definition.seed, number, 1, supplied, plan.constants, attempt)
        if isinstance(plan.source, Uploads):
            supplied |= plan.source.values(number)
        elif isinstance(plan.source, Simulator):
            inputs = {name: self._side.value(plan.model[name]) for name in plan.source.supply.takes}
            with self.placing_rejections():
                supplied |= plan.source.values(inputs, self.seed("simulator"))

    def seed(self, purpose: str) -> int:
        return int(self._side.stream(purpose).integers(1, 2**31))

    def is_discarded(self) -> bool:
        if self.plan.discard is None:
            return False
        condition = self._side.value(self.plan.discard)
        if condition.dtype != bool or condition.size != 1:
            found = describe(shape_of(condition)) if condition.dtype == bool else "not a comparison"
            advice = "Write it like `max(y) > 1000` or `any(y < 0)`."
            raise Place("discard_if").error(f"Expected one condition, but it is {found}. {advice}")
        return bool(condition.item())

    @cached_property
    def _values(self) -> dict[str, Array]:
        return {name: self._side.value(node) for name, node in self.plan.model.items()}

    @cached_property
    def prior_side(self) -> Side:
        shapes = {name: shape_of(value) for name, value in self._values.items()}
        response = self.plan.names.block("response")
        outcomes = sorted(
            response, key=lambda s: (s.name not in self.plan.program.data, not s.drawn)
        )
        rows = next((shapes[s.name][0] for s in outcomes if shapes[s.name]), None)
        self._side.fitted = FittedShapes(shapes, rows)
        return self._side

    def true_sides(self, times: int) -> dict[Node, list[Array]]:
        """The prior side of every pair, evaluated once."""
        if times not in self._true_sides:
            roots = (bound.prior for bound in self.plan.pairs)
            self._true_sides[times] = self.prior_side.simulated(roots, times)
        return self._true_sides[times]

    def _numbers(self, names: list[str]) -> dict[str, Array]:
        return {n: real(self._values[n]) for n in names if not is_text(self._values[n])}

    def values(self) -> Values:
        """For download. The data have Stan's types if they can, ready to be fitted again."""
        data = {name: value[0] for name, value in self._numbers(self.plan.known).items()}
        with suppress(DefinitionError):
            data |= self.stan_data
        return Values(data, {name: x[0] for name, x in self._numbers(self.plan.true).items()})

    @cached_property
    def stan_data(self) -> dict[str, Array]:
        with self.placing_rejections():
            return self.plan.names.fitted_data(self._values)

    def placing_rejections(self) -> AbstractContextManager[None]:
        return self.plan.names.placing_rejections()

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
        """It is handed the draws, the fitted data and shapes, and no true value."""
        given = {name: self._values[name] for name in self.plan.known}
        for name, value in draws.items():
            shape = self.prior_side.fitted.shapes.get(name, ())
            given[name] = np.empty((count, *shape)) if 0 in shape and not value.size else value
        side = Side(self.plan.definition.seed, self.number, count, given, self.plan.constants)
        side.fitted = self.prior_side.fitted
        return side
