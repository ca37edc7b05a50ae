"""Centred group effects, whose posterior is a funnel where the data say little about each."""

from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax import dependence, tree
from qoicheck_core.stan.terms import Terms

_SCALE_POSITIONS = {"normal": 1, "cauchy": 1, "student_t": 2, "multi_normal": 1}


def funnels(program: Program) -> tuple[str, ...]:
    """Each vector of parameters whose scale is a parameter too, with its line."""
    terms, found = Terms(program), {}
    for term in terms.all:
        call = term.density.distribution if term.density else tree.Call("")
        position = _SCALE_POSITIONS.get(call.name.removesuffix("_cholesky"))
        if not term.density or position is None:
            continue
        scale = dependence.behind(tree.variables_in(*call.arguments[position:]), terms.sources)
        for name in tree.assigned(term.density.variate) & program.parameters.keys():
            if program.parameters[name].sizes and scale & program.parameters.keys():
                found[name] = f"`{name}` (line {program.place(term.located.statement.at).line})"
    return tuple(found.values())
