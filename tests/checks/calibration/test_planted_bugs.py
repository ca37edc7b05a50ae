"""Each bug fails the comparison that should see it, and the right version passes."""

import numpy as np
import pytest

from qoicheck_core.records.payloads import Values
from support.bugs import BUGS, GROUPS
from support.checks import NORMAL_MEAN, Run, define


def test_the_right_version_passes():
    assert Run(define(GROUPS)).result.verdict == "pass"


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_fails(bug):
    edit, witness = BUGS[bug]
    run = Run(define(GROUPS, edit))
    assert (run.result.verdict, run.verdicts[witness]) == ("fail", "fail")


def test_a_formula_is_checked_against_stans_own_generated_quantity():
    generated = "generated quantities { real right = exp(mu + 2); real wrong = exp(mu + 1); }"
    run = Run(
        define(
            model=NORMAL_MEAN["model"] + generated,
            quantities={"formula": "exp(mu + 2^2 / 2)"},
            compare=[{"prior": "formula", "posterior": ["right", "wrong"]}],
        )
    )
    assert run.verdicts["formula vs right"] == "pass"
    assert run.verdicts["formula vs wrong"] == "fail"
    assert run.comparisons["formula vs wrong"].bias < 0


def test_the_posterior_side_matches_the_conjugate_posterior():
    run = Run(define(replicates=200))
    sums = np.array([Values.from_bytes(o.values).data["y"].sum() for o in run.outputs])
    variance = 1 / (1 + 20 / 4)
    mu = run.by_label["mu"]
    errors = (mu.posterior_mean - variance * sums / 4) / np.sqrt(variance / 99)
    assert abs(errors.mean()) < 3.3 / np.sqrt(200)
    assert errors.std() == pytest.approx(1, abs=3.3 / np.sqrt(400))
    assert mu.posterior_variance.mean() == pytest.approx(variance, rel=3.3 * np.sqrt(2 / 98 / 200))


def test_a_wrong_quantity_is_not_hidden_by_stans_output_of_its_name():
    run = Run(
        define(
            model=NORMAL_MEAN["model"] + "generated quantities { real f = exp(mu); }",
            quantities={"right": "exp(mu)", "f": "exp(mu) + 100"},
            compare=[{"prior": "right", "posterior": "f"}],
        )
    )
    assert (run.verdicts["f"], run.result.verdict) == ("fail", "fail")
    assert "Stan's output is used for f" in run.result.warnings[0]


def test_the_log_likelihood_reads_the_responses_own_statements():
    edit = {"model {": "transformed parameters { real centre = mu + 5; } model {"}
    run = Run(define(edit=edit, response="centre = mu\ny ~ normal(centre, 2, size=N)"))
    assert run.verdicts == {"mu": "pass", "log_likelihood": "pass"}


def test_a_prior_that_lacks_the_programs_bound_fails_and_says_so():
    run = Run(define(edit={"real mu": "real<lower=0> mu"}))
    assert run.result.verdict == "fail"
    assert "`mu` is declared with `lower=0`" in run.result.warnings[0]
