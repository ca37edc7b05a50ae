"""The nodes that names are bound to. Each knows from what its value can vary."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from qoicheck_core.language.syntax import Expression, Name, Statement
from qoicheck_core.model.grids.grid import Grid


class Varies(IntEnum):
    NEVER = 0
    BY_REPLICATE = 1
    BY_DRAW = 2
    BY_SIMULATION = 3  # It depends on what a grid draws.


@dataclass(frozen=True, eq=False)
class Given:
    """A value that the side is handed."""

    name: str
    varies: Varies


@dataclass(frozen=True, eq=False)
class Missing:
    """A name that has no value here. It is an error only if something needs it."""

    use: Name
    reason: str
    varies = Varies.NEVER


@dataclass(frozen=True, eq=False)
class Rows:
    """The number of a grid's rows. `crossed` are the vectors whose lengths multiply."""

    grid: Grid
    crossed: tuple[Rule, ...]

    @cached_property
    def varies(self) -> Varies:
        return min(max((r.varies for r in self.crossed), default=Varies.NEVER), Varies.BY_REPLICATE)


@dataclass(frozen=True, eq=False)
class Spread:
    """A column of the table (`axis` 0) or a crossed vector, repeated over the grid's rows."""

    source: Rule
    rows: Rows
    axis: int

    @cached_property
    def varies(self) -> Varies:
        return max(self.source.varies, self.rows.varies)


@dataclass(frozen=True, eq=False)
class Rule:
    """A statement, with the node behind each of its names. `stream` names its random numbers.

    On a grid it has `rows`, `fitted` binds what `codes` and `smooth` learn from, and `kept` lists
    the covariates that it reads as they are in the data, with the columns that they come from.
    """

    statement: Statement
    inputs: Mapping[Name, Node]
    stream: tuple[str, ...]
    rows: Rows | None = None
    fitted: Mapping[Name, Node] = field(default_factory=dict)
    kept: Mapping[str, list[str]] = field(default_factory=dict)
    is_covariate: bool = False
    side_draws: bool = False  # Whether a `~` here is drawn afresh for each draw and side.

    @cached_property
    def varies(self) -> Varies:
        drawn = Varies.BY_SIMULATION if self.side_draws else Varies.BY_REPLICATE
        own = drawn if self.statement.drawn else Varies.NEVER
        return max([own, *(source.varies for source in sources(self))])

    @cached_property
    def steady(self) -> frozenset[Expression]:
        """The largest parts of its expression that are the same for all draws."""

        def parts(node: Expression) -> list[Expression]:
            if isinstance(node, Name):
                return [node] if self.inputs[node].varies < Varies.BY_DRAW else []
            within = [*parts(child) for child in node.children()]
            return [node] if tuple(within) == node.children() else within

        return frozenset(parts(self.statement.expression))


Node = Given | Missing | Rows | Spread | Rule


def sources(node: Node) -> list[Node]:
    if isinstance(node, Rule):
        return [*node.inputs.values(), *node.fitted.values(), *([node.rows] if node.rows else [])]
    if isinstance(node, Spread):
        return [node.source, node.rows]
    return list(node.crossed) if isinstance(node, Rows) else []


def is_on_grid(node: Node) -> bool:
    """Whether a grid computes it anew."""
    return isinstance(node, Spread) or (isinstance(node, Rule) and node.rows is not None)


def reachable(roots: Iterable[Node]) -> Iterator[Node]:
    seen: set[Node] = set()
    pending = list(roots)[::-1]
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
            pending.extend(reversed(sources(node)))


def first_missing(*roots: Node) -> Missing | None:
    return next((node for node in reachable(roots) if isinstance(node, Missing)), None)
