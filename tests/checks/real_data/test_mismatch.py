import pytest

from qoicheck_core.base.errors import DefinitionError
from support.checks import define
from support.observed import GROUPED, Found, grouped_columns, table

SITES = GROUPED | {"observed": table(**grouped_columns())}


@pytest.mark.parametrize("kind", ["posterior_predictive", "holdout"])
@pytest.mark.parametrize(
    ("mean", "warns"), [("a[j] + b * x, 1", False), ("a[j], 1", True), ("a[j] + b * x, 2", True)]
)
def test_a_response_that_is_not_the_programs_is_noticed(kind, mean, warns):
    found = Found(define(SITES, kind=kind, response=f"y ~ normal({mean})"))
    assert (
        any(
            "differs from the program's `y ~ normal(" in warning
            for warning in found.result.warnings
        )
        == warns
    )


def test_sensitivity_refuses_a_prior_that_is_not_the_programs():
    with pytest.raises(DefinitionError, match=r"line 1.*has `b ~ normal\(-1, 1\)`"):
        Found(define(SITES, {"b ~ normal(0": "b ~ normal(-1"}, kind="sensitivity"))
