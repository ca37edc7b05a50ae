"""Small definitions, and ways to run them without a queue."""

import numpy as np

from qoicheck_core.calibration.conclusion import conclude
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.preflight import preflight
from qoicheck_core.calibration.replicate import open_engine, run_replicate
from qoicheck_core.calibration.series import collect
from qoicheck_core.definition import Definition
from qoicheck_core.language.evaluator import draw, evaluate
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.signatures import check_statement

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


def define(base=NORMAL_MEAN, edit=None, **fields):
    """`edit` replaces pieces of the Stan program."""
    fields = {"alpha": ALPHA} | base | fields
    for old, new in (edit or {}).items():
        assert old in fields["model"]
        fields["model"] = fields["model"].replace(old, new)
    return Definition.model_validate(fields)


class Run:
    def __init__(self, definition):
        outline, plan = preflight(definition), Plan(definition)
        engine = open_engine(outline.engine, plan)
        numbers = range(1, definition.replicates + 1)
        self.outcomes = [list(run_replicate(plan, engine, n))[-1] for n in numbers]
        self.records = [outcome.record for outcome in self.outcomes]
        ranked = [(o.record.replicate, o.scores) for o in self.outcomes if o.scores]
        self.series = collect(outline.pairs, ranked)
        self.result = conclude(definition, outline, self.records, self.series)
        self.comparisons = {c.label: c for c in self.result.comparisons}
        self.verdicts = {label: c.verdict for label, c in self.comparisons.items()}
        self.by_label = dict(zip(self.comparisons, self.series, strict=True))


def evaluated(text, **draws):
    """An expression, where each name's first axis is the draw."""
    [statement] = parse_statements(f"value = {text}", "test")
    check_statement(statement)
    return evaluate(statement.expression, lambda use: np.asarray(draws[use.name], dtype=float))


def value(text, **names):
    return evaluated(text, **{name: [x] for name, x in names.items()})[0]


def drawn(text, count, **draws):
    [statement] = parse_statements(f"value ~ {text}", "test")
    check_statement(statement)
    rng = np.random.default_rng(1)
    return draw(statement.expression, lambda use: np.asarray(draws[use.name], float), rng, count)
