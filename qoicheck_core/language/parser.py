"""Tokens to statements, by precedence climbing. The precedence is Stan's."""

import unicodedata
from collections.abc import Callable, Container

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place
from qoicheck_core.language.syntax import (
    Call,
    Expression,
    Index,
    Name,
    Number,
    Operation,
    Part,
    Slice,
    Statement,
    Text,
)
from qoicheck_core.language.tokens import Token, tokenize

_COMPARISON, _RANGE, _UNARY, _POWER = 3, 4, 8, 9
_PRECEDENCE = {
    "||": 1,
    "&&": 2,
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], _COMPARISON),
    ":": _RANGE,
    **dict.fromkeys(["+", "-"], 5),
    **dict.fromkeys(["*", "/", ".*", "./", "@", "%"], 6),
    "%/%": 7,
    **dict.fromkeys(["^", ".^"], _POWER),
}
PARTS = ("linear", "penalized")
_TOO_DEEP = f"The expression is nested more than {limits.NESTING} deep. Name some of its parts."


def parse_statements(text: str, field: str, grids: Container[str] = ()) -> list[Statement]:
    """The text's statements. `a.linear` is on the grid `a` if there is one, or else of a smooth."""
    parser = _Parser(tokenize(text, field), grids)
    statements = []
    while not parser.finished:
        statements.append(parser.statement())
    return statements


def parse_expression(text: str, field: str, grids: Container[str] = ()) -> Expression:
    parser = _Parser(tokenize(text, field), grids)
    if parser.finished:
        raise Place(field).error("Expected an expression.")
    expression = parser.whole_expression()
    if not parser.finished:
        raise parser.next.place.error("Expected one expression. Brackets continue a line.")
    return expression


class _Parser:
    def __init__(self, tokens: list[Token], grids: Container[str]) -> None:
        self.tokens = tokens
        self.grids = grids
        self.position = 0
        self.depth = 0
        self.bracketed: set[Expression] = set()

    @property
    def finished(self) -> bool:
        return self.position == len(self.tokens)

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, text: str) -> bool:
        found = self.next.text == text
        self.position += found
        return found

    def expect(self, text: str, wanted: str) -> None:
        if not self.accept(text):
            raise self.next.place.error(f"Expected {wanted}, but found {self.next}.")

    def name(self) -> Token:
        if self.next.kind != "name":
            raise self.next.place.error(f"Expected a name, but found {self.next}.")
        return self.take()

    def statement(self) -> Statement:
        name = self.name()
        if name.text in ("for", "while", "if") and self.next.text == "(":
            raise name.place.error("There are no loops or branches. Use vectors and `ifelse`.")
        if self.next.text == "[":
            raise self.next.place.error(
                f"A statement gives all of `{name.text}` at once. Use `size=` to draw a vector."
            )
        drawn = self.accept("~")
        if not drawn:
            self.expect("=", f"`=` or `~` after {name}")
        return Statement(name.place, name.text, self.whole_expression(), drawn)

    def whole_expression(self) -> Expression:
        expression = self.expression()
        if self.next.text == "T":
            raise self.next.place.error("Truncate with `lower=` and `upper=` inside the brackets.")
        ahead = [token.text for token in self.tokens[self.position : self.position + 2]]
        if self.next.kind != "end" and ("=" in ahead or "~" in ahead):
            raise self.next.place.error(
                f"Unexpected {self.next}. Each statement needs a line of its own, so in YAML "
                "start the block with `|`. A quantity is an expression alone, and `==` compares."
            )
        self.expect("", "an operator or the end of the line")
        level = [expression]
        for _ in range(limits.NESTING):
            level = [*node.children() for node in level]
            if not level:
                return expression
        raise expression.place.error(_TOO_DEEP)

    def expression(self, weakest: int = 1) -> Expression:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise self.next.place.error(_TOO_DEEP)
        left = self.operators(self.operand(), weakest)
        self.depth -= 1
        return left

    def operators(self, left: Expression, weakest: int) -> Expression:
        while (precedence := _PRECEDENCE.get(self.next.text, 0)) >= weakest:
            token = self.take()
            right = self.expression(_UNARY if precedence == _POWER else precedence + 1)
            if precedence == _COMPARISON and self.is_bare(left, _COMPARISON, _COMPARISON):
                raise token.place.error("Comparisons do not chain. Join them with `&&`.")
            if precedence == _RANGE and any(self.is_bare(end, _RANGE, 7) for end in (left, right)):
                raise token.place.error(
                    "Stan and R read this range differently. Write `1:(n - 1)` or `(1:n) - 1`."
                )
            left = Operation(token.place, token.text, (left, right))
        return left

    def is_bare(self, node: Expression, weakest: int, strongest: int) -> bool:
        """Whether it is a binary operation in that range of precedence, with no brackets."""
        return (
            isinstance(node, Operation)
            and len(node.operands) == 2
            and weakest <= _PRECEDENCE.get(node.symbol, 0) <= strongest
            and node not in self.bracketed
        )

    def operand(self) -> Expression:
        if self.next.text in ("-", "+", "!"):
            token = self.take()
            return Operation(token.place, token.text, (self.expression(_UNARY),))
        node = self.atom()
        while self.next.text in ("[", "."):
            if (token := self.take()).text == "[":
                node = Index(token.place, node, tuple(self.listed(self.index, "]")))
            elif (part := self.name()).text in PARTS:
                node = Part(part.place, node, part.text)
            else:
                raise part.place.error("The parts of a smooth are `.linear` and `.penalized`.")
        return node

    def atom(self) -> Expression:
        token = self.take()
        if token.kind == "number":
            return Number(token.place, float(token.text))
        if token.kind == "text":
            return Text(token.place, unicodedata.normalize("NFC", token.text[1:-1]))
        if token.text == "(":
            inner = self.expression()
            self.expect(")", "`)`")
            self.bracketed.add(inner)
            return inner
        if token.text == "[":
            items = [] if self.accept("]") else self.listed(self.expression, "]")
            return Operation(token.place, "[]", tuple(items))
        if token.kind != "name":
            raise token.place.error(f"Expected a value, but found {token}.")
        if self.accept("("):
            return self.call(token)
        is_part = self.next.text == "." and self.tokens[self.position + 1].text in PARTS
        if (token.text in self.grids or not is_part) and self.accept("."):
            return Name(token.place, self.name().text, grid=token.text)
        return Name(token.place, token.text)

    def listed[T](self, item: Callable[[], T], closing: str) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        self.expect(closing, f"`,` or `{closing}`")
        return items

    def index(self) -> Expression:
        """One index. Its range binds loosest, as in Stan: `x[2:N - 1]` ends at N - 1."""
        place = self.next.place
        first = None if self.next.text in (":", ",", "]") else self.expression(_RANGE + 1)
        if self.accept(":"):
            last = None if self.next.text in (",", "]") else self.expression(_RANGE + 1)
            return Slice(place, first, last)
        return self.operators(first, 1) if first else Slice(place, None, None)

    def call(self, function: Token) -> Call:
        arguments: list[Expression] = []
        keywords: dict[str, Expression] = {}
        for keyword, value in [] if self.accept(")") else self.listed(self.argument, ")"):
            if keyword is None and keywords:
                raise value.place.error("Named arguments come last.")
            if keyword is None:
                arguments.append(value)
            elif keywords.setdefault(keyword, value) is not value:
                raise value.place.error(f"`{keyword}=` is given twice.")
        return Call(function.place, function.text, tuple(arguments), tuple(keywords.items()))

    def argument(self) -> tuple[str | None, Expression]:
        keyword = None
        if self.next.kind == "name" and self.tokens[self.position + 1].text == "=":
            keyword = self.take().text
            self.take()
        return keyword, self.expression()
