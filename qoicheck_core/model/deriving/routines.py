"""A slice of the program as a function of its inputs: in lanes, or else by stanli's interpreter."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.arrays import BadValue, describe, shape_of
from qoicheck_core.model.deriving.code import FITTED, Code, Slice
from qoicheck_core.stan.data import DataRejected, to_json
from qoicheck_core.stan.lanes.machine import Frame, Machine, first_unknown
from qoicheck_core.stan.lanes.values import Value
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.summands import Summands
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.syntax.types import Unsized
from qoicheck_core.stan.witness.interpreted import unconstrained


def started(code: Code, machine: Machine, values: Mapping[str, Array]) -> Frame:
    """A frame with those inputs, each in its declared shape where R has left that out."""
    given = {name: Value(x, code.kind(name)) for name, x in values.items()}
    for name, value in given.items():
        if not value.array.size and len(value.shape) != value.kind.dimensions:
            given[name] = replace(value, array=np.empty((1, *[0] * value.kind.dimensions)))
        elif len(value.shape) != value.kind.dimensions:
            declared = printed(code.types[name.removeprefix(FITTED)])
            raise BadValue(
                f"`{name}` is {describe(value.shape)}, but the program has `{declared}`."
            )
        for size, length in zip(_sizes_of_data(code, name), given[name].shape, strict=False):
            if size in values and value.array.size and (values[size] != length).any():
                raise BadValue(
                    f"`{name}` is {describe(value.shape)}, but `{size}` is {values[size][0]:g}. "
                    "A grid with rows of its own must set each covariate."
                )
    return machine.start(given)


def _sizes_of_data(code: Code, name: str) -> list[str]:
    is_data = name in code.types and code.is_data(name)
    return [*map(printed, code.types[name].shape)] if is_data else []


@dataclass(frozen=True, eq=False)
class Computed:
    """The value of one of the program's variables."""

    code: Code
    name: str
    slice: Slice

    @cached_property
    def in_lanes(self) -> bool:
        return not first_unknown(self.code.functions, *self.slice.statements)

    def __call__(self, values: Mapping[str, Array]) -> Array:
        if not self.in_lanes:
            return self._by_stan(values)
        frame = started(self.code, Machine(self.code.functions), values)
        frame.run(self.slice.statements)
        return frame.variables[self.name].array

    def _by_stan(self, values: Mapping[str, Array]) -> Array:
        """Runs it as the transformed parameters of a program whose parameters are its inputs."""
        code, count = self.code, max(map(len, values.values()), default=1)
        random = {name for name in values if not code.is_data(name)}
        if any(len(x) > 1 for name, x in values.items() if name not in random):
            each = ({n: x[[i % len(x)]] for n, x in values.items()} for i in range(count))
            return np.concatenate([*map(self._by_stan, each)])
        declared = tuple(
            (name, _sized(code.kind(name), x), name in random) for name, x in values.items()
        )
        data = {
            n: x[0].astype(int) if code.kind(n).base == "int" else x[0]
            for n, x in values.items()
            if n not in random
        }
        points = {n: np.broadcast_to(values[n], (count, *shape_of(values[n]))) for n in random}
        try:
            summands = Summands(_program(self, declared), to_json(data))
            return summands.at(points | {_IDLE: np.zeros(count)})[1][_RESULT]
        except (DefinitionError, DataRejected) as error:
            raise BadValue(f"Stan could not compute `{self.name}`: {error}") from None


@dataclass(frozen=True, eq=False)
class Expressed:
    """The value of an expression."""

    code: Code
    expression: tree.Expression

    def __call__(self, values: Mapping[str, Array]) -> Array:
        return started(self.code, Machine(self.code.functions), values).value(self.expression).array


_IDLE, _RESULT = "qoicheck_idle", "qoicheck_result"


def _sized(kind: Unsized, value: Array) -> tree.Type:
    sizes = tuple(tree.Literal(str(size)) for size in shape_of(value))
    return tree.Type(kind.base, sizes[kind.arrays :], sizes[: kind.arrays])


@lru_cache(maxsize=16)
def _program(computed: Computed, declared: tuple[tuple[str, tree.Type, bool], ...]) -> Program:
    def block(*, random: bool) -> tuple[tree.Statement, ...]:
        return tuple(
            tree.Declare(kind, name) for name, kind, varies in declared if varies == random
        )

    code, name = computed.code, computed.name
    statements = tuple(tree.rewritten(s, unconstrained) for s in computed.slice.statements)
    kind = tree.rewritten(code.types[name], unconstrained)
    kind = replace(kind, base="real") if kind.base == "int" else kind
    result = (
        tree.Declare(kind, _RESULT),
        tree.Assign(tree.Variable(_RESULT), "=", tree.Variable(name)),
    )
    before: tuple[tree.Statement, ...]
    after: tuple[tree.Statement, ...]
    if not code.is_data(name):
        before, after = (), (result[0], tree.Block((*statements, result[1])))
    else:
        before, after = statements, result
    parameters = tree.Block((*block(random=True), tree.Declare(tree.Type("real"), _IDLE)))
    parts = tree.Block(block(random=False)), tree.Block(before), parameters, tree.Block(after)
    return Program(printed(tree.Tree(code.program.tree.functions, *parts)))
