"""A fit's predictions: any name at the observed outcomes, or at replicated ones."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.language.arrays import describe, real, shape_of, size_of
from qoicheck_core.language.distributions.overflow import Overflow, tolerating
from qoicheck_core.language.labels import labels_of
from qoicheck_core.language.marks import along_draws
from qoicheck_core.language.syntax import Name
from qoicheck_core.model.binding import Binder
from qoicheck_core.model.deriving.rows import check_rows
from qoicheck_core.model.graph import Given, Node, Rule, Varies, first_missing, reachable
from qoicheck_core.model.grids.grid import REPLICATED
from qoicheck_core.model.grids.shapes import FittedShapes
from qoicheck_core.model.row_axes import row_counts
from qoicheck_core.model.sides import NUMBERS_AT_ONCE, Side
from qoicheck_core.model.validation.grids import check_grids
from qoicheck_core.stan.syntax.tree import variables_in


class Predictions:
    """Real data with draws. If rows are held out, it predicts those.

    Validation's rough draws are not `is_fit`.
    """

    def __init__(
        self, data: RealData, draws: Mapping[str, Array], number: int, *, is_fit: bool = True
    ) -> None:
        self.is_fit = is_fit
        self.data, self.model, self.draws = data, data.model, draws
        self.count = len(next(iter(draws.values())))
        self.overflow = Overflow(
            happened=data.from_prior and not all(np.isfinite(x).all() for x in draws.values())
        )
        model = self.model
        # Stan's `mu` may not be the response's, and a statistic must be one function of both.
        own = [
            s.name for s in model.statements.values() if not s.drawn and s.place.field != "prior"
        ]
        self.binder = Binder(
            model, "posterior", [n for n in model.outputs if n in own or n not in draws]
        )
        self._replicated = data.held_out or REPLICATED
        # It has the same name, and so the same draws of what `holdout.set` draws.
        self._observed = data.held_out and replace(data.held_out, observes=True)
        self.side = Side(data.definition.seed, number, self.count, {**data.values, **draws}, {})
        self._find_shapes()
        check_rows(model, cache(self._in_the_data), holds_out=data.held_out is not None)
        check_grids(
            model, self.binder, [self.replicated(data.model.use(q)) for q in model.quantities]
        )

    def replicated(self, use: Name) -> Node:
        return self._usable(self.binder.on(self._replicated, use))

    def observed(self, use: Name) -> Node:
        if self._observed:
            return self._usable(self.binder.on(self._observed, use))
        return self.binder.bind(use)

    def first(self, node: Node) -> Array:
        """The node's value at one draw, which cannot tell a mistake from an overflow."""
        require(node)
        with self._tolerating(Overflow(happened=True)):
            return self.side.simulated([node], 1, range(1))[node][0]

    def batches(
        self, nodes: Sequence[Node], twice: int = 0
    ) -> Iterator[tuple[range, dict[Node, list[Array]]]]:
        """The nodes' values, a few draws at a time. About `twice` draws are simulated twice."""
        require(*nodes)
        for start in range(0, self.count, self._at_once):
            within = range(start, min(start + self._at_once, self.count))
            with self._tolerating(self.overflow):
                values = self.side.simulated(nodes, 1 + (start < twice), within)
            yield within, values

    def whole(self, nodes: Mapping[Node, Name], twice: int = 0) -> dict[Node, list[Array]]:
        """The nodes' values at all the draws. A second simulation may have fewer."""
        room = 2 * limits.STATISTICS
        for node, use in nodes.items():
            if (room := room - size_of(self.first(node))) < 0:
                raise use.place.error(
                    f"`{use}` has {size_of(self.first(node)):,} elements, and the quantities may "
                    f"have {limits.STATISTICS:,} in all. Summarise it."
                )
        parts: dict[Node, tuple[list[Array], list[Array]]] = {node: ([], []) for node in nodes}
        for _, values in self.batches(list(nodes), twice) if nodes else ():
            for node, runs in values.items():
                for run, value in zip(parts[node], runs, strict=False):
                    run.append(value)
        return {n: [_joined(run, nodes[n]) for run in runs if run] for n, runs in parts.items()}

    def outcome(self, name: str) -> tuple[Array | None, Node]:
        """An outcome's observed value, if it has one, and the node of its replicates."""
        use = self.model.use(name)
        node = self.replicated(use)
        if name not in self.model.observed_as:
            return None, node
        observed = real(self.first(self.observed(use)))[0]
        if (shape := shape_of(self.first(node))) != observed.shape:
            raise use.place.error(
                f"`{name}` is {describe(shape)} here, but {describe(observed.shape)} in the data."
            )
        return np.asarray(observed), node

    def _in_the_data(self, name: str) -> Array:
        """Its value at the first draw. An outcome that is not observed is simulated."""
        node = self.binder.bind(use := self.model.use(name))
        return self.first(self.binder.on(REPLICATED, use) if first_missing(node) else node)

    def _tolerating(self, overflow: Overflow) -> AbstractContextManager[None]:
        """Lets numbers overflow if the draws are the prior's, since that is a finding."""
        return tolerating(overflow) if self.data.from_prior else nullcontext()

    def _find_shapes(self) -> None:
        model, side = self.model, self.side
        shapes = {name: shape_of(value) for name, value in side.given.items()}
        rows = next((shapes[n][0] for n in model.outcomes if shapes.get(n)), None)
        side.fitted = FittedShapes(dict(shapes), rows)
        for statement in model.block("response"):
            node = self.binder.on(REPLICATED, self.model.use(statement.name))
            if statement.name not in shapes and not first_missing(node):
                shapes[statement.name] = shape_of(self.first(node))
        rows = next((shapes[n][0] for n in model.outcomes if shapes.get(n)), None)
        side.fitted = FittedShapes(shapes, rows)
        widest = max(
            (math.prod(shapes.get(s.name, ())) for s in model.block("response")), default=1
        )
        held = 0 if self.data.held_rows is None else len(self.data.held_rows)
        self._at_once = max(1, NUMBERS_AT_ONCE // max(widest, rows or 1, held, 1))

    def _usable(self, node: Node) -> Node:
        """The node, unless it reads on held-out rows what the fit gives for each fitted row."""
        held_out, counts = self.data.held_out, row_counts(self.model)
        for rule in reachable([node]) if held_out else ():
            on_it = isinstance(rule, Rule) and rule.rows and rule.rows.grid.is_data
            for use, source in rule.inputs.items() if on_it and isinstance(rule, Rule) else ():
                declared = self.model.outputs.get(use.name)
                from_fit = isinstance(source, Given) and source.varies == Varies.BY_DRAW
                if from_fit and declared and counts & variables_in(*declared.type.shape):
                    raise use.place.error(
                        f"The fit gives `{use}` for each fitted row, but not for the held-out "
                        "rows. Give it a statement in `response`."
                    )
        return node


def require(*nodes: Node) -> None:
    if missing := first_missing(*nodes):
        raise missing.use.place.error(f"{missing.reason}.")


def _joined(parts: list[Array], use: Name) -> Array:
    if len({(shape_of(part), labels_of(part)) for part in parts}) > 1:
        raise use.place.error(f"The length of `{use}` differs between draws. Summarise it.")
    if parts[0].dtype == object:
        raise use.place.error(f"`{use}` is text, and a statistic must be a number.")
    return real(along_draws(lambda *each: np.concatenate(each), *parts))
