"""The program as one list of statements, and the slice of it that computes some variables."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from qoicheck_core.stan.lanes.machine import Visit, functions_of
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax import dependence, tree
from qoicheck_core.stan.syntax.tree import Block, Statement
from qoicheck_core.stan.syntax.types import Scope, Unsized, with_statements

FITTED = "qoicheck_fitted_"  # Before a name that has its fitted value on a grid too.
STATISTICS = "mean", "sd", "variance", "min", "max", "sum", "quantile", "dot_self"


@dataclass(frozen=True)
class Slice:
    statements: tuple[Statement, ...]
    inputs: tuple[str, ...]


class Code:
    """`statements` are those of the three blocks that make the density, with those of the branches
    on data, such as `if (!prior_only)`, lifted to the top. `computed` are the variables there.
    """

    def __init__(self, program: Program, statements: Iterable[Statement]) -> None:
        self.program, self.functions = program, functions_of(program.tree)
        self.statements = tuple(statements)
        self.computed = {s.name: s for s in self.statements if isinstance(s, tree.Declare)}
        given = (program.data | program.parameters).items()
        self.types = {n: d.type for n, d in given} | {n: d.type for n, d in self.computed.items()}
        self.sources = dependence.sources(Block(self.statements))
        plain = {n: {x.removeprefix(FITTED) for x in read} for n, read in self.sources.items()}
        self.is_data = cache(lambda name: not self.is_random(tree.Variable(name)))
        self.behind = cache(lambda name: dependence.behind([name.removeprefix(FITTED)], plain))

    @classmethod
    def of(cls, program: Program, *, generating: bool = False) -> Code:
        """If `generating`, it has the generated quantities in place of the model."""
        code = program.tree
        last = code.generated_quantities if generating else code.model
        blocks = code.transformed_data, code.transformed_parameters, last
        declared = [n.name for n in tree.walk(*blocks) if isinstance(n, tree.Declare | tree.For)]
        once = {name for name in declared if declared.count(name) == 1}
        return cls(program, (*_lifted(block, program.data, once) for block in blocks))

    def reads(self, names: Collection[str], *nodes: tree.Node) -> bool:
        """Whether they depend on any of the names, however indirectly."""
        return any(not self.behind(n).isdisjoint(names) for n in tree.variables_in(*nodes))

    def is_random(self, *nodes: tree.Node) -> bool:
        return self.reads(self.program.parameters, *nodes)

    def kind(self, name: str) -> Unsized:
        return Unsized.of(self.types[name.removeprefix(FITTED)])

    def sizes(self, name: str) -> set[str]:
        """The variables behind its sizes."""
        return {*self.behind(size) for size in tree.variables_in(*self.types[name].shape)}

    def slice(
        self,
        wanted: Collection[str],
        inside: Collection[str] = (),
        learnt: Collection[str] = (),
        visits: Collection[int] = (),
    ) -> Slice:
        """What computes the `wanted` variables and reaches those `visits`.

        Any other variable is an input if it has its final value wherever the slice reads it, or is
        `learnt`, unless it must be computed `inside`.
        """
        own = {*wanted}
        while True:
            kept = [
                (i, s)
                for i, whole in enumerate(self.statements)
                if (s := _sliced(whole, own, visits))
            ]
            more = {
                name
                for position, statement in kept
                for name in tree.variables_in(statement) - own
                if name in inside or self._is_unfinished(name, position, learnt)
            }
            if not more:
                break
            own |= more
        statements = tuple(statement for _, statement in kept)
        read = tree.variables_in(*statements) - own
        return Slice(
            statements, tuple(sorted(n for n in read if n.removeprefix(FITTED) in self.types))
        )

    def _is_unfinished(self, name: str, position: int, learnt: Collection[str]) -> bool:
        if name in learnt or name not in self.computed:
            return name in self.sources and name not in learnt
        return any(name in _written(s) for s in self.statements[position:])


@lru_cache(maxsize=4096)
def _written(statement: Statement) -> set[str]:
    return {*dependence.writes(node) for node in tree.walk(statement)}


def _sliced(
    statement: Statement, names: Collection[str], visits: Collection[int]
) -> Statement | None:
    def is_needed(node: tree.Node) -> bool:
        return (
            node.key in visits
            if isinstance(node, Visit)
            else bool(dependence.writes(node) & {*names})
        )

    def kept(part: Statement, _: Scope) -> list[Statement]:
        return [part] if isinstance(part, tree.Jump) or any(map(is_needed, tree.walk(part))) else []

    if not any(map(is_needed, tree.walk(statement))):
        return None
    return with_statements(Block((statement,)), Scope({}, {}), kept).statements[0]


def _lifted(
    block: Block, data: Collection[str], once: set[str], *guards: tree.Expression
) -> Iterator[Statement]:
    """Its statements, each under the guards. A declaration stands at the top, without them."""

    def guarded(statement: Statement) -> Statement:
        for guard in reversed(guards):
            statement = tree.If(guard, Block((statement,)), at=statement.at)
        return statement

    for statement in block.statements:
        inner = [part for part in (statement, *statement.children()) if isinstance(part, Block)]
        is_apart = {d.name for part in inner for d in tree.declared_in(part)} <= once
        match statement:
            case tree.Declare(_, name, value):
                yield replace(statement, value=None)
                if value:
                    yield guarded(tree.Assign(tree.Variable(name), "=", value, at=statement.at))
            case Block() if is_apart:
                yield from _lifted(statement, data, once, *guards)
            case tree.If(condition, yes, None) if is_apart and tree.variables_in(condition) <= {
                *data
            }:
                yield from _lifted(yes, data, once, *guards, condition)
            case _:
                yield guarded(statement)
