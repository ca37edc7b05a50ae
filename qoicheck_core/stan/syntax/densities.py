"""Stan's distributions by name, and the densities that a program's statements stand for."""

import re

from qoicheck_core.stan.syntax.tree import Call, Tilde
from qoicheck_core.stan.syntax.types import Scope

_FUNCTION = re.compile(r"(\w+)_(lu?p[dm]f|cdf|lcdf|lccdf|rng)")
_DISCRETE = re.compile(
    r"(bernoulli|(beta_)?(neg_)?binomial|categorical|(dirichlet_)?multinomial|discrete_range"
    r"|hypergeometric|ordered|poisson|yule_simon)(_\w+)?"
)
_MULTIVARIATE = re.compile(
    r"(categorical|dirichlet|gaussian_dlm|hmm|(inv_)?wishart|laplace|lkj|multi|multinomial|ordered)"
    r"(_\w+)?|\w+_glm"
)


def family_of(call: Call) -> tuple[str, str]:
    """`normal` and `lpdf` for `normal_lpdf`. Both are empty for a call of any other kind."""
    found = _FUNCTION.fullmatch(call.name)
    return (found[1], found[2]) if found else ("", "")


def is_own(family: str, scope: Scope) -> bool:
    """Whether the program defines the distribution."""
    return any(f"{family}_{suffix}" in scope.functions for suffix in ("lpdf", "lpmf", "rng"))


def is_discrete(family: str, scope: Scope) -> bool:
    if any(f"{family}_{suffix}" in scope.functions for suffix in ("lpdf", "lpmf")):
        return f"{family}_lpmf" in scope.functions
    return bool(_DISCRETE.fullmatch(family))


def is_vectorised(family: str, scope: Scope) -> bool:
    """Whether it is Stan's distribution of one number, which takes a vector for any argument."""
    return not is_own(family, scope) and not _MULTIVARIATE.fullmatch(family)


def density_of(statement: Tilde, scope: Scope) -> Call:
    """Its `_lpdf` or `_lpmf`, without any truncation."""
    family, arguments = statement.distribution.name, statement.distribution.arguments
    suffix = "lpmf" if is_discrete(family, scope) else "lpdf"
    return Call(f"{family}_{suffix}", (statement.variate, *arguments), at=statement.at)
