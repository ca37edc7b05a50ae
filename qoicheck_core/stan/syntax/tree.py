"""The nodes of a Stan program. Two are equal if they say the same, wherever they stand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self, dataclass_transform

# Of the binary operators, loosest first. The signs and `!` bind between the last two levels.
_LEVELS = "||", "&&", "== !=", "< <= > >=", "+ -", "* / % .* ./", "%/% \\", "", "^ .^"
PRECEDENCE = frozendict({s: n for n, level in enumerate(_LEVELS, start=1) for s in level.split()})
UNARY = PRECEDENCE["^"] - 1

_SQUARE = "cov_matrix", "corr_matrix", "cholesky_factor_corr", "cholesky_factor_cov"
_VECTORS = "simplex", "ordered", "positive_ordered", "unit_vector", "sum_to_zero_vector"
_MATRICES = *_SQUARE, "sum_to_zero_matrix", "row_stochastic_matrix", "column_stochastic_matrix"


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
@dataclass(frozen=True)
class Node:
    """A part of a program. `at` is its offset in the code, or 0 if it was made by a rewrite."""

    at: int = field(default=0, compare=False, repr=False, kw_only=True)

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    def children(self) -> list[Node]:
        parts = (part if isinstance(part, tuple) else (part,) for part in vars(self).values())
        return [child for part in parts for child in part if isinstance(child, Node)]

    def with_children(self, change: Callable[[Any], Any]) -> Self:
        """A copy in which each child is what `change` makes of it."""

        def changed(part: object) -> object:
            if isinstance(part, tuple):
                return tuple(map(changed, part))
            return change(part) if isinstance(part, Node) else part

        return replace(self, **{name: changed(part) for name, part in vars(self).items()})  # type: ignore[arg-type]


class Expression(Node):
    pass


class Literal(Expression):
    """A number or a string, as it is written."""

    text: str


class Variable(Expression):
    name: str


class Unary(Expression):
    """`-x`, `+x`, `!x`, or `x'`."""

    symbol: str
    operand: Expression


class Binary(Expression):
    symbol: str
    left: Expression
    right: Expression


class Conditional(Expression):
    """`condition ? yes : no`."""

    condition: Expression
    yes: Expression
    no: Expression


class Call(Expression):
    """A call. A density's variate is its first argument."""

    name: str
    arguments: tuple[Expression, ...] = ()


class Span(Expression):
    """`first:last`, as an index or a loop's range. An index that is left out has neither end."""

    first: Expression | None = None
    last: Expression | None = None


class Indexed(Expression):
    target: Expression
    indices: tuple[Expression, ...]


class Member(Expression):
    """`target.2`, of a tuple."""

    target: Expression
    position: int


class Container(Expression):
    """An array, a row vector or matrix, or a tuple, by its `bracket`: `{`, `[` or `(`."""

    bracket: str
    items: tuple[Expression, ...]


class Constraint(Node):
    """`lower`, `upper`, `offset` or `multiplier`, with its value."""

    name: str
    value: Expression


class Type(Node):
    """A type as it is declared. A size that is not stated, as in a signature, is an empty span."""

    base: str
    sizes: tuple[Expression, ...] = ()
    array: tuple[Expression, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    members: tuple[Type, ...] = ()  # Of a tuple.

    @property
    def shape(self) -> tuple[Expression, ...]:
        """One size for each dimension, those of `array` first."""
        is_square = self.base in _SQUARE and len(self.sizes) == 1
        return self.array + (self.sizes * 2 if is_square else self.sizes)

    @property
    def bounds(self) -> dict[str, Expression]:
        return {c.name: c.value for c in self.constraints if c.name in ("lower", "upper")}

    @property
    def unconstrained(self) -> str:
        """The base that its values have in an expression: `vector` for a simplex."""
        if self.base in _VECTORS:
            return "vector"
        return "matrix" if self.base in _MATRICES else self.base


class Statement(Node):
    pass


class Declare(Statement):
    """The declaration of one name. `real a, b;` is two of them."""

    type: Type
    name: str
    value: Expression | None = None


class Assign(Statement):
    """`target = value`, or with a `symbol` such as `+=` or `.*=`."""

    target: Expression
    symbol: str
    value: Expression


class Increment(Statement):
    """`target += value`, or `jacobian += value`."""

    accumulator: str
    value: Expression


class Tilde(Statement):
    """`variate ~ distribution`, with the ends of its `T[lower, upper]`."""

    variate: Expression
    distribution: Call
    lower: Expression | None = None
    upper: Expression | None = None


class Invoke(Statement):
    """A call of a function without a value, of `print`, of `reject` or of `fatal_error`."""

    call: Call


class Block(Statement):
    """Statements in braces. A `profile` has its name, in quotes."""

    statements: tuple[Statement, ...] = ()
    profile: str | None = None


class If(Statement):
    condition: Expression
    yes: Block
    no: Block | None = None


class While(Statement):
    condition: Expression
    body: Block


class For(Statement):
    """A loop `over` a span of integers, or over the elements of a container."""

    name: str
    over: Expression
    body: Block


class Jump(Statement):
    """`break` or `continue`."""

    word: str


class Return(Statement):
    value: Expression | None = None


class Argument(Node):
    type: Type
    name: str
    is_data: bool = False


class Function(Node):
    """A function's definition, or without a `body` its declaration."""

    returns: Type
    name: str
    arguments: tuple[Argument, ...]
    body: Block | None


class Tree(Node):
    """A whole program. A block that it leaves out is empty."""

    functions: tuple[Function, ...] = ()
    data: Block = Block()
    transformed_data: Block = Block()
    parameters: Block = Block()
    transformed_parameters: Block = Block()
    model: Block = Block()
    generated_quantities: Block = Block()

    @property
    def blocks(self) -> dict[str, Block]:
        """By Stan's names for them, in order."""
        found = vars(self).items()
        return {name.replace("_", " "): part for name, part in found if isinstance(part, Block)}


def walk(*roots: Node) -> Iterator[Node]:
    """The nodes and everything within them, in the order of the text."""
    pending = [*reversed(roots)]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children())


def rewritten[N: Node](root: N, change: Callable[[Any], Any]) -> N:
    """A copy in which each node, from the leaves up, is what `change` makes of it."""
    return change(root.with_children(lambda child: rewritten(child, change)))


def variables_in(*roots: Node) -> set[str]:
    return {node.name for node in walk(*roots) if isinstance(node, Variable)}


def calls_in(*roots: Node) -> list[Call]:
    return [node for node in walk(*roots) if isinstance(node, Call)]


def declared_in(block: Block) -> list[Declare]:
    """The block's own declarations, without those of the blocks within it."""
    return [statement for statement in block.statements if isinstance(statement, Declare)]


def assigned(target: Expression) -> set[str]:
    """The variables that an assignment to `target` changes."""
    match target:
        case Indexed(whole) | Member(whole):
            return assigned(whole)
        case Container(items=items):
            return {*assigned(item) for item in items}
    return variables_in(target)
