"""Where a quantity's simulation noise comes from, and what repeating it costs."""

from collections.abc import Iterable
from functools import cache

from qoicheck_core.checks.paired.gap import FEWEST_REPEATS
from qoicheck_core.language.syntax import Call, Expression, Name, Operation, names_in
from qoicheck_core.model.covariates import is_summary
from qoicheck_core.model.graph import (
    Given,
    Node,
    Rows,
    Rule,
    Varies,
    first_missing,
    reachable,
    sources,
)
from qoicheck_core.model.model import Model
from qoicheck_core.model.sides import Side


def is_noisy(*nodes: Node) -> bool:
    return any(node.varies == Varies.BY_SIMULATION for node in nodes)


def outputs_behind(*nodes: Node) -> set[str]:
    """The fit's outputs that they read."""
    return {n.name for n in reachable(nodes) if isinstance(n, Given) and n.varies == Varies.BY_DRAW}


def why_unpaired(model: Model, *nodes: Node) -> str:
    """Why these nodes of the posterior side cannot be evaluated at one draw. Empty if they can."""
    if missing := first_missing(*nodes):
        return f"{missing.reason}."
    for name in sorted(outputs_behind(*nodes) & model.program.random_outputs):
        return f"Stan draws random numbers for `{name}`, which cannot be repeated."
    return ""


def affordable_repeats(side: Side, nodes: Iterable[Node], rows: int) -> int:
    """How often they can be simulated within so many rows of their grids."""
    grids = {node.rows for node in reachable(nodes) if isinstance(node, Rule) and is_noisy(node)}
    each = sum(_count(side, grid) for grid in grids if grid)
    return max(FEWEST_REPEATS, rows // max(each, 1))


def is_single_prediction(side: Side, *roots: Node) -> bool:
    """Whether some of a grid's noise reaches one of them without being summarised over rows."""

    @cache
    def leaks(node: Node) -> bool:
        if not is_noisy(node):
            return False
        if not isinstance(node, Rule):
            return any(map(leaks, sources(node)))
        return node.statement.drawn or reaches(node.statement.expression, node)

    def reaches(part: Expression, rule: Rule) -> bool:
        if isinstance(part, Name):
            return leaks(rule.inputs[part])
        read = reachable(rule.inputs[use] for use in names_in(part))
        grids = (n.rows for n in read if isinstance(n, Rule) and n.rows and is_noisy(n))
        if _reduces(part, rule) and any(_count(side, rows) > 1 for rows in grids):
            return False
        return any(reaches(child, rule) for child in part.children())

    return any(map(leaks, roots))


def _reduces(part: Expression, rule: Rule) -> bool:
    """Whether it is a summary. In a quantity, a product with weights is one too."""
    match part:
        case Operation(symbol="@") | Call(name="dot_product"):
            return rule.rows is None
    return is_summary(part)


def _count(side: Side, rows: Rows) -> int:
    return int(side.value(rows).item())
