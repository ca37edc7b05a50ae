"""Values that are equal up to the rounding of their terms tie, and tiny ones do not."""

import numpy as np
import pytest

from qoicheck_core.definition.document import Document
from qoicheck_core.model.rounding import ties_by_terms
from support import ROOT
from support.checks import ALPHA, Run, define
from support.observed import NORMAL, Found, table

CANCELLING = [
    *("sum(y - mean(y))", "mean(y - mean(y)) * sigma", "sum(1e9 * (y - mean(y)))"),
    *("sum(y - mean(y))^2", "log(sum(softmax(y)))", "(1e6 + mean(y)) - mean(y) - 1e6 + 0.1"),
    *("mean((y - mean(y)) / sd(y))", "1e-20 * sum(y - mean(y))", "mean(centred)"),
]
VARYING = [
    *("1e-20 * max(y)", "1e-20 * max(y) - 1e-20 * min(y)", "exp(-50 - 20 * abs(y[1]))"),
    *("sum(y - mean(y)) + 1e-9 * y[1]", "1e-20 * floor(y[1])", "0.5^(60 + sum(y > 0))"),
]


@pytest.fixture(scope="module")
def found():
    quantities = {f"q{i}": text for i, text in enumerate(CANCELLING + VARYING)}
    fields = {
        "kind": "prior_predictive",
        "observed": table(y=np.random.default_rng(1).normal(size=20)),
        "response": NORMAL["response"] + "\ncentred = y - mean(y)",
    }
    found = Found(define(NORMAL, quantities=quantities, **fields))
    shares = found.evidence[0].statistic_draws.tied
    return dict(
        zip(quantities.values(), zip(found.result.statistics, shares, strict=True), strict=True)
    )


@pytest.mark.parametrize("text", CANCELLING)
def test_a_statistic_that_cancels_ties_with_every_replicate(found, text):
    statistic, tied = found[text]
    assert (statistic.finding, statistic.p_value, tied) == ("weak", 0.5, 1)


@pytest.mark.parametrize("text", VARYING)
def test_a_tiny_statistic_still_varies(found, text):
    statistic, tied = found[text]
    is_discrete = "floor" in text or ">" in text
    assert statistic.finding != "weak"
    assert tied < 0.5 if is_discrete else tied < 0.001


def test_uploaded_values_tie_only_if_they_are_the_remains_of_a_sum():
    x = np.random.default_rng(1).normal(size=(100, 5))
    remains = (x - x.mean(axis=1, keepdims=True)).sum(axis=1)
    tiny = 1e-20 * x[:, 0]
    values = np.column_stack([remains, tiny, tiny.astype(np.float32), 0.5 ** np.arange(50, 150)])
    assert ties_by_terms(values[0], values[1:]).sum(axis=0).tolist() == [99, 0, 0, 0]


def test_the_sum_of_a_sum_to_zero_vector_is_constant():
    fields = {"alpha": ALPHA, "quantities": {"tiny": "1e-20 * a[1]"}}
    run = Run(Document.from_path(ROOT / "tests/faults/sum-to-zero.yaml", fields).definition)
    assert (run.verdicts["total"], run.result.verdict) == ("constant", "pass")
    assert run.by_label["tiny"].rank.tolist() == run.by_label["a[1]"].rank.tolist()


def test_any_quantity_that_cancels_is_constant():
    texts = ["mean(a)", "sum(a) * a[1]", "sum(1e9 * a)", "log(sum(softmax(a)))", "sum(a)^2"]
    fields = {"replicates": 20, "quantities": {f"q{i}": text for i, text in enumerate(texts)}}
    run = Run(Document.from_path(ROOT / "tests/faults/sum-to-zero.yaml", fields).definition)
    assert {run.verdicts[name] for name in fields["quantities"]} == {"constant"}


def test_a_draw_that_is_near_by_chance_is_not_traced_to_its_terms():
    class Untraceable:
        """A side with a large count in sight. It has nothing to trace with."""

        def largest_shared(self):
            return 40_000

    draws = np.array([[0.3], [0.5001], [0.7]])
    assert not ties_by_terms(np.array([0.5]), draws, [(Untraceable(), None)]).any()
