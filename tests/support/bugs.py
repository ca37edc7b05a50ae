"""A right model, and edits that break it, each with the comparison that should see it."""

GROUPS = {
    "model": """
    data { int N; int G; array[N] int g; vector[N] y; }
    parameters { vector[G] a; real<lower=0> sigma; }
    model {
      a ~ normal(0, 1);
      sigma ~ lognormal(1, 0.3);
      y ~ normal(a[g], sigma);
    }""",
    "data": "N = 60\nG = 3\ng = rep(1:G, each=20)",
    "prior": "a ~ normal(0, 1, size=G)\nsigma ~ lognormal(1, 0.3)",
    "response": "y ~ normal(a[g], sigma)",
    "replicates": 200,
}
BUGS = {
    "SD given as variance": ({"a[g], sigma)": "a[g], square(sigma))"}, "sigma"),
    "a wrong prior": ({"a ~ normal(0, 1)": "a ~ normal(1, 0.5)"}, "a[1]"),
    "an index off by one": (
        {"y ~ normal(a[g], sigma);": "for (n in 1:N) y[n] ~ normal(a[g[n] % G + 1], sigma);"},
        "a[2]",
    ),
    "half of the likelihood left out": (
        {"y ~ normal(a[g], sigma);": "for (n in 1:30) y[2 * n] ~ normal(a[g[2 * n]], sigma);"},
        "log_likelihood",
    ),
}
