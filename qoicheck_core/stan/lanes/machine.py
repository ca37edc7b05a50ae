"""Executes statements. A branch splits the lanes, and a loop multiplies them where it can."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadParameter, BadValue, check_size, constant, flat
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.applied import Distribution
from qoicheck_core.stan.lanes import builtins
from qoicheck_core.stan.lanes.library import library
from qoicheck_core.stan.lanes.loops import are_independent, as_vectors
from qoicheck_core.stan.lanes.values import Lanes, Ragged, Value, Variable, uniform
from qoicheck_core.stan.syntax import densities, tree
from qoicheck_core.stan.syntax.types import INT, REAL, Unsized

RETURNED = "returned value"
type Functions = Mapping[str, Sequence[tree.Function]]
# Is shown a density's family, variate and arguments. What it gives stands for the density.
type Intercept = Callable[[Frame, str, Array, Sequence[Array]], Array | None]


class Visit(tree.Statement):
    """Hands the frame to the machine's `visitor`. `reads` is for the analysis of loops alone."""

    key: int
    reads: tuple[tree.Node, ...] = ()


def functions_of(program: tree.Tree) -> Functions:
    """The program's functions by name, with those of the library."""
    found: dict[str, list[tree.Function]] = {}
    for function in (*program.functions, *library()):
        if function.body:
            found.setdefault(function.name, []).append(function)
    return found


def normalised(name: str) -> str:
    return name.replace("_lup", "_lp")


def first_unknown(functions: Functions, *roots: tree.Node) -> str:
    """The first thing in them, or in the functions that they call, that cannot run in lanes."""
    pending, seen = [*roots], set()
    for node in (*tree.walk(root) for root in pending):
        match node:
            case tree.Jump(word):
                return f"`{word}`"
            case tree.Member() | tree.Container("(") | tree.Increment() | tree.Tilde():
                return "a tuple, or a function that adds to the target"
            case tree.Type(base) if base.startswith(("tuple", "complex")):
                return f"`{base}`"
            case tree.Call(name) if name not in seen and name not in ("reject", "print"):
                seen.add(name)
                pending += functions.get(normalised(name), ())
                family, suffix = densities.family_of(node)
                is_density = family in DISTRIBUTIONS and suffix != "rng"
                if not (normalised(name) in functions or is_density or builtins.is_builtin(name)):
                    return f"`{name}`"
    return ""


@dataclass(frozen=True)
class Machine:
    functions: Functions
    visitor: Callable[[int, Frame], None] = lambda *_: None
    intercept: Intercept | None = None
    rng: Generator | None = None

    def start(self, values: Mapping[str, Value]) -> Frame:
        """A frame with a lane for each draw of these values."""
        lanes = Lanes(max((len(value.array) for value in values.values()), default=1))
        return Frame(self, lanes, {n: Variable(v.array, v.kind, lanes) for n, v in values.items()})


@dataclass(frozen=True)
class Frame:
    """The variables in reach, in some lanes. Unless it `sums`, each element has a density."""

    machine: Machine
    lanes: Lanes
    variables: dict[str, Variable] = field(default_factory=dict)
    sums: bool = True

    def picking(self, origin: Array) -> Frame:
        return replace(self, lanes=self.lanes.picking(origin), variables=dict(self.variables))

    def having(self, **values: Value) -> Frame:
        own = {name: Variable(v.array, v.kind, self.lanes) for name, v in values.items()}
        return replace(self, variables=self.variables | own)

    def frozen(self) -> Frame:
        """A copy that later assignments do not change."""
        for variable in self.variables.values():
            variable.is_own = False
        return replace(self, variables={n: replace(v) for n, v in self.variables.items()})

    def run(self, statements: Sequence[tree.Statement]) -> Array | None:
        """Runs them. Gives which lanes have not returned, unless none has."""
        for position, statement in enumerate(statements):
            try:
                alive = self._execute(statement)
            except Ragged as ragged:
                groups = (ragged.key == key for key in np.unique(ragged.key))
                return self._split((group, statements[position:]) for group in groups)
            if alive is not None:
                rest = self._split([(alive, statements[position + 1 :])])
                return alive if rest is None else alive & rest
        return None

    def _split(self, branches: Iterable[tuple[Array, Sequence[tree.Statement]]]) -> Array | None:
        """Runs each list of statements in the lanes where its condition holds."""
        alive = np.ones(self.lanes.count, bool)
        for holds, statements in branches:
            if statements and holds.any():
                frame = self.having() if holds.all() else self.picking(np.flatnonzero(holds))
                if (left := frame.run(statements)) is not None:
                    alive[np.broadcast_to(holds, alive.shape)] = left
        return None if alive.all() else alive

    def _execute(self, statement: tree.Statement) -> Array | None:
        match statement:
            case tree.Declare(declared, name, value):
                shape = [max(uniform(self.value(size).array), 0) for size in declared.shape]
                empty = np.broadcast_to(np.nan, check_size((1, *shape)))
                variable = Variable(empty, Unsized.of(declared), self.lanes)
                if value:
                    variable.store(self.lanes, (), self.value(value).array, adds=False)
                self.variables[name] = variable
            case tree.Assign():
                self._assign(statement)
            case tree.Block(statements):
                return self.having().run(statements)
            case tree.If(condition, yes, no):
                holds = self.value(condition).array != 0
                return self._split([(holds, yes.statements), (~holds, no.statements if no else ())])
            case tree.For():
                return self._loop(statement)
            case tree.While():
                return self._while(statement)
            case tree.Return(value):
                if value:
                    self._give(self.value(value))
                return np.zeros(self.lanes.count, bool)
            case tree.Invoke(tree.Call("reject", parts)):
                words = (part.text.strip('"') for part in parts if isinstance(part, tree.Literal))
                raise BadParameter(f"The program rejects a value: {' '.join(words)}")
            case Visit(key):
                self.machine.visitor(key, self)
        return None

    def _assign(self, statement: tree.Assign) -> None:
        target, symbol, value = statement.target, statement.symbol, statement.value
        adds = symbol in ("+=", "-=")
        if symbol != "=" and not adds:
            value = tree.Binary(symbol[:-1], target, value)
        array, indices = self.value(value).array, tuple[tree.Expression, ...]()
        while isinstance(target, tree.Indexed):
            indices = target.indices + indices
            target = target.target
        assert isinstance(target, tree.Variable)
        variable = self.variables[target.name]
        places = [index.array for index in self._indices(variable, indices)]
        variable.store(self.lanes, places, -array if symbol == "-=" else array, adds=adds)

    def _give(self, value: Value) -> None:
        """Makes it what the function, or the conditional, gives in these lanes."""
        result = self.variables[RETURNED]
        if result.kind == _UNSET:
            result.array, result.kind = np.broadcast_to(np.nan, (1, *value.shape)), value.kind
        result.kind = value.kind if result.kind.base == "int" else result.kind
        result.store(self.lanes, (), value.array, adds=False)

    def _loop(self, loop: tree.For) -> Array | None:
        if not isinstance(loop.over, tree.Span):
            return self._over_elements(loop)
        assert loop.over.first and loop.over.last
        first, last = (self.value(end).array for end in (loop.over.first, loop.over.last))
        counts = np.maximum(last - first + 1, 0).astype(int)
        if not counts.any():
            return None
        if are_independent(loop):
            if (found := as_vectors(loop)) and len(counts) == 1:
                statement, names = found
                if all(self.variables[name].array.ndim == 2 for name in names):
                    each = Value(first[:, np.newaxis] + np.arange(counts[0]), Unsized("int", 1))
                    return self.having(**{loop.name: each}).run([statement])
            check_size((int(np.broadcast_to(counts, self.lanes.count).sum()),))
            frame = self.picking(origin := np.arange(self.lanes.count).repeat(counts))
            if len(counts) == 1:
                rounds = np.tile(np.arange(counts[0]) + first[0], self.lanes.count)
            else:
                rounds = np.arange(len(origin)) - (counts.cumsum() - counts - first)[origin]
            return frame.having(**{loop.name: Value(rounds, INT)}).run(loop.body.statements)
        alive = np.ones(1, bool)
        for step in range(counts.max()):
            frame = self.having(**{loop.name: Value(first + step, INT)})
            left = frame._split([(alive & (step < counts), loop.body.statements)])
            alive = alive if left is None else alive & left
        return None if alive.all() else alive

    def _over_elements(self, loop: tree.For) -> Array | None:
        whole = self.value(loop.over)
        if not whole.kind.arrays:
            whole = Value(flat(whole.array), Unsized("real", 1))
        count, name = tree.Literal(str(whole.shape[0])), f"each {loop.name}"
        kind = Unsized(whole.kind.base, whole.kind.arrays - 1)
        sizes = tuple(tree.Literal(str(size)) for size in whole.shape[1:])
        declared = tree.Type(kind.base, sizes[kind.arrays :], sizes[: kind.arrays])
        element = tree.Indexed(tree.Variable(f"all {loop.name}"), (tree.Variable(name),))
        body = tree.Block((tree.Declare(declared, loop.name, element), *loop.body.statements))
        counted = tree.For(name, tree.Span(tree.Literal("1"), count), body)
        return self.having(**{f"all {loop.name}": whole})._loop(counted)

    def _while(self, loop: tree.While) -> Array | None:
        alive, going = np.ones((2, self.lanes.count), bool)
        while going.any():
            going[going] = self.picking(np.flatnonzero(going)).value(loop.condition).array != 0
            if (left := self._split([(going, loop.body.statements)])) is not None:
                alive, going = alive & left, going & left
        return None if alive.all() else alive

    def value(self, node: tree.Expression) -> Value:
        match node:
            case tree.Literal(text):
                return Value(constant(float(text)), builtins.type_of(node) or REAL)
            case tree.Variable(name):
                return self.variables[name].whole(self.lanes)
            case tree.Unary(symbol, operand):
                return builtins.unary(symbol, self.value(operand))
            case tree.Binary("&&" | "||" as symbol, left, right):
                sure, other = tree.Literal(str(int(symbol == "||"))), _is_true(right)
                branches = (sure, other) if symbol == "||" else (other, sure)
                return self.value(tree.Conditional(left, *branches))
            case tree.Binary(symbol, left, right):
                return builtins.binary(symbol, self.value(left), self.value(right))
            case tree.Conditional(condition, yes, no):
                then, otherwise = (tree.Block((tree.Return(part),)) for part in (yes, no))
                return self._result([tree.If(condition, then, otherwise)])
            case tree.Container(bracket, items):
                return builtins.container(bracket, [*map(self.value, items)])
            case tree.Indexed():
                return self._indexed(node)
        assert isinstance(node, tree.Call)
        return self.call(normalised(node.name), [*map(self.value, node.arguments)])

    def _indexed(self, node: tree.Indexed) -> Value:
        if isinstance(node.target, tree.Variable):
            variable = self.variables[node.target.name]
        else:
            whole = self.value(node.target)
            variable = Variable(whole.array, whole.kind, self.lanes)
        indices = [*self._indices(variable, node.indices)]
        form = tree.Indexed(builtins.slots(1)[0], builtins.slots(len(indices), 1))
        kind = builtins.type_of(form, variable.kind, *(index.kind for index in indices))
        return Value(variable.part(self.lanes, [index.array for index in indices]), kind or REAL)

    def _indices(self, variable: Variable, nodes: Sequence[tree.Expression]) -> Iterator[Value]:
        for node, length in zip(nodes, variable.array.shape[1:], strict=False):
            if not isinstance(node, tree.Span):
                yield self.value(node)
                continue
            first = self.value(node.first).array if node.first else constant(1)
            last = self.value(node.last).array if node.last else constant(length)
            count = uniform(np.maximum(last - first + 1, 0))
            yield Value(first[:, np.newaxis] + np.arange(count), Unsized("int", 1))

    def call(self, name: str, values: Sequence[Value]) -> Value:
        if function := self._overload(name, values):
            return self._enter(function, values)
        family, suffix = densities.family_of(tree.Call(name))
        if family in DISTRIBUTIONS and suffix == "rng" and (rng := self.machine.rng):
            applied = Distribution(DISTRIBUTIONS[family], [value.array for value in values])
            return Value(applied.sample(rng, self.lanes.count), REAL)
        if family in DISTRIBUTIONS:
            variate, *arguments = (value.array for value in values)
            intercept = self.machine.intercept if suffix in ("lpdf", "lpmf") else None
            each = intercept(self, family, variate, arguments) if intercept else None
            if each is None:
                each = builtins.log_probability(family, suffix, variate, arguments)
            each = flat(each).sum(axis=1) if self.sums else each
            return Value(np.exp(each) if suffix == "cdf" else each, REAL)
        if builtins.is_builtin(name):
            return builtins.call(name, values)
        return self._by_element(name, values, is_summed=bool(family) and self.sums)

    def _overload(self, name: str, values: Sequence[Value]) -> tree.Function | None:
        def fits(argument: tree.Argument, value: Value, *, promoting: bool) -> bool:
            wanted, kind = Unsized.of(argument.type), value.kind
            return wanted == kind or (
                promoting and (wanted, kind.base) == (("real", kind.arrays), "int")
            )

        for promoting in (False, True):
            for function in self.machine.functions.get(name, ()):
                pairs = zip(function.arguments, values, strict=False)
                is_as_many = len(function.arguments) == len(values)
                if is_as_many and all(fits(*pair, promoting=promoting) for pair in pairs):
                    return function
        return None

    def _by_element(self, name: str, values: Sequence[Value], *, is_summed: bool) -> Value:
        """A function of numbers at each element of the vectors that it is given in their place."""
        for function in self.machine.functions.get(name, ()):
            wanted = (Unsized.of(argument.type).dimensions for argument in function.arguments)
            extra = [len(value.shape) - own for value, own in zip(values, wanted, strict=False)]
            lengths = {value.shape[0] for value, more in zip(values, extra, strict=False) if more}
            if len(function.arguments) == len(values) and {*extra} <= {0, 1} and len(lengths) <= 1:
                break
        else:
            raise BadValue(f"`{name}` does not take arguments of these shapes.")
        count = max(lengths, default=1)
        frame, each = self.by_element(count, values, extra)
        found = np.broadcast_to(frame._enter(function, each).array, frame.lanes.count)
        found = found.reshape(self.lanes.count, *lengths)
        if is_summed or not lengths:
            return Value(flat(found).sum(axis=1), REAL)
        return Value(found, Unsized("vector"))

    def by_element(
        self, count: int, values: Sequence[Value], are_split: Sequence[object]
    ) -> tuple[Frame, list[Value]]:
        """So many lanes for each of these, and the values in them: one element, or whole."""
        frame, each = self.picking(np.arange(self.lanes.count).repeat(count)), []
        for value, is_split in zip(values, are_split, strict=True):
            if is_split:
                array = np.broadcast_to(value.array, (self.lanes.count, *value.shape))
                kind = builtins.type_of(
                    tree.Indexed(builtins.slots(1)[0], builtins.slots(1, 1)), value.kind, INT
                )
                each.append(Value(array.reshape(frame.lanes.count, *value.shape[1:]), kind or REAL))
            else:
                each.append(Variable(value.array, value.kind, self.lanes).whole(frame.lanes))
        return frame, each

    def _enter(self, function: tree.Function, values: Sequence[Value]) -> Value:
        assert function.body
        pairs = zip(function.arguments, values, strict=True)
        given = {a.name: Value(value.array, Unsized.of(a.type)) for a, value in pairs}
        inside = Frame(self.machine, self.lanes).having(**given)
        return Value(inside._result(function.body.statements).array, Unsized.of(function.returns))

    def _result(self, statements: Sequence[tree.Statement]) -> Value:
        frame = self.having(**{RETURNED: Value(constant(np.nan), _UNSET)})
        frame.run(statements)
        return frame.variables[RETURNED].whole(self.lanes)


_UNSET = Unsized("void")


def _is_true(node: tree.Expression) -> tree.Expression:
    return tree.Binary("!=", node, tree.Literal("0"))
