"""Whether the rounds of a loop can all run at once, and whether as plain arithmetic on vectors."""

from dataclasses import replace
from functools import lru_cache

from qoicheck_core.stan.syntax import dependence, tree


@lru_cache(maxsize=1024)
def are_independent(loop: tree.For) -> bool:
    """Whether no round reads what another writes."""
    nodes = [*tree.walk(loop.body)]
    if any(isinstance(node, tree.Return) for node in nodes):
        return False
    own = {node.name for node in nodes if isinstance(node, tree.Declare)}
    written = {*dependence.writes(node) for node in nodes} - own
    return all(_is_apart(name, loop.name, nodes) for name in written)


def _is_apart(name: str, counter: str, nodes: list[tree.Node]) -> bool:
    """Whether each round has its own part of the variable, or else none reads it."""
    uses = sum(node == tree.Variable(name) for node in nodes if isinstance(node, tree.Variable))
    writes = [n for n in nodes if isinstance(n, tree.Assign) and name in tree.assigned(n.target)]
    if uses == len(writes):
        symbols = {write.symbol for write in writes}
        if symbols <= {"+=", "-="} or (symbols == {"="} and uses == 1):
            return True
    parts = [n for n in nodes if isinstance(n, tree.Indexed) and n.target == tree.Variable(name)]
    by_counter = [
        {i for i, x in enumerate(p.indices) if x == tree.Variable(counter)} for p in parts
    ]
    return len(parts) == uses and bool(set.intersection(*by_counter))


@lru_cache(maxsize=1024)
def as_vectors(loop: tree.For) -> tuple[tree.Assign, frozenset[str]] | None:
    """A body such as `mu[n] += r[g[n]] * z[n]`, with `.*`, and the names that must be vectors."""
    counter, vectors = tree.Variable(loop.name), set[str]()

    def is_by_round(node: tree.Node) -> bool:
        match node:
            case tree.Indexed(tree.Variable(name), (index,)):
                vectors.add(name)
                return index == counter or is_by_round(index)
            case tree.Binary("+" | "-" | "*", left, right):
                return is_by_round(left) and is_by_round(right)
        return False

    def by_element(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Binary) and node.symbol == "*":
            return replace(node, symbol=".*")
        return node

    match loop.body.statements:
        case [tree.Assign(tree.Indexed(_, (index,)) as target, "=" | "+=", value) as only]:
            if index == counter and is_by_round(target) and is_by_round(value):
                return tree.rewritten(only, by_element), frozenset(vectors)
    return None
