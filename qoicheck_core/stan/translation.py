"""A Stan expression in the definition's language, where that can say exactly the same."""

from collections.abc import Callable
from dataclasses import dataclass

from qoicheck_core.language.functions.registry import FUNCTIONS
from qoicheck_core.stan.syntax import tree, types
from qoicheck_core.stan.syntax.printing import precedence
from qoicheck_core.stan.syntax.tree import Expression
from qoicheck_core.stan.syntax.types import INT, MATRIX, ROW_VECTOR, SCALARS, Scope, Unsized

# Their Stan forms turn on whether a vector is a row, or have arguments that the language's lack.
_DIFFERENT = "rep_matrix", "to_matrix", "log_mix"
_ATOM = precedence(tree.Variable("x"))


class Untranslatable(Exception):
    pass


@dataclass(frozen=True)
class Round:
    """One round of a loop, which is to be said for all rounds at once.

    `is_by_round` tells the variables whose first index runs just as `counter` does.
    """

    counter: str
    is_by_round: Callable[[str], bool]


@dataclass(frozen=True)
class Translator:
    scope: Scope
    round: Round | None = None

    def text(self, node: Expression) -> str:
        """Raises `Untranslatable`."""
        kind = self._type(node)
        if self.varies(node) and kind not in (*SCALARS, ROW_VECTOR):
            raise Untranslatable
        match node:
            case tree.Literal(text):
                return text.replace("_", "")
            case tree.Variable(name) if not (self.round and name == self.round.counter):
                return name
            case tree.Unary("'", operand) if not self.varies(node):
                return f"transpose({self.text(operand)})" if kind == MATRIX else self._atom(operand)
            case tree.Unary("-" | "+" | "!" as symbol, operand):
                return symbol + self._atom(operand)
            case tree.Binary():
                return self._operation(node)
            case tree.Conditional() if kind in SCALARS:
                return f"ifelse({self._listed(node.condition, node.yes, node.no)})"
            case tree.Container("[" | "{", items) if not self.varies(node):
                return f"[{self._listed(*items)}]"
            case tree.Indexed():
                return self._indexed(node)
            case tree.Call():
                return self._call(node)
        raise Untranslatable

    def varies(self, node: Expression) -> bool:
        """Whether it differs between the rounds, so that its text has a dimension for them."""
        return bool(self.round and self.round.counter in tree.variables_in(node))

    def _type(self, node: Expression) -> Unsized:
        if not (kind := self.scope.type_of(node)) or kind.base.startswith(("complex", "tuple")):
            raise Untranslatable
        return kind

    def _listed(self, *nodes: Expression) -> str:
        return ", ".join(map(self.text, nodes))

    def _atom(self, node: Expression, level: int = _ATOM) -> str:
        return self.text(node) if precedence(node) >= level else f"({self.text(node)})"

    def _operation(self, node: tree.Binary) -> str:
        symbol, left, right = node.symbol, self._type(node.left), self._type(node.right)
        are_containers = left not in SCALARS and right not in SCALARS
        is_row_product = (symbol, left, right) == ("*", ROW_VECTOR, types.VECTOR)
        if self.varies(node) and not {left, right} <= {*SCALARS}:
            if not is_row_product or self.varies(node.right):
                raise Untranslatable
        elif symbol == "\\" or (symbol == "/" and are_containers):
            raise Untranslatable
        if symbol == "*" and are_containers:
            if left == types.VECTOR:
                raise Untranslatable
            symbol = "@"
        elif symbol == "/" and left == right == INT:
            symbol = "%/%"
        # Brackets stay out only in sums and products, which any reader takes the same way.
        level = (
            tree.PRECEDENCE[node.symbol] if symbol in ("+", "-", "*", "/", ".*", "./") else _ATOM
        )
        operands = [self._atom(node.left, level), self._atom(node.right, min(level + 1, _ATOM))]
        return f" {symbol} ".join(operands)

    def _indexed(self, node: tree.Indexed) -> str:
        target, (first, *rest) = node.target, node.indices
        if self.varies(target) or sum(map(self.varies, node.indices)) > 1:
            raise Untranslatable
        if (
            self.varies(node)
            and self._type(node) not in SCALARS
            and (rest or not self.varies(first))
        ):
            raise Untranslatable
        if self.round and first == tree.Variable(self.round.counter):
            if not (isinstance(target, tree.Variable) and self.round.is_by_round(target.name)):
                raise Untranslatable
            if not rest:
                return target.name
            first = tree.Span()
        return f"{self._atom(target)}[{', '.join(map(self._index, (first, *rest)))}]"

    def _index(self, index: Expression) -> str:
        if isinstance(index, tree.Span):
            ends = (self._atom(end) if end else "" for end in (index.first, index.last))
            return ":".join(ends) if index.first or index.last else ""
        if 0 < precedence(index) < tree.PRECEDENCE["+"] or getattr(index, "symbol", "") == "!":
            raise Untranslatable  # A condition would select, where Stan takes it for 0 or 1.
        return self.text(index)

    def _call(self, call: tree.Call) -> str:
        name, kinds = call.name, [*map(self._type, call.arguments)]
        if name in ("min", "max") and kinds[1:]:
            name = f"f{name}"
        is_by_element = name in types.BY_ELEMENT
        is_plain = ROW_VECTOR not in kinds and not self.varies(call) and name not in _DIFFERENT
        is_ours = name in FUNCTIONS and call.name not in self.scope.functions
        if not is_ours or not (is_plain or (is_by_element and not self._mixes(call))):
            raise Untranslatable
        if name == "size" and kinds[0] == MATRIX:
            name = "num_elements"
        elif name in ("size", "num_elements") and kinds[0].dimensions > 1:
            raise Untranslatable
        return f"{name}({self._listed(*call.arguments)})"

    def _mixes(self, call: tree.Call) -> bool:
        """Whether it has both a container and a value for each round."""
        return self.varies(call) and any(self._type(a) not in SCALARS for a in call.arguments)
