"""Small definitions, and ways to run them without a queue."""

import numpy as np

from qoicheck_core.calibration.conclusion import conclude
from qoicheck_core.calibration.records import Outline
from qoicheck_core.calibration.runners import open_runner, validate
from qoicheck_core.calibration.series import collect
from qoicheck_core.definition import Definition
from qoicheck_core.language.evaluator import Scope, draw, evaluate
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


def outline_of(definition):
    """With no pairs, and without validating."""
    sizes = definition.model_dump(include={"replicates", "max_rank", "alpha"})
    return Outline(engine="stanli", pairs=(), unchecked=(), **sizes)


class Run:
    def __init__(self, definition):
        self.outline = outline = validate(definition)
        runner = open_runner(definition, outline.engine)
        self.outcomes = [list(runner.run(n + 1))[-1] for n in range(outline.replicates)]
        self.records = [outcome.record for outcome in self.outcomes]
        ranked = [(o.record.replicate, o.scores) for o in self.outcomes if o.scores]
        self.series = collect(outline.pairs, ranked)
        self.result = conclude(definition, outline, self.records, self.series)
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
