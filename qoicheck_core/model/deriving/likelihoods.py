"""The statement that draws an outcome as the program's likelihood does."""

from dataclasses import replace

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.syntax import Law, Routine
from qoicheck_core.model.deriving.code import FITTED, Code, Slice
from qoicheck_core.model.deriving.laws import SiteLaw
from qoicheck_core.model.deriving.outcome_laws import OneNormalVector, Transformed
from qoicheck_core.model.deriving.routines import Computed, Expressed
from qoicheck_core.model.deriving.sites import Site, Sites
from qoicheck_core.model.deriving.terms import subject
from qoicheck_core.stan.lanes.machine import first_unknown
from qoicheck_core.stan.syntax import tree

ADVICE = "Write its statement in `response`, and its `log_lik` if that has a latent draw."


def site_law(sites: Sites, name: str, variable: str, taken: set[str]) -> SiteLaw:
    """The law of the `variable` that has the densities of `name`. It reads no `taken` name."""
    code, own = sites.code, sites.of(name)
    learnt = sites.learnt(code)
    following = {n for n in code.computed if variable in code.behind(n)} - learnt - {variable}
    found = code.slice((), following | taken - {variable}, learnt | {variable}, own.keys())
    for site in own.values():
        parts = [*site.body, *(site.density.reads if site.density else ())]
        if unknown := first_unknown(
            code.functions, *found.statements, *parts, *_call_of(code, site)
        ):
            raise refusal(code, site.at, name, f"Its density needs {unknown}")
    declared = code.types[variable]
    reads = {*found.inputs, *tree.variables_in(*declared.shape)} - {variable}
    feeds_back = any(_reads_itself(code, site, variable, learnt) for site in own.values())
    steps = Slice(found.statements, tuple(sorted(reads)))
    indicator = "" if feeds_back or variable != name else sites.indicator(name)
    return SiteLaw(code, variable, own, steps, feeds_back, indicator=indicator)


def likelihood(sites: Sites, name: str, taken: set[str]) -> tuple[Law, tuple[str, ...]]:
    """The outcome's law, and the variables that it reads."""
    code, own = sites.code, [*sites.of(name).values()]
    if fault := sites.faults.get(name):
        raise refusal(
            code, fault, name, "This term is part of its likelihood, but no density of its rows"
        )
    if not own:
        raise refusal(code, code.types[name].at, name, "No term is a density of its rows")
    variables = {subject(site.part) or name for site in own}
    forms = {_form(site) for site in own}
    if len(variables) > 1 or len(forms) > 1:
        raise refusal(code, own[0].at, name, "Its densities are of different transforms of it")
    [variable], [form] = variables, forms
    law = site_law(sites, name, variable, taken)
    if variable == name and form is None:
        is_vector = all(
            site.density and site.density.family.startswith("multi_normal") for site in own
        )
        return (OneNormalVector(**vars(law)) if is_vector else law), law.slice.inputs
    if code.types[name].base == "int" or law.feeds_back or (form and variable != name):
        raise refusal(code, own[0].at, name, "Its density is of a transform that cannot be undone")
    transform: Routine
    if form:
        plain = {key: _untransformed(site) for key, site in law.sites.items()}
        law, transform = replace(law, sites=plain), Expressed(code, form)
        reads = tree.variables_in(form)
    else:
        learnt = sites.learnt(code)
        between = {n for n in code.computed if name in code.behind(n)} - learnt
        steps = code.slice([variable], between | taken, learnt)
        transform, reads = Computed(code, variable, steps), {*steps.inputs}
    others = tuple(sorted(reads - {name}))
    return Transformed(name, law, transform, others), tuple(sorted({*others, *law.slice.inputs}))


def refusal(code: Code, at: int, name: str, why: str) -> DefinitionError:
    is_outcome = name not in code.program.parameters
    advice = ADVICE if is_outcome else "Write its statement in `prior`."
    return code.program.place(at).error(f"`{name}` cannot be derived. {why}. {advice}")


def _form(site: Site) -> tree.Expression | None:
    """The site's transform, of the whole variable."""
    whole = tree.Variable(site.name)
    return site.transform and tree.rewritten(
        site.transform, lambda n: whole if n == site.part else n
    )


def _untransformed(site: Site) -> Site:
    return replace(site, density=site.density and replace(site.density, variate=site.part))


def _call_of(code: Code, site: Site) -> list[tree.Call]:
    if not site.density or site.density.family in DISTRIBUTIONS:
        return []
    names = [f"{site.density.family}_{suffix}" for suffix in ("lpdf", "lpmf")]
    return [tree.Call(next((name for name in names if name in code.functions), names[0]))]


def _reads_itself(code: Code, site: Site, variable: str, learnt: set[str]) -> bool:
    seen, pending = (
        set(),
        [*tree.variables_in(*site.body, *(site.density.reads if site.density else ()))],
    )
    while pending:
        if (
            (name := pending.pop()) not in seen
            and name not in learnt
            and not name.startswith(FITTED)
        ):
            seen.add(name)
            pending += code.sources.get(name, ()) if name != variable else ()
    return variable in seen
