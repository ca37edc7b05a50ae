"""Adds to a program the checks of sizes that Stan makes and stanli's interpreter leaves out.

The interpreter repeats a vector of one element in a distribution, and lets an assignment change a
variable's size. It also lacks the `log_mix` of three numbers, which is written out here.
"""

import re
from dataclasses import replace

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax import densities, tree
from qoicheck_core.stan.syntax.dependence import CHANCE, reads
from qoicheck_core.stan.syntax.parsing import parse, parse_statements
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.syntax.tree import Call, Expression, Statement
from qoicheck_core.stan.syntax.types import SCALARS, Scope, everywhere

OURS = "qoicheck_"  # Before each name that is added to a program.

_CONTAINERS = {"vector": "real", "row_vector": "real", "array[] real": "real", "array[] int": "int"}
# `length` is -1 for a single number, and `count` the length that all the others must have.
_FUNCTIONS = "".join(
    [
        *(f"int @length({kind} x) {{ return -1; }}" for kind in ("int", "real")),
        *(f"int @length({kind} x) {{ return size(x); }}" for kind in _CONTAINERS),
        *(f"{kind} @at({kind} x, int i) {{ return x; }}" for kind in ("int", "real")),
        *(f"{one} @at({kind} x, int i) {{ return x[i]; }}" for kind, one in _CONTAINERS.items()),
        "real @sum(real x) { return x; }",
        *(f"real @sum({kind} x) {{ return sum(x); }}" for kind in (*_CONTAINERS, "matrix")),
        *(
            f"real @sum({kind} x) {{ real s = 0; for (part in x) s += sum(part); return s; }}"
            for kind in ("array[,] real", "array[] vector", "array[] row_vector", "array[] matrix")
        ),
        """real @log_mix(real share, real a, real b) {
          return log_sum_exp(log(share) + a, log1m(share) + b);
        }""",
        """int @count(int place, array[] int lengths) {
          int n = max(lengths);
          for (m in lengths)
            if (m >= 0 && m != n) reject("@lengths ", place, " ", m, " and ", n);
          return n < 0 ? 1 : n;
        }""",
    ]
).replace("@", OURS)
# Where a GLM has the arguments with a value for each row.
_BY_ROW = {"binomial_logit_glm": (0, 1, 3), "categorical_logit_glm": (), "ordered_logistic_glm": ()}
_COMPLAINTS = {
    "lengths": "the arguments of this distribution have the sizes {}, which must match",
    "dimensions": "the two sides of this assignment have the sizes {}, which must match",
}


def guarded(program: tree.Tree) -> tree.Tree:
    """The program with the checks, ready for the interpreter."""
    return completed(everywhere(program, _guarded))


def completed(program: tree.Tree) -> tree.Tree:
    """The program with those of the functions above that it needs."""

    def written_out(node: tree.Node) -> tree.Node:
        if isinstance(node, Call) and node.name == "log_mix" and len(node.arguments) == 3:
            return replace(node, name=f"{OURS}log_mix")
        return node

    program = tree.rewritten(program, written_out)
    called = {call.name for call in tree.calls_in(program)}
    if not any(name.startswith(OURS) for name in called):
        return program
    helpers = (f for f in parse(f"functions {{ {_FUNCTIONS} }}").functions if f.name in called)
    return replace(program, functions=(*helpers, *program.functions))


def count(at: int, *arguments: Expression) -> Call:
    """The number of elements that a vectorised call has. It stops Stan if their sizes differ."""
    lengths = tuple(Call(f"{OURS}length", (argument,)) for argument in arguments)
    return Call(f"{OURS}count", (tree.Literal(str(at)), tree.Container("{", lengths)))


def complaint(error: DefinitionError, program: Program) -> DefinitionError | None:
    """The error in words and at its place in the program, if it is a guard's."""
    if not (found := re.search(rf"{OURS}(lengths|dimensions) (\d+) (.*)\.", str(error))):
        return None
    what = _COMPLAINTS[found[1]].format(found[3].strip())
    return program.place(int(found[2])).error(f"Stan refuses the sizes: {what}.")


def _guarded(statement: Statement, scope: Scope) -> list[Statement]:
    def change(part: tree.Node) -> tree.Node:
        if not isinstance(part, Expression):
            return part
        return tree.rewritten(part, lambda node: _guarded_call(node, scope))

    statement = statement.with_children(change)
    match statement:
        case tree.Declare(kind, name, value) if value and kind.shape:
            assignment = tree.Assign(tree.Variable(name), "=", value, at=statement.at)
            return [replace(statement, value=None), _guarded_assignment(assignment, scope)]
        case tree.Assign(tree.Variable(), "="):
            return [_guarded_assignment(statement, scope)]
    return [statement]


def _guarded_call(call: tree.Node, scope: Scope) -> tree.Node:
    if not isinstance(call, Call) or not (family := densities.family_of(call)[0]):
        return call
    arguments = list(call.arguments)
    if family.endswith("_glm") and not densities.is_own(family, scope):
        positions = _BY_ROW.get(family, (0, 2, 4)) if not call.name.endswith("_rng") else ()
        arguments = [argument for i, argument in enumerate(arguments) if i in positions]
    elif not densities.is_vectorised(family, scope):
        return call
    # A guard evaluates its arguments once more, so they must not draw random numbers.
    sized = [a for a in arguments if scope.type_of(a) not in SCALARS and CHANCE not in reads(a)]
    if len(sized) < 2:
        return call
    return tree.Conditional(count(call.at, *sized), call, call, at=call.at)


def _guarded_assignment(assignment: tree.Assign, scope: Scope) -> Statement:
    """As in Stan, a variable without elements takes any size."""
    kind, name = scope.type_of(assignment.target), printed(assignment.target)
    if not kind or not kind.dimensions or kind.base == "tuple":
        return assignment
    count = kind.dimensions + kind.base.endswith("vector")  # `dims` gives its rows and columns.
    differ = " || ".join(f"@old[{i}] != @new[{i}]" for i in range(1, count + 1))
    before, *after = parse_statements(
        f"""array[{count}] int @old = dims({name});
        array[{count}] int @new = dims({name});
        if (min(@old) > 0 && ({differ}))
          reject("@dimensions {assignment.at} ", @old, " and ", @new);
        """.replace("@", OURS)
    )
    return tree.Block((before, assignment, *after))
