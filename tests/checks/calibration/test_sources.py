"""One model from `prior`, from `simulator`, from `datasets` and as `external` values."""

import json

import numpy as np
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.registry import validate
from qoicheck_core.records.payloads import Values
from support.checks import NORMAL_MEAN, Run, define

SIMULATOR = """data { int N; }
generated quantities {
  real mu = normal_rng(0, 1);
  vector[N] y;
  for (n in 1:N) y[n] = normal_rng(mu, 2);
}"""
QUESTIONS = {
    "compare": [{"prior": "right", "posterior": "simulated"}],
    "explore": [{"prior": "right", "posterior": ["high", "flat"]}],
}
QUANTITIES = {
    "grids": {"new": {"rows": 2000}},
    "quantities": {
        "right": "mu",
        "simulated": "mean(new.y)",
        "high": "mu + 0.5",
        "flat": "mean(y)",
    },
    **QUESTIONS,
}


def independent(count=100):
    """Data sets from NumPy alone."""
    rng = np.random.default_rng(1)
    return [{"mu": mu, "y": rng.normal(mu, 2, 20).tolist()} for mu in rng.normal(size=count)]


def exact_values():
    """Draws from the conjugate posterior, with no Stan at all."""
    rng, sets = np.random.default_rng(2), independent()
    means = np.array([np.mean(one["y"]) for one in sets])[:, None]
    draws = rng.normal(means * 5 / 6, np.sqrt(1 / 6), (100, 400))
    true = [one["mu"] for one in sets]
    return [
        {"name": "mu", "prior": true, "posterior": draws.tolist()},
        {"name": "right", "prior": true},
        {"name": "simulated", "posterior": rng.normal(draws, 2 / np.sqrt(2000)).tolist()},
        {"name": "high", "posterior": (draws + 0.5).tolist()},
        {"name": "flat", "posterior": means.repeat(99, axis=1).tolist()},
    ]


SOURCES = {
    "prior": lambda: define(**QUANTITIES),
    "simulator": lambda: define(prior=None, simulator=SIMULATOR, **QUANTITIES),
    "datasets": lambda: define(prior=None, datasets=independent(), **QUANTITIES),
    "external": lambda: define({}, kind="external", values=exact_values(), **QUESTIONS),
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_source_gives_the_same_conclusions(source):
    run = Run(SOURCES[source]())
    found = {label: (c.verdict, c.diagnosis) for label, c in run.comparisons.items()}
    assert found.pop("log_likelihood", ("pass", None)) == ("pass", None)
    assert found == {
        "right vs simulated": ("pass", None),
        "mu": ("pass", None),
        "right vs high": ("fail", "shifted"),
        "right vs flat": ("fail", "too_narrow"),
    }
    assert (run.result.verdict, run.result.fits.ranked) == ("pass", 100)


def test_downloaded_replicates_give_the_same_ranks_as_data_sets_and_as_values():
    first = Run(define(replicates=12))
    details = [first.detail(number) for number in range(1, 13)]
    again = Run(define(prior=None, datasets="\n".join(d.model_dump_json() for d in details)))
    entry = {"prior": [d.true_values["mu"] for d in details], "name": "mu"}
    entry["posterior"] = [d.draws["mu"] for d in details]
    external = Run(define({}, kind="external", values=[entry]))
    for run in (again, external):
        assert run.comparisons["mu"] == first.comparisons["mu"].changed(
            p_adjusted=run.comparisons["mu"].p_adjusted
        )


def test_data_sets_need_no_response_and_may_box_their_numbers_as_jsonlite_does():
    sets = [
        {"variables": {"mu": [s["mu"]]}, "generated": {"N": [20], "y": s["y"]}}
        for s in independent(12)
    ]
    run = Run(define(prior=None, data=None, response=None, datasets=sets))
    assert (run.verdicts, run.result.unchecked[0].name) == ({"mu": "pass"}, "log_likelihood")


@pytest.mark.parametrize("source", ["prior", "simulator", "datasets"])
def test_discarding_on_the_data_keeps_a_right_model_calibrated(source):
    fields = {
        "prior": {},
        "simulator": {"prior": None, "simulator": SIMULATOR},
        "datasets": {"prior": None, "datasets": independent(300)},
    }
    run = Run(define(discard_if="mean(y) < 0.5", **fields[source]))
    assert run.result.verdict == "pass"
    assert min(Values.from_bytes(o.values).data["y"].mean() for o in run.outputs) >= 0.5
    kept = run.result.fits.ranked / (run.result.fits.ranked + run.result.fits.discarded)
    assert kept == pytest.approx(0.324, abs=0.09)  # P(normal(0, sqrt(1.2)) > 0.5), within 3.3 SE.


def test_includes_come_from_the_definition_and_keep_their_lines():
    edit = {"data {": "functions {\n#include lib/a.stan\n}\ndata {", "(mu, 2)": "(mu, two())"}
    includes = {"lib/a.stan": '// #include nothing\n#include "b.stan"', "b.stan": "real two() {\n"}
    right = includes | {"b.stan": "real two() {\n return 2; }"}
    found = Run(define(edit=edit, includes=right, replicates=20)).by_label["mu"]
    assert found.posterior_variance.mean() == pytest.approx(1 / 6, rel=0.1)
    with pytest.raises(DefinitionError, match=r"includes.b.stan, line 2, column 9: .*\"three\""):
        validate(
            define(edit=edit, includes=includes | {"b.stan": "real two() {\n return three; }"})
        )
    with pytest.raises(DefinitionError, match="includes itself"):
        validate(define(edit=edit, includes=includes | {"b.stan": "#include lib/a.stan"}))


def test_an_include_cannot_read_a_file(tmp_path):
    (file := tmp_path / "secret.stan").write_text("the secret")
    with pytest.raises(DefinitionError, match="`includes` has no text called") as caught:
        validate(define(model=f"#include {file}\n" + NORMAL_MEAN["model"]))
    assert "the secret" not in str(caught.value)


SIMULATED = {"prior": None, "simulator": SIMULATOR}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"discard_if": "mu > 0"}, "`mu` is not known when fitting"),
        ({"discard_if": "m > 0", "data": "N = 20\nm = 2 * mu"}, "`m` is not known when fitting"),
        ({"discard_if": "y > 0"}, "Expected one condition, but it is a vector of 20"),
        ({"discard_if": "N > 0"}, "It held for 1,000 data sets in a row"),
        (SIMULATED | {"discard_if": "mu > 0"}, "`mu` is not known when fitting"),
        (SIMULATED | {"simulator": SIMULATOR.replace("0, 1);", "0, 1)")}, "simulator, line 4"),
        (SIMULATED | {"simulator": SIMULATOR.replace("mu, 2", "mu, -2")}, "raised an error"),
        (SIMULATED | {"simulator": NORMAL_MEAN["model"]}, "A simulator has no parameters"),
        (SIMULATED | {"data": "N = length(y)"}, "depends on itself|its own data depend"),
        (
            SIMULATED | {"response": None, "grids": {"g": {}}, "quantities": {"q": "mean(g.y)"}},
            "`y` is not on the grid `g`: only `simulator` gives it",
        ),
        (
            SIMULATED | {"data": "N = 20\nx ~ normal(0, 1)", "response": "y ~ normal(mu * x, 2)"},
            "`x` is drawn here, but `y`, which depends on it, comes from `simulator`",
        ),
        ({"prior": None, "datasets": [*independent(2), {"mu": 1}]}, "data sets 1 and 3 has `y`"),
        ({"prior": None, "datasets": [{"mu": None, "y": []}]}, "In data set 1, `mu` has a missing"),
        ({"prior": None, "datasets": independent(3), "replicates": 5}, "only 3 data sets"),
        ({"prior": None, "datasets": json.dumps(independent(1))[:-3]}, "Not valid JSON"),
    ],
)
def test_a_mistake_in_a_source_names_its_cause(fields, message):
    with pytest.raises(DefinitionError, match=message):
        validate(define(**fields))
