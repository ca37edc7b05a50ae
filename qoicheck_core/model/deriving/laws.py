"""The distribution that the program gives one outcome or parameter, over all its sites."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue, lift, shape_of
from qoicheck_core.language.syntax import VARIATE
from qoicheck_core.model.deriving.cells import Cells, Reached
from qoicheck_core.model.deriving.code import FITTED, Code, Slice
from qoicheck_core.model.deriving.routines import started
from qoicheck_core.model.deriving.sites import Site
from qoicheck_core.stan.lanes.machine import Frame, Machine
from qoicheck_core.stan.lanes.values import uniform
from qoicheck_core.stan.syntax import tree

OBSERVED = "the observed values"  # The input that fills the elements which have no density.

type Values = Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class SiteLaw:
    """`feeds_back` if one element's distribution can depend on others, as in a time series.

    Its `indicator` is the variable that says which rows are censored, if there is one.
    """

    code: Code
    name: str
    sites: Mapping[int, Site]
    slice: Slice
    feeds_back: bool = False
    bounds: Mapping[str, tree.Expression] = frozendict()
    indicator: str = ""

    def sample(self, values: Values, rng: Generator, draws: int) -> Array:
        """An element is drawn again whenever its distribution changes, until none does."""
        x = self.blank(values, draws)
        drawn_at: list[Array] = []
        for _ in range(x[0].size + 2):
            all_cells, flat = self.cells(values, x), x.reshape(draws, -1).copy()
            now = (
                [cells.log_density(flat[cells.address]) for cells in all_cells] if drawn_at else []
            )
            stale = [~np.isclose(a, b, 0, 0, True) for a, b in zip(now, drawn_at, strict=True)]
            if drawn_at and not any(map(np.any, stale)):
                return x
            for i, cells in enumerate(all_cells):
                new = cells.sample(rng)
                if stale:
                    again = stale[i].reshape(*stale[i].shape, *[1] * cells.dimensions)
                    new = np.where(again, new, flat[cells.address])
                flat[cells.address] = new
            x = flat.reshape(x.shape)
            if not self.feeds_back:
                return x
            drawn_at = [cells.log_density(flat[cells.address]) for cells in all_cells] or [x[:0]]
        raise BadValue(f"The elements of `{self.name}` depend on each other in a circle.")

    def mean(self, values: Values) -> Array:
        if self.feeds_back:
            raise BadValue(
                f"`{self.name}` depends on its own earlier values. Average simulated ones."
            )
        x = self.blank(values, max(map(len, values.values()), default=1))
        flat = x.reshape(len(x), -1).copy()
        for cells in self.cells(values, x):
            flat[cells.address] = cells.mean()
        return flat.reshape(x.shape)

    def log_density(self, values: Values) -> Array:
        x = values[VARIATE]
        total = np.zeros(max(map(len, values.values())))
        for cells in self.cells(values, x):
            each = self._added(cells, x)
            each = np.where(weight := lift(cells.weight, each.ndim - 1), weight * each, 0)
            np.add.at(total, cells.draw, each.reshape(len(each), -1).sum(axis=1))
        return total

    def pointwise(self, values: Values) -> Array:
        x = values[VARIATE]
        return self._by_observation(values, lambda cells: self._added(cells, x))

    def weights(self, values: Values) -> Array:
        return self._by_observation(values, lambda cells: cells.weight)

    def blank(self, values: Values, draws: int) -> Array:
        """The variable before any of it is drawn."""
        frame = self._frame(values)
        shape = [uniform(frame.value(size).array) for size in self.code.types[self.name].shape]
        known = values.get(OBSERVED, np.ones(1))
        is_usable = [*shape_of(known)] == shape and not np.isnan(known).any()
        return np.broadcast_to(known if is_usable else 1.0, (draws, *shape))

    def cells(self, values: Values, x: Array) -> list[Cells]:
        """The sites as the program reaches them, if the variable is x."""
        found: list[Cells] = []

        def visit(key: int, reached: Frame) -> None:
            site = Reached(self.sites[key], reached, frame.lanes, shape_of(x), self._least, bounds)
            found.append(site.cells())

        frame = self._frame({**values, self.name: x}, visit)
        bounds = {side: frame.value(bound).array for side, bound in self.bounds.items()}
        frame.run(self.slice.statements)
        self._check_cover(found, x, is_observed=VARIATE in values or OBSERVED in values)
        return found

    def _frame(
        self, values: Values, visit: Callable[[int, Frame], None] = lambda *_: None
    ) -> Frame:
        own = {n: x for n, x in values.items() if n.removeprefix(FITTED) in self.code.types}
        return started(self.code, Machine(self.code.functions, visit), own)

    @cached_property
    def _least(self) -> int | None:
        declared = self.code.types[self.name]
        lower = declared.bounds.get("lower")
        if declared.base != "int":
            return None
        return int(lower.text) if isinstance(lower, tree.Literal) else 0

    def _check_cover(self, all_cells: list[Cells], x: Array, *, is_observed: bool) -> None:
        """Each element needs one density. An observed one may go without, and is then a given."""
        firsts = [
            np.broadcast_to(c.position, (len(c.draw), *c.position.shape[1:]))[c.draw == 0]
            for c in all_cells
        ]
        times = np.bincount(
            np.concatenate([np.empty(0, int), *(p.ravel() for p in firsts)]), minlength=x[0].size
        )
        if (times > 1).any():
            raise BadValue(f"An element of `{self.name}` has more than one density.")
        if x[0].size and (not times.any() or not (times.all() or is_observed)):
            part = "part of " if times.any() else ""
            raise BadValue(f"With these data, the program gives {part}`{self.name}` no density.")

    def _added(self, cells: Cells, x: Array) -> Array:
        """What the program adds for each of the cells, for a weight of 1."""
        if cells.censored is None:
            draw, position = cells.address
            found = cells.log_density(x.reshape(len(x), -1)[draw if len(x) > 1 else 0, position])
        else:
            found = cells.censored
        return np.broadcast_to(found, (len(cells.draw), *found.shape[1:]))

    def _by_observation(self, values: Values, f: Callable[[Cells], Array]) -> Array:
        """`f` of the cells, in the order of the variable. A vector counts at its first element."""
        x = values[VARIATE]
        found = np.zeros((max(map(len, values.values())), x[0].size))
        is_observation = np.zeros(x[0].size, bool)
        for cells in self.cells(values, x):
            position = cells.position
            for _ in range(cells.dimensions):
                position = position[..., 0]
            found[lift(cells.draw, position.ndim - 1), position] = lift(f(cells), position.ndim - 1)
            is_observation[position] = True
        return found[:, is_observation]
