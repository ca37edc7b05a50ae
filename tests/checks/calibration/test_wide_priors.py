"""An overflow reaches `discard_if`, and otherwise fails its replicate with the prior to blame."""

import numpy as np
import pytest
from scipy import stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.discarding import Simulations
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.replicate import CalibrationRunner
from support.checks import ALPHA, define, outline_of

COUNTS = {
    "model": """data { array[5] int y; } parameters { real a; }
    model { a ~ normal(0, 1000); y ~ poisson_log(a); }""",
    "prior": "a ~ normal(0, 1000)",
    "response": "y ~ poisson_log(a, size=5)",
}
REALS = COUNTS | {
    "model": """data { vector[5] y; } parameters { real a; }
    model { a ~ normal(0, 1000); y ~ normal(exp(a), 1); }"""
}
WIDE = [
    COUNTS,
    COUNTS | {"response": "y ~ poisson(exp(a), size=5)"},
    COUNTS | {"response": "y ~ neg_binomial_2_log(a, 3, size=5)"},
    REALS | {"response": "y ~ normal(exp(a), 1, size=5)"},
    REALS | {"response": "y ~ normal(exp(a) * (0:4), 1)"},
    REALS | {"response": "y ~ lognormal(a, 1, size=5)"},
]
IDS = [fields["response"] for fields in WIDE]


@pytest.mark.parametrize("fields", WIDE, ids=IDS)
def test_a_data_set_that_overflowed_is_discarded(fields):
    simulations = Simulations(Plan(define(fields, discard_if="max(y) > 1000")))
    kept = [simulations.of(number) for number in range(1, 101)]
    assert all(s.stan_data["y"].max() <= 1000 for s in kept)
    a = [s.values().true_values["a"] for s in kept]
    assert stats.kstest(a, stats.truncnorm(-np.inf, 0.007, scale=1000).cdf).pvalue > ALPHA


def test_an_infinity_does_not_hide_from_the_sd():
    fields = REALS | {"response": "y ~ normal(exp(a) * [-1, 1, 1, 1, 1], 1)"}
    simulations = Simulations(Plan(define(fields, discard_if="sd(y) > 1000")))
    assert all(simulations.of(n).stan_data["y"].std() <= 1000 for n in range(1, 41))


@pytest.mark.parametrize("discard_if", [None, "min(y) < -1000"])
@pytest.mark.parametrize("fields", WIDE, ids=IDS)
def test_otherwise_its_replicate_fails_and_blames_the_prior(fields, discard_if):
    definition = define(fields, prior="a ~ normal(2000, 1)", discard_if=discard_if)
    runner = CalibrationRunner(Plan(definition), outline_of(definition))
    record = runner.run(1, None, lambda *_: None).record
    assert (record.status, record.error.field) == ("failed", "response")
    assert "The prior is too wide" in record.error.message


@pytest.mark.parametrize("discard_if", [None, "max(y) > 1000"])
@pytest.mark.parametrize("scale", ["-abs(a)", "0", "sqrt(-abs(a))"])
def test_a_mistake_is_neither_discarded_nor_laid_on_the_prior(scale, discard_if):
    definition = define(
        REALS, response=f"y ~ normal(a / 1000, {scale}, size=5)", discard_if=discard_if
    )
    with pytest.raises(DefinitionError, match="`sigma` must be positive") as raised:
        Simulations(Plan(definition)).of(1).values()
    assert "too wide" not in str(raised.value)
