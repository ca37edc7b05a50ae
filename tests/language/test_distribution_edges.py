"""Every distribution at the ends of its support, far in its tails and at extreme parameters.

The values are CmdStan's, from tests/reference/distributions.py. Stan refuses some values outside a
support, where ours is -inf. It also takes many a tail as 1 minus the other, or as the logarithm of
a number that has underflowed. There we keep the exact value: the sum or integral of the density.
"""

import json
from functools import partial

import numpy as np
import pytest
from scipy import special, stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.univariate import UNIVARIATE
from support import ROOT
from support.checks import evaluated

REFERENCE = json.loads((ROOT / "tests/reference/distributions.json").read_text())
# Stan's own relative error at the extreme parameters, where it is over 1e-8.
STAN_ROUNDS = {
    "student_t": 1e-5,
    "neg_binomial_2": 1e-6,
    "neg_binomial_2_log": 1e-6,
    "ordered_logistic": 1e-7,
}
STAN_UNDERFLOWS = {
    "cauchy": stats.cauchy,
    "skew_normal": lambda xi, omega, alpha: stats.skewnorm(alpha, xi, omega),
}


def ours(function, name, parameters, bounds, x):
    """With one draw for each x."""
    names = {f"p{i}": [value] for i, value in enumerate(parameters)}
    arguments = ", ".join([*names, *(f"{key}={end}" for key, end in bounds.items())])
    return evaluated(f"{function}(x, {name}({arguments}))", x=x, **names)


def log_integral(density, x, end):
    """From x to an end of the support, in panels that double in width away from both."""
    nodes, weights = special.roots_sh_legendre(20)
    steps = np.append(0, 2.0 ** np.arange(-1000, 1000, 0.5))
    if np.isfinite(end):
        steps = np.append(steps[steps < abs(end - x) / 2], abs(end - x) / 2)
    starts = [(x, np.sign(end - x)), *([(end, np.sign(x - end))] if np.isfinite(end) else [])]
    inner = (steps[:-1, None] + np.diff(steps)[:, None] * nodes).ravel()
    sizes = np.log(np.outer(np.diff(steps), weights)).ravel()
    terms = np.concatenate([density(start + way * inner) + sizes for start, way in starts])
    return special.logsumexp(terms[np.isfinite(terms)])


def exact_tail(function, name, parameters, x):
    """From the density, which is compared with Stan's."""
    density, family = partial(ours, "logpdf", name, parameters, {}), UNIVARIATE[name]
    if family.is_discrete:
        counts = np.arange(-1, x + 1) if function == "logcdf" else x + 1 + np.arange(10**5)
        return special.logsumexp(density(counts))
    if family.scipy_name == "beta" and function == "logccdf":  # Few numbers lie just below 1.
        return exact_tail("logcdf", "beta", family.translate(*parameters)[::-1], 1 - x)
    ends = {"beta": (0, 1), "uniform": parameters, "pareto": (*parameters[:1], np.inf)}
    on_the_line = "mu" in family.parameters or name in ("std_normal", "skew_normal")
    least = -np.inf if on_the_line and name != "lognormal" else 0
    least, most = ends.get(family.scipy_name, (least, np.inf))
    x, end = np.clip(x, least, most), least if function == "logcdf" else most
    return -np.inf if x == end else log_integral(density, x, end)


def cases(name, *functions):
    for function, parameters, bounds, stans in REFERENCE[name]["cases"]:
        if function in functions:
            yield function, parameters, bounds, np.array(stans, float)


def close(name, found, expected):
    return np.isclose(found, expected, rtol=STAN_ROUNDS.get(name, 1e-8), atol=1e-9)


def test_every_distribution_with_a_stan_name_is_compared():
    assert set(DISTRIBUTIONS) - set(REFERENCE) == {"permutation"}
    with_cdf = {name for name in REFERENCE if any(cases(name, "logcdf"))}
    assert all(name.endswith(("_logit", "_log")) for name in set(UNIVARIATE) - with_cdf)


@pytest.mark.parametrize("name", REFERENCE)
def test_the_log_density_is_stans_with_and_without_bounds(name):
    compared = set()
    for _, parameters, bounds, stans in cases(name, "logpdf"):
        density = partial(ours, "logpdf", name, parameters, bounds)
        if np.isnan(stans).all() and name == "multi_normal":
            with pytest.raises(DefinitionError, match="positive definite"):
                density(REFERENCE[name]["x"])
            continue
        for x, found, stan in zip(xs := REFERENCE[name]["x"], density(xs), stans, strict=True):
            where = parameters, bounds, x
            if np.isnan(stan):  # Stan refuses it, or takes 0 times the logarithm of 0.
                assert found == -np.inf or x in (0, 1, [0, 1, 0]), where
                assert not np.isnan(found), where
            elif stan == -np.inf and found > stan:  # Stan underflows.
                law = STAN_UNDERFLOWS[name](*parameters)
                mass = np.diff(law.cdf([bounds.get("lower", -np.inf), bounds.get("upper", np.inf)]))
                assert found == pytest.approx(law.logpdf(x) - np.log(mass[0]), rel=1e-9), where
            else:
                assert close(name, found, stan), where
                compared |= {tuple(bounds)} if np.isfinite(stan) else set()
    assert len(compared) == (4 if any(cases(name, "logcdf")) else 1)


@pytest.mark.parametrize("name", [name for name in REFERENCE if any(cases(name, "logcdf"))])
def test_the_tails_are_stans_or_else_exact(name):
    xs = REFERENCE[name]["x"]
    ordinary = REFERENCE[name]["cases"][0][1]
    for function, parameters, _, stans in cases(name, "cdf", "logcdf", "logccdf"):
        tails = {f: ours(f, name, parameters, {}, xs) for f in ("logcdf", "logccdf")}
        np.testing.assert_allclose(np.logaddexp(*tails.values()), 0, atol=1e-12)
        agrees = close(name, ours(function, name, parameters, {}, xs), stans)
        if parameters == ordinary:
            central = np.minimum(*tails.values()) > np.log(1e-4)
            assert central.any()
            assert agrees[central].all()
        for i in np.flatnonzero(~agrees):
            smaller = min(tails, key=lambda f: tails[f][i])
            exact = exact_tail(smaller, name, parameters, xs[i])
            assert tails[smaller][i] == pytest.approx(exact, rel=1e-7), (parameters, xs[i])


@pytest.mark.parametrize(
    ("law", "x", "density"),
    [
        ("gamma(1, 3)", 0, 3),
        ("gamma(0.5, 1)", 0, np.inf),
        ("weibull(1, 2)", 0, 0.5),
        ("chi_square(2)", 0, 0.5),
        ("beta(1, 3)", 0, 3),
        ("beta(3, 1)", 1, 3),
        ("dirichlet([1, 1, 1])", [0, 1, 0], 2),
        ("dirichlet([0.3, 2, 5])", [0, 1, 0], 0),
        ("poisson_log(negative_infinity())", 0, 1),
    ],
)
def test_an_end_of_the_support_where_stan_has_no_value_has_the_limit(law, x, density):
    assert evaluated(f"pdf(x, {law})", x=[x])[0] == pytest.approx(density)


@pytest.mark.parametrize("name", UNIVARIATE)
def test_vectors_and_matrices_go_by_element(name):
    parameters, xs = (
        [p for _, p, bounds, _ in cases(name, "logpdf") if not bounds],
        REFERENCE[name]["x"],
    )
    columns = np.broadcast_arrays([xs], *np.array(parameters, float).T[..., np.newaxis])
    for function in ("logpdf", "logcdf", "logccdf"):
        each = np.array([ours(function, name, p, {}, xs) for p in parameters])
        for shape in (each.shape, (each.size,)):
            x, *given = (column.reshape(shape) for column in columns)
            found = ours(function, name, given, {}, [x])[0]
            np.testing.assert_allclose(found, each.reshape(shape), rtol=1e-12)
