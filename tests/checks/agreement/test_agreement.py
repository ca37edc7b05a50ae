"""Agreement on one real fit, and on the values of another tool."""

import numpy as np
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.report.plots.rendering import render
from support.checks import define
from support.loop import Ended
from support.observed import table

RNG = np.random.default_rng(1)
Y = RNG.normal(3, 1, 25)
FLAT = {
    "kind": "agreement",
    "model": """data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }
    generated quantities { real m = exp(mu + 0.5); real y_new = normal_rng(mu, 1); }""",
    "observed": table(y=Y),
    "data": "N = rows",
    "response": "y ~ normal(mu, 1, size=N)",
    "grids": {"new": {"rows": 50}},
    "quantities": {"truth": "mean(exp(new.y))", "naive": "exp(mu)", "one": "new.y[1]"},
    "compare": [{"prior": "truth", "posterior": "m"}],
}
MU = RNG.normal(3, 0.2, 300)
CALLS = MU + RNG.normal(0, 0.3, (100, 300))


def uploaded(values, **fields):
    return Ended(define({"kind": "agreement", "values": values}, **fields)).result


def test_one_fit_with_a_flat_prior_sorts_the_names_into_populations():
    explore = [{"prior": "truth", "posterior": "naive"}, {"prior": "one", "posterior": "mu"}]
    run = Ended(define(FLAT, explore=explore))
    result, (_, naive, one) = run.result, run.result.comparisons
    assert (result.verdict, result.density.verdict, run.check.progress.total) == ("pass", "same", 1)
    assert result.populations == (("truth", "m"), ("naive",), ("one",), ("mu",))
    assert naive.paired.relative == pytest.approx(1 - np.exp(-0.5), abs=0.01)
    assert "`naive` is 39% lower than `truth`." in result.headline
    assert (one.verdict, one.diagnosis) == ("fail", "too_narrow")
    [mu] = (estimate for estimate in result.estimates if estimate.name == "mu")
    assert (mu.mean, mu.sd) == pytest.approx((Y.mean(), 0.2), abs=0.015)
    assert render("paired", KINDS["agreement"].plot_data(run.stored), "png")[1:4] == b"PNG"


def test_a_response_that_is_not_the_programs_fails_it():
    result = Ended(define(FLAT, response="y ~ normal(mu, 2, size=N)")).result
    assert result.verdict == "fail"
    assert result.headline.startswith("`y ~ normal(mu, 2, size=N)` (response, line 1) differs")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"compare": [{"prior": "one", "posterior": "y_new"}]}, "random numbers for `y_new`"),
        ({"compare": [{"prior": "y", "posterior": "mu"}]}, "a vector of 25 .* a single number"),
        ({"compare": []}, "needs a pair"),
        ({"values": [{"name": "a", "draws": [1]}]}, "only one of the two"),
    ],
)
def test_what_cannot_be_paired_is_refused(fields, words):
    with pytest.raises(DefinitionError, match=words):
        Ended(define(FLAT, **fields))


def test_repeated_calls_remove_another_tools_noise():
    draws = {"formula": MU, "predicted": CALLS, "high": MU + 0.1}
    values = [{"name": name, "draws": x.tolist()} for name, x in draws.items()]
    result = uploaded(values)
    assert (result.verdict, result.populations) == ("fail", (("formula", "predicted"), ("high",)))
    assert result.comparisons[1].paired.distance == pytest.approx(0.1 / MU.std(ddof=1))
    assert (
        uploaded(values, compare=[{"prior": "predicted", "posterior": "formula"}]).verdict == "pass"
    )


def test_a_table_gives_what_the_lists_give():
    long = table(draw=np.tile(np.arange(300), 100), a=np.tile(MU, 100), b=CALLS.ravel())
    lists = [{"name": "a", "draws": MU.tolist()}, {"name": "b", "draws": CALLS.tolist()}]
    first, second = (uploaded(values).comparisons[0].paired for values in (long, lists))
    assert first.distance_upper == pytest.approx(second.distance_upper, rel=1e-3)


def test_too_few_calls_leave_it_undetermined():
    noisy = MU + RNG.normal(0, 3, (2, 300))
    result = uploaded([{"name": "a", "draws": noisy.tolist()}, {"name": "b", "draws": MU.tolist()}])
    assert (result.verdict, result.comparisons[0].paired.verdict) == ("undetermined", "unclear")


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"name": "b", "draws": MU[1:].tolist()}, "`b` has 299 draws, but `a` has 300"),
        ({"name": "b", "draws": CALLS.T.tolist()}, "Transpose it"),
        ({"name": "b", "posterior": []}, r"values\[2\]: Unknown field `posterior`"),
        ({"name": "a", "draws": MU.tolist()}, "given twice"),
    ],
)
def test_bad_values_are_refused_with_the_cause(second, words):
    with pytest.raises(DefinitionError, match=words):
        uploaded([{"name": "a", "draws": MU.tolist()}, second])
