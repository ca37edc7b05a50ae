"""The terms that a program adds to its log density, each with the statement that adds it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax import densities, dependence, tree
from qoicheck_core.stan.syntax.tree import Expression, Statement
from qoicheck_core.stan.syntax.types import Located, statements_in


@dataclass(frozen=True, eq=False)
class Term:
    """`density` is the term as a `~` statement, if it is just one density of something.

    `reads` has the variables that its value, or whether it counts, depends on directly.
    """

    located: Located
    density: tree.Tilde | None
    reads: set[str]


class Terms:
    """Those of `transformed parameters` and `model`. A `reject` counts as one too.

    A variable that only gathers terms for the target, as brms's `lprior` does, is seen through.
    """

    def __init__(self, program: Program) -> None:
        code = program.tree
        blocks = code.transformed_data, code.transformed_parameters, code.model
        self._statements = [*statements_in(block, program.scope) for block in blocks]
        self.sources = dependence.sources(*blocks)
        self.setting: dict[str, list[Located]] = defaultdict(list)  # What gives a name a value.
        for located in self._statements:
            if getattr(located.statement, "value", None):
                for name in dependence.writes(located.statement):
                    self.setting[name].append(located)
        self.gathering: set[str] = set()  # The variables that are seen through.
        self._rejecting = {f.name for f in code.functions if _has_effects(f, set())}
        self.all = [*self._of(located) for located in self._statements]

    def _of(self, located: Located) -> Iterator[Term]:
        statement = located.statement
        controls = tree.variables_in(*dependence.controls(located.around))
        own = [part for part in statement.children() if isinstance(part, Expression)]
        if any(_has_effects(part, self._rejecting) for part in own):
            yield Term(located, None, tree.variables_in(*own) | controls)
        if isinstance(statement, tree.Tilde):
            yield Term(located, statement, tree.variables_in(statement) | controls)
        elif isinstance(statement, tree.Increment):
            yield from self._summed(statement.value, located, controls)

    def _summed(self, value: Expression, located: Located, controls: set[str]) -> Iterator[Term]:
        match value:
            case tree.Binary("+", left, right):
                yield from (*self._summed(part, located, controls) for part in (left, right))
            case tree.Binary("-", left, right):
                yield from self._summed(left, located, controls)
                yield Term(located, None, tree.variables_in(right) | controls)
            case tree.Variable(name) if not located.around[1:] and self._gathers(name, located):
                self.gathering.add(name)
                for adding in self.setting[name]:
                    deciding = tree.variables_in(*dependence.controls(adding.around))
                    yield from self._summed(adding.statement.value, adding, deciding)  # type: ignore[attr-defined]
            case _:
                yield Term(located, as_tilde(value), tree.variables_in(value) | controls)

    def _gathers(self, name: str, use: Located) -> bool:
        """Whether the variable is declared with a value, and then only added to before this use."""
        statements = [located.statement for located in self.setting.get(name, ())]
        first, *rest = statements or [Statement()]
        return isinstance(first, tree.Declare) and all(
            isinstance(s, tree.Assign)
            and (s.target, s.symbol) == (tree.Variable(name), "+=")
            and s.at < use.statement.at
            and name not in tree.variables_in(s.value)
            for s in rest
        )


def _has_effects(node: tree.Node, rejecting: set[str]) -> bool:
    """Whether it may reject a draw, or add to the target from within a function."""
    names = (call.name for call in tree.calls_in(node))
    return any(n in ("reject", *rejecting) or n.endswith(("_lp", "_jacobian")) for n in names)


def as_tilde(value: Expression) -> tree.Tilde | None:
    """The call of a density as a `~` statement."""
    if not isinstance(value, tree.Call):
        return None
    family, suffix = densities.family_of(value)
    if suffix not in ("lpdf", "lupdf", "lpmf", "lupmf"):
        return None
    return tree.Tilde(value.arguments[0], tree.Call(family, value.arguments[1:]))
