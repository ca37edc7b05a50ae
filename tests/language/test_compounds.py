"""Compound distributions, against closed forms, SciPy and the matching Stan program."""

import re

import numpy as np
import pytest
from scipy import integrate, stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.distributions.compounds import COMPOUNDS
from qoicheck_core.language.evaluator import Scope, expectation
from qoicheck_core.language.parser import parse_expression
from qoicheck_core.language.signatures import usage
from support import ROOT
from support.checks import Run, define, drawn, evaluated, value

DRAWS, SES = 20_000, 4.5
POISSON, WEIBULL, NORMAL = stats.poisson(2), stats.weibull_min(1.5, 0, 2), stats.norm(1, 2)
COUNTS = np.arange(60)


def masses(probabilities):
    return dict(zip(COUNTS, probabilities, strict=True))


# The masses at points, and the density over an interval apart from them.
CASES = {
    "zero_inflated(0.3, poisson(2))": (masses(0.3 * (COUNTS == 0) + 0.7 * POISSON.pmf(COUNTS)),),
    "zero_inflated(0.3, normal(1, 2))": ({0: 0.3}, lambda x: 0.7 * NORMAL.pdf(x), -20, 20),
    "hurdle(0.3, poisson(2))": (masses(0.7 * POISSON.pmf(COUNTS) / POISSON.sf(0)) | {0: 0.3},),
    "hurdle(0.3, poisson(2, upper=2))": ({0: 0.3, 1: 0.35, 2: 0.35},),
    "hurdle(0.3, weibull(1.5, 2))": ({0: 0.3}, lambda x: 0.7 * WEIBULL.pdf(x), 0, 30),
    "mixture(0.3, normal(1, 2), std_normal())": (
        {},
        lambda x: 0.3 * NORMAL.pdf(x) + 0.7 * stats.norm.pdf(x),
        -20,
        20,
    ),
    "mixture([0.2, 0.3, 0.5], poisson(2), poisson(9), bernoulli(1))": (
        masses(
            0.2 * POISSON.pmf(COUNTS) + 0.3 * stats.poisson.pmf(COUNTS, 9) + 0.5 * (COUNTS == 1)
        ),
    ),
    "censored(weibull(1.5, 2), upper=3)": ({3: WEIBULL.sf(3)}, WEIBULL.pdf, 0, 3),
    "censored(normal(1, 2), lower=0, upper=2)": (
        {0: NORMAL.cdf(0), 2: NORMAL.sf(2)},
        NORMAL.pdf,
        0,
        2,
    ),
    "censored(normal(1, 2, lower=1), upper=3)": (
        {3: 2 * NORMAL.sf(3)},
        lambda x: 2 * NORMAL.pdf(x),
        1,
        3,
    ),
    "censored(poisson(2), lower=1, upper=3)": (
        {1: POISSON.cdf(1), 2: POISSON.pmf(2), 3: POISSON.sf(2)},
    ),
    "censored(poisson(2), lower=1, upper=2)": ({1: POISSON.cdf(1), 2: POISSON.sf(1)},),
    "censored(weibull(1.5, 2), upper=-1)": ({-1: 1},),
}


def moment(text, power=0, until=np.inf):
    points, *rest = CASES[text]
    total = sum(mass * x**power for x, mass in points.items() if x <= until)
    if rest:
        density, low, high = rest
        total += integrate.quad(lambda x: x**power * density(x), low, min(high, until))[0]
    return total


def mean(text, **draws):
    call = parse_expression(f"expected({text})", "test", ())
    return expectation(call, Scope(lambda use: np.array(draws[use.name], float)), lambda size: size)


@pytest.mark.parametrize("text", CASES)
def test_the_density_is_the_closed_form_and_sums_to_1(text):
    points, *rest = CASES[text]
    found = value(f"pdf(x, {text})", x=[*points])
    np.testing.assert_allclose(found, [*points.values()], rtol=1e-9)
    total = found.sum()
    if rest:
        density, low, high = rest
        x, step = np.linspace(low, high, 200_001, retstep=True)
        inside = value(f"pdf(x, {text})", x=x[1:] - step / 2)
        np.testing.assert_allclose(inside, density(x[1:] - step / 2), rtol=1e-9)
        total += inside.sum() * step
    assert total == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("text", CASES)
def test_the_mean_and_the_tails_follow_from_the_density(text):
    assert mean(text) == pytest.approx([moment(text, 1)], rel=1e-6)
    for x in (1, 2, 3):
        below = moment(text, until=x)
        assert value(f"cdf({x}, {text})") == pytest.approx(below)
        assert value(f"exp(logccdf({x}, {text}))") == pytest.approx(1 - below, abs=1e-7)


@pytest.mark.parametrize("text", CASES)
@pytest.mark.parametrize("power", [1, 2])
def test_the_draws_have_the_moments_of_the_density(text, power):
    wanted = moment(text, power)
    error = np.sqrt((moment(text, 2 * power) - wanted**2) / DRAWS)
    assert abs((drawn(text, DRAWS) ** power).mean() - wanted) <= SES * error


@pytest.mark.parametrize(
    "text",
    [
        "zero_inflated(p, poisson(a))",
        "hurdle(a / 4, neg_binomial_2(p, 2))",
        "mixture(p, normal(a, 1), normal(0, p))",
        "mixture(cbind(p / 2, p / 2, 1 - p), normal(a, 1), gamma(a, p), std_normal())",
        "censored(weibull(a, 1), lower=p / 2, upper=p)",
        "censored(normal(p, 1), upper=a)",
    ],
)
@pytest.mark.parametrize("size", ["", ", size=3", ", size=[2, 3]"])
def test_each_draw_and_element_has_its_own_parameters(text, size):
    a, p = np.array([1.0, 2, 3]), np.array([[0.2, 0.5, 0.8]])
    whole, shape = f"{text[:-1]}{size})", (3, 2, 3) if "[" in size else (3, 3)
    alone = [[re.sub(r"\ba\b", str(x), re.sub(r"\bp\b", str(y), text)) for y in p[0]] for x in a]
    for read, one in (
        (mean(whole, a=a, p=p), mean),
        (evaluated(f"pdf(0, {whole})", a=a, p=p), lambda t: value(f"pdf(0, {t})")),
        (evaluated(f"cdf(0.3, {whole})", a=a, p=p), lambda t: value(f"cdf(0.3, {t})")),
    ):
        assert read.shape == shape
        wanted = [[one(t).item() for t in row] for row in alone]
        np.testing.assert_allclose(read.reshape(3, -1, 3)[:, -1], wanted, atol=1e-8)
    assert drawn(whole, 3, a=a, p=p).shape == shape


def test_each_element_chooses_its_own_component():
    y = drawn("mixture([0.25, 0.75], bernoulli(1), bernoulli(0), size=10)", DRAWS).sum(axis=1)
    assert stats.binomtest(int((y == 0).sum()), DRAWS, 0.75**10).pvalue > 1e-5


def test_a_far_tail_keeps_its_mass_and_an_open_heavy_one_has_no_mean():
    found = value("logpdf([50, 51], censored(std_normal(), upper=50))")
    np.testing.assert_allclose(found, [stats.norm.logsf(50), -np.inf])
    assert mean("censored(cauchy(0, 1), lower=0)") == np.inf
    assert mean("hurdle(0.5, neg_binomial_2(1e9, 1))") == pytest.approx([(1e9 + 1) / 2])
    assert mean("censored(poisson(1e9), upper=10)") == pytest.approx([10])
    assert mean("censored(pareto(1, 0.5), upper=4)") == pytest.approx([3])


@pytest.mark.parametrize(
    ("text", "at", "cause"),
    [
        ("hurdle(1.5, poisson(2))", "hurdle", "`p` must be from 0 to 1, but is 1.5"),
        ("hurdle(poisson(2), 0.5)", "hurdle", "Expected `hurdle(p, distribution)`"),
        ("hurdle(0.5, poisson(2), upper=3)", "hurdle", "give the bounds to a component"),
        ("hurdle(0.5, 2)", "2", "Expected a distribution here"),
        ("hurdle(0.5, poison(2))", "poison", "Unknown distribution"),
        ("hurdle(0.5, poisson(2, size=3))", "poisson", "Give `size=` to `hurdle`"),
        ("hurdle(0.5, dirichlet([1, 1]))", "dirichlet", "distribution of one number"),
        ("hurdle(0.5, censored(poisson(2), upper=3))", "censored", "a plain distribution"),
        ("hurdle([0.5, 0.5], poisson([1, 2, 3]))", "hurdle", "The shapes differ"),
        ("mixture(1, poisson(2))", "mixture", "distribution, distribution, ..."),
        ("mixture(0.5, poisson(2), gamma(1, 1))", "gamma", "all discrete or all continuous"),
        ("mixture(0.5, normal(0, 1), normal(0, -1))", "normal(0, -", "`sigma` must be positive"),
        ("mixture([0.5, 0.6], poisson(1), poisson(2))", "mixture", "`w` must be a vector of"),
        ("mixture(0.5, poisson(1), poisson(2), poisson(3))", "mixture", "each of 3 components"),
        ("mixture([0.4, 0.6], poisson(1), poisson(2), size=2)", "mixture", "could weigh either"),
        ("censored(normal(0, 1, upper=2))", "censored", "needs `lower=` or `upper=`"),
        ("censored(std_normal(), lower=[0, 2], upper=1)", "censored", "they are 2 and 1"),
        ("censored(poisson(2), upper=2.5)", "censored", "a whole number, but is 2.5"),
    ],
)
def test_bad_use_is_refused_with_its_place_and_cause(text, at, cause):
    with pytest.raises(DefinitionError, match=re.escape(cause)) as caught:
        drawn(text, 2)
    assert caught.value.problems[0].column == f"value ~ {text}".index(at) + 1


def test_the_reference_has_each_compound():
    text = (ROOT / "docs/language.md").read_text()
    assert [name for name in COMPOUNDS if f"`{usage(name)}`" not in text] == []


ALL_FOUR = {
    "model": """data {
  int N; vector[N] c; array[N] int k; vector[N] h; vector[N] y; vector[N] t; array[N] int event;
}
parameters { real<lower=0, upper=1> p; real<lower=0> s; }
model {
  p ~ beta(4, 4);
  s ~ lognormal(0, 0.3);
  for (n in 1:N) {
    if (k[n] == 0) target += log_mix(p, 0, poisson_lpmf(0 | s));
    else target += log1m(p) + poisson_lpmf(k[n] | s);
    if (h[n] == 0) target += log(p);
    else target += log1m(p) + lognormal_lpdf(h[n] | 0, s);
    target += log_mix(p, normal_lpdf(y[n] | -1, s), normal_lpdf(y[n] | 2, 1));
    if (event[n]) target += weibull_lpdf(t[n] | 2, s);
    else target += weibull_lccdf(c[n] | 2, s);
  }
}""",
    "data": "N = 12\nc = seq(0.5, 1.5, length=N)",
    "prior": "p ~ beta(4, 4)\ns ~ lognormal(0, 0.3)",
    "response": """k ~ zero_inflated(p, poisson(s), size=N)
h ~ hurdle(p, lognormal(0, s), size=N)
y ~ mixture(p, normal(-1, s), normal(2, 1), size=N)
t ~ censored(weibull(2, s), upper=c)
event = t < c""",
    "quantities": {"count": "mean(expected(k))"},
    "replicates": 1,
}


def test_compound_outcomes_have_the_density_of_the_matching_program():
    run = Run(define(ALL_FOUR))
    found = run.result.density
    assert (found.verdict, found.distance, found.unchecked) == ("same", 0, ("event",))
    assert {"log_likelihood", "count"} <= run.verdicts.keys()


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [("log_mix(p, normal", "log_mix(1 - p, normal", "y"), ("_lccdf", "_lpdf", "t")],
)
def test_a_slip_in_the_program_is_a_mismatch(old, new, name):
    found = Run(define(ALL_FOUR, {old: new})).result.density
    assert name in [mismatch.name for mismatch in found.statements]
