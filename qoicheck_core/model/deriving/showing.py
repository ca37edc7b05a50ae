"""What was derived, as a statement of the language where that can say it, or else by its lines."""

import re
from collections.abc import Sequence
from contextlib import suppress

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.model.deriving.code import FITTED, Code, Slice
from qoicheck_core.model.deriving.laws import SiteLaw
from qoicheck_core.model.deriving.priors import Sorted
from qoicheck_core.stan.lanes.loops import are_independent
from qoicheck_core.stan.lanes.machine import Visit
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.tree import Expression, Literal, Variable
from qoicheck_core.stan.syntax.types import Located, statements_in
from qoicheck_core.stan.translation import Round, Translator, Untranslatable

_ZEROS = re.compile(r"rep_vector\(0(\.0)?, \w+\)")


def size_option(sizes: Sequence[Expression], translator: Translator) -> list[str]:
    texts = ", ".join(map(translator.text, sizes))
    return [f"size=[{texts}]" if sizes[1:] else f"size={texts}"] if sizes else []


def by_its_lines(code: Code, name: str, symbol: str, offsets: Sequence[int]) -> str:
    places = [*dict.fromkeys(code.program.place(at) for at in offsets)]
    lines = [*dict.fromkeys(str(place.line) for place in places)]
    if not lines:
        return f"{name} {symbol} (as the program has it)"
    first = (places[0].source or "")[(places[0].column or 1) - 1 :].partition(";")[0].strip()
    where = (
        f"line {lines[0]}: {first[:100]}" if len(places) == 1 else f"lines {', '.join(lines[:8])}"
    )
    return f"{name} {symbol} (as the program has it at {where})"


def computing(code: Code, name: str, found: Slice) -> str:
    """A chain of assignments, each to the whole variable, becomes one expression."""
    writes = [s for s in _located(code, found) if isinstance(s.statement, tree.Assign)]
    with suppress(Untranslatable):
        text = ""
        for located in writes:
            statement = located.statement
            assert isinstance(statement, tree.Assign)
            translator = _translator(code, located, statement.target, name)
            value = tree.rewritten(statement.value, _as_written)
            if translator.round and not translator.varies(value):
                raise Untranslatable
            if statement.symbol == "=" and name in tree.variables_in(value):
                text = re.sub(rf"(?<=\(){name}(?=\))", text, translator.text(value))
                if re.search(rf"\b{name}\b", text):
                    raise Untranslatable
            elif statement.symbol in ("=", "+="):
                before = "" if statement.symbol == "=" or _ZEROS.fullmatch(text) else f"{text} + "
                text = before + translator.text(value)
            else:
                raise Untranslatable
        return _checked(f"{name} = {text}")
    return by_its_lines(code, name, "=", [located.statement.at for located in writes])


def drawing(law: SiteLaw) -> str:
    code, name, sites = law.code, law.name, [*law.sites.values()]
    with suppress(Untranslatable):
        located = [s for s in _located(code, law.slice) if isinstance(s.statement, Visit)]
        density = sites[0].density
        is_plain = density and not (
            sites[1:] or law.feeds_back or density.censored or density.weight
        )
        if not (density and is_plain and density.family in DISTRIBUTIONS) or (
            density.is_lower_open and code.types[name].base == "int"
        ):
            raise Untranslatable
        shape, family = code.types[name].shape, DISTRIBUTIONS[density.family]
        is_flattened = (
            isinstance(density.variate, tree.Call) and density.variate.name == "to_vector"
        )
        is_constant = not tree.variables_in(*density.reads)
        whole = Translator(code.program.scope)
        part = Variable(name) if is_flattened and is_constant else density.variate
        translator = whole if is_constant else _translator(code, located[0], part, name)
        arguments = [translator.text(tree.rewritten(x, _as_written)) for x in density.arguments]
        if density.family.startswith("lkj"):
            arguments.insert(0, whole.text(shape[-1]))
        ends = {
            "lower": density.lower or law.bounds.get("lower"),
            "upper": density.upper or law.bounds.get("upper"),
        }
        options = size_option(shape[: len(shape) - family.dimensions], whole)
        options += [f"{side}={translator.text(end)}" for side, end in ends.items() if end]
        text = _checked(f"{name} ~ {density.family}({', '.join([*arguments, *options])})")
        return f"{text}, sorted" if isinstance(law, Sorted) else text
    return by_its_lines(code, name, "~", [site.at for site in sites])


def _as_written(node: tree.Node) -> tree.Node:
    return Variable(node.name.removeprefix(FITTED)) if isinstance(node, Variable) else node


def _located(code: Code, found: Slice) -> list[Located]:
    scope = code.program.scope.declaring(code.computed.values())
    return [*statements_in(statement, scope) for statement in found.statements]


def _translator(code: Code, located: Located, target: Expression, name: str) -> Translator:
    """The translator of a statement on all of `name`, at once or in one loop over its elements."""
    outer = [s for s in located.around if not isinstance(s, tree.Block)]
    while (
        outer
        and isinstance(guard := outer[0], tree.If)
        and not guard.no
        and tree.variables_in(guard.condition) <= code.program.data.keys()
    ):
        del outer[0]
    match outer:
        case [] if target == Variable(name):
            return Translator(located.scope)
        case [tree.For(counter, tree.Span(Literal("1"), last), body) as loop]:

            def is_by_round(other: str) -> bool:
                return other in code.types and code.types[other].shape[:1] == (last,)

            has_own = any(isinstance(node, tree.Declare) for node in tree.walk(body))
            is_element = target == tree.Indexed(Variable(name), (Variable(counter),))
            if is_element and is_by_round(name) and are_independent(loop) and not has_own:
                return Translator(located.scope, Round(counter, is_by_round))
    raise Untranslatable


def _checked(line: str) -> str:
    try:
        check_statement(*parse_statements(line, "derived"))
    except DefinitionError:
        raise Untranslatable from None
    return line
