"""Which axes of an expression run along the data's rows, read from the statements alone."""

from functools import cache

from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.compounds import COMPOUNDS
from qoicheck_core.language.functions.margins import KEPT_AXIS
from qoicheck_core.language.functions.registry import FUNCTIONS
from qoicheck_core.language.syntax import (
    Call,
    Column,
    Expression,
    Index,
    Name,
    Number,
    Operation,
    Part,
    Slice,
    names_in,
)
from qoicheck_core.model.model import ROWS, Model

# For each axis, whether it has rows. The first axis of a given value is taken to have them, unless
# its sizes say otherwise: a group's covariate has a row for each group.
type Axes = tuple[bool, ...]

LENGTHS = ("length", "size", "num_elements", "rows")
_TO_ONE_NUMBER = (*LENGTHS, "cols", "dot_self", "dot_product", "determinant", "log_determinant")


def row_counts(model: Model) -> set[str]:
    """The names that count the data's rows, such as `N`."""
    outcomes = (model.program.data.get(s.name) for s in model.block("response"))
    return {ROWS} | {declared.sizes[0] for declared in outcomes if declared and declared.sizes}


def group_of(node: Expression) -> str | None:
    function = FUNCTIONS.get(node.name) if isinstance(node, Call) else None
    return function.group if function else None


def product(left: Axes, right: Axes) -> Axes:
    """The axes of `left @ right`."""
    return left[:-1] + right[1:]


class RowAxes:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._counts = row_counts(model)
        self.of = cache(self._of)
        self.is_count = cache(self._is_count)

    def _is_count(self, node: Expression) -> bool:
        """Whether it is one number that follows from the number of rows, such as `N - 1`."""
        if isinstance(node, Call) and node.name in LENGTHS:
            return True
        if isinstance(node, Name):
            statement = None if node.grid else self._model.generative.get(node.name)
            defined = statement and not statement.drawn and self.is_count(statement.expression)
            return node.name in self._counts or bool(defined)
        parts = [part for part in node.children() if names_in(part)]
        return bool(parts) and not self.of(node) and all(map(self.is_count, parts))

    def _of(self, node: Expression) -> Axes:
        match node:
            case Name():
                return self._of_name(node)
            case Column():
                return _rows_first(node.read().ndim)
            case Part():
                return self.of(node.target)
            case Index():
                return self._of_index(node)
            case Operation(symbol=":"):
                return (True,)
            case Operation(symbol="@", operands=(left, right)):
                return product(self.of(left), self.of(right))
            case Operation(symbol="[]"):
                inner = self._widest(node.operands)
                return (False, *inner) if names_in(node) else _rows_first(len(inner) + 1)
            case Call() if node.name in FUNCTIONS:
                return self._of_call(node)
            case Call() if size := dict(node.keywords).get("size"):
                family = DISTRIBUTIONS.get(node.name)
                own = family.dimensions if family else len(self._widest(node.arguments)[1:])
                own = 0 if node.name in COMPOUNDS else own
                listed = isinstance(size, Operation) and size.symbol == "[]"
                return self._sized(size.children() if listed else (size,)) + (False,) * own
        return self._widest(node.children())

    def _of_name(self, use: Name) -> Axes:
        statement = None if use.grid else self._model.generative.get(use.name)
        declared = self._model.program.data.get(use.name)
        sizes = declared.sizes if declared else ()
        if any(by_row := tuple(size in self._counts for size in sizes)):
            return by_row
        if statement is None or self._model.is_only_supplied(use.name):
            return _rows_first(len(sizes) if declared else 1)
        return self.of(statement.expression)

    def _of_index(self, node: Index) -> Axes:
        axes = self.of(node.target)
        kept = (
            (axis,) if isinstance(index, Slice) else self.of(index)[:1]
            for index, axis in zip(node.indices, axes, strict=False)
        )
        return (*(*part for part in kept), *axes[len(node.indices) :])

    def _of_call(self, call: Call) -> Axes:
        widest = self._widest(call.arguments)
        if group_of(call) == "Summaries":
            several = call.name == "quantile" and self.of(call.arguments[1])
            return (False,) if several or "by" in dict(call.keywords) else ()
        match call.name, call.arguments:
            case name, _ if name in _TO_ONE_NUMBER:
                return ()
            case name, _ if name in KEPT_AXIS:
                return widest[KEPT_AXIS[name] :][:1] or (False,)
            case "log_sum_exp", (_,):
                return ()
            case "head" | "tail", (_, Number(value=1)):
                return (False,)
            case "transpose" | "rbind", _:
                return widest[::-1] if widest[1:] else (False, any(widest))
            case "cbind" | "append_col" | "smooth", _:
                return widest if widest[1:] else (any(widest), False)
            case "crossprod", _:
                return widest[-1:] * 2
            case (("tcrossprod" | "diag_matrix" | "gp_exp_quad_cov"), _):
                return widest[:1] * 2
            case "rows_dot_product" | "diagonal", _:
                return widest[:1]
            case "rep_matrix" | "to_matrix", (_, rows, cols):
                return self._sized((rows, cols))
            case "rep_matrix", (x, times):
                repeats, own = self.is_count(times), self.of(x)
                return (repeats, own[1]) if own[1:] else (any(own), repeats)
            case "identity_matrix", (n,):
                return (self.is_count(n),) * 2
            case "rep" | "rep_vector" | "seq", _:
                return (True,)
            case "to_vector", _:
                return (any(widest),)
            case "append_row", _:
                return widest or (False,)
        return widest

    def _sized(self, sizes: tuple[Expression, ...]) -> Axes:
        counted = tuple(map(self.is_count, sizes))
        is_one_row = isinstance(sizes[0], Number) and sizes[0].value == 1 if sizes[1:] else False
        return counted if any(counted) or is_one_row else _rows_first(len(sizes))

    def _widest(self, nodes: tuple[Expression, ...]) -> Axes:
        return max(map(self.of, nodes), key=lambda axes: (len(axes), axes), default=())


def _rows_first(dimensions: int) -> Axes:
    return tuple(axis == 0 for axis in range(dimensions))
