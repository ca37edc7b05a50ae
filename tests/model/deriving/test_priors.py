"""Derived priors, against closed forms."""

import numpy as np
import pytest
from scipy import stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.registry import validate
from support.checks import ALPHA, define
from support.derived import simulated

# Parameters, their terms, an expression of them, and its distribution.
PRIORS = {
    "a lower bound": ("real<lower=1> a;", "a ~ normal(0, 2);", "a", stats.truncnorm(0.5, 99, 0, 2)),
    "flat between bounds": ("real<lower=-1, upper=3> a;", "", "a", stats.uniform(-1, 4)),
    "a hierarchy": (
        "real a; real<lower=0> v;",
        "a ~ normal(0, sqrt(v)); v ~ inv_gamma(2, 2);",
        "a",
        stats.t(4),
    ),
    "a random walk": (
        "vector[4] a;",
        "a[1] ~ std_normal(); for (t in 2:4) a[t] ~ normal(a[t - 1], 1);",
        "a[4]",
        stats.norm(0, 2),
    ),
    "an ordered vector": ("ordered[3] a;", "a ~ std_normal();", "Phi(a[1])", stats.beta(1, 3)),
    "a positive ordered vector": (
        "positive_ordered[4] a;",
        "a ~ exponential(1);",
        "a[1]",
        stats.expon(0, 1 / 4),
    ),
    "a simplex": ("simplex[3] a;", "a ~ dirichlet([1, 2, 3]');", "a[2]", stats.beta(2, 4)),
    "a correlation matrix": (
        "corr_matrix[3] a;",
        "a ~ lkj_corr(2);",
        "(a[1, 3] + 1) / 2",
        stats.beta(2.5, 2.5),
    ),
    "a Cholesky factor": (
        "cholesky_factor_corr[3] a;",
        "target += lkj_corr_cholesky_lpdf(a | 3);",
        "(a[3, 1] + 1) / 2",
        stats.beta(3.5, 3.5),
    ),
    # No order draws these, so NUTS does.
    "a Jacobian term": (
        "real<lower=0> a;",
        "log(a) ~ normal(0, 0.5); target += -log(a);",
        "a",
        stats.lognorm(0.5),
    ),
    "a soft constraint": (
        "vector[2] a;",
        "a ~ std_normal(); sum(a) ~ normal(0, sqrt(2));",
        "sum(a)",
        stats.norm(0, 1),
    ),
    "a bound that is a parameter": (
        "real a; real<lower=a> b;",
        "a ~ std_normal(); b ~ std_normal();",
        "Phi(a)",
        stats.beta(1, 2),
    ),
}


def program(parameters, terms):
    return f"""data {{ real y; }} parameters {{ real m; {parameters} }}
    model {{ m ~ std_normal(); y ~ normal(m, 1); {terms} }}"""


@pytest.mark.parametrize("name", PRIORS)
def test_a_derived_prior_has_its_closed_form(name):
    parameters, terms, expression, law = PRIORS[name]
    drawn = simulated(expression, model=program(parameters, terms))
    assert len(np.unique(drawn)) == 2000
    assert stats.kstest(drawn, law.cdf).pvalue > ALPHA


@pytest.mark.parametrize(
    ("terms", "message"),
    [("", "line 1.*The prior of `a` is flat"), ("target += log_inv_logit(a);", "may be improper")],
)
def test_an_improper_prior_is_refused(terms, message):
    with pytest.raises(DefinitionError, match=message):
        validate(define({"model": program("real a;", terms)}))
