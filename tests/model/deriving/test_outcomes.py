"""Derived outcomes: their log-likelihood and their draws, against SciPy. And what is refused."""

import numpy as np
import pytest
from scipy import special, stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.registry import validate
from support.checks import ALPHA, define
from support.derived import At
from support.observed import Found

Y, COUNTS, A, S = np.array([0.4, 1.1, 2.5]), np.array([0, 2, 5]), 0.3, 1.2
NORMAL = stats.norm(A, S)


def program(terms, functions="", kind="real", data="", blocks=""):
    return f"""functions {{ {functions} }} data {{ int N; array[N] {kind} y; {data} }} {blocks}
    parameters {{ real<lower=0, upper=1> a; real<lower=0> s; }}
    model {{ s ~ lognormal(0, 0.3);
    {terms} }}"""


def at(terms, y=Y, given=None, quantities=(), **parts):
    data = {"N": len(y), "y": y.tolist()} | (given or {})
    return At(program(terms, **parts), data, {"a": A, "s": S}, quantities=dict(quantities))


INVERSE_GAUSSIAN = """real wald_lpdf(real y, real m, real k) {
  return log(k / (2 * pi() * y^3)) / 2 - k * square(y - m) / (2 * m^2 * y); }"""
CONTINUOUS = {
    "truncated": (
        "for (n in 1:N) y[n] ~ normal(a, s) T[0, 3];",
        stats.truncnorm(-A / S, (3 - A) / S, A, S),
    ),
    "truncated by hand": (
        "target += normal_lpdf(y | a, s) - N * normal_lccdf(0 | a, s);",
        stats.truncnorm(-A / S, np.inf, A, S),
    ),
    "of the log": ("log(y) ~ normal(a, s);", stats.lognorm(S, scale=np.exp(A))),
    "the program's own": ("for (n in 1:N) y[n] ~ wald(s, a);", stats.invgauss(S / A, scale=A)),
    "exponentially modified": ("y ~ exp_mod_normal(a, s, 2);", stats.exponnorm(0.5 / S, A, S)),
    "Frechet": ("y ~ frechet(s + 2, a + 1);", stats.invweibull(S + 2, scale=A + 1)),
    "log-logistic": ("y ~ loglogistic(a, s);", stats.fisk(S, scale=A)),
    "asymmetric Laplace": (
        "y ~ skew_double_exponential(a, s, 0.2);",
        stats.laplace_asymmetric(0.5, A, S / 0.8),
    ),
    "circular": ("y ~ von_mises(0, s);", stats.vonmises(S)),
}


@pytest.mark.parametrize("name", CONTINUOUS)
def test_an_outcome_has_the_programs_density_and_is_drawn_from_it(name):
    terms, law = CONTINUOUS[name]
    derived = at(terms, functions=INVERSE_GAUSSIAN)
    assert derived.log_lik == pytest.approx(law.logpdf(Y), rel=1e-6)
    assert stats.kstest(derived["y"].ravel(), law.cdf).pvalue > ALPHA


POISSON = stats.poisson(S).pmf(np.arange(30))
AT_ZERO = np.arange(30) == 0
DISCRETE = {
    "inflated": (
        """for (n in 1:N) target += y[n] == 0 ? log_mix(a, 0, poisson_lpmf(0 | s))
          : bernoulli_lpmf(0 | a) + poisson_lpmf(y[n] | s);""",
        A * AT_ZERO + (1 - A) * POISSON,
    ),
    "a hurdle": (
        """for (n in 1:N) if (y[n] == 0) 1 ~ bernoulli(a);
          else target += log1m(a) + poisson_lpmf(y[n] | s) - log1m_exp(-s);""",
        np.where(AT_ZERO, A, (1 - A) * POISSON / (1 - POISSON[0])),
    ),
    "written out": ("for (n in 1:N) target += y[n] * log(s) - s - lgamma(y[n] + 1);", POISSON),
}


@pytest.mark.parametrize("name", DISCRETE)
def test_a_count_has_the_programs_masses_and_their_mean(name):
    terms, masses = DISCRETE[name]
    model, data = program(terms, kind="int<lower=0>"), {"N": 3, "y": COUNTS.tolist()}
    derived = At(model, data, {"a": A, "s": S}, outcome="y", quantities={"m": "expected(y)"})
    assert derived.log_lik == pytest.approx(np.log(masses[COUNTS]))
    assert derived["m"][0] == pytest.approx([masses @ np.arange(30)] * 3, rel=1e-5)
    found = np.bincount(derived["y"].astype(int).ravel().clip(max=4))
    assert stats.chisquare(found, found.sum() * np.r_[masses[:4], masses[4:].sum()]).pvalue > ALPHA


def test_a_censored_row_has_its_tail_and_is_predicted_uncensored():
    terms = (
        "for (n in 1:N) if (c[n]) target += normal_lccdf(y[n] | a, s); else y[n] ~ normal(a, s);"
    )
    derived = at(terms, given={"c": [0, 1, 0]}, data="array[N] int c;")
    assert derived.log_lik == pytest.approx(np.where([0, 1, 0], NORMAL.logsf(Y), NORMAL.logpdf(Y)))
    assert stats.kstest(derived["y"][:, 1], NORMAL.cdf).pvalue > ALPHA


def test_a_series_is_simulated_in_order_from_its_first_real_value():
    derived = at("for (n in 2:N) y[n] ~ normal(a * y[n - 1], s);")
    assert derived.log_lik == pytest.approx(stats.norm(A * Y[:-1], S).logpdf(Y[1:]))
    assert (derived["y"][:, 0] == Y[0]).all()
    last = stats.norm(A**2 * Y[0], S * np.hypot(1, A))
    assert stats.kstest(derived["y"][:, 2], last.cdf).pvalue > ALPHA


def test_whole_weights_give_the_elpd_of_the_expanded_data():
    y, w = np.arange(5), np.array([6, 12, 11, 7, 4])
    model = """data { int N; array[N] int y; vector[N] w; } parameters { real<lower=0> r; }
    model { r ~ gamma(2, 1); for (n in 1:N) target += w[n] * poisson_lpmf(y[n] | r); }"""
    observed = "y,w\n" + "\n".join(map("{},{}".format, y, w, strict=True))
    found = Found(define({"model": model}, observed=observed, kind="cross_validation")).result
    exact = w @ stats.nbinom(2 + w @ y - y, w.sum() / (w.sum() + 1)).logpmf(y)
    assert found.elpd == pytest.approx(exact, abs=0.2)


def test_data_with_a_parameters_name_are_ignored_as_in_stan():
    assert at("y ~ normal(a, s);", given={"a": 0.9}).log_lik == pytest.approx(NORMAL.logpdf(Y))


def test_a_quantity_can_call_the_programs_function_and_read_its_local_names():
    derived = at(
        "vector[N] mu = rep_vector(a, N); mu *= 2; y ~ normal(mu, s);",
        functions="real squashed(real x) { return inv_logit(3 * x); }",
        quantities={"it": "sum(squashed(mu))"},
    )
    assert derived["it"][0] == pytest.approx(3 * special.expit(6 * A))


@pytest.mark.parametrize(
    ("terms", "why"),
    [
        ("y ~ normal(a, s); y ~ normal(s, a);", "more than one density"),
        ("y ~ normal(a, s); target += -a * sum(y);", "no density of its rows"),
        ("target += normal_lccdf(3 | a, s); y ~ normal(a, s);", "no density of its rows"),
        ("for (n in 1:N) target += normal_lpdf(y[n] | a, s) + a * y[n];", "not to 1"),
        ("for (n in 1:N) target += a * normal_lpdf(y[n] | 0, s);", "no density of its rows"),
        ("square(y) ~ normal(a, s);", "transforms to"),
    ],
)
def test_what_is_no_distribution_of_the_outcome_is_refused_at_its_line(terms, why):
    with pytest.raises(DefinitionError, match=rf"model, line 4.*{why}.*in `response`"):
        at(terms)


def test_a_covariate_with_error_needs_the_outcome_named():
    model = """data { vector[3] y; vector[3] x; } parameters { real b; vector[3] t; }
    model { b ~ std_normal(); t ~ std_normal(); y ~ normal(b * t, 1); x ~ normal(t, 0.1); }"""
    given = model, {"x": [1, 2, 3], "y": [*Y]}, {"b": 2, "t": [1, 0, 1]}
    with pytest.raises(DefinitionError, match=r"`x` may be an outcome, or .* `outcome: y`"):
        At(*given)
    assert At(*given, outcome="y").log_lik == pytest.approx(stats.norm([2, 0, 2]).logpdf(Y))


def test_the_bounds_of_an_outcome_refuse_no_simulated_value():
    model = program("y ~ normal(a, s);", kind="real<lower=0>")
    assert "y" in validate(define({"model": model}, data="N = 50")).derived
