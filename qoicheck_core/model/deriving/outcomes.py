"""Which of the program's data are outcomes: those that stand as the variate of a density."""

from collections.abc import Iterator, Sequence

from qoicheck_core.base.errors import Place, suggestion
from qoicheck_core.base.tables import listed
from qoicheck_core.model.deriving.code import Code
from qoicheck_core.model.deriving.terms import subject
from qoicheck_core.stan.lanes.machine import normalised
from qoicheck_core.stan.syntax import densities, tree


def variates(
    code: Code, *roots: tree.Node, seen: tuple[str, ...] = ()
) -> Iterator[tuple[tree.Expression, tree.Node]]:
    """Each variate within them, with its density. A function passes on those of its own."""
    for node in tree.walk(*roots):
        if isinstance(node, tree.Tilde):
            yield node.variate, node.distribution
        elif isinstance(node, tree.Call) and densities.family_of(node)[1].endswith(("pdf", "pmf")):
            yield node.arguments[0], node
        elif isinstance(node, tree.Call) and node.name not in seen:
            for function in code.functions.get(normalised(node.name), ()):
                inner = (v for v, _ in variates(code, function, seen=(*seen, node.name)))
                modelled = tree.variables_in(*map(without_indices, inner))
                pairs = zip(function.arguments, node.arguments, strict=False)
                yield from ((given, node) for own, given in pairs if own.name in modelled)


def without_indices(node: tree.Expression) -> tree.Expression:
    return tree.rewritten(node, lambda n: n.target if isinstance(n, tree.Indexed) else n)


def stated_in(code: Code, variate: tree.Expression) -> set[str]:
    """The variables whose values it is made of: of several, those that are no single numbers."""
    if name := subject(variate):
        return {name}
    names = tree.variables_in(without_indices(variate)) & code.types.keys()
    return {name for name in names if code.types[name].shape} or names


def find_outcomes(code: Code, named: Sequence[str]) -> list[str]:
    """The outcomes, in the program's order. One may be transformed data."""
    for name in named:
        if name not in code.types or code.is_random(tree.Variable(name)):
            advice = suggestion(name, code.program.data)
            raise Place("outcome").error(f"The program has no data `{name}`.{advice}")
    if named:
        return [*named]
    found: dict[str, list[tree.Node]] = {}
    for variate, density in variates(code, *code.statements):
        names = {_as_given(code, name) for name in stated_in(code, variate) & code.types.keys()}
        if len(names) == 1 and not code.is_random(variate) and code.is_random(density):
            found.setdefault(names.pop(), []).append(density)
    _refuse_measured_covariates(code, found)
    return [name for name in code.types if name in found]


def _as_given(code: Code, name: str) -> str:
    """The data that it is a transform of, element by element, or else the name itself."""
    if name not in code.computed:
        return name
    shape, arrays = code.types[name].shape, (code.behind(name) & code.program.data.keys())
    arrays = {other for other in arrays if code.types[other].shape}
    is_transform = len(arrays) == 1 and code.types[min(arrays)].shape == shape
    return min(arrays) if is_transform and code.types[name].base != "int" else name


def _refuse_measured_covariates(code: Code, found: dict[str, list[tree.Node]]) -> None:
    """Refuses data about a vector of parameters that another outcome then depends on."""

    def parameters_read(name: str) -> int:
        return sum(code.reads([parameter], *found[name]) for parameter in code.program.parameters)

    for name in sorted(found, key=parameters_read):
        own = found[name]
        shape = code.types[name].shape
        latent = {n for n, d in code.program.parameters.items() if shape and d.type.shape == shape}
        direct = {subject(a) for d in own if isinstance(d, tree.Call) for a in d.arguments}
        behind = {*code.behind(n) for n in direct if n} & latent
        others = [n for n in found if n != name and code.reads(behind, *found[n])]
        if others:
            raise code.program.place(own[0].at).error(
                f"`{name}` may be an outcome, or a covariate that is measured with error. Name the "
                f"outcomes, as in `outcome: {others[0]}`, or `outcome: [{listed([*found], 9)}]`."
            )
