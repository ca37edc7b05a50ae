"""Small definitions, and ways to run them without a queue."""

import numpy as np

from qoicheck_core.checks.ranks.conclusion import conclude, tuning_after
from qoicheck_core.checks.ranks.records import PILOTS
from qoicheck_core.checks.ranks.series import collect
from qoicheck_core.checks.registry import open_runner, validate
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.stored import StoredFit
from qoicheck_core.language.evaluator import Scope, draw, evaluate
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.records.outline import Outline

# Dozens of tests expect a right model to pass. At 0.05 some would fail by chance, and the cure
# would be to pick seeds. So every test uses the default seed and this level, wrong models too.
ALPHA = 0.001

NORMAL_MEAN = {
    "model": """data {
  int<lower=1> N;
  vector[N] y;
}
parameters {
  real mu;
}
model {
  mu ~ normal(0, 1);
  y ~ normal(mu, 2);
}""",
    "data": "N = 20",
    "prior": "mu ~ normal(0, 1)",
    "response": "y ~ normal(mu, 2, size=N)",
    "alpha": ALPHA,
}
# The intercept and the slope correlate at -0.99.
RIDGE = {
    "model": """data { vector[30] x; vector[30] y; } parameters { real a; real b; }
    model { a ~ normal(0, 1); b ~ normal(0, 1); y ~ normal(a + b * x, 0.5); }""",
    "data": "x = seq(0.8, 1.2, length=30)",
    "prior": "a ~ normal(0, 1)\nb ~ normal(0, 1)",
    "response": "y ~ normal(a + b * x, 0.5)",
}


def define(base=NORMAL_MEAN, edit=None, **fields):
    """`edit` replaces pieces of the Stan program."""
    fields = {"alpha": ALPHA} | base | fields
    for old, new in (edit or {}).items():
        assert old in fields["model"]
        fields["model"] = fields["model"].replace(old, new)
    return Definition.model_validate(fields)


def outline_of(definition, engine="stanli"):
    """With no pairs, and without validating."""
    return Outline.of(definition, engine=engine, replicates=definition.replicates, unchecked=())


class Run:
    def __init__(self, definition, fits=None):
        """`fits` stands for the store."""
        self.outline = outline = validate(definition)
        runner, tuning = open_runner(definition, outline), None
        self.fits = {} if fits is None else fits
        self.outcomes, self.records = [], []
        for number in range(1, outline.replicates + 1):
            outcome = runner.run(number, tuning, lambda key, _: self.fits.get(key))
            self.outcomes.append(outcome)
            self.records.append(outcome.record)
            self.fits |= outcome.new_fits
            if number <= PILOTS:
                tuning = tuning_after(outline, self.records)
        ranked = [(o.record.replicate, o.scores) for o in self.outcomes if o.scores]
        self.series = collect(outline.pairs, ranked)
        self.result = conclude(definition, outline, self.records, self.series)
        self.comparisons = {c.label: c for c in self.result.comparisons}
        self.verdicts = {label: c.verdict for label, c in self.comparisons.items()}
        self.by_label = dict(zip(self.comparisons, self.series, strict=True))

    def draws(self, outcome):
        return StoredFit.from_bytes(self.fits[outcome.fit_key]).draws


def _scope(draws):
    def lookup(use):
        array = np.asarray(draws[use.name])
        return array.astype(object if array.dtype.kind == "U" else float)

    return Scope(lookup)


def evaluated(text, **draws):
    """An expression, where each name's first axis is the draw."""
    [statement] = parse_statements(f"value = {text}", "test")
    check_statement(statement)
    return evaluate(statement.expression, _scope(draws))


def value(text, **names):
    return evaluated(text, **{name: [x] for name, x in names.items()})[0]


def drawn(text, count, **draws):
    [statement] = parse_statements(f"value ~ {text}", "test")
    check_statement(statement)
    rng = np.random.default_rng(1)
    return draw(statement.expression, _scope(draws), rng, count)
