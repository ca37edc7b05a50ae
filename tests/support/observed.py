"""Small checks on observed data, run without a queue."""

import numpy as np

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks import results
from qoicheck_core.checks.cross_validation.elpd import Contender, Pointwise
from qoicheck_core.checks.registry import open_runner, validate
from qoicheck_core.fitting.stored import StoredFit
from qoicheck_core.report.plots.real_data.panels import EvidencePlotData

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


class Found:
    def __init__(self, definition, fits=None):
        """`fits` stands for the store."""
        self.outline = outline = validate(definition)
        runner = open_runner(definition, outline)
        self.fits = {} if fits is None else fits
        self.outcomes = []
        for number in range(1, outline.replicates + 1):
            outcome = runner.run(number, None, lambda key, _: self.fits.get(key))
            if not outcome.scores:
                raise DefinitionError(outcome.record.error)
            self.outcomes.append(outcome)
            self.fits |= outcome.new_fits
        self.records = [outcome.record for outcome in self.outcomes]
        stored = [(o.record.replicate, o.scores) for o in self.outcomes]
        self.result = results.conclude(definition, outline, self.records, stored)
        self.shown = results.shown(stored)
        self.statistics = {s.label: s for s in self.result.statistics}
        self.exhibit = EvidencePlotData(definition.name, self.result, self.shown)
        self.contender = Contender("id", definition.name, self.result, self.shown)

    @property
    def pointwise(self):
        return Pointwise.of(self.shown)

    def draws(self, number=1):
        return StoredFit.from_bytes(self.fits[self.outcomes[number - 1].fit_key]).draws
