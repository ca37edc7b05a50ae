"""Draws and ranks from other software, in each form that they may take."""

import csv
import io

import numpy as np
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.ranks.series import ranks_csv
from qoicheck_core.checks.registry import validate
from support.checks import Run, define

RNG = np.random.default_rng(1)
TRUE, DRAWS = RNG.normal(size=(40, 2)), RNG.normal([0, 2], 1, size=(40, 19, 2))
RANKS = (TRUE[:, None] > DRAWS).sum(axis=1)
CELLS = [(r, k) for r in range(40) for k in range(2)]


def table(header, rows):
    return "\n".join(",".join(map(str, row)) for row in [header, *rows])


def run(values, **fields):
    return Run(define({}, kind="external", values=values, **fields))


FORMS = {
    "a vector": [{"name": "b", "prior": TRUE.tolist(), "posterior": DRAWS.tolist()}],
    "by element": [
        {"name": f"b[{k + 1}]", "prior": TRUE[:, k].tolist(), "posterior": DRAWS[..., k].tolist()}
        for k in range(2)
    ],
    "long": table(
        ["Replicate", "name", ".draw", "prior", "posterior"],
        [(r, f"b[{k + 1}]", d, TRUE[r, k], DRAWS[r, d, k]) for d in range(19) for r, k in CELLS],
    ),
    "wide": table(
        ["name", "prior", *(f"draw{d}" for d in range(19))],
        [(f"b[{k + 1}]", TRUE[r, k], *DRAWS[r, :, k]) for r, k in CELLS],
    ),
    "ranks": [{"name": "b", "ranks": RANKS.tolist(), "max_rank": 19}],
    "the stats of R's SBC": table(
        ["sim_id", "variable", "simulated_value", "rank", "max_rank"],
        [(r, f"b[{k + 1}]", TRUE[r, k], RANKS[r, k], 19) for r, k in CELLS],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_ranks_and_verdicts(form):
    found = run(FORMS[form])
    assert np.transpose([series.rank for series in found.series]).tolist() == RANKS.tolist()
    assert found.verdicts == {"b[1]": "pass", "b[2]": "fail"}
    assert (found.comparisons["b[2]"].diagnosis, found.result.max_rank) == ("shifted", 19)


def test_the_scale_is_the_number_of_draws_and_not_the_largest_rank():
    found = run([{"name": "a", "ranks": list(range(500))}], max_rank=999)
    assert found.result.verdict == "fail"
    assert "Check that `max_rank` is the number of draws" in found.result.warnings[0]


@pytest.mark.parametrize(("sd", "diagnosis"), [(0.5, "too_narrow"), (2, "too_wide")])
def test_bare_ranks_are_diagnosed(sd, diagnosis):
    rng = np.random.default_rng(1)
    ranks = (rng.normal(0, sd, (99, 300)) < rng.normal(size=300)).sum(axis=0)
    found = run([{"name": "a", "ranks": ranks.tolist()}]).comparisons["a"]
    assert (found.verdict, found.diagnosis, found.bias) == ("fail", diagnosis, None)


def test_autocorrelated_draws_get_a_warning():
    walks = np.random.default_rng(1).normal(size=(20, 99)).cumsum(axis=1)
    [warning] = run([{"name": "a", "prior": [0] * 20, "posterior": walks.tolist()}]).result.warnings
    assert "draws of `a` are correlated" in warning


def test_replicates_with_different_ids_are_not_paired():
    values = "name,replicate,prior,posterior\na,1,0,0\na,2,0,0\nb,2,0,0\nb,3,0,0"
    with pytest.raises(DefinitionError, match="Only one of `a` and `b` has replicate 1"):
        run(values, compare=[{"prior": "a", "posterior": "b"}])


def test_a_name_cannot_be_a_spreadsheet_formula():
    names = ["=1+1", "a[@x]", "b[-0.5]", "c;=1"]
    found = run([{"name": name, "ranks": [0]} for name in names])
    rows = list(csv.DictReader(io.StringIO("".join(ranks_csv(found.series, 99)))))
    cells = [(row["prior"], row["element"]) for row in rows]
    assert cells == [("'=1+1", ""), ("a", "'@x"), ("b", "-0.5"), ("c;'=1", "")]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([{"name": "a", "ranks": [1, 100]}], "`a` has the rank 100, but"),
        ([{"name": "a", "ranks": [1.5]}], "`a` has the rank 1.5"),
        ([{"name": "a", "prior": [1, 2], "posterior": [[1, 2]]}], "2 prior values, but `a` has 1"),
        ([{"name": "a", "prior": [1], "posterior": [1, 2]}], "a list of draws for each replicate"),
        ([{"name": "a", "prior": [None], "posterior": [[1]]}], "`prior` of `a` has a missing"),
        ([{"name": "a", "rank": [1]}], r"values\[1\]: Unknown field `rank`. Did you mean `ranks`"),
        ([{"name": "a", "ranks": [1]}] * 2, "`a` is given twice"),
        ("name,prior,posterior\na,1,2", "Expected the columns"),
        ("name,replicate,prior,posterior\na,1,1,2\na,1,3,2", "line 3: `a` has two prior values"),
        ([{"name": "a", "prior": [1, 2], "posterior": [[1, 2]] * 3}], "Transpose the draws"),
        ("name,rank\na,1\na,two", "line 3: Row 2 of the column `rank` is `two`"),
    ],
)
def test_a_mistake_names_its_cause(values, message):
    with pytest.raises(DefinitionError, match=message):
        validate(define({}, kind="external", values=values))
