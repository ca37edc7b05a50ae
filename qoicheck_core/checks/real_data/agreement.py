"""Whether the definition's statements say what the Stan program does.

Calibration tests that by simulation. On real data a mismatch would be blamed on the model.
"""

from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.likelihood import derived
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.language.syntax import Call, Column, Expression, Number, Operation
from qoicheck_core.model.model import Model
from qoicheck_core.stan.data import DataRejected, to_json
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.witness.interpreted import Interpreted
from qoicheck_core.statistics.ranks import thin

_DRAWS = 5
_WARNING = (
    "`response` and the Stan program give the data different likelihoods. Unless that is meant, "
    "as with weights, every figure here is wrong. Look for a missing term, such as an offset."
)


def disagreement(fitted: RealData, draws: Mapping[str, Array]) -> tuple[str, ...]:
    """Both give the change in log density from the real outcomes to a replicate, at a few draws.

    The prior and the Jacobian cancel in it, so the two may differ only by a constant.
    """
    names, setting = fitted.names, copy(fitted)
    data, outcomes = names.program.data.keys(), names.observed_as.keys()
    reads_outcome = names.needed_by(data - outcomes) & {*outcomes, *names.observed_as.values()}
    if reads_outcome or outcomes - data or names.program.parameters.keys() - draws.keys():
        return ()
    setting.held_out = setting.held_rows = None
    draws = {name: x[thin(len(x), _DRAWS)] for name, x in draws.items()}
    with suppress(DefinitionError, DataRejected), np.errstate(all="ignore"):
        before = _gap(real := Predictions(setting, draws, 0))
        simulated = {name: real.first(real.outcome(name)[1]) for name in outcomes}
        setting.names = copy(names)
        setting.names.statements = names.statements | {
            held: replace(names.statements[held], expression=_column(simulated[name]))
            for name, held in names.observed_as.items()
        }
        setting.values = setting.values | simulated
        setting.data = names.fitted_data(setting.values)
        if np.ptp(_gap(Predictions(setting, draws, 0)) - before) > 1e-4 + 1e-8 * abs(before[0]):
            return (_WARNING,)
    return ()


def _column(simulated: Array) -> Column:
    return Column(Place("response"), lambda: simulated[0])


def _gap(predictions: Predictions) -> Array:
    """Stan's log density less the log-likelihood of `response`, at each draw."""
    program, nodes = predictions.names.program, derived(predictions)
    stan = Interpreted(program, to_json(predictions.setting.data), seed=1)
    points = ({n: predictions.draws[n][i] for n in program.parameters} for i in range(_DRAWS))
    ours = [
        sum(np.asarray(values[node][0]).reshape(len(within), -1).sum(axis=1) for node in nodes)
        for within, values in predictions.batches(nodes)
    ]
    theirs = stan.at(np.array([*map(stan.position, points)]))
    return np.array([evaluation.log_density for evaluation in theirs]) - np.hstack(ours)


def refuse_other_priors(names: Model) -> None:
    """Where both give a parameter's prior in plain numbers, they must be the same numbers."""
    in_stan = [s for s in names.program.tree.model.statements if isinstance(s, tree.Tilde)]
    for statement in names.block("prior"):
        call, variate = statement.expression, tree.Variable(statement.name)
        found = [s.distribution for s in in_stan if s.variate == variate]
        if len(found) == 1 and isinstance(call, Call) and call.name == (stated := found[0]).name:
            ours = [_number(argument) for argument in call.arguments]
            with suppress(ValueError):
                if None not in ours and ours != [float(printed(a)) for a in stated.arguments]:
                    raise statement.place.error(
                        f"The Stan program has `{statement.name} ~ {printed(stated)}`. "
                        "`prior` must say the same."
                    )


def _number(expression: Expression) -> float | None:
    match expression:
        case Number(value=value):
            return value
        case Operation(symbol="-", operands=(Number(value=value),)):
            return -value
    return None
