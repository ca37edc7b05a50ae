"""Whether the rounds of a loop can all run at once."""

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
