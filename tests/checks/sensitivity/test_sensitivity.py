"""Power-scaling, and refits of alternatives."""

import numpy as np
import pytest
from scipy import integrate, stats

from qoicheck_core.base.errors import DefinitionError
from support.checks import NORMAL_MEAN, define
from support.observed import GROUPED, Found, grouped_columns, table

RNG = np.random.default_rng(1)
X = np.linspace(-1, 1, 100)
LINE = {
    "kind": "sensitivity",
    "model": """data { int N; vector[N] x; vector[N] y; real s; }
    parameters { real a; real b; real<lower=0> sigma; }
    model { a ~ normal(0, 5); b ~ normal(0, s); sigma ~ exponential(0.3);
            y ~ normal(a + b * x, sigma); }""",
    "observed": table(x=X, y=RNG.normal(1 + 2 * X, 1)),
    "data": "N = rows\ns = 5",
    "prior": "a ~ normal(0, 5)\nb ~ normal(0, s)\nsigma ~ exponential(0.3)",
    "response": "y ~ normal(a + b * x, sigma)",
    "quantities": {"at_one": "a + b"},
}
TIGHT = "N = rows\ns = 0.3"


def by_label(found):
    return {s.label: s for s in found.result.sensitivities}


def test_a_planted_conflict_names_that_prior_alone():
    found = Found(define(LINE, data=TIGHT))
    for name in ("at_one", "b"):
        assert (by_label(found)[name].diagnosis, by_label(found)[name].sensitive_to) == (
            "conflict",
            ("b",),
        )
    assert by_label(found)["a"].diagnosis is None
    assert found.result.reason.endswith("Look at the prior of `b`.")


def test_weak_priors_are_not_flagged():
    assert {s.diagnosis for s in Found(define(LINE)).result.sensitivities} == {None}


def test_it_matches_the_distance_between_the_exact_scaled_posteriors():
    y = np.full(8, 3.0)
    fields = {"data": "N = rows", "observed": table(y=y), "sampler": {"draws": 5000}}
    [found] = Found(define(kind="sensitivity", **fields)).result.sensitivities

    def exact(prior, likelihood):
        precision = prior + 2 * likelihood
        return stats.norm(6 * likelihood / precision, precision**-0.5)

    def distance(other, tail):
        x = np.linspace(*exact(1, 1).ppf([0.5 / 20_000, 1 - 0.5 / 20_000]), 4000)
        p, q = getattr(exact(1, 1), tail)(x), getattr(other, tail)(x)
        both = p * np.log2(2 * p / (p + q)) + q * np.log2(2 * q / (p + q))
        return (integrate.trapezoid(both, x) / integrate.trapezoid(p + q, x)) ** 0.5

    for value, powers in ((found.prior, (1.01, 1)), (found.likelihood, (1, 1.01))):
        known = max(distance(exact(*powers), tail) for tail in ("cdf", "sf")) / np.log2(1.01)
        assert value == pytest.approx(known, rel=0.1)


def test_only_top_level_priors_are_scaled():
    found = Found(define(GROUPED, kind="sensitivity", observed=table(**grouped_columns())))
    assert list(by_label(found)["b"].priors) == ["b", "tau"]


def test_stans_lprior_serves_without_a_prior():
    edit = {"model {": "transformed parameters { real lprior = normal_lpdf(b | 0, s); } model {"}
    assert by_label(Found(define(LINE, edit, data=TIGHT, prior="")))["b"].diagnosis == "conflict"


def test_alternatives_are_refitted_side_by_side():
    model = NORMAL_MEAN["model"].replace("normal(0, 1)", "normal(0, 10)")
    definition = define(
        kind="sensitivity",
        data="N = rows",
        observed=table(y=np.full(8, 3.0)),
        quantities={"twice": "2 * mu"},
        alternatives={"wide": {"model": model}},
    )
    own, _, wide, _ = Found(definition).result.alternatives
    assert (own.alternative, wide.alternative, wide.name) == (None, "wide", "twice")
    assert (own.mean, wide.mean) == pytest.approx((4, 12 / 2.01), abs=0.1)
    assert wide.shift == pytest.approx((12 / 2.01 - 4) / (2 / 3**0.5), rel=0.1)


def test_an_alternative_prior_that_stan_would_not_see_is_refused():
    alternatives = {"tight": {"prior": LINE["prior"].replace("0, 5", "0, 0.1")}}
    with pytest.raises(DefinitionError, match=r"alternatives\.tight\.prior: The Stan program"):
        Found(define(LINE, alternatives=alternatives))
