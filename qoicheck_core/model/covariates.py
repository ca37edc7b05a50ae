"""Which parts of a statement keep, on a grid, what they learnt from the fitted data."""

from collections.abc import Iterator
from functools import cache, reduce
from itertools import combinations

from qoicheck_core.language.syntax import (
    Call,
    Column,
    Derived,
    Expression,
    Index,
    Name,
    Operation,
    Slice,
    Statement,
    names_in,
    walk,
)
from qoicheck_core.model.model import Model
from qoicheck_core.model.row_axes import LENGTHS, RowAxes, group_of, product, row_counts

__all__ = ["Covariates", "is_summary", "row_counts"]

_PRODUCTS = ("*", "/", ".*", "./")


def is_summary(node: Expression) -> bool:
    return group_of(node) == "Summaries"


class Covariates:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._axes = RowAxes(model)
        outcomes = {statement.name for statement in model.block("response")}
        self._drawn = set(model.known_when_fitting()) - outcomes - set(model.of_prior())
        self.has = cache(self._has)
        self.frozen = cache(self._frozen)
        self._holds_statistic = cache(self._find_statistic)

    def _has(self, name: str) -> bool:
        """Whether the name depends on no parameter and no outcome."""
        statement = self._model.generative.get(name)
        if statement is None or statement.drawn:
            return name in self._drawn
        return self._within(statement.expression)

    def columns_behind(self, name: str) -> list[str]:
        """The observed or drawn names that it is computed from."""
        needed = (self._model.generative[other] for other in sorted(self._model.needed_by([name])))
        return [s.name for s in needed if s.drawn or isinstance(s.expression, Column)]

    def _within(self, node: Expression) -> bool:
        return all(use.grid or self.has(use.name) for use in names_in(node))

    def _frozen(self, statement: Statement) -> set[Name]:
        """The names that keep their fitted values, since a statistic is taken of them."""
        if self._model.generative.get(statement.name) is not statement:
            return set()
        nodes = list(walk(statement.expression))
        return {*self._reduced(node) for node in nodes} | {*self._counted(node) for node in nodes}

    def _reduced(self, node: Expression) -> Iterator[Name]:
        """The covariates whose rows this very operation reduces."""
        axes = self._axes.of
        if isinstance(node, Derived):
            pairs = zip(node.names, node.inputs, strict=True)
            yield from (*names_in(given) for name, given in pairs if name in node.learnt)
        elif isinstance(node, Operation) and node.symbol == "@":
            # Any run of factors, since `X @ transpose(X) @ x` holds `transpose(X) @ x`.
            factors = _factors(node, ("@",))
            for first, last in combinations(range(len(factors)), 2):
                if all(map(self._within, run := factors[first : last + 1])):
                    each = [axes(factor) for factor in run]
                    if any(map(any, each)) and not any(reduce(product, each)):
                        yield from (*names_in(factor) for factor in run)
        elif not isinstance(node, Call | Index) or not self._within(node):
            return
        elif isinstance(node, Index):
            # A grid may still choose the element, as in `effect[arm]`.
            if any(axes(node.target)) and not any(axes(node)):
                yield from names_in(node.target)
                yield from (*self._counts_in(index) for index in node.indices)
        elif node.name in LENGTHS:
            if any(map(_selects, walk(node))):
                yield from names_in(node)
        elif is_summary(node) or self._loses_rows(node):
            yield from names_in(node)

    def _loses_rows(self, call: Call) -> bool:
        axes = self._axes.of
        return any(any(axes(x)) for x in call.arguments) and not any(axes(call))

    def _counted(self, node: Expression) -> Iterator[Name]:
        """The row counts that are part of a statistic, as in `sum(x) / N` and `x * N / sum(x)`."""
        if not isinstance(node, Operation) or node.symbol in (":", "[]"):
            return
        parts = _factors(node, _PRODUCTS)
        if node.symbol not in _PRODUCTS:
            parts = [node] if self._within(node) and not any(self._axes.of(node)) else []
        fixed = [part for part in parts if self._within(part)]
        others = (*walk(part) for part in parts if part not in fixed)
        # In `sum(mu) * sd(x) / N`, the count belongs to a sum that runs again.
        if any(map(self._holds_statistic, fixed)) and not any(map(is_summary, others)):
            yield from (*self._counts_in(part) for part in fixed if not any(self._axes.of(part)))

    def _counts_in(self, node: Expression) -> Iterator[Name]:
        if self._axes.is_count(node):
            yield from names_in(node)
        else:
            yield from (*self._counts_in(child) for child in node.children())

    def _find_statistic(self, node: Expression) -> bool:
        """Whether a statistic of the covariates is in it, or is named in it."""
        if isinstance(node, Name):
            statement = None if node.grid else self._model.generative.get(node.name)
            if statement is None or statement.drawn or any(self._axes.of(node)):
                return False
            return self._holds_statistic(statement.expression)
        return any(self._reduced(node)) or any(map(self._holds_statistic, node.children()))

    def learnt_from(self, statement: Statement) -> set[Name]:
        """The names inside `codes` and `smooth`, whose fitted values they need as well."""
        if self._model.generative.get(statement.name) is not statement:
            return set()
        calls = [node for node in walk(statement.expression) if group_of(node) == "Learnt"]
        return {*names_in(call) for call in calls}


def _factors(node: Expression, symbols: tuple[str, ...]) -> list[Expression]:
    if isinstance(node, Operation) and node.symbol in symbols:
        return [*_factors(operand, symbols) for operand in node.operands]
    return [node]


def _selects(node: Expression) -> bool:
    """Whether it picks elements by a condition, as `x[x > 0]` does."""
    indices = node.indices if isinstance(node, Index) else ()
    symbols = (getattr(index, "symbol", "") for index in indices if not isinstance(index, Slice))
    return any(symbol in ("==", "!=", "<", "<=", ">", ">=", "&&", "||", "!") for symbol in symbols)
