"""Which variables of a block each is computed from. It errs toward too many."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.tree import Block, Node, Statement
from qoicheck_core.stan.syntax.types import Scope, statements_in, with_statements

CHANCE = "random numbers"  # Stands among the variables for any `_rng` call.
_NO_TYPES = Scope({}, {})

type Sources = Mapping[str, set[str]]


def reads(*roots: Node) -> set[str]:
    draws = any(call.name.endswith("_rng") for call in tree.calls_in(*roots))
    return tree.variables_in(*roots) | ({CHANCE} if draws else set())


def writes(statement: Node) -> set[str]:
    if isinstance(statement, tree.Declare):
        return {statement.name}
    return tree.assigned(statement.target) if isinstance(statement, tree.Assign) else set()


def controls(around: Iterable[Statement]) -> list[Node]:
    """The conditions and ranges that decide how often a statement within these runs."""
    deciding: list[Node] = []
    for outer in around:
        is_loop = isinstance(outer, tree.For | tree.While)
        jumps = is_loop and any(isinstance(node, tree.Jump) for node in tree.walk(outer))
        for node in tree.walk(outer) if jumps else [outer]:
            if isinstance(node, tree.If | tree.While | tree.For):
                deciding += node.children()[:1]
    return deciding


def sources(*blocks: Block) -> Sources:
    """What the statements that set each variable read."""
    found: dict[str, set[str]] = defaultdict(set)
    for located in (*statements_in(block, _NO_TYPES) for block in blocks):
        for name in writes(located.statement):
            found[name] |= reads(located.statement, *controls(located.around))
    return dict(found)


def behind(names: Iterable[str], found: Sources) -> set[str]:
    """The names, and all that they are computed from, however indirectly."""
    reached, pending = set(), list(names)
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending += found.get(name, ())
    return reached


def sliced(block: Block, wanted: Iterable[str]) -> Block:
    """The block with only the statements that the wanted variables need."""
    needed = behind(wanted, sources(block))

    def is_needed(statement: Node) -> bool:
        return any(writes(node) & needed for node in tree.walk(statement))

    def kept(statement: Statement, _: Scope) -> list[Statement]:
        is_loop = isinstance(statement, tree.For | tree.While)
        jumps = not is_loop and any(isinstance(node, tree.Jump) for node in tree.walk(statement))
        return [statement] if jumps or is_needed(statement) else []

    return with_statements(block, _NO_TYPES, kept)
