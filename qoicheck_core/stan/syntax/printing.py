"""A tree as Stan's text. Parsing that text gives the same tree."""

import re
from collections.abc import Iterable
from textwrap import indent

from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.tree import PRECEDENCE, UNARY, Expression, Node, Span

_POSTFIX = UNARY + 2
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_CONDITIONED = re.compile(r"_(lu?p[dm]f|cdf|lcdf|lccdf)$")


def printed(node: Node) -> str:
    match node:
        case Expression():
            return _expression(node)
        case tree.Statement():
            return _statement(node)
        case tree.Constraint(name, value):
            return f"{name}={_within(value, PRECEDENCE['+'])}"
        case tree.Type(base, sizes, array, constraints, members):
            parts = ("<", constraints, ">"), ("[", sizes, "]"), ("(", members, ")")
            text = base + "".join(a + _listed(items) + b for a, items, b in parts if items)
            return f"array[{_listed(array)}] {text}" if array else text
        case tree.Argument(kind, name, is_data):
            return f"{'data ' if is_data else ''}{printed(kind)} {name}"
        case tree.Function(returns, name, arguments, body):
            rest = f" {printed(body)}" if body else ";"
            return f"{printed(returns)} {name}({_listed(arguments)}){rest}"
    assert isinstance(node, tree.Tree)
    parts_of = {"functions": node.functions, **{n: b.statements for n, b in node.blocks.items()}}
    return "".join(f"{name} {_braced(parts)}\n" for name, parts in parts_of.items() if parts)


def _listed(nodes: Iterable[Node]) -> str:
    return ", ".join(map(printed, nodes))


def _optional(node: Node | None) -> str:
    return printed(node) if node else ""


def _braced(nodes: Iterable[Node]) -> str:
    return "{\n" + "".join(indent(printed(node), "  ") + "\n" for node in nodes) + "}"


def _statement(node: tree.Statement) -> str:
    match node:
        case tree.Declare(kind, name, value):
            return f"{printed(kind)} {name}{f' = {printed(value)}' if value else ''};"
        case tree.Assign(target, symbol, value):
            return f"{printed(target)} {symbol} {printed(value)};"
        case tree.Increment(accumulator, value):
            return f"{accumulator} += {printed(value)};"
        case tree.Tilde(variate, distribution, lower, upper):
            ends = f" T[{_optional(lower)}, {_optional(upper)}]" if lower or upper else ""
            return f"{printed(variate)} ~ {printed(distribution)}{ends};"
        case tree.Invoke(call):
            return f"{printed(call)};"
        case tree.Block(statements, profile):
            return f"profile({profile}) {_braced(statements)}" if profile else _braced(statements)
        case tree.If(condition, yes, no):
            return f"if ({printed(condition)}) {printed(yes)}{f' else {printed(no)}' if no else ''}"
        case tree.While(condition, body):
            return f"while ({printed(condition)}) {printed(body)}"
        case tree.For(name, over, body):
            return f"for ({name} in {printed(over)}) {printed(body)}"
        case tree.Jump(word):
            return f"{word};"
    assert isinstance(node, tree.Return)
    return f"return {printed(node.value)};" if node.value else "return;"


def _expression(node: Expression) -> str:
    match node:
        case tree.Literal(text) | tree.Variable(text):
            return text
        case tree.Unary("'", operand):
            return f"{_within(operand, _POSTFIX)}'"
        case tree.Unary(symbol, operand):
            return symbol + _within(operand, UNARY + 1)
        case tree.Binary("^" | ".^" as symbol, left, right):
            return f"{_within(left, _POSTFIX)} {symbol} {_within(right, UNARY)}"
        case tree.Binary(symbol, left, right):
            level = PRECEDENCE[symbol]
            return f"{_within(left, level)} {symbol} {_within(right, level + 1)}"
        case tree.Conditional(condition, yes, no):
            return f"{_within(condition, 1)} ? {printed(yes)} : {printed(no)}"
        case tree.Call(name, (variate, *others)) if others and _CONDITIONED.search(name):
            return f"{name}({printed(variate)} | {_listed(others)})"
        case tree.Call(name, arguments):
            return f"{name}({_listed(arguments)})"
        case Span(first, last):
            return ":".join(
                _within(end, 1) if end else "" for end in (first, last) if first or last
            )
        case tree.Indexed(target, indices):
            return f"{_within(target, _POSTFIX)}[{_listed(indices)}]"
        case tree.Member(target, position):
            return f"{_within(target, _POSTFIX)}.{position}"
    assert isinstance(node, tree.Container)
    return node.bracket + _listed(node.items) + _CLOSING[node.bracket]


def precedence(node: Expression) -> int:
    """How tightly its outermost operator binds."""
    match node:
        case tree.Conditional():
            return 0
        case tree.Binary(symbol):
            return PRECEDENCE[symbol]
        case tree.Unary("-" | "+" | "!"):
            return UNARY
    return _POSTFIX


def _within(node: Expression, level: int) -> str:
    """Its text, in brackets if it binds more loosely than `level`."""
    return printed(node) if precedence(node) >= level else f"({printed(node)})"
