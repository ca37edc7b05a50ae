"""Rewrites a program to add up its log density in an ordinary variable, constants included."""

import re
from dataclasses import replace

from qoicheck_core.stan.syntax import densities, tree
from qoicheck_core.stan.syntax.parsing import parse_statements
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.syntax.tree import Block, Call, Expression, Statement, Variable
from qoicheck_core.stan.syntax.types import SCALARS, Scope, everywhere
from qoicheck_core.stan.witness.guards import OURS, count

TARGET = f"{OURS}target"
_ZERO = tree.Literal("0.0")


class NotRewritable(Exception):
    """The program does something that cannot be said without `target`. The message says what."""


def without_target(program: tree.Tree) -> tree.Tree:
    """Each block adds to `TARGET`, which the caller declares.

    A function that adds to the target becomes two: one gives its value, and one what it adds.
    """
    program = everywhere(everywhere(program, _plain), _accumulating)
    functions = tuple(*_split(function) for function in program.functions)
    return tree.rewritten(replace(program, functions=functions), _renamed)


def _adds(name: str) -> bool:
    return name.endswith(("_lp", "_jacobian"))


def _plain(statement: Statement, scope: Scope) -> list[Statement]:
    """The statement without `~` or `print`."""
    if isinstance(statement, tree.Invoke) and statement.call.name == "print":
        return []
    if not isinstance(statement, tree.Tilde):
        return [statement]
    density = tree.Increment("target", densities.density_of(statement, scope))
    if statement.lower or statement.upper:
        return [density, *_truncation(statement, scope)]
    return [density]


def _truncation(statement: tree.Tilde, scope: Scope) -> tuple[Statement, ...]:
    """What `T[,]` adds, element by element."""
    family, lower, upper = statement.distribution.name, statement.lower, statement.upper
    parts = [statement.variate, *statement.distribution.arguments]
    if any(_adds(call.name) for call in tree.calls_in(statement)):
        raise NotRewritable("a truncated statement calls a function that adds to the target")
    elements: Expression = tree.Literal("1")
    if densities.is_vectorised(family, scope):
        elements = count(statement.at, *parts)
        parts = [Call(f"{OURS}at", (part, Variable(f"{OURS}i"))) for part in parts]
    variate, *arguments = parts

    def tail(suffix: str, end: Expression) -> str:
        return printed(Call(f"{family}_{suffix}", (end, *arguments)))

    outside = [tree.Binary(sign, variate, end) for sign, end in (("<", lower), (">", upper)) if end]
    if lower and densities.is_discrete(family, scope):
        lower = tree.Binary("-", lower, tree.Literal("1"))
    if lower and upper:
        mass = f"log_diff_exp({tail('lcdf', upper)}, {tail('lcdf', lower)})"
    else:
        mass = tail("lccdf", lower) if lower else tail("lcdf", upper or _ZERO)
    return parse_statements(
        f"""for ({OURS}i in 1:{printed(elements)})
          target += {" || ".join(map(printed, outside))} ? negative_infinity() : -{mass};"""
    )


def _accumulating(statement: Statement, scope: Scope) -> list[Statement]:
    """The statement, after what the calls in its own expressions add to the target."""
    own = [part for part in statement.children() if isinstance(part, Expression)]
    if any(call.name == "target" for call in tree.calls_in(*own)):
        raise NotRewritable("it reads `target()`")
    added = [_add(term) for part in own for term in _added_by(part, scope)]
    if added and isinstance(statement, tree.While):
        raise NotRewritable("the condition of a `while` adds to the target")
    if isinstance(statement, tree.Invoke) and added and _adds(statement.call.name):
        return added
    if not isinstance(statement, tree.Increment):
        return [*added, statement]
    value = statement.value
    if scope.type_of(value) not in SCALARS:  # `target +=` sums a container.
        value = Call(f"{OURS}sum", (value,))
    return [*added, _add(value)]


def _add(term: Expression) -> Statement:
    return tree.Assign(Variable(TARGET), "+=", term)


def _added_by(node: tree.Node, scope: Scope) -> list[Expression]:
    """The terms that evaluating it adds to the target."""

    def total(part: Expression) -> Expression:
        return Call("sum", (tree.Container("{", (_ZERO, *_added_by(part, scope))),))

    if not any(_adds(call.name) for call in tree.calls_in(node)):
        return []
    match node:
        case tree.Conditional(condition, yes, no):
            return [total(condition), tree.Conditional(condition, total(yes), total(no))]
        case tree.Binary("&&", left, right):
            return _added_by(tree.Conditional(left, right, _ZERO), scope)
        case tree.Binary("||", left, right):
            return _added_by(tree.Conditional(left, _ZERO, right), scope)
    terms = [*_added_by(child, scope) for child in node.children()]
    if isinstance(node, Call) and _adds(node.name):
        if node.name not in scope.functions:
            raise NotRewritable(f"it calls `{node.name}`")
        terms.append(replace(node, name=f"{node.name}_adds"))
    return terms


def _split(function: tree.Function) -> list[tree.Function]:
    if not _adds(function.name):
        return [function]
    start, end = parse_statements(f"real {TARGET} = 0; return {TARGET};")
    body, adding = function.body, None
    if body:
        returning = tree.rewritten(body, lambda s: end if isinstance(s, tree.Return) else s)
        body, adding = Block((start, *body.statements)), Block((start, *returning.statements, end))
    adds = tree.Function(tree.Type("real"), f"{function.name}_adds", function.arguments, adding)
    return [adds] if function.returns.base == "void" else [adds, replace(function, body=body)]


def _renamed(node: tree.Node) -> tree.Node:
    """Stan allows `_lp`, `_jacobian` and `_lupdf` only where there is a target."""
    if isinstance(node, Call | tree.Function) and _adds(node.name):
        return replace(node, name=f"{node.name}_value")
    if isinstance(node, Call | Variable):  # `reduce_sum` takes a function as a variable.
        return replace(node, name=re.sub(r"_lup([dm]f)$", r"_lp\1", node.name))
    return node
