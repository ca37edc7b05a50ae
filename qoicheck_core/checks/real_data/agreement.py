"""Whether the definition's statements say what the Stan program does.

Calibration tests that by simulation. On real data a mismatch would be blamed on the model.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.likelihood import derived
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.language.syntax import Column
from qoicheck_core.stan.data import DataRejected, to_json
from qoicheck_core.stan.witness.interpreted import Interpreted
from qoicheck_core.statistics.ranks import thin

_DRAWS = 5
_WARNING = (
    "`response` and the Stan program give the data different likelihoods. Unless that is meant, "
    "as with weights, every figure here is wrong. Look for a missing term, such as an offset."
)


def disagreement(data: RealData, draws: Mapping[str, Array]) -> tuple[str, ...]:
    """A warning if `response` and Stan differ in how a replicate changes the log density.

    The prior and the Jacobian cancel in that change, so the two may differ only by a constant.
    """
    model = data.model
    sent, outcomes = model.program.data.keys(), model.observed_as.keys()
    reads_outcome = model.needed_by(sent - outcomes) & {*outcomes, *model.observed_as.values()}
    if reads_outcome or outcomes - sent or model.program.parameters.keys() - draws.keys():
        return ()
    draws = {name: x[thin(len(x), _DRAWS)] for name, x in draws.items()}
    with suppress(DefinitionError, DataRejected), np.errstate(all="ignore"):
        before = _gap(real := Predictions(RealData(model) if data.held_out else data, draws, 0))
        simulated = {
            held: replace(model.statements[held], expression=_column(real, name))
            for name, held in model.observed_as.items()
        }
        after = _gap(Predictions(RealData(model.with_generative(simulated)), draws, 0))
        if np.ptp(after - before) > 1e-4 + 1e-8 * abs(before[0]):
            return (_WARNING,)
    return ()


def _column(predictions: Predictions, outcome: str) -> Column:
    simulated = predictions.first(predictions.outcome(outcome)[1])
    return Column(Place("response"), lambda: simulated[0])


def _gap(predictions: Predictions) -> Array:
    """Stan's log density less the log-likelihood of `response`, at each draw."""
    program, nodes = predictions.model.program, derived(predictions)
    stan = Interpreted(program, to_json(predictions.data.fitted), seed=1)
    points = ({n: predictions.draws[n][i] for n in program.parameters} for i in range(_DRAWS))
    ours = [
        sum(np.asarray(values[node][0]).reshape(len(within), -1).sum(axis=1) for node in nodes)
        for within, values in predictions.batches(nodes)
    ]
    theirs = stan.at(np.array([*map(stan.position, points)]))
    return np.array([evaluation.log_density for evaluation in theirs]) - np.hstack(ours)
