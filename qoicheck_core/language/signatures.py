"""Checks each call against its function or distribution, before anything is evaluated."""

import inspect
import re

from qoicheck_core.base.errors import suggestion
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.applied import DENSITIES
from qoicheck_core.language.distributions.compounds import COMPOUNDS, split
from qoicheck_core.language.distributions.univariate import UNIVARIATE
from qoicheck_core.language.functions.registry import FUNCTIONS
from qoicheck_core.language.syntax import (
    Call,
    Derived,
    Expression,
    Law,
    Name,
    Operation,
    Statement,
    Text,
)

RESAMPLE, EXPECTED = "resample", "expected"
_RANDOM = [*DISTRIBUTIONS, *COMPOUNDS, RESAMPLE]
_R_FUNCTIONS = {
    "c": "`[1, 2]` for a vector, or `append_row(a, b)` to join vectors",
    "t": "`transpose`",
    "var": "`variance`",
    "factor": "`codes`",
    "s": "`smooth`",
    "tapply": "a summary with `by=`, such as `mean(y, by=g)`",
    "cumsum": "`cumulative_sum`",
    "plogis": "`inv_logit`",
    "qlogis": "`logit`",
    "pnorm": "`Phi`",
    "qnorm": "`inv_Phi`",
    "pmin": "`fmin`",
    "pmax": "`fmax`",
    "nrow": "`rows(m)`, or `rows` for those of `observed`",
    "ncol": "`cols`",
    "matrix": "`[[1, 2], [3, 4]]`, or `to_matrix(x, rows, cols)`",
    "seq_len": "`1:n`",
    "ceiling": "`ceil`",
    "solve": "`inverse`",
    "scale": "`(x - mean(x)) / sd(x)`",
    "flat": "a proper prior, since an improper one cannot be drawn from",
    "sample": "`x ~ resample(values, size=n)` or `x ~ permutation(n)`",
}
_R_DISTRIBUTIONS = {
    "norm": "normal",
    "unif": "uniform",
    "binom": "binomial",
    "pois": "poisson",
    "exp": "exponential",
    "lnorm": "lognormal",
    "nbinom": "neg_binomial_2",
    "t": "student_t",
    "logis": "logistic",
    "chisq": "chi_square",
    "mvnorm": "multi_normal",
    **{name: name for name in ("beta", "gamma", "cauchy", "weibull", "dirichlet")},
}


def is_expectation(expression: Expression) -> bool:
    """Whether it is the mean of a distribution, which only the statement for `expected(y)` is."""
    return isinstance(expression, Call) and expression.name == EXPECTED


def check_statement(statement: Statement) -> None:
    if statement.drawn and not isinstance(statement.expression, Derived):
        _check_distribution(statement.expression)
    else:
        _check_expression(statement.expression)


def has_density(name: str) -> bool:
    family = DISTRIBUTIONS.get(name)
    return name in COMPOUNDS or bool(family and family.log_density)


def is_discrete(distribution: Expression) -> bool:
    """Whether it is a distribution of one whole number, or a compound of such."""
    if not isinstance(distribution, Call):
        return False
    if distribution.name in COMPOUNDS:
        return all(map(is_discrete, split(distribution)[1]))
    return distribution.name in UNIVARIATE and UNIVARIATE[distribution.name].is_discrete


def log_density(statement: Statement) -> Expression | None:
    """The expression for a drawn name's log density by element. None if it has no density."""
    distribution = statement.expression
    if isinstance(distribution, Derived) and isinstance(distribution.law, Law):
        variate = Name(statement.place, statement.name)
        return distribution.reading(distribution.law.log_density, variate)
    if not isinstance(distribution, Call) or not has_density(distribution.name):
        return None
    return Call(statement.place, "logpdf", (Name(statement.place, statement.name), distribution))


def usage(name: str) -> str:
    """How a function or distribution is called, for errors and the docs."""
    if name in DENSITIES:
        return f"{name}(x, distribution)"
    if name not in FUNCTIONS:
        return f"{name}({', '.join(_parameters(name))})"
    parts = [
        "..." if p.kind == p.VAR_POSITIONAL else f"{p.name}=" if p.default is None else p.name
        for p in inspect.signature(FUNCTIONS[name].apply).parameters.values()
    ]
    return f"{name}({', '.join(parts)})"


def _parameters(distribution: str) -> list[str]:
    if distribution in COMPOUNDS:
        return COMPOUNDS[distribution].parameters
    return ["x"] if distribution == RESAMPLE else list(DISTRIBUTIONS[distribution].parameters)


def _check_expression(node: Expression) -> None:
    if isinstance(node, Call) and node.name in DENSITIES:
        _check_density(node)
        return
    if isinstance(node, Call):
        _check_function(node)
    for child in node.children():
        _check_expression(child)


def _check_function(call: Call) -> None:
    name = call.name
    if name in _RANDOM:
        advice = " The gamma function is `tgamma`." if name == "gamma" else ""
        raise call.place.error(
            f"`{name}` is a distribution. Draw from it in a statement of its own, "
            f"`x ~ {usage(name)}`, or read it with `pdf`, `logpdf` or `cdf`.{advice}"
        )
    if name not in FUNCTIONS:
        advice = _advice(name, [*FUNCTIONS, *DENSITIES])
        raise call.place.error(f"Unknown function `{name}`.{advice}")
    if name in ("min", "max") and len(call.arguments) == 2:
        raise call.place.error(f"`{name}` summarises one value. For two, write `f{name}(a, b)`.")
    if name == "codes" and isinstance(levels := dict(call.keywords).get("levels"), Operation):
        written = [item.value for item in levels.operands if isinstance(item, Text)]
        if list(dict.fromkeys(written)) != sorted(set(written)):  # R would keep their order.
            message = "`levels=` would be sorted. To keep this order, write `order=`."
            raise levels.place.error(message)
    try:
        inspect.signature(FUNCTIONS[name].apply).bind(*call.arguments, **dict(call.keywords))
    except TypeError as error:
        raise call.place.error(f"Expected `{usage(name)}`: {error}.") from None


def _check_density(call: Call) -> None:
    if len(call.arguments) != 2 or call.keywords:
        raise call.place.error(f"Expected `{usage(call.name)}`.")
    _check_expression(call.arguments[0])
    name = _check_distribution(call.arguments[1]).name
    if not has_density(name):
        raise call.place.error(f"`{name}` has no density.")
    if "cdf" in call.name and name not in (*UNIVARIATE, *COMPOUNDS):
        raise call.place.error(f"`{name}` has no `{call.name}`.")


def _check_distribution(call: Expression) -> Call:
    if not isinstance(call, Call) or call.name in FUNCTIONS:
        raise call.place.error(
            "Expected a distribution, such as `normal(0, 1)`. Use `=` for a computed value."
        )
    name = call.name
    if name not in _RANDOM:
        raise call.place.error(f"Unknown distribution `{name}`.{_advice(name, _RANDOM)}")
    if name in COMPOUNDS:
        _check_compound(call)
        return call
    allowed = ["size", "lower", "upper"] if name in UNIVARIATE else ["size"]
    unknown = [keyword for keyword, _ in call.keywords if keyword not in allowed]
    if unknown or len(call.arguments) != len(_parameters(name)):
        options = ", ".join(f"`{keyword}=`" for keyword in allowed)
        raise call.place.error(
            f"Expected `{usage(name)}`, with the parameters unnamed, and then optionally {options}."
        )
    for child in call.children():
        _check_expression(child)
    return call


def _check_compound(call: Call) -> None:
    name, compound, keywords = call.name, COMPOUNDS[call.name], dict(call.keywords)
    numbers, components = split(call)
    is_counted = len(components) > 1 if compound.takes_several else len(components) == 1
    unknown = keywords.keys() - {"size", *compound.ends}
    if unknown or not is_counted or any(isinstance(x, Call) and x.name in _RANDOM for x in numbers):
        advice = (
            " To truncate, give the bounds to a component." if unknown & {"lower", "upper"} else ""
        )
        raise call.place.error(f"Expected `{usage(name)}`, and then optionally `size=`.{advice}")
    if compound.ends and keywords.keys().isdisjoint(compound.ends):
        raise call.place.error(f"`{name}` needs `lower=` or `upper=`, after its distribution.")
    for child in (*numbers, *keywords.values()):
        _check_expression(child)
    for component in components:
        _check_component(component, name)
        if is_discrete(component) != is_discrete(components[0]):
            raise component.place.error(
                f"The components of `{name}` must be all discrete or all continuous, "
                "since a probability and a density cannot be added."
            )


def _check_component(node: Expression, compound: str) -> None:
    if not isinstance(node, Call) or node.name in FUNCTIONS:
        raise node.place.error(f"Expected a distribution here, as in `{usage(compound)}`.")
    if _check_distribution(node).name not in UNIVARIATE:
        raise node.place.error(
            f"`{compound}` takes a plain distribution of one number, and `{node.name}` is none."
        )
    if "size" in dict(node.keywords):
        raise node.place.error(f"Give `size=` to `{compound}`, not to its component.")


def _advice(name: str, known: list[str]) -> str:
    if name in _R_FUNCTIONS:
        return f" Write {_R_FUNCTIONS[name]}."
    if name[0] in "rdp" and name[1:] in _R_DISTRIBUTIONS:
        ours = usage(_R_DISTRIBUTIONS[name[1:]])
        forms = {"r": f"x ~ {ours[:-1]}, size=n)", "d": f"pdf(x, {ours})", "p": f"cdf(x, {ours})"}
        return f" Write `{forms[name[0]]}`."
    stan = re.fullmatch(r"(\w+)_(rng|lpdf|lpmf|cdf|lcdf|lccdf)", name)
    if not stan or stan[1] not in DISTRIBUTIONS:
        return suggestion(name, known)
    if stan[2] == "rng":
        return f" Write `x ~ {usage(stan[1])}`."
    ours = {"cdf": "cdf", "lcdf": "logcdf", "lccdf": "logccdf"}.get(stan[2], "logpdf")
    return f" Write `{ours}(x, {usage(stan[1])})`."
