"""What is derived from a program, at its prior's draws or at given values of its parameters."""

import json

import numpy as np

from qoicheck_core.checks.real_data.data import RealData, real_data_of
from qoicheck_core.checks.real_data.likelihood import Likelihood
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.fitting.prior_inference import PriorInference
from qoicheck_core.model.compiling import real_data_model
from support.checks import define

DRAWS = 2000


def simulated(expression, **fields):
    """Its value at each of many draws from the prior."""
    definition = define(fields, kind="prior_predictive", quantities={"it": expression})
    model = real_data_model(definition, fits=False)
    draws = PriorInference(model, DRAWS, rejecting=False).fit({}, 1).draws
    return _value(Predictions(RealData(model, from_prior=True), draws, 1), "it")


class At:
    """A program with its data, verified, and many draws that all have these parameters."""

    def __init__(self, model, data, parameters, draws=DRAWS, **fields):
        observed = data if isinstance(data, str) else json.dumps(data)
        definition = define(fields, model=model, observed=observed, kind="posterior_predictive")
        same = {n: np.array([x] * draws, float) for n, x in parameters.items()}
        self.predictions = Predictions(real_data_of(definition), same, 1)

    def __getitem__(self, name):
        return _value(self.predictions, name)

    @property
    def log_lik(self):
        return next(Likelihood(self.predictions, refits=False).batches())[1][0]


def _value(predictions, name):
    node = predictions.replicated(predictions.model.use(name))
    return np.concatenate([values[node][0] for _, values in predictions.batches([node])])
