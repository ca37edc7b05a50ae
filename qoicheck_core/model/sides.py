"""One side of one replicate: evaluates bound names when they are first needed.

Where all draws at once would need large arrays, it takes a few at a time.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.arrays import (
    OverBudget,
    Shape,
    VariesByDraw,
    budget,
    constant,
    shape_of,
)
from qoicheck_core.language.evaluator import Scope, draw, evaluate, expectation, with_levels
from qoicheck_core.language.labels import labels_of
from qoicheck_core.language.marks import along_draws
from qoicheck_core.language.signatures import is_expectation
from qoicheck_core.language.streams import stream
from qoicheck_core.language.syntax import Expression, Name
from qoicheck_core.model.graph import Given, Missing, Node, Rows, Rule, Spread, Varies
from qoicheck_core.model.grid_errors import naming_the_grid, refuse_absent_columns
from qoicheck_core.model.grids.shapes import FittedShapes, Shaping, lengths_of, spread

NUMBERS_AT_ONCE = 2**19

# Values that no replicate changes, with the data's shapes that a grid's were made for.
type Constants = dict[Node, tuple[FittedShapes | None, Array]]


@dataclass(frozen=True)
class _Ragged:
    """A value whose shape differs between draws, such as `y[y > 0]` on a grid."""

    by_draw: list[Array]


type _Parts = dict[Node, list[list[Array | _Ragged]]]  # By root, simulation and batch.


class Side:
    """The values of one side's nodes: at the one true draw, or at the draws of a fit.

    `purpose` tells its random streams from those of another try at the same replicate.
    """

    def __init__(
        self,
        seed: int,
        replicate: int,
        draws: int,
        given: Mapping[str, Array],
        constants: Constants,
        purpose: tuple[str, ...] = (),
    ) -> None:
        self.draws = draws
        self.given = given
        self.fitted = FittedShapes({}, None)
        self.stream = partial(stream, seed, replicate, *purpose)
        self.constants = constants
        self.shared: dict[Node, Array | _Ragged] = {}
        self.steady: dict[Rule, dict[Expression, Array]] = defaultdict(dict)
        self.lengths: dict[Rows, Shape] = {}
        self._largest, self._measured = 0.0, 0

    def at_draws(self, positions: Array, *purpose: str, repeats: int = 0) -> Side:
        """This side at some of its draws, or at one of them so many times.

        With a `purpose` its grids are simulated anew.
        """
        side = copy(self)
        side.draws, side.stream = repeats or len(positions), partial(self.stream, *purpose)
        side.given = {
            name: along_draws(lambda x: x[positions], value) if len(value) > 1 else value
            for name, value in self.given.items()
        }
        return side

    def largest_shared(self) -> float:
        """The largest magnitude so far among the values that all draws share."""
        for x in islice(self.shared.values(), self._measured, None):
            if isinstance(x, np.ndarray) and x.dtype == float:
                self._largest = max(self._largest, np.abs(x).max(initial=0))
        self._measured = len(self.shared)
        return self._largest

    def value(self, node: Node) -> Array:
        if node.varies <= Varies.BY_REPLICATE:
            return _whole(node, [_Batch(self, 0, 1).value(node)])
        return self.simulated([node], times=1)[node][0]

    def jointly(self, roots: Iterable[Node], within: range) -> dict[Node, Array]:
        """The nodes' values from one simulation of those draws, however large."""
        batch = _Batch(self, within.start, len(within))
        return {root: _whole(root, [batch.each_draw(root)]) for root in roots}

    def simulated(
        self, roots: Iterable[Node], times: int, within: range | None = None
    ) -> dict[Node, list[Array]]:
        """Each value, and for one that a grid simulates, as many as `times` at the same draws.

        How many draws a root takes at once depends on it alone, and so do its random numbers.
        """
        found: dict[Node, list[Array]] = {}
        within = within or range(self.draws)
        pending = {len(within): list(dict.fromkeys(roots))}
        while pending:
            size = max(pending)
            parts: _Parts = {
                root: [[] for _ in range(times if root.varies == Varies.BY_SIMULATION else 1)]
                for root in pending.pop(size)
            }
            for start in within[::size]:
                batch = _Batch(self, start, min(size, within.stop - start))
                for root, fewer in self._add(batch, parts, size).items():
                    pending.setdefault(fewer, []).append(root)
            found |= {root: [_whole(root, run) for run in runs] for root, runs in parts.items()}
        return found

    def _add(self, batch: _Batch, parts: _Parts, size: int) -> dict[Node, int]:
        """Removes the roots that need smaller batches, and returns the size for each."""
        smaller = {}
        for time in range(max(map(len, parts.values()), default=0)):
            batch.simulate_again(time)
            for root, runs in list(parts.items()):
                try:
                    with budget(NUMBERS_AT_ONCE if size > 1 else math.inf):
                        if time < len(runs):
                            runs[time].append(batch.each_draw(root))
                except OverBudget as over:
                    fitting = max(1, size * NUMBERS_AT_ONCE // over.needed)
                    smaller[root] = 2 ** (fitting.bit_length() - 1)
                    del parts[root]
        return smaller


class _Batch:
    """Some of a side's draws."""

    def __init__(self, side: Side, start: int, count: int) -> None:
        self._side = side
        self._start = start
        self._count = count
        self._time = 0
        self._values: dict[Node, Array | _Ragged] = {}

    def simulate_again(self, time: int) -> None:
        self._time = time
        self._values = {n: v for n, v in self._values.items() if n.varies < Varies.BY_SIMULATION}

    def each_draw(self, node: Node) -> Array | _Ragged:
        if isinstance(value := self.value(node), _Ragged) or len(value) == self._count:
            return value
        return along_draws(lambda x: np.broadcast_to(x, (self._count, *shape_of(x))), value)

    def value(self, node: Node) -> Array | _Ragged:
        if node.varies > Varies.BY_REPLICATE:
            if node not in self._values:
                self._values[node] = self._evaluate(node)
            return self._values[node]
        if node not in self._side.shared:
            with budget(math.inf):
                never = node.varies == Varies.NEVER
                self._side.shared[node] = self._constant(node) if never else self._evaluate(node)
        return self._side.shared[node]

    def _constant(self, node: Node) -> Array:
        side = self._side
        fitted, value = side.constants.get(node, (None, None))
        if value is None or fitted not in (None, side.fitted):
            value = _whole(node, [self._evaluate(node)])
            side.constants[node] = (side.fitted if side.fitted.shapes else None), value
        return value

    def _evaluate(self, node: Node) -> Array | _Ragged:
        assert not isinstance(node, Missing), "the plan refuses what needs a missing name"
        if isinstance(node, Given):
            value = self._side.given[node.name]
            return value[self._start : self._start + self._count] if len(value) > 1 else value
        if isinstance(node, Rows):
            return constant(self._rows(node) or self._side.fitted.rows or 1)
        if isinstance(node, Spread):
            vector = _whole(node.source, [self.value(node.source)])
            return spread(vector, node.source.statement, self._lengths(node.rows), node.axis)
        return self._follow(node)

    def _lengths(self, rows: Rows) -> Shape:
        if rows not in self._side.lengths:
            first = _Batch(self._side, 0, 1)
            with budget(math.inf):
                vectors = [_whole(rule, [first.value(rule)]) for rule in rows.crossed]
            self._side.lengths[rows] = lengths_of(rows.grid, vectors)
        return self._side.lengths[rows]

    def _rows(self, rows: Rows) -> int | None:
        return math.prod(self._lengths(rows)) if rows.grid.is_tabular else rows.grid.rows

    def _follow(self, rule: Rule) -> Array | _Ragged:
        inputs, fitted = (
            {use: self.value(source) for use, source in bound.items()}
            for bound in (rule.inputs, rule.fitted)
        )

        def scope(position: int | None) -> Scope:
            learnt = Scope(partial(_look_up, fitted, position)) if fitted else None
            steady = rule.steady if self._count < self._side.draws else ()
            lookup = partial(_look_up, inputs, position)
            return Scope(lookup, learnt, steady, self._side.steady[rule])

        draws = self._count if rule.varies > Varies.BY_REPLICATE else 1
        try:
            return self._run(rule, scope(None), draws)
        except VariesByDraw:
            return _joined([self._run(rule, scope(i), 1, str(i)) for i in range(draws)])

    def _run(self, rule: Rule, scope: Scope, draws: int, *substream: str) -> Array:
        statement, fitted = rule.statement, self._side.fitted
        shaping = Shaping(statement)
        if rule.rows:
            shaping = fitted.shaping(statement, rule.rows.grid, self._rows(rule.rows))
            refuse_absent_columns(rule, fitted)
        try:
            if statement.drawn:
                is_again = rule.side_draws and (self._start or self._time)
                again = [f"from {self._start}, time {self._time}"] if is_again else []
                rng = self._side.stream(*rule.stream, *substream, *again)
                value = draw(statement.expression, scope, rng, draws, shaping.fill, shaping.resize)
                value = with_levels(value, statement.expression, scope)
            elif is_expectation(statement.expression):
                value = expectation(statement.expression, scope, shaping.resize)
            else:
                value = evaluate(statement.expression, scope)
        except DefinitionError as error:
            raise naming_the_grid(error, rule, scope.lookup) from None
        return shaping.finish(value, is_covariate=rule.is_covariate)


def _look_up(values: Mapping[Name, Array | _Ragged], position: int | None, use: Name) -> Array:
    """A name's value for all draws, or for the one at a position."""
    if isinstance(value := values[use], _Ragged):
        if position is None:
            raise VariesByDraw
        return value.by_draw[position]
    if position is None or len(value) == 1:
        return value
    return along_draws(lambda x: x[position : position + 1], value)


def _joined(parts: list[Array]) -> Array | _Ragged:
    if len(parts) == 1:
        return parts[0]
    if len({(shape_of(part), labels_of(part)) for part in parts}) > 1:
        return _Ragged(parts)
    return along_draws(lambda *each: np.concatenate(each), *parts)


def _whole(node: Node, parts: list[Array | _Ragged]) -> Array:
    arrays = [part for part in parts if not isinstance(part, _Ragged)]
    if len(arrays) == len(parts) and not isinstance(value := _joined(arrays), _Ragged):
        return value
    assert isinstance(node, Rule)
    raise node.statement.place.error(
        f"The length of `{node.statement.name}` differs between draws, or its labels do. "
        "Summarise it."
    )
