"""Each example comes to the conclusion that the manual gives for it."""

import pytest

from qoicheck_core.definition.document import Document
from support import EXAMPLES
from support.checks import ALPHA, Run

WRONG = {
    "logistic-effect": ("contrast vs at_mean_age", "shifted"),
    "post-stratification": ("everyone_asked vs survey_mean", "shifted"),
    "brms-poisson": ("simulated vs typical_site", "shifted"),
    "time-series": ("future vs naive", "too_narrow"),
}


def run(example, **overrides):
    path = EXAMPLES / f"{example}.yaml"
    return Run(Document.from_path(path, {"alpha": ALPHA, **overrides}).definition)


@pytest.mark.parametrize("example", WRONG)
def test_its_claims_pass_and_the_tempting_quantity_fails(example):
    found = run(example, replicates=600 if example == "time-series" else 100)
    label, diagnosis = WRONG[example]
    assert found.result.verdict == "pass"
    assert (found.verdicts[label], found.comparisons[label].diagnosis) == ("fail", diagnosis)
