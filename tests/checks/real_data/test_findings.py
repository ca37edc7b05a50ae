"""Monte Carlo p-values, and what keeps a check on real data from passing."""

import numpy as np
import pytest
from scipy import stats

from qoicheck.result import Result
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.definition.document import Document
from qoicheck_store.views import Check, Progress
from support import ROOT
from support.checks import define
from support.observed import Found, table

Y = np.random.default_rng(1).permutation(stats.norm.ppf((np.arange(60) + 0.5) / 60))
MEAN = {
    "model": """data { int N; real s; vector[N] y; } parameters { real mu; }
    model { mu ~ normal(0, s); y ~ normal(mu, 1); }""",
    "observed": table(y=Y),
    "data": "N = rows\ns = 3",
    "prior": "mu ~ normal(0, s)",
    "response": "y ~ normal(mu, 1, size=N)",
    "alpha": 0.01,
}
NARROW = {"data": "N = rows\ns = 0.1"}
OUTLIER = {"observed": table(y=[*Y, 9]), "quantities": {"most": "max(y)", "least": "min(y)"}}


def result_of(kind, fields):
    findings = Found(define(MEAN, kind=kind, **fields)).result
    check = Check(
        **dict.fromkeys(["id", "name", "owner"], "a"),
        **dict.fromkeys(["finished_at", "error"]),
        kind=kind,
        shared=False,
        state="succeeded",
        verdict=findings.verdict,
        created_at=0,
        progress=Progress(total=1, done=1, failed=0, reused=0),
        result=findings,
    )
    return Result(check, None)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("prior_predictive", {"plausible": {"y": [-10, 10]}}),
        ("posterior_predictive", {}),
        ("holdout", {}),
        ("cross_validation", {}),
        ("sensitivity", {"alternatives": {"wide": {"data": "N = rows\ns = 5"}}}),
    ],
)
def test_a_right_model_passes(kind, fields):
    (result := result_of(kind, fields)).assert_passed()
    assert not KINDS[result.check.kind].objections(result.check.result)


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("prior_predictive", {"plausible": {"y": [-5, 5]}}, "outside the plausible limits: y"),
        ("posterior_predictive", OUTLIER, "Extreme: most"),
        ("posterior_predictive", OUTLIER | {"alpha": 0.0001}, "too few draws.*: most"),
        ("holdout", {"quantities": {"logs": "mean(log(y))"}}, "Undefined: logs"),
        ("cross_validation", {"observed": table(y=Y / 4)}, "PIT values are not uniform"),
        ("cross_validation", {"observed": table(y=[0, 1, 30])}, "Pareto k above 0.7: 3"),
        ("sensitivity", NARROW | {"observed": table(y=Y + 1)}, "conflict: mu"),
        ("sensitivity", NARROW | {"observed": table(y=[-0.1, 0.1])}, "The prior decides: mu"),
        (
            "sensitivity",
            {"observed": table(y=Y + 1), "alternatives": {"narrow": NARROW}},
            "Moved by an alternative: mu",
        ),
    ],
)
def test_a_finding_does_not_pass(kind, fields, message):
    result = result_of(kind, fields)
    assert result.verdict is None and KINDS[result.check.kind].objections(result.check.result)
    with pytest.raises(AssertionError, match=rf"\A.*{message}"):
        result.assert_passed()


def test_the_observed_data_count_in_either_tail():
    both = {"up": "max(y)", "down": "-max(y)"}
    up, down = Found(
        define(MEAN | OUTLIER, kind="posterior_predictive", quantities=both)
    ).result.statistics
    assert [up.p_value, 1 - down.p_value] == pytest.approx([1 / 4001] * 2)
    assert [up.p_adjusted, down.p_adjusted] == pytest.approx([4 / 4001] * 2)
    assert "higher than in all 4,000" in up.summary


def test_a_row_beyond_every_draw_is_not_extreme_among_three_hundred():
    found = Found(Document.from_path(ROOT / "tests/faults/tail-zero.yaml").definition)
    assert found.statistics["each[70]"].p_adjusted >= 300 * 2 / 4001 - 1e-12
    assert "extreme" not in {statistic.finding for statistic in found.result.statistics}
