"""Rewrites of the program that leave its density as it is, and make it easier to take apart."""

from collections.abc import Iterator
from dataclasses import replace

from qoicheck_core.model.deriving.code import FITTED, STATISTICS, Code
from qoicheck_core.stan.syntax import dependence, tree
from qoicheck_core.stan.syntax.tree import Block, Statement, Variable
from qoicheck_core.stan.syntax.types import Unsized
from qoicheck_core.stan.terms import Terms


def gathered(code: Code) -> Iterator[Statement]:
    """The statements, with what a variable such as `lprior` gathers added to the target at once."""
    gathering = Terms(code.program).gathering

    def change(node: tree.Node) -> tree.Node:
        match node:
            case tree.Assign(Variable(name), _, value) if name in gathering:
                return Block((node, tree.Increment("target", value, at=node.at)), at=node.at)
            case tree.Increment(_, value):
                return replace(node, value=tree.rewritten(value, spent))
        return node

    def spent(node: tree.Node) -> tree.Node:
        return tree.Literal("0") if isinstance(node, Variable) and node.name in gathering else node

    return (tree.rewritten(statement, change) for statement in code.statements)


def with_fitted(code: Code, statement: Statement, counts: set[str], learnt: set[str]) -> Statement:
    """The statement, with each statistic of the data's rows taken of the fitted rows.

    So is a row count that belongs to one, or to a `learnt` name, as in `sum(x) / N`.
    """

    def by_row(name: str) -> bool:
        return name in code.types and bool(code.sizes(name) & counts)

    def spans_rows(node: tree.Node) -> bool:
        if isinstance(node, tree.Indexed) and isinstance(node.target, Variable):
            is_one_row = code.program.scope.type_of(node.indices[0]) != Unsized("int", 1)
            return by_row(node.target.name) and (
                isinstance(node.indices[0], tree.Span) or not is_one_row
            )
        return (
            by_row(node.name)
            if isinstance(node, Variable)
            else any(map(spans_rows, node.children()))
        )

    def fitted(node: tree.Node) -> tree.Node:
        is_moved = isinstance(node, Variable) and (by_row(node.name) or node.name in counts)
        return Variable(FITTED + node.name) if isinstance(node, Variable) and is_moved else node

    def change(node: tree.Node) -> tree.Node:
        is_statistic = isinstance(node, tree.Call) and node.name in STATISTICS
        if not is_statistic or len(node.children()) > 1 or tree.variables_in(node) & written:
            return node
        return (
            tree.rewritten(node, fitted) if spans_rows(node) and not code.is_random(node) else node
        )

    def counted(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Binary) or node.symbol not in ("*", "/", ".*", "./"):
            return node
        read = tree.variables_in(node)
        holds_one = any(name.startswith(FITTED) or name in learnt for name in read)
        runs_again = any(c.name in STATISTICS and code.is_random(c) for c in tree.calls_in(node))
        return as_a_number(node) if holds_one and not runs_again else node

    def as_a_number(node: tree.Node) -> tree.Node:
        """With the counts of its arithmetic fitted. Indices and sizes are none."""
        if isinstance(node, Variable):
            return fitted(node) if node.name in counts else node
        is_arithmetic = isinstance(node, tree.Binary | tree.Unary) or (
            isinstance(node, tree.Call) and node.name in ("sqrt", "inv", "inv_sqrt", "square")
        )
        return node.with_children(as_a_number) if is_arithmetic else node

    written = {*dependence.writes(node) for node in tree.walk(statement)}
    return tree.rewritten(tree.rewritten(statement, change), counted)
