"""One side of one replicate: evaluates bound names when they are first needed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from qoicheck_core.binding import Given, Missing, Node, Rows, Rule, is_on_grid
from qoicheck_core.errors import DefinitionError
from qoicheck_core.grid_shapes import FittedShapes
from qoicheck_core.language.arrays import Array, VariesByDraw, constant, describe, shape_of
from qoicheck_core.language.evaluator import Lookup, draw, evaluate
from qoicheck_core.language.streams import stream
from qoicheck_core.language.syntax import Name


@dataclass(frozen=True)
class _Ragged:
    """A value whose shape differs between draws, such as `y[y > 0]` on a grid."""

    by_draw: list[Array]


class Side:
    """The prior side has one draw and is given nothing. The posterior side is given the fit."""

    def __init__(
        self, seed: int, replicate: int, draws: int = 1, given: Mapping[str, Array] | None = None
    ) -> None:
        self.draws = draws
        self.fitted = FittedShapes({}, None)
        self._stream = partial(stream, seed, replicate)
        self._given = given or {}
        self._values: dict[Node, Array | _Ragged] = {}

    def value(self, node: Node) -> Array:
        value = self._evaluated(node)
        if isinstance(value, _Ragged):
            assert isinstance(node, Rule)
            raise node.statement.place.error(
                f"The length of `{node.statement.name}` differs between draws. Summarise it."
            )
        return value

    def _evaluated(self, node: Node) -> Array | _Ragged:
        if node not in self._values:
            self._values[node] = self._evaluate(node)
        return self._values[node]

    def _evaluate(self, node: Node) -> Array | _Ragged:
        assert not isinstance(node, Missing), "the plan refuses what needs a missing name"
        if isinstance(node, Given):
            return self._given[node.name]
        if isinstance(node, Rows):
            return constant(node.grid.rows or self.fitted.rows or 1)
        inputs = {use: self._evaluated(source) for use, source in node.inputs.items()}

        def together(use: Name) -> Array:
            if isinstance(value := inputs[use], _Ragged):
                raise VariesByDraw
            return value

        def alone(i: int, use: Name) -> Array:
            if isinstance(value := inputs[use], _Ragged):
                return value.by_draw[i]
            return value[i : i + 1] if len(value) > 1 else value

        try:
            return self._run(node, together, self.draws)
        except VariesByDraw:
            values = [self._run(node, partial(alone, i), 1, str(i)) for i in range(self.draws)]
        return np.concatenate(values) if len(set(map(shape_of, values))) == 1 else _Ragged(values)

    def _run(self, rule: Rule, lookup: Lookup, draws: int, *substream: str) -> Array:
        statement = rule.statement
        shaping = self.fitted.shaping(statement, rule.grid)
        try:
            if statement.drawn:
                rng = self._stream(*rule.stream, *substream)
                value = draw(statement.expression, lookup, rng, draws, shaping.fill, shaping.resize)
            else:
                value = evaluate(statement.expression, lookup)
        except DefinitionError as error:
            raise _naming_the_grid(error, rule, lookup) from None
        return shaping.finish(value)


def _naming_the_grid(error: DefinitionError, rule: Rule, lookup: Lookup) -> DefinitionError:
    """A statement of the model is right for the data, so its fault on a grid lies with the grid."""
    if rule.grid is None or rule.statement in rule.grid.statements:
        return error
    shapes = {
        f"`{use}` is {describe(shape)}{'' if is_on_grid(source) else ', as in the data'}": None
        for use, source in rule.inputs.items()
        if (shape := shape_of(lookup(use)))
    }
    advice = f" There {'; '.join(shapes)}." if shapes else ""
    [problem] = error.problems
    message = f"On the grid `{rule.grid.name}`: {problem.message}{advice}"
    return DefinitionError(problem.changed(message=message))
