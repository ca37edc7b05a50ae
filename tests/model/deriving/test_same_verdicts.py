"""A definition that leaves the model to the program, against one that restates it."""

import pytest

from support.checks import Run, define

X = "N = 30\nx = seq(-1, 1, length=N)\n"
GROUPS = "N = 40\nJ = 8\ng = rep(1:J, times=5)\n"

# The program, its data, prior and response, and a right and a wrong formula for `mean(new.y)`.
MODELS = {
    "regression": (
        """data { int N; vector[N] x; vector[N] y; } parameters { real a; real b; real<lower=0> s; }
        model { a ~ normal(0, 1); b ~ normal(0, 1); s ~ normal(0, 1);
        y ~ normal(a + b * x, s); }""",
        X,
        "a ~ normal(0, 1)\nb ~ normal(0, 1)\ns ~ normal(0, 1, lower=0)",
        "y ~ normal(a + b * x, s)",
        "a",
        "a + b",
    ),
    "counts in a loop": (
        """data { int N; vector[N] x; array[N] int y; } parameters { real a; real b; }
        model {
          target += normal_lpdf(a | 2, 0.3) + normal_lpdf(b | 1, 0.2);
          for (n in 1:N) { real eta = a + b * x[n]; y[n] ~ poisson_log(eta); }
        }""",
        X,
        "a ~ normal(2, 0.3)\nb ~ normal(1, 0.2)",
        "y ~ poisson_log(a + b * x)",
        "mean(exp(a + b * x))",
        "exp(a)",
    ),
    "glm": (
        """data { int N; matrix[N, 1] X; array[N] int y; } parameters { real a; vector[1] b; }
        model { a ~ normal(1.5, 0.5); b ~ normal(3, 0.5); y ~ bernoulli_logit_glm(X, a, b); }""",
        "N = 60\nX = to_matrix(seq(-2, 2, length=N), N, 1)",
        "a ~ normal(1.5, 0.5)\nb ~ normal(3, 0.5, size=1)",
        "y ~ bernoulli_logit(a + X @ b)",
        "mean(inv_logit(a + X @ b))",
        "inv_logit(a)",
    ),
    "non-centred groups": (
        """data { int N; int J; array[N] int g; vector[N] y; }
        parameters { real<lower=0> tau; vector[J] z; }
        transformed parameters { vector[J] a = tau * z; }
        model { tau ~ lognormal(0, 0.3); z ~ std_normal(); y ~ normal(a[g], 2); }""",
        GROUPS,
        "tau ~ lognormal(0, 0.3)\nz ~ normal(0, 1, size=J)\na = tau * z",
        "y ~ normal(a[g], 2)",
        "mean(a)",
        "tau",
    ),
    "truncated": (
        """data { int N; vector<lower=0>[N] y; } parameters { real m; }
        model { m ~ normal(0, 0.5); y ~ normal(m, 1) T[0, ]; }""",
        "N = 30",
        "m ~ normal(0, 0.5)",
        "y ~ normal(m, 1, size=N, lower=0)",
        "m + exp(-m^2 / 2) / sqrt(2 * pi()) / Phi(m)",
        "m",
    ),
    "transformed outcome": (
        """data { int N; vector[N] y; } transformed data { vector[N] log_y = log(y); }
        parameters { real m; } model { m ~ normal(0, 0.5); log_y ~ normal(m, 0.8); }""",
        "N = 30",
        "m ~ normal(0, 0.5)",
        "y ~ lognormal(m, 0.8, size=N)",
        "exp(m + 0.32)",
        "exp(m)",
    ),
    "mixture": (
        """data { int N; vector[N] y; } parameters { real<lower=0, upper=1> w; real m; }
        model {
          w ~ beta(4, 4); m ~ normal(4, 0.5);
          for (n in 1:N) target += log_mix(w, normal_lpdf(y[n] | m, 1), std_normal_lpdf(y[n]));
        }""",
        "N = 30",
        "w ~ beta(4, 4)\nm ~ normal(4, 0.5)",
        "y ~ mixture(w, normal(m, 1), normal(0, 1), size=N)",
        "w * m",
        "(1 - w) * m",
    ),
    "zero-inflated": (
        """data { int N; array[N] int y; } parameters { real<lower=0, upper=1> p; real<lower=0> r; }
        model {
          p ~ beta(4, 6); r ~ gamma(12, 4);
          for (n in 1:N) {
            if (y[n] == 0) target += log_sum_exp(log(p), log1m(p) - r);
            else target += log1m(p) + poisson_lpmf(y[n] | r);
          }
        }""",
        "N = 30",
        "p ~ beta(4, 6)\nr ~ gamma(12, 4)",
        "y ~ zero_inflated(p, poisson(r), size=N)",
        "(1 - p) * r",
        "r",
    ),
    "hurdle": (
        """functions { real stopped_lpdf(real y, real p, real r) {
          return y == 0 ? log(p) : log1m(p) + exponential_lpdf(y | r); } }
        data { int N; vector[N] y; } parameters { real<lower=0, upper=1> p; real<lower=0> r; }
        model { p ~ beta(4, 6); r ~ gamma(9, 9); for (n in 1:N) y[n] ~ stopped(p, r); }""",
        "N = 30",
        "p ~ beta(4, 6)\nr ~ gamma(9, 9)",
        "y ~ hurdle(p, exponential(r), size=N)",
        "(1 - p) / r",
        "(1 - p) * r",
    ),
    "simplex": (
        """data { int N; array[N] int y; } parameters { simplex[3] p; }
        model { y ~ categorical(p); }""",
        "N = 30",
        "p ~ dirichlet([1, 1, 1])",
        "y ~ categorical(p, size=N)",
        "p @ [1, 2, 3]",
        "p @ [3, 2, 1]",
    ),
}


@pytest.mark.parametrize(
    "name",
    [n if n == "hurdle" else pytest.param(n, marks=pytest.mark.long) for n in MODELS],
)
def test_derived_and_written_definitions_give_the_same_verdicts(name):
    model, data, prior, response, right, wrong = MODELS[name]
    fields = {
        "model": model,
        "data": data,
        "replicates": 30,
        "grids": {"new": {}},
        "quantities": {"right": right, "wrong": wrong, "simulated": "mean(new.y)"},
        "compare": [{"prior": "simulated", "posterior": ["right", "wrong"]}],
    }
    derived, written = (
        Run(define(fields, **more)).result for more in ({}, {"prior": prior, "response": response})
    )
    assert "y" in derived.derived
    assert "y" not in written.derived
    for result in (derived, written):
        failed = [(c.prior, c.posterior) for c in result.comparisons if c.verdict != "pass"]
        assert (failed, result.density.verdict) == ([("simulated", "wrong")], "same")
