"""A Stan program's prior and likelihood as statements of the language, for a starter.

Every term of the log density ends up in a statement that says the same, or beside a `???`.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.univariate import Univariate
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.language.tokens import BLANK
from qoicheck_core.stan.program import Declaration, Program
from qoicheck_core.stan.syntax import densities, dependence, tree
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.syntax.tree import Expression, Literal, Variable
from qoicheck_core.stan.syntax.types import SCALARS, Located, Unsized
from qoicheck_core.stan.terms import Term, Terms, as_tilde
from qoicheck_core.stan.translation import Round, Translator, Untranslatable

_NOT_FOUND = {
    "parameters": "No prior was found. It needs a proper one, in Stan too.",
    "data": "If it needs a latent draw, give `log_lik` too.",
}
_PLAIN = "int", "real", "vector", "row_vector", "matrix"
_STRUCTURED = {"dirichlet": "simplex", "lkj_corr": "corr_matrix"}
_STRUCTURED["lkj_corr_cholesky"] = "cholesky_factor_corr"
# The bounds that cut nothing off a distribution, or off a function's values.
_FROM_ZERO = "lognormal exponential gamma inv_gamma weibull chi_square exp sqrt square log1p_exp"
_TO_ONE = "beta beta_proportion inv_logit Phi Phi_approx inv_cloglog"
_NATURAL = {name: {"lower": Literal("0")} for name in f"{_FROM_ZERO} {_TO_ONE}".split()}
_NATURAL |= {name: {"lower": Literal("0"), "upper": Literal("1")} for name in _TO_ONE.split()}


def size_option(sizes: Sequence[Expression], translator: Translator) -> list[str]:
    texts = ", ".join(map(translator.text, sizes))
    return [f"size=[{texts}]" if sizes[1:] else f"size={texts}"] if sizes else []


class Copier:
    """Copies a Stan program's densities as statements. `outcomes` are the data that have one."""

    def __init__(self, program: Program) -> None:
        self._program, self._terms = program, Terms(program)
        self._declared = {
            n.name: n
            for n in tree.walk(*program.tree.blocks.values())
            if isinstance(n, tree.Declare)
        }
        calls = tree.calls_in(program.tree.transformed_parameters, program.tree.model)
        variates = [d.variate for c in calls if (d := as_tilde(c))]
        variates += [term.density.variate for term in self._terms.all if term.density]
        modelled = {
            *tree.assigned(v) for v in variates if not isinstance(v, tree.Call | tree.Binary)
        }
        self.outcomes = [name for name in program.data if name in modelled]
        self._pending = [term for term in self._terms.all if self._matters(term)]
        self._uncopied = set(self._terms.sources)

    def drawing(self, declared: Declaration) -> Iterator[str]:
        """A name's statement, after those of the computed names that it reads."""
        name = declared.name
        own = [term for term in self._pending if self._belongs_to(term, declared)]
        self._pending = [term for term in self._pending if term not in own]
        if not own:
            yield f"{name} ~ {BLANK}  # {_NOT_FOUND[declared.block]}"
            return
        yield from self._computed({*term.reads for term in own})
        try:
            if own[1:] or not own[0].density:
                raise Untranslatable
            yield _checked(
                f"{name} ~ {self._distribution(declared, own[0].located, own[0].density)}"
            )
        except Untranslatable:
            quoted = [term.located for term in own]
            self._pending = [term for term in self._pending if term.located not in quoted]
            yield f"{name} ~ {BLANK}  {self._quoted(quoted)}"

    def left_over(self) -> Iterator[str]:
        """A blank for each term, and each constraint, that no name's statement has."""
        for located in {id(term.located): term.located for term in self._pending}.values():
            yield f"{BLANK}  {self._quoted([located])} Work it into a statement above."
        for declared in self._program.constrained_transforms:
            if declared.name in self._uncopied and not self._is_met(declared.name):
                line = f"{_line(declared.place)} constrains `{declared.name}`"
                yield f"{BLANK}  # Stan's {line}, which may cut the prior."

    def _behind(self, names: set[str]) -> set[str]:
        return dependence.behind(names, self._terms.sources)

    def _is_random(self, names: set[str]) -> bool:
        return not self._behind(names).isdisjoint(self._program.parameters)

    def _matters(self, term: Term) -> bool:
        """Whether it is more than a constant, such as the `lccdf` that normalises a prior."""
        is_check = isinstance(term.located.statement, tree.Invoke) and not self._is_random(
            term.reads
        )
        reads_outcome = not self._behind(term.reads).isdisjoint(self.outcomes)
        return self._is_random(term.reads) or (reads_outcome and not is_check)

    def _belongs_to(self, term: Term, declared: Declaration) -> bool:
        """A density belongs to its variate, and any other term to an outcome that it reads."""
        variates = tree.assigned(term.density.variate) if term.density else set()
        if variates & {*self._program.parameters, *self.outcomes}:
            return declared.name in variates
        return declared.block == "data" and declared.name in self._behind(term.reads)

    def _distribution(self, declared: Declaration, located: Located, density: tree.Tilde) -> str:
        kind, family = declared.type, density.distribution.name
        translator = self._translator(located, density.variate, declared.name)
        whole = Translator(located.scope)
        if family not in DISTRIBUTIONS or densities.is_own(family, located.scope):
            raise Untranslatable
        parts = density.distribution.arguments
        if declared.name in self._behind(tree.variables_in(*parts)):
            raise Untranslatable
        arguments, bounds = [*map(translator.text, parts)], self._bounds(declared, density)
        shape = kind.shape[: len(kind.shape) - DISTRIBUTIONS[family].dimensions]
        if family.startswith("lkj"):
            arguments.insert(0, whole.text(kind.shape[-1]))
        if kind.base not in ([_STRUCTURED[family]] if family in _STRUCTURED else _PLAIN):
            raise Untranslatable
        # One number of each round against a vector would be many terms, or another shape.
        is_single = isinstance(DISTRIBUTIONS[family], Univariate)
        are_numbers = all(located.scope.type_of(part) in SCALARS for part in parts)
        if is_single and not are_numbers and (translator.round or len(shape) != 1):
            raise Untranslatable
        options = [f"{side}={translator.text(bound)}" for side, bound in bounds.items()]
        return f"{family}({', '.join([*arguments, *size_option(shape, whole), *options])})"

    def _bounds(self, declared: Declaration, density: tree.Tilde) -> dict[str, Expression]:
        """A name's truncation. Bounds count as one only if what they cut off is constant."""
        ends = {"lower": density.lower, "upper": density.upper}
        truncation = {side: end for side, end in ends.items() if end}
        bounds = declared.type.bounds if declared.block == "parameters" else {}
        natural = _NATURAL.get(density.distribution.name, {})
        for side, bound in bounds.items():
            is_free = side not in truncation and natural.get(side) != bound
            is_fixed = not self._is_random(tree.variables_in(density.distribution, bound))
            is_half = (
                bound == Literal("0") and len(bounds) == 1 and _is_centred(density.distribution)
            )
            if truncation.get(side, bound) != bound or (is_free and not (is_fixed or is_half)):
                raise Untranslatable
        return bounds | truncation

    def _computed(self, names: set[str]) -> Iterator[str]:
        for name in sorted(names & self._declared.keys(), key=lambda n: self._declared[n].at):
            if name in self._uncopied:
                self._uncopied.remove(name)
                yield from self._computed(self._terms.sources.get(name, set()))
                setting = self._terms.setting[name]
                try:
                    yield _checked(f"{name} = {self._value(name, setting)}")
                except Untranslatable:
                    yield f"{name} = {BLANK}  {self._quoted(setting)}"

    def _value(self, name: str, setting: Sequence[Located]) -> str:
        """The expression of a name that is set once, as a whole, before anything reads it."""
        if len(setting) != 1 or not self._is_met(name):
            raise Untranslatable
        match statement := setting[0].statement:
            case tree.Declare(value=Expression() as value):
                target: Expression = Variable(name)
            case tree.Assign(target, "=", value):
                pass
            case _:
                raise Untranslatable
        uses = (n for n in tree.walk(*self._program.tree.blocks.values()) if n == Variable(name))
        if name in tree.variables_in(value) or any(use.at < statement.at for use in uses):
            raise Untranslatable
        translator = self._translator(setting[0], target, name)
        if translator.round and not (translator.varies(value) or name in translator.round.own):
            raise Untranslatable  # It would lose its length.
        return translator.text(value)

    def _is_met(self, name: str) -> bool:
        """Whether a transformed parameter's constraint is sure to hold."""
        if all(declared.name != name for declared in self._program.constrained_transforms):
            return True
        kind, values = self._declared[name].type, [s.statement for s in self._terms.setting[name]]
        functions = [getattr(getattr(s, "value", None), "name", "") for s in values]
        if kind.base == "simplex":
            return functions == ["softmax"]
        natural = _NATURAL.get(functions[0], {}) if len(functions) == 1 else {}
        return kind.base in _PLAIN and all(natural.get(k) == v for k, v in kind.bounds.items())

    def _translator(self, located: Located, target: Expression, name: str) -> Translator:
        """The translator of a statement on all of `name`, at once or in one outer loop."""
        outer = [s for s in located.around if not isinstance(s, tree.Block)]
        match outer:
            case [] if target == Variable(name):
                return Translator(located.scope)
            case [tree.For(counter, tree.Span(Literal("1"), last), body)]:
                pass
            case _:
                raise Untranslatable
        own = frozenset(n.name for n in tree.walk(body) if isinstance(n, tree.Declare))

        def is_by_round(other: str) -> bool:
            return other in self._declared and self._declared[other].type.shape[:1] == (last,)

        is_element = target == tree.Indexed(Variable(name), (Variable(counter),)) and is_by_round(
            name
        )
        is_own = name in own and Unsized.of(self._declared[name].type) in SCALARS
        if not (is_element or is_own) or any(isinstance(n, tree.Jump) for n in tree.walk(body)):
            raise Untranslatable
        # Another round's element of what the loop itself sets may not be there yet.
        written = {*dependence.writes(node) for node in tree.walk(body)} - own
        for node in tree.walk(located.statement):
            is_this = isinstance(node, tree.Indexed) and node.indices[0] == Variable(counter)
            if not is_this and any(Variable(w) in node.children() for w in written):
                raise Untranslatable
        return Translator(located.scope, Round(counter, is_by_round, own))

    def _quoted(self, statements: Sequence[Located]) -> str:
        """A comment with the lines of the statements, and the text of the first few."""
        unique = {located.statement.at: located for located in statements}
        places = [(self._program.place(at), located) for at, located in unique.items()]
        quotes = [
            f"{_line(place)}{_nesting(located)}: {_first_line(located.statement)}"
            for place, located in places
        ]
        more = [_line(place) for place, _ in places[3:]]
        return (
            f"# Stan has, at {' and at '.join([*quotes[:3], *more])}"
            if quotes
            else "# It is never set."
        )


def _first_line(statement: tree.Statement) -> str:
    return printed(statement).partition("\n")[0].removesuffix(" {")


def _nesting(located: Located) -> str:
    """The loops and branches around a statement, as in ", inside `if (x > 0)`"."""
    parts = []
    for outer, inner in pairwise((*located.around, located.statement)):
        head = f"`{_first_line(outer)}`"
        if isinstance(outer, tree.If):
            parts.append(head if inner is outer.yes else f"the `else` of {head}")
        elif not isinstance(outer, tree.Block):
            jump = next((n for n in tree.walk(outer) if isinstance(n, tree.Jump)), None)
            parts.append(f"{head} with a `{jump.word}`" if jump else head)
    return f", inside {' and '.join(parts)}" if parts else ""


def _line(place: Place) -> str:
    included = place.field.partition(".")[2]
    return f"line {place.line} of {included}" if included else f"line {place.line}"


def _is_centred(distribution: tree.Call) -> bool:
    """Whether it is symmetric about 0, so that a bound there cuts off half whatever its scale."""
    symmetric = "normal", "cauchy", "student_t", "double_exponential", "logistic"
    return distribution.name in symmetric and distribution.arguments[-2] == Literal("0")


def _checked(line: str) -> str:
    try:
        check_statement(*parse_statements(line, "starter"))
    except DefinitionError:
        raise Untranslatable from None
    return line
