"""One draw from the prior and its data set, and the two sides that are built from it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property

import numpy as np

from qoicheck_core.binding import known_when_fitting
from qoicheck_core.calibration.payloads import Values
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.errors import DefinitionError
from qoicheck_core.grid_shapes import FittedShapes
from qoicheck_core.language.arrays import Array, real, shape_of
from qoicheck_core.sides import Side
from qoicheck_core.stan.data import DataRejected, broken_bound, stan_data
from qoicheck_core.stan.engine import Sample
from qoicheck_core.statistics.ranks import thin

_EXTREME = 1e9


class Simulation:
    def __init__(self, plan: Plan, replicate: int) -> None:
        self.plan = plan
        self.replicate = replicate
        self.prior_side = Side(plan.definition.seed, replicate)
        self._values = {name: self.prior_side.value(node) for name, node in plan.model.items()}
        shapes = {name: shape_of(value) for name, value in self._values.items()}
        response = plan.names.block("response")
        outcomes = sorted(response, key=lambda s: (s.name not in plan.program.data, not s.drawn))
        rows = next((shapes[s.name][0] for s in outcomes if shapes[s.name]), None)
        self.prior_side.fitted = FittedShapes(shapes, rows)

    def _known(self) -> dict[str, Array]:
        return {name: self._values[name] for name in known_when_fitting(self.plan.names)}

    def _true_values(self) -> dict[str, Array]:
        """The names of `prior`, and the latent draws."""
        known = self._known()
        return {
            name: self._values[name]
            for name, statement in self.plan.names.model.items()
            if name not in known and (statement.drawn or statement.place.field == "prior")
        }

    def values(self) -> Values:
        """For download. The data have Stan's types if they can, ready to be fitted again."""
        data = {name: real(value)[0] for name, value in self._known().items()}
        with suppress(DefinitionError):
            data |= self.stan_data
        return Values(data, {name: real(value)[0] for name, value in self._true_values().items()})

    @cached_property
    def stan_data(self) -> dict[str, Array]:
        with self.placing_rejections():
            return stan_data(self.plan.program, self._values)

    @contextmanager
    def placing_rejections(self) -> Iterator[None]:
        """Points a value that Stan rejects back to the statement that made it."""
        try:
            yield
        except DataRejected as error:
            raise self.plan.names.model[error.name].place.error(str(error)) from None

    def extreme(self) -> str | None:
        """The first simulated value whose magnitude suggests that the prior is too wide."""
        for name, value in {**self._true_values(), **self._known()}.items():
            size = np.abs(real(value)).max(initial=0)
            if size > _EXTREME or 0 < size < 1 / _EXTREME:
                return f"`{name}` has a magnitude of {size:.2g}"
        return None

    def out_of_bounds(self) -> str | None:
        parameters = self.plan.program.parameters.values()
        return next(filter(None, (broken_bound(p, self._values) for p in parameters)), None)

    def draws(self, sample: Sample, wanted: int) -> dict[str, Array]:
        """Evenly spaced draws of the parameters, and of the other outputs that the check reads."""
        parameters = self.plan.program.parameters
        rows = sample.draws.reshape(-1, len(sample.columns))
        rows = rows[thin(len(rows), wanted)]
        draws = {}
        for name, declared in self.plan.names.outputs.items():
            if name not in parameters and name not in self.plan.read_from_fit:
                continue
            if (positions := sample.positions(name)) is not None:
                draws[name] = rows[:, positions]
            else:  # Stan writes no columns for an empty variable, so its shape is lost.
                shape = self.prior_side.fitted.shapes.get(name, ())
                shape = shape if 0 in shape else (0,) * len(declared.sizes)
                draws[name] = np.empty((wanted, *shape))
        return draws

    def posterior_side(self, draws: Mapping[str, Array], count: int) -> Side:
        """It is handed the draws, the fitted data and shapes, and no true value."""
        side = Side(self.plan.definition.seed, self.replicate, count, {**self._known(), **draws})
        side.fitted = self.prior_side.fitted
        return side
