"""Makes `by=g` follow `codes(g, order=)`. A summary is paired with a parameter by position."""

from collections.abc import Iterable

from qoicheck_core.language.syntax import (
    Call,
    Expression,
    Name,
    Ordered,
    Statement,
    rewritten,
    walk,
)


class Orders:
    def __init__(self, model: Iterable[Statement]) -> None:
        self._of: dict[str, Expression] = {}
        for node in (*walk(statement.expression) for statement in model):
            match node:
                case Call(name="codes", arguments=(Name(name=name),), keywords=(("order", order),)):
                    self._of.setdefault(name, order)

    def applied(self, statement: Statement) -> Statement:
        return rewritten(statement, self._follow) if self._of else statement

    def _follow(self, node: Expression) -> Expression:
        by = (
            dict(node.keywords).get("by") if isinstance(node, Call) and node.name != "seq" else None
        )
        if isinstance(by, Name) and by.name in self._of:
            return Ordered(node.place, node, self._of[by.name])
        return node
