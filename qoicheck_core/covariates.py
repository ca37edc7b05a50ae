"""Which parts of a statement keep, on a grid, what they learnt from the fitted data."""

from functools import cache

from qoicheck_core.language.functions import FUNCTIONS
from qoicheck_core.language.syntax import (
    Call,
    Column,
    Expression,
    Index,
    Name,
    Number,
    Operation,
    Statement,
    names_in,
    walk,
)
from qoicheck_core.namespace import ROWS, Namespace


def _group(node: Expression) -> str | None:
    function = FUNCTIONS.get(node.name) if isinstance(node, Call) else None
    return function.group if function else None


def is_summary(node: Expression) -> bool:
    return _group(node) == "Summaries"


def row_counts(names: Namespace) -> set[str]:
    """The names that count the data's rows, such as `N`."""
    outcomes = (names.program.data.get(s.name) for s in names.block("response"))
    return {ROWS} | {declared.sizes[0] for declared in outcomes if declared and declared.sizes}


class Covariates:
    def __init__(self, names: Namespace) -> None:
        self._names = names
        self._model = names.model
        self._counts = row_counts(names)
        outcomes = {statement.name for statement in names.block("response")}
        self._drawn = set(names.known_when_fitting()) - outcomes - set(names.of_prior())
        self.has = cache(self._has)
        self.frozen = cache(self._frozen)

    def _has(self, name: str) -> bool:
        """Whether the name depends on no parameter and no outcome."""
        statement = self._model.get(name)
        if statement is None or statement.drawn:
            return name in self._drawn
        return self._within(statement.expression)

    def columns_behind(self, name: str) -> list[str]:
        """The observed or drawn names that it is computed from."""
        needed = (self._model[other] for other in sorted(self._names.needed_by([name])))
        return [s.name for s in needed if s.drawn or isinstance(s.expression, Column)]

    def _within(self, node: Expression) -> bool:
        return all(use.grid or self.has(use.name) for use in names_in(node))

    def _frozen(self, statement: Statement) -> set[Name]:
        """The names that keep their fitted values, since a statistic is taken of them."""
        if self._model.get(statement.name) is not statement:
            return set()
        nodes = list(walk(statement.expression))
        frozen = {
            u for n in nodes if self._is_one_number(n) and self._within(n) for u in names_in(n)
        }
        for node in nodes:  # `sum(x) / N` is the data's mean too.
            if isinstance(node, Operation) and node.symbol in ("/", "./"):
                above, below = map(names_in, node.operands)
                if above and all(use in frozen or self._is_statistic(use) for use in above):
                    lengths = (n for n in walk(node.operands[1]) if _is_length(n))
                    frozen |= {*names_in(n) for n in lengths}
                    frozen |= {use for use in below if use.name in self._counts}
        return frozen

    def _is_one_number(self, node: Expression) -> bool:
        """A summary or its like, such as `dot_self(w)` or the baseline `year[1]`."""
        if isinstance(node, Call):
            takes_all = node.name == "log_sum_exp" and len(node.arguments) == 1
            return is_summary(node) or takes_all or node.name in ("dot_self", "dot_product")
        if not isinstance(node, Index):
            return False
        declared = self._names.program.data.get(getattr(node.target, "name", ""))
        return (not declared or len(declared.sizes) == len(node.indices)) and all(
            isinstance(i, Number)
            or _is_length(i)
            or (isinstance(i, Name) and i.name in self._counts)
            for i in node.indices
        )

    def _is_statistic(self, use: Name) -> bool:
        statement = self._model.get(use.name)
        if use.grid or statement is None or statement.drawn:
            return False
        uses = set(names_in(statement.expression))
        return bool(uses) and uses <= self.frozen(statement)

    def learnt_from(self, statement: Statement) -> set[Name]:
        """The names inside `codes` and `smooth`, whose fitted values they need as well."""
        if self._model.get(statement.name) is not statement:
            return set()
        calls = [node for node in walk(statement.expression) if _group(node) == "Learnt"]
        return {*names_in(call) for call in calls}


def _is_length(node: Expression) -> bool:
    return isinstance(node, Call) and node.name in ("length", "size", "num_elements", "rows")
