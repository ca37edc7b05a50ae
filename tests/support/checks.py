"""Small definitions, and ways to run them."""

import numpy as np

from qoicheck_core.checks.ranks.series import stored_series
from qoicheck_core.definition.fields import Definition
from qoicheck_core.language.evaluator import Scope, draw, evaluate
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.records.outline import Outline
from support.loop import Ended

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


class Run(Ended):
    """A check that ranks."""

    def __init__(self, definition, owner=None):
        super().__init__(definition, owner)
        self.series = stored_series(self.outline, self.stored.payloads)
        self.comparisons = {c.label: c for c in self.result.comparisons}
        self.verdicts = {label: c.verdict for label, c in self.comparisons.items()}
        self.by_label = dict(zip(self.comparisons, self.series, strict=True))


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
