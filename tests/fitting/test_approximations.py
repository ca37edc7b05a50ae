"""Stan's approximations, on a regression whose intercept and slope correlate at -0.99."""

import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.definition.document import Document
from support.checks import RIDGE, Run, define


def test_advi_is_too_narrow(cmdstan):
    run = Run(define(RIDGE, sampler={"method": "advi"}))
    for name in "ab":
        found = run.comparisons[name]
        assert (found.verdict, found.diagnosis) == ("fail", "too_narrow")
        assert found.coverage_90 < 0.5  # Its SDs are a tenth of the posterior's.
    assert "the approximation by advi" in run.result.reason


@pytest.mark.parametrize("method", ["nuts", "laplace", "pathfinder"])
def test_the_others_pass_since_the_posterior_is_normal(cmdstan, method):
    run = Run(define(RIDGE, sampler={"method": method}))
    assert (run.result.verdict, run.result.fits.ranked) == ("pass", 100)
    assert run.result.engine == ("stanli" if method == "nuts" else "cmdstan")


def test_stanli_cannot_be_asked_for_an_approximation():
    text = b"{model: x, prior: y, sampler: {engine: stanli, method: advi}}"
    with pytest.raises(DefinitionError, match=r"sampler.engine: `method: advi` needs"):
        Document(text, lambda _: b"", name="check", is_json=False)
