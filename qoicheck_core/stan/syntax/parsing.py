"""Stan's text to a tree, by the grammar in `stan.lark`."""

from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Transformer, v_args

from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.tree import Block, Expression, Span, Statement, Type

type _Statements = Statement | list[Statement]  # One declaration can give several names.
type _Slots = tuple[Expression, ...]


def parse(code: str) -> tree.Tree:
    """The tree of a program that stanc accepts, and that has no comments or includes."""
    return _parser().parse(code)  # type: ignore[return-value]


def parse_statements(code: str) -> tuple[Statement, ...]:
    return parse(f"model {{ {code} }}").model.statements


@cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("stan.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", transformer=_Nodes())


def _at(token: Token) -> int:
    return token.start_pos or 0


def _flat(parts: tuple[_Statements, ...]) -> tuple[Statement, ...]:
    return tuple(*(part if isinstance(part, list) else [part]) for part in parts)


def _as_block(body: _Statements) -> Block:
    """The body of a loop or a branch. Its braces are not a part of the meaning."""
    if isinstance(body, Block) and not body.profile:
        return body
    statements = _flat((body,))
    return Block(statements, at=statements[0].at)


def _grouped(parts: tuple[Any, ...]) -> Expression:
    """Operands with operators between them, grouped from the left by precedence."""
    operands: list[Expression] = [parts[0]]
    waiting: list[str] = []
    # An empty operator at the end closes all those that wait.
    for symbol, operand in [*zip(parts[1::2], parts[2::2], strict=True), ("", parts[0])]:
        while waiting and tree.PRECEDENCE[waiting[-1]] >= tree.PRECEDENCE.get(symbol, 0):
            right, left = operands.pop(), operands.pop()
            operands.append(tree.Binary(waiting.pop(), left, right, at=left.at))
        waiting.append(str(symbol))
        operands.append(operand)
    return operands[0]


@v_args(inline=True)
class _Nodes(Transformer[Token, Any]):
    """Each method builds the node of the rule that has its name."""

    def start(self, *blocks: tuple[str, Any]) -> tree.Tree:
        return tree.Tree(**dict(blocks))

    def functions(self, *functions: tree.Function) -> tuple[str, object]:
        return "functions", functions

    def section(self, name: Token, *statements: _Statements) -> tuple[str, object]:
        return "_".join(name.split()), Block(_flat(statements), at=_at(name))

    def function(self, returns: Type, name: Token, *rest: Any) -> tree.Function:
        *arguments, body = rest
        body = _as_block(body) if body != [] else None
        return tree.Function(returns, str(name), tuple(arguments), body, at=_at(name))

    def argument(self, data: Token | None, kind: Type, name: Token) -> tree.Argument:
        return tree.Argument(kind, str(name), bool(data), at=_at(name))

    def type(self, array: _Slots | None, element: Type) -> Type:
        return replace(element, array=array or ())

    def element(self, base: Token, constraints: Any, sizes: _Slots | None) -> Type:
        return Type(str(base), sizes or (), constraints=constraints or (), at=_at(base))

    def tuple_type(self, *members: Type) -> Type:
        return Type("tuple", members=members, at=members[0].at)

    def constraint(self, name: Token, value: Expression) -> tree.Constraint:
        return tree.Constraint(str(name), value, at=_at(name))

    def declare(self, kind: Type, *names: tuple[Token, Expression | None]) -> _Statements:
        return [tree.Declare(kind, str(name), value, at=_at(name)) for name, value in names]

    def assign(self, target: Expression, symbol: Token, value: Expression) -> Statement:
        if isinstance(target, tree.Variable) and target.name in ("target", "jacobian"):
            return tree.Increment(target.name, value, at=target.at)
        return tree.Assign(target, str(symbol), value, at=target.at)

    def tilde(self, variate: Expression, call: tree.Call, ends: _Slots | None) -> Statement:
        lower, upper = (None if end == Span() else end for end in ends or (None, None))
        return tree.Tilde(variate, call, lower, upper, at=variate.at)

    def invoke(self, call: tree.Call) -> Statement:
        return tree.Invoke(call, at=call.at)

    def branch(self, condition: Expression, yes: _Statements, no: _Statements | None) -> Statement:
        otherwise = _as_block(no) if no else None
        return tree.If(condition, _as_block(yes or Block()), otherwise, at=condition.at)

    def repeat(self, condition: Expression, body: _Statements) -> Statement:
        return tree.While(condition, _as_block(body or Block()), at=condition.at)

    def loop(self, name: Token, over: Expression, body: _Statements) -> Statement:
        return tree.For(str(name), over, _as_block(body or Block()), at=_at(name))

    def profile(self, name: Token, body: Block) -> Statement:
        return replace(body, profile=str(name))

    def jump(self, word: Token) -> Statement:
        return tree.Jump(str(word), at=_at(word))

    def give(self, word: Token, value: Expression | None) -> Statement:
        return tree.Return(value, at=_at(word))

    def block(self, opening: Token, *rest: Any) -> _Statements:
        """A lone `;` is no statement at all."""
        return Block(_flat(rest[:-1]), at=_at(opening)) if rest else []

    def conditional(self, condition: Expression, yes: Expression, no: Expression) -> Expression:
        return tree.Conditional(condition, yes, no, at=condition.at)

    def chain(self, *parts: Expression | Token) -> Expression:
        return _grouped(parts)

    def unary(self, symbol: Token, operand: Expression) -> Expression:
        return tree.Unary(str(symbol), operand, at=_at(symbol))

    def literal(self, text: Token) -> Expression:
        return tree.Literal(str(text), at=_at(text))

    def variable(self, name: Token) -> Expression:
        return tree.Variable(str(name), at=_at(name))

    def indexed(self, target: Expression, indices: _Slots) -> Expression:
        return tree.Indexed(target, indices, at=target.at)

    def transposed(self, operand: Expression) -> Expression:
        return tree.Unary("'", operand, at=operand.at)

    def member(self, target: Expression, position: Token) -> Expression:
        return tree.Member(target, int(position[1:]), at=target.at)

    def enclosed(self, opening: Token, *rest: Any) -> Expression:
        items = tuple(*part for part in rest[:-1])
        if opening == "(" and len(items) == 1:
            return items[0]
        return tree.Container(str(opening), items, at=_at(opening))

    def call(self, name: Token, *lists: _Slots) -> Expression:
        return tree.Call(str(name), tuple(*items for items in lists), at=_at(name))

    def slot(self, index: Expression | None) -> Expression:
        return index or Span()

    def span(self, first: Expression | None, colon: Token, last: Expression | None) -> Expression:
        return Span(first, last, at=_at(colon))

    def items(self, *parts: object) -> tuple[object, ...]:
        return parts

    def operator(self, only: object) -> object:
        return only

    sum = chain
    constraints = declarator = indices = items
    assigns = comparison = sizes = truncation = operator
