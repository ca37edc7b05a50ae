"""Each mistake is refused at submission, with its place and cause."""

import pytest
from pydantic import ValidationError

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.registry import validate
from support.checks import define
from support.observed import NORMAL

FLAT = NORMAL["model"].replace("mu ~ normal(0, 3); sigma ~ lognormal(0, 0.5);", "")
IGNORING = NORMAL["model"].replace("y ~ normal(mu, sigma);", "")
LOGGED = {"data": "N = rows\ny = log(v)"}
MISTAKES = [
    ({"observed": "id,y\n1,1\n2,\n3,3"}, "observed, line 3: Row 2 of the column `y` is missing"),
    ({"observed": "y\n1\nNA\n3"}, "Row 2 of the column `y` is missing"),
    ({"observed": "y\n1\n<0.5\n3"}, "`y` must be numbers, but holds `<0.5` in row 2"),
    ({"observed": "v\n1\nlow\n3"} | LOGGED, "`v` is text, not numbers: it holds `low` in row 2"),
    ({"observed": "v\n1\n0\n3"} | LOGGED, "data, line 2, column 1: `y` is -inf in row 2"),
    ({"observed": "v\n1\n2"}, "needs the real values of `y`"),
    ({"observed": None, "data": "N = 3"}, "needs the real values of `y`"),
    (LOGGED | {"observed": "v,y\n1,2\n3,4"}, "`y` is a column of `observed` too"),
    ({"response": "", "model": IGNORING}, "needs an outcome"),
    ({"response": "y ~ normal(mu, sigma)"}, "is a single number"),
    ({"response": "y ~ normal(mu, sigma, size=7)"}, "a vector of 7 here, but a vector of 4"),
    ({"quantities": {"n": "2 * N"}}, "quantities.n: `n` reads neither an outcome nor a parameter"),
    ({"kind": "prior_predictive", "prior": "", "model": FLAT}, "`sigma` is flat"),
    ({"kind": "prior_predictive", "prior": "mu = 1", "model": FLAT}, "`sigma` is flat"),
    ({"kind": "prior_predictive", "prior": "mu ~ flat()\nsigma = 1"}, "improper"),
    ({"kind": "prior_predictive", "prior": "mu ~ uniform(-1/0, 1/0)\nsigma = 1"}, "improper"),
    ({"kind": "prior_predictive", "plausible": {"z": [0, 1]}}, "plausible.z: Unknown name"),
    ({"plausible": {"y": [1, 0]}}, "the lower first"),
    ({"kind": "sensitivity", "prior": "", "model": FLAT}, "prior: Power-scaling needs the prior"),
    ({"kind": "sensitivity", "alternatives": {"a": {"seed": 2}}}, "may change only"),
    (
        {"kind": "sensitivity", "alternatives": {"a": {"model": "x"}}},
        "alternatives.a.model, line 1",
    ),
    ({"kind": "holdout", "holdout": {"by": "site"}}, "holdout.by, line 1, column 1: Unknown name"),
    ({"kind": "holdout", "holdout": {"divided": 3}}, "3 blocks need 6 rows"),
    ({"kind": "holdout", "holdout": {"table": "v\n1\n2"}}, "holdout.table: It has no column `y`"),
    ({"kind": "holdout", "holdout": {"table": "y\n1\nx"}}, "holdout.table: The column `y` holds"),
    ({"kind": "holdout", "holdout": {"set": "nu = 1"}}, "Nothing on this grid reads `nu`"),
    ({"kind": "holdout", "observed": None, "data": "N = 2\ny = [1, 2]"}, "needs a table"),
    ({"kind": "cross_validation", "folds": 9}, "folds: There are 4 rows"),
    ({"kind": "cross_validation", "log_lik": "sum(y * mu)"}, "a value for each observation"),
    (
        {"kind": "cross_validation", "response": "u ~ normal(mu, 1, size=N)\ny ~ normal(u, sigma)"},
        "needs the latent draw `u`. Give `log_lik`",
    ),
]


@pytest.mark.parametrize(("fields", "message"), MISTAKES, ids=[m for _, m in MISTAKES])
def test_it_names_the_cause(fields, message):
    with pytest.raises((DefinitionError, ValidationError)) as raised:
        validate(define(NORMAL | {"observed": "y\n1\n2\n4\n3"}, **fields))
    assert message in str(raised.value)
