"""The type of an expression, as far as the program's declarations and common functions tell."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.tree import Block, Expression, Statement


class Unsized(NamedTuple):
    """A type without its sizes: a base such as `vector`, within so many array dimensions."""

    base: str
    arrays: int = 0

    @classmethod
    def of(cls, declared: tree.Type) -> Unsized:
        return cls(declared.unconstrained, len(declared.array))

    @property
    def dimensions(self) -> int:
        return self.arrays + self.base.endswith("vector") + 2 * self.base.endswith("matrix")


INT, REAL, VECTOR, ROW_VECTOR, MATRIX = map(
    Unsized, ("int", "real", "vector", "row_vector", "matrix")
)
SCALARS = INT, REAL

BY_ELEMENT = frozenset(
    """exp expm1 exp2 log log1p log2 log10 sqrt cbrt square abs floor ceil trunc round step sin cos
    tan asin acos atan sinh cosh tanh asinh acosh atanh inv inv_sqrt inv_square logit inv_logit
    log_inv_logit log1m_inv_logit inv_cloglog log1m log1p_exp log1m_exp Phi Phi_approx inv_Phi erf
    erfc tgamma lgamma digamma trigamma pow fmin fmax fmod hypot atan2 lbeta lchoose log_diff_exp
    fma""".split()  # noqa: SIM905
)
_LIKE_THE_FIRST = "head tail segment reverse sort_asc sort_desc cumulative_sum softmax log_softmax"
_RETURNING = {
    INT: "size num_elements rows cols is_nan is_inf",
    REAL: "mean sd variance dot_product dot_self determinant log_determinant log_mix pi e "
    "positive_infinity negative_infinity not_a_number",
    VECTOR: "to_vector rep_vector diagonal rows_dot_product",
    ROW_VECTOR: "to_row_vector rep_row_vector",
    MATRIX: "to_matrix rep_matrix identity_matrix diag_matrix diag_pre_multiply diag_post_multiply "
    "quad_form_diag tcrossprod crossprod gp_exp_quad_cov add_diag cholesky_decompose inverse "
    "multiply_lower_tri_self_transpose",
}
_RETURNS = {name: kind for kind, names in _RETURNING.items() for name in names.split()}
_PRODUCTS = {
    (ROW_VECTOR, VECTOR): REAL,
    (VECTOR, ROW_VECTOR): MATRIX,
    (MATRIX, VECTOR): VECTOR,
    (ROW_VECTOR, MATRIX): ROW_VECTOR,
    (MATRIX, MATRIX): MATRIX,
}


@dataclass(frozen=True)
class Scope:
    """The types of the variables in reach, and what the program's own functions return."""

    variables: Mapping[str, Unsized | None]
    functions: Mapping[str, Unsized | None]

    @classmethod
    def of(cls, program: tree.Tree) -> Scope:
        """It has the variables of all the blocks, since Stan lets no name hide another."""
        functions: dict[str, Unsized | None] = {}
        for function in program.functions:
            returns = Unsized.of(function.returns)
            is_sure = functions.get(function.name, returns) == returns  # Overloads may differ.
            functions[function.name] = returns if is_sure else None
        declared = (*tree.declared_in(block) for block in program.blocks.values())
        return cls({}, functions).declaring(declared)

    def declaring(self, names: Iterable[tree.Declare | tree.Argument]) -> Scope:
        types = {declared.name: Unsized.of(declared.type) for declared in names}
        return replace(self, variables={**self.variables, **types})

    def within(self, statement: Statement) -> Scope:
        """The scope of the statements that it holds."""
        if isinstance(statement, Block):
            return self.declaring(tree.declared_in(statement))
        if not isinstance(statement, tree.For):
            return self
        element = INT if isinstance(statement.over, tree.Span) else self.type_of(statement.over)
        if element and element != INT:
            element = Unsized(element.base, element.arrays - 1) if element.arrays else REAL
        return replace(self, variables={**self.variables, statement.name: element})

    def type_of(self, node: Expression) -> Unsized | None:
        """None where it is not known."""
        match node:
            case tree.Literal(text):
                return INT if re.fullmatch(r"[\d_]+", text) else None if text[-1] in 'i"' else REAL
            case tree.Variable(name):
                return self.variables.get(name)
            case tree.Unary("'", operand):
                turned = {VECTOR: ROW_VECTOR, ROW_VECTOR: VECTOR, MATRIX: MATRIX}
                return turned.get(self.type_of(operand) or REAL)
            case tree.Unary(symbol, operand):
                return INT if symbol == "!" else self.type_of(operand)
            case tree.Binary(symbol, left, right):
                return _of_operation(symbol, self.type_of(left), self.type_of(right))
            case tree.Conditional(_, yes, no):
                return _widest([self.type_of(yes), self.type_of(no)])
            case tree.Indexed(target, indices):
                return self._of_indexed(self.type_of(target), indices)
            case tree.Container("{", items) if item := _widest([*map(self.type_of, items)]):
                return Unsized(item.base, item.arrays + 1)
            case tree.Container("[", items) if item := _widest([*map(self.type_of, items)]):
                return ROW_VECTOR if item in SCALARS else MATRIX
            case tree.Call():
                return self._of_call(node)
        return None

    def _of_indexed(self, whole: Unsized | None, indices: tuple[Expression, ...]) -> Unsized | None:
        kinds = [VECTOR if isinstance(i, tree.Span) else self.type_of(i) for i in indices]
        if not whole or None in kinds or whole.base.startswith("complex"):
            return None
        kept = [kind != INT for kind in kinds] + [True] * (whole.dimensions - len(kinds))
        base, own = whole.base, tuple(kept[whole.arrays :])
        if own and not all(own):
            base = "real" if not any(own) else "vector" if own[0] else "row_vector"
        return Unsized(base, sum(kept[: whole.arrays]))

    def _of_call(self, call: tree.Call) -> Unsized | None:
        name, types = call.name, [*map(self.type_of, call.arguments)]
        if name in self.functions:
            return self.functions[name]
        if re.search(r"_(lu?p[dm]f|cdf|lcdf|lccdf)$", name):
            return REAL
        if name in _RETURNS or not (widest := _widest(types)):
            return _RETURNS.get(name)
        if name in ("sum", "prod", "min", "max"):
            return INT if widest.base == "int" else REAL
        if name in BY_ELEMENT or (name == "log_sum_exp" and types[1:]):
            return widest if name == "abs" else _as_real(widest)
        if name in _LIKE_THE_FIRST.split():
            return types[0]
        if name == "append_row" and widest == VECTOR:
            return VECTOR
        return REAL if name == "log_sum_exp" else None


def _as_real(kind: Unsized) -> Unsized:
    return Unsized("real", kind.arrays) if kind.base == "int" else kind


def _widest(types: list[Unsized | None]) -> Unsized | None:
    """The type that the others are promoted to or repeated over."""
    known = [kind for kind in types if kind and not kind.base.startswith("complex")]
    if len(known) < len(types):
        return None
    return max(known, key=lambda kind: (kind.dimensions, kind.base != "int"), default=None)


def _of_operation(symbol: str, left: Unsized | None, right: Unsized | None) -> Unsized | None:
    if tree.PRECEDENCE[symbol] < tree.PRECEDENCE["+"] or "%" in symbol:
        return INT
    if not (left and right and (widest := _widest([left, right]))):
        return None
    if symbol in ("*", "/", "\\") and left.dimensions and right.dimensions:
        return _PRODUCTS.get((left, right))
    return _as_real(widest) if "^" in symbol else widest


@dataclass(frozen=True, eq=False)
class Located:
    """A statement with its scope, and the blocks, loops and branches around it, outermost first."""

    statement: Statement
    scope: Scope
    around: tuple[Statement, ...]


def statements_in(root: Statement, scope: Scope, *around: Statement) -> Iterator[Located]:
    """It and each statement within it, in the order of the text."""
    yield Located(root, scope, around)
    inner = scope.within(root)
    for child in root.children():
        if isinstance(child, Statement):
            yield from statements_in(child, inner, *around, root)


type Change = Callable[[Statement, Scope], Iterable[Statement]]


def with_statements(block: Block, scope: Scope, change: Change) -> Block:
    """A copy in which each statement, innermost first, gives way to what `change` makes of it."""
    scope = scope.within(block)

    def inside(statement: Statement) -> Statement:
        if isinstance(statement, Block):
            return with_statements(statement, scope, change)
        inner = scope.within(statement)
        return statement.with_children(
            lambda part: with_statements(part, inner, change) if isinstance(part, Block) else part
        )

    return replace(block, statements=tuple(*change(inside(s), scope) for s in block.statements))


def everywhere(program: tree.Tree, change: Change) -> tree.Tree:
    """`with_statements` on each of a program's blocks and functions."""
    scope = Scope.of(program)

    def changed(part: Block | tree.Function) -> Block | tree.Function:
        if isinstance(part, Block):
            return with_statements(part, scope, change)
        own = scope.declaring(part.arguments)
        return replace(part, body=part.body and with_statements(part.body, own, change))

    return program.with_children(changed)
