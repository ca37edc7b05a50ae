"""Assigns each term of the log density to the outcome or the parameter that it is a density of."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from qoicheck_core.model.deriving.code import FITTED, Code
from qoicheck_core.model.deriving.outcomes import (
    find_outcomes,
    stated_in,
    variates,
    without_indices,
)
from qoicheck_core.model.deriving.preparing import gathered, with_fitted
from qoicheck_core.model.deriving.terms import TAILS, Density, subject, terms_of
from qoicheck_core.stan.lanes.machine import Visit
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax import densities, dependence, tree
from qoicheck_core.stan.syntax.tree import Block, Expression, Statement, Variable
from qoicheck_core.stan.syntax.types import Scope, with_statements

CANDIDATE, SUM = "qoicheck_candidate", "qoicheck_sum"


@dataclass(frozen=True)
class Site:
    """Where the program gives part of a variable a distribution.

    That is one `density`, or else the `body` of a loop, which adds the log density of `CANDIDATE`
    to `SUM`. `transform` is the variate, where that is a function of the part.
    """

    name: str
    part: Expression
    at: int
    density: Density | None = None
    body: tuple[Statement, ...] = ()
    weight: Expression | None = None
    transform: Expression | None = None
    conditions: tuple[Expression, ...] = ()


class Sites:
    """The program's `code`, with a `Visit` in place of each site. Its key is the site's position.

    `loose` has, by offset, the variables of each term that reads a parameter but has no site.
    `faults` has, for an outcome, the offset of a term that keeps it from being derived.
    """

    def __init__(self, program: Program, named: Sequence[str]) -> None:
        self._plain = plain = Code(program, gathered(Code.of(program)))
        self.outcomes = find_outcomes(plain, named)
        self.all: list[Site] = []
        self.loose: dict[int, set[str]] = {}
        self.of_likelihood: set[int] = set()  # The offsets of its statements.
        self.faults: dict[str, int] = {}
        self.counts = {*plain.behind(n) for o in self.outcomes for n in _first_size(plain, o)}
        self._transformed_data = {d.name for d in tree.declared_in(program.tree.transformed_data)}
        self._parameters_sizes = {*plain.sizes(name) for name in program.parameters}
        self._families: set[str] = set()
        self._tails: dict[str, int] = {}
        statements = [*self._marked(s) for s in self._with_fitted(plain)]
        self.code = Code(program, statements)
        for family in self._families & self._tails.keys():  # It may truncate or censor any row.
            self.faults = dict.fromkeys(self.outcomes, self._tails[family]) | self.faults

    @cached_property
    def generating(self) -> Code:
        """The code of the generated quantities."""
        plain = Code.of(self.code.program, generating=True)
        return Code(plain.program, self._with_fitted(plain))

    def is_by_row(self, code: Code, name: str) -> bool:
        return name in code.types and bool(code.sizes(name) & self.counts)

    def learnt(self, code: Code) -> set[str]:
        """The transformed data that are statistics, and so stay as they are on a grid."""
        return {
            name
            for name, declared in code.computed.items()
            if code.is_data(name)
            and name in self._transformed_data
            and not self.is_by_row(code, name)
            and any(self.is_by_row(code, source) for source in code.behind(name))
            and (declared.type.base != "int" or name in self._parameters_sizes)
        }

    def of(self, name: str) -> dict[int, Site]:
        return {key: site for key, site in enumerate(self.all) if site.name == name}

    def indicator(self, name: str) -> str:
        """The one variable that says which of its rows are censored, and nothing else."""
        code, own = self.code, self.of(name).values()
        tails = [site for site in own if site.density and site.density.censored]
        deciding = tree.variables_in(*(*(site.part, *site.conditions) for site in tails)) - {name}
        behind = {*code.behind(n) for n in deciding} & code.program.data.keys()
        found = [n for n in behind if code.types[n].shape == code.types[name].shape]
        stated = (without_indices(x) for site in own if site.density for x in site.density.reads)
        is_plain = len(code.types[name].shape) == 1 and not code.reads(found, *stated)
        return found[0] if len(found) == 1 and is_plain else ""

    def _with_fitted(self, code: Code) -> list[Statement]:
        learnt = self.learnt(code)
        return [with_fitted(code, s, self.counts, learnt) for s in code.statements]

    def _marked(self, statement: Statement, *around: Expression) -> list[Statement]:
        """The statement with its terms taken out. `around` are the conditions that it is under."""
        if isinstance(statement, tree.For) and (site := self._whole_body(statement)):
            priors = _only(statement.body, self._is_of_a_parameter).statements
            body = (
                self._visit(site, *site.body, *filter(None, [site.weight])),
                *(*self._marked(s) for s in priors),
            )
            return [replace(statement, body=Block(body))]
        if isinstance(statement, tree.Tilde | tree.Increment):
            return [*self._of_term(term, statement.at, around) for term in terms_of(statement)]
        if isinstance(statement, Block):
            inner = tuple(*self._marked(part, *around) for part in statement.statements)
            return [replace(statement, statements=inner)]
        own = [part for part in statement.children() if isinstance(part, Expression)]
        called = {call.name for call in tree.calls_in(*own)}
        if any(name.endswith(("_lp", "_jacobian")) for name in called):
            self._stray(statement.at, *own)
        elif "reject" in called and self._plain.is_random(*around):
            self.loose[statement.at] = tree.variables_in(*around)
        around += (*own,) if isinstance(statement, tree.If | tree.While) else ()

        def inside(part: tree.Node) -> tree.Node:
            return self._marked(part, *around)[0] if isinstance(part, Block) else part

        return [statement.with_children(inside)]

    def _visit(self, site: Site, *reads: tree.Node) -> Visit:
        self.all.append(site)
        pure = (tree.rewritten(node, _without_assignments) for node in (site.part, *reads))
        return Visit(len(self.all) - 1, tuple(pure), at=site.at)

    def _of_term(
        self, term: Density | Expression, at: int, around: Sequence[Expression]
    ) -> list[Statement]:
        code = self._plain
        reads = [term.variate, *term.reads] if isinstance(term, Density) else [term]
        reads += [term.censored] if isinstance(term, Density) and term.censored else []
        if not code.is_random(*reads, *around):
            return []
        if not isinstance(term, Density) or code.is_random(*around, *filter(None, [term.weight])):
            return self._stray(at, *reads, *around)
        name = subject(term.variate)
        if name in code.program.parameters and not (term.censored or term.weight):
            return [self._visit(Site(name or "", term.variate, at, term), *reads)]
        if not (found := self._outcome_in(term.variate)) or code.reads(self.outcomes, *around):
            return self._stray(at, *reads, *around)
        name, part = found
        self._families.add(term.family)
        self.of_likelihood.add(at)
        transform = None if part == term.variate else term.variate
        return [
            self._visit(Site(name, part, at, term, (), term.weight, transform, (*around,)), *reads)
        ]

    def _outcome_in(self, variate: Expression) -> tuple[str, Expression] | None:
        """The outcome that a variate is made of, and the part of it or of its transform."""
        code, stated = self._plain, stated_in(self._plain, variate)
        names = [o for o in self.outcomes if any(o in code.behind(n) for n in stated)]
        if len(names) != 1 or code.is_random(variate):
            return None
        if subject(variate):
            return names[0], variate
        parts = {*_parts(variate, stated)}
        return (names[0], parts.pop()) if len(parts) == 1 else None

    def _stray(self, at: int, *reads: tree.Node) -> list[Statement]:
        """Notes a term that is no density of one variable."""
        code = self._plain
        for family, suffix in map(densities.family_of, tree.calls_in(*reads)):
            self._tails |= {family: at} if suffix in TAILS else {}
        # The outcome may settle a parameter's size, as the highest score does for thresholds.
        sizes = {
            n for n in self._parameters_sizes & self.learnt(code) if code.kind(n).base == "int"
        }
        sources = {name: read for name, read in code.sources.items() if name not in sizes}
        behind = dependence.behind(
            {n.removeprefix(FITTED) for n in tree.variables_in(*reads)}, sources
        )
        for name in self.outcomes:
            if name in behind:
                self.faults.setdefault(name, at)
        if behind.isdisjoint(self.outcomes):
            self.loose[at] = self.loose.get(at, set()) | tree.variables_in(*reads)
        return []

    def _whole_body(self, loop: tree.For) -> Site | None:
        """The loop's body as the density of one outcome, if plain densities cannot say it."""
        code = self._plain
        body = _only(loop.body, lambda statement: not self._is_of_a_parameter(statement), True)
        adding = [n for n in tree.walk(body) if isinstance(n, tree.Tilde | tree.Increment)]
        inner = [n for n in tree.walk(body) if isinstance(n, tree.For)]
        if not adding or any(isinstance(n, tree.Tilde | tree.Increment) for n in tree.walk(*inner)):
            return None
        terms = [*terms_of(statement) for statement in adding]
        conditions = [n.condition for n in tree.walk(body) if isinstance(n, tree.If)]
        is_plain = all(isinstance(t, Density) and self._outcome_in(t.variate) for t in terms)
        if is_plain and not code.reads([*self.outcomes, *code.program.parameters], *conditions):
            return None
        stated = (variate for variate, _ in variates(code, body))
        parts = {*_parts(v, self.outcomes) for v in stated} or {*_parts(body, self.outcomes)}
        own = {n.name for n in tree.walk(body) if isinstance(n, tree.Declare | tree.For)}
        if len(parts) != 1 or tree.variables_in(*parts) & own:
            return None
        [part], weight = parts, None
        if not isinstance(part, tree.Indexed) or len(part.indices) < len(
            code.types[subject(part) or ""].shape
        ):
            return None
        match adding:
            case [tree.Increment(value=tree.Binary("*", tree.Indexed() as factor, rest)) as only]:
                if not code.reads([*self.outcomes, *code.program.parameters], factor):
                    weight, unweighted = factor, replace(only, value=rest)
                    body = tree.rewritten(body, lambda n: unweighted if n == only else n)
        body = tree.rewritten(
            body, lambda n: Variable(CANDIDATE) if n == part else _summing(n, code)
        )
        self.of_likelihood |= {statement.at for statement in adding}
        return Site(subject(part) or "", part, adding[0].at, body=body.statements, weight=weight)

    def _is_of_a_parameter(self, statement: Statement) -> bool:
        if not isinstance(statement, tree.Tilde | tree.Increment):
            return False
        terms = terms_of(statement)
        return all(isinstance(t, Density) and self._plain.is_random(t.variate) for t in terms)


def _only(block: Block, wanted: Callable[[Statement], bool], has_all: bool = False) -> Block:
    """The block with only the wanted terms, and no other statement unless it `has_all`."""

    def kept(statement: Statement, _: Scope) -> list[Statement]:
        if isinstance(statement, tree.Tilde | tree.Increment):
            return [statement] if wanted(statement) else []
        adds = any(isinstance(n, tree.Tilde | tree.Increment) for n in tree.walk(statement))
        return [statement] if has_all or adds else []

    return with_statements(block, Scope({}, {}), kept)


def _parts(node: tree.Node, names: Collection[str]) -> Iterator[Expression]:
    """The places in it that read one of the names, each with its indices."""
    if isinstance(node, Variable | tree.Indexed) and subject(node) in names:
        yield node
    else:
        yield from (*_parts(child, names) for child in node.children())


def _summing(node: tree.Node, code: Code) -> tree.Node:
    if isinstance(node, tree.Tilde) and not (node.lower or node.upper):
        node = tree.Increment("target", densities.density_of(node, code.program.scope))
    return (
        tree.Assign(Variable(SUM), "+=", node.value) if isinstance(node, tree.Increment) else node
    )


def _without_assignments(node: tree.Node) -> tree.Node:
    """What a site's own statements read. They run apart from the program, on a copy."""
    if isinstance(node, tree.Assign):
        return tree.Invoke(tree.Call("print", (node.target, node.value)))
    if isinstance(node, tree.Declare):
        return tree.Invoke(tree.Call("print", (*node.type.shape, *filter(None, [node.value]))))
    return node


def _first_size(code: Code, name: str) -> set[str]:
    return tree.variables_in(*code.types[name].shape[:1])
