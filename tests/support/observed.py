"""Small checks on real data."""

import numpy as np

from qoicheck_core.checks.cross_validation.elpd import Pointwise
from qoicheck_core.checks.cross_validation.ranking import Contender
from qoicheck_core.checks.registry import KINDS
from support.loop import Ended

NORMAL = {
    "kind": "posterior_predictive",
    "model": """data { int N; vector[N] y; }
    parameters { real mu; real<lower=0> sigma; }
    model { mu ~ normal(0, 3); sigma ~ lognormal(0, 0.5); y ~ normal(mu, sigma); }""",
    "data": "N = rows",
    "prior": "mu ~ normal(0, 3)\nsigma ~ lognormal(0, 0.5)",
    "response": "y ~ normal(mu, sigma, size=N)",
}
POISSON = {
    "kind": "posterior_predictive",
    "model": """data { int N; array[N] int y; } parameters { real<lower=0> rate; }
    model { rate ~ gamma(2, 2); y ~ poisson(rate); }""",
    "data": "N = rows",
    "response": "y ~ poisson(rate, size=N)",
}
GROUPED = {
    "kind": "holdout",
    "model": """data { int N; int J; array[N] int<lower=1, upper=J> j; vector[N] x; vector[N] y; }
    parameters { real b; real<lower=0> tau; vector[J] z; }
    transformed parameters { vector[J] a = tau * z; }
    model { b ~ normal(0, 1); tau ~ lognormal(0, 0.3); z ~ std_normal();
            y ~ normal(a[j] + b * x, 1); }""",
    "data": "N = rows\nj = codes(site)\nJ = max(j)\nx = age - mean(age)",
    "prior": "b ~ normal(0, 1)\ntau ~ lognormal(0, 0.3)\nz ~ std_normal(size=J)\na = tau * z",
    "response": "y ~ normal(a[j] + b * x, 1)",
}


def table(**columns):
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return "\n".join(",".join(map(str, row)) for row in [columns, *rows])


def grouped_columns():
    rng = np.random.default_rng(1)
    site, age = np.repeat(np.arange(20), 4), rng.normal(5, 1, 80)
    y = rng.normal(rng.normal(0, 1, 20)[site] + 0.5 * (age - 5), 1)
    return {"site": np.array([f"s{i:02}" for i in site]), "age": age, "y": y}


class Found(Ended):
    """A check on real data."""

    def __init__(self, definition, owner=None):
        super().__init__(definition, owner)
        self.plot_data = KINDS[definition.kind].plot_data(self.stored)
        self.evidence = self.plot_data.evidence
        self.statistics = {s.label: s for s in self.result.statistics}

    @property
    def contender(self):
        return Contender.of(self.stored)

    @property
    def pointwise(self):
        return Pointwise.of(self.evidence)
