"""The tree that a statement parses to. Nodes compare by identity: each is one place in a text."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Protocol, runtime_checkable

from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place

VARIATE = "the variate"  # The name by which a `Law` is given it.


@dataclass(frozen=True, eq=False)
class Expression:
    place: Place

    def children(self) -> tuple[Expression, ...]:
        return ()


@dataclass(frozen=True, eq=False)
class Number(Expression):
    value: float


@dataclass(frozen=True, eq=False)
class Text(Expression):
    value: str


@dataclass(frozen=True, eq=False)
class Column(Expression):
    """A column of a file. Its values are read, and checked, only if something needs them."""

    read: Callable[[], Array]


@dataclass(frozen=True, eq=False)
class Name(Expression):
    name: str
    grid: str | None = None
    declared: str | None = None  # Its type in the Stan program, without any `array[...]`.

    def __str__(self) -> str:
        return f"{self.grid}.{self.name}" if self.grid else self.name


@dataclass(frozen=True, eq=False)
class Operation(Expression):
    """An operator on its operands. `[]` builds a vector, and `:` a range."""

    symbol: str
    operands: tuple[Expression, ...]

    def children(self) -> tuple[Expression, ...]:
        return self.operands


@dataclass(frozen=True, eq=False)
class Slice(Expression):
    """A range within an index. An end that is left out is that of the dimension."""

    first: Expression | None
    last: Expression | None

    def children(self) -> tuple[Expression, ...]:
        return tuple(end for end in (self.first, self.last) if end)


@dataclass(frozen=True, eq=False)
class Index(Expression):
    target: Expression
    indices: tuple[Expression, ...]

    def children(self) -> tuple[Expression, ...]:
        return self.target, *self.indices


@dataclass(frozen=True, eq=False)
class Part(Expression):
    """`s.linear` or `s.penalized`, of a smooth."""

    target: Expression
    name: str

    def children(self) -> tuple[Expression, ...]:
        return (self.target,)


@dataclass(frozen=True, eq=False)
class Grouping(Expression):
    """A column in `by=`, with the `levels` that the model gives it.

    They are the `order` or the `levels` of its `codes`, or the `size` of what it indexes.
    """

    target: Expression
    levels: Expression
    kind: Literal["order", "levels", "size"]

    def children(self) -> tuple[Expression, ...]:
        return self.target, self.levels


@dataclass(frozen=True, eq=False)
class Call(Expression):
    """A function or a distribution, with its arguments."""

    name: str
    arguments: tuple[Expression, ...]
    keywords: tuple[tuple[str, Expression], ...] = ()

    def children(self) -> tuple[Expression, ...]:
        return *self.arguments, *(value for _, value in self.keywords)


class Routine(Protocol):
    """A part of the Stan program, as a function of the named values that it reads."""

    def __call__(self, values: Mapping[str, Array]) -> Array: ...


class Sampling(Protocol):
    """A way to draw, given the named values that it reads."""

    def sample(self, values: Mapping[str, Array], rng: Generator, draws: int) -> Array: ...


@runtime_checkable
class Law(Sampling, Protocol):
    """A distribution that the Stan program states. Its densities are also given the variate."""

    def mean(self, values: Mapping[str, Array]) -> Array: ...

    def log_density(self, values: Mapping[str, Array]) -> Array:
        """What it adds to the program's log density, in all."""
        ...

    def pointwise(self, values: Mapping[str, Array]) -> Array:
        """The log density of each observation, for a weight of 1."""
        ...

    def weights(self, values: Mapping[str, Array]) -> Array:
        """How many times each observation counts."""
        ...


@dataclass(frozen=True, eq=False)
class Derived(Expression):
    """What the Stan program computes from the `inputs`, which it knows by those `names`.

    After a `~` it has a `law` instead. On a grid, the `learnt` names keep their fitted values.
    """

    names: tuple[str, ...]
    inputs: tuple[Expression, ...]
    routine: Routine | None = None
    law: Sampling | None = None
    learnt: frozenset[str] = frozenset()
    is_for_fitted_rows: bool = False  # Then no grid may compute it anew.

    def children(self) -> tuple[Expression, ...]:
        return self.inputs

    def reading(self, routine: Routine, variate: Name | None = None) -> Derived:
        """One of its law's functions, at a variate if that takes one."""
        names, inputs = ((VARIATE,), (variate,)) if variate else ((), ())
        return replace(
            self, names=self.names + names, inputs=self.inputs + inputs, routine=routine, law=None
        )


@dataclass(frozen=True, eq=False)
class Statement:
    """`name = expression`, or when `drawn`, `name ~ expression`."""

    place: Place
    name: str
    expression: Expression
    drawn: bool = False


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and everything within it, from left to right."""
    pending = [expression]
    while pending:
        yield (node := pending.pop())
        pending.extend(reversed(node.children()))


def names_in(expression: Expression) -> list[Name]:
    return [node for node in walk(expression) if isinstance(node, Name)]


def columns_in(by: Expression) -> tuple[Expression, ...]:
    """The columns that `[a, b]` or `cbind(a, b)` lists."""
    match by:
        case Operation(symbol="[]") | Call(name="cbind"):
            return by.children()
    return ()


def rewritten(statement: Statement, change: Callable[[Expression], Expression]) -> Statement:
    """A copy in which each node, from the leaves up, is what `change` makes of it."""

    def copy(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(copy, part))
        if not isinstance(part, Expression):
            return part
        return change(replace(part, **{f.name: copy(getattr(part, f.name)) for f in fields(part)}))

    return replace(statement, expression=copy(statement.expression))
