"""The kinds of check. Each is the folder of its name in `checks/`, whose `kind.py` has a `KIND`."""

from typing import Literal

KindName = Literal[
    "calibration",
    "agreement",
    "prior_predictive",
    "posterior_predictive",
    "holdout",
    "cross_validation",
    "sensitivity",
    "external",
]
