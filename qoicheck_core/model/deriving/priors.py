"""The law of a parameter that can be drawn in order, given those before it."""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.univariate import Univariate
from qoicheck_core.model.deriving.code import Slice
from qoicheck_core.model.deriving.laws import SiteLaw, Values
from qoicheck_core.model.deriving.likelihoods import site_law
from qoicheck_core.model.deriving.sites import Site, Sites
from qoicheck_core.model.deriving.terms import Density, is_zero
from qoicheck_core.stan.lanes.machine import Visit
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.tree import Expression, Literal, Variable
from qoicheck_core.stan.syntax.types import SCALARS

_ZERO, _ONE = Literal("0"), Literal("1")
_PLAIN = "real", "vector", "row_vector", "matrix"
_ORDERED: dict[str, dict[str, Expression]] = {"ordered": {}, "positive_ordered": {"lower": _ZERO}}
_STRUCTURED = {
    "simplex": "dirichlet",
    "corr_matrix": "lkj_corr",
    "cholesky_factor_corr": "lkj_corr_cholesky",
}
# The bounds that cut nothing off a distribution, or off a function's values.
_FROM_ZERO = "lognormal exponential gamma inv_gamma weibull chi_square exp sqrt square log1p_exp"
_TO_ONE = "beta beta_proportion inv_logit Phi Phi_approx inv_cloglog"
NATURAL = {name: {"lower": _ZERO} for name in _FROM_ZERO.split()}
NATURAL |= {name: {"lower": _ZERO, "upper": _ONE} for name in _TO_ONE.split()}
_COMPACT = *_STRUCTURED, "unit_vector", "stochastic_matrix"
_SYMMETRIC = "normal", "cauchy", "student_t", "double_exponential", "logistic"


class Sorted(SiteLaw):
    """An ordered vector whose elements have one distribution, and so are a sorted sample of it."""

    def sample(self, values: Values, rng: Generator, draws: int) -> Array:
        return np.sort(super().sample(values, rng, draws), axis=-1)


def is_improper(sites: Sites, name: str) -> bool:
    """Whether nothing at all bounds it or gives it a density."""
    declared = sites.code.types[name]
    is_bounded = len(declared.bounds) == 2 or declared.base.endswith(_COMPACT)
    return not (is_bounded or sites.of(name) or _is_loose(sites, name))


def in_order(sites: Sites, name: str, taken: set[str]) -> SiteLaw | None:
    """None where the program's terms do not say how to draw it."""
    code, declared = sites.code, sites.code.types[name]
    own = [*sites.of(name).values()]
    if _is_loose(sites, name):
        return None
    if not own:
        if not (density := _flat(sites, name)):
            return None
        reads = tuple(sorted(tree.variables_in(*density.arguments, *declared.shape)))
        site = Site(name, Variable(name), declared.at, density)
        return SiteLaw(code, name, {0: site}, Slice((Visit(0),), reads))
    bounds = _ORDERED.get(declared.base, declared.bounds)
    is_repeated = own[1:] and any(not isinstance(site.part, tree.Indexed) for site in own)
    if is_repeated or not all(_suits(sites, site, bounds) for site in own):
        return None
    try:
        law = site_law(sites, name, name, taken)
    except DefinitionError:
        return None
    cutting = {s: b for s, b in bounds.items() if any(_natural(site).get(s) != b for site in own)}
    reads = tuple(sorted({*law.slice.inputs, *tree.variables_in(*cutting.values())}))
    law = replace(law, bounds=cutting, slice=replace(law.slice, inputs=reads))
    return Sorted(**vars(law)) if declared.base in _ORDERED else law


def are_acyclic(sites: Sites, laws: dict[str, SiteLaw]) -> bool:
    code = sites.code
    graph = {n: {*code.behind(read) for read in law.slice.inputs} for n, law in laws.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return False
    return True


def cutting_constraints(sites: Sites) -> list[str]:
    """The transformed parameters whose constraints may rule out some of the prior's draws."""
    code, found = sites.code, []
    for declared in code.program.constrained_transforms:
        writes = (n for n in tree.walk(*code.statements) if isinstance(n, tree.Assign))
        values = [n.value for n in writes if declared.name in tree.assigned(n.target)]
        functions = {value.name if isinstance(value, tree.Call) else "" for value in values}
        bounds = declared.type.bounds.items()
        is_met = all(NATURAL.get(f, {}).get(side) == b for f in functions for side, b in bounds)
        if declared.type.base not in _PLAIN:
            is_met = functions == {"softmax"} or declared.type.base.endswith("_matrix")
        if not is_met and not code.reads(sites.outcomes, Variable(declared.name)):
            found.append(declared.name)
    return found


def _is_loose(sites: Sites, name: str) -> bool:
    return any(name in sites.code.behind(read) for reads in sites.loose.values() for read in reads)


def _flat(sites: Sites, name: str) -> Density | None:
    """The uniform distribution over what its type allows, if the language has it."""
    declared, variate = sites.code.types[name], Variable(name)
    if declared.base == "simplex":
        return Density(variate, "dirichlet", (tree.Call("rep_vector", (_ONE, declared.shape[-1])),))
    if declared.base == "corr_matrix":
        return Density(variate, "lkj_corr", (_ONE,))
    bounds = declared.bounds
    if len(bounds) == 2 and not sites.code.is_random(*bounds.values()):
        return Density(variate, "uniform", (bounds["lower"], bounds["upper"]))
    return None


def _natural(site: Site) -> dict[str, Literal]:
    return NATURAL.get(site.density.family, {}) if site.density else {}


def _suits(sites: Sites, site: Site, bounds: dict[str, Expression]) -> bool:
    """Whether the site's density, within the bounds, is the parameter's distribution."""
    code, density, base = sites.code, site.density, sites.code.types[site.name].base
    assert density
    family = DISTRIBUTIONS.get(density.family)
    if base in _STRUCTURED:
        return density.family == _STRUCTURED[base]
    if not isinstance(family, Univariate):
        return base in _PLAIN and not bounds and density.family not in _STRUCTURED.values()
    if base in _ORDERED:
        are_alike = all(code.program.scope.type_of(a) in SCALARS for a in density.arguments)
        if not (are_alike and site.part == Variable(site.name)):
            return False
    elif base not in _PLAIN:
        return False
    return all(_is_normalised(sites, density, side, bounds) for side in bounds)


def _is_normalised(
    sites: Sites, density: Density, side: str, bounds: dict[str, Expression]
) -> bool:
    """Whether what the bound cuts off is constant, or is made up for by a truncation."""
    bound = bounds[side]
    if bound in (getattr(density, side), NATURAL.get(density.family, {}).get(side)):
        return True
    is_centred = density.family in _SYMMETRIC and is_zero(density.arguments[-2])
    is_half = (
        is_centred and is_zero(bound) and len(bounds) == 1 and not (density.lower or density.upper)
    )
    return is_half or not sites.code.is_random(bound, *density.reads)
