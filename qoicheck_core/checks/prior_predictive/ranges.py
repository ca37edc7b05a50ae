"""How far the simulated values spread, and how many lie outside their plausible limits."""

import numpy as np

from qoicheck_core.base.errors import Place
from qoicheck_core.checks.real_data.outcomes import quantiles
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Range
from qoicheck_core.language.arrays import is_text, real
from qoicheck_core.language.streams import stream
from qoicheck_core.language.syntax import Name
from qoicheck_core.model.validation.names import check_use

_SAMPLED = 250  # Values of each data set, for the quantiles.


def ranges(predictions: Predictions) -> list[Range]:
    """The range of each outcome, and of each name with `plausible` limits."""
    model, limits = predictions.model, predictions.data.definition.plausible
    uses = {name: predictions.model.use(name) for name in model.outcomes}
    uses |= {name: Name(Place(f"plausible.{name}"), name) for name in limits}
    for use in uses.values():
        check_use(model, use)
    return [_range(predictions, use, limits.get(name)) for name, use in uses.items()]


def _range(
    predictions: Predictions, use: Name, plausible: tuple[float | None, float | None] | None
) -> Range:
    node = predictions.replicated(use)
    if is_text(first := predictions.first(node)) or not first.size:
        raise use.place.error(f"`{use}` has no numbers.")
    given = np.array(plausible or (None, None), float)
    least, most = np.where(np.isnan(given), [-np.inf, np.inf], given)
    rng = stream(predictions.data.definition.seed, 0, "range", use.name)
    sampled, ends, outside = [], [], []
    for within, values in predictions.batches([node]):
        x = np.asarray(real(values[node][0])).reshape(len(within), -1)
        sampled.append(
            x[:, rng.choice(x.shape[1], min(x.shape[1], _SAMPLED), replace=False)].ravel()
        )
        ends += [np.fmin.reduce(x, axis=None), np.fmax.reduce(x, axis=None)]
        outside.append(1 - ((x >= least) & (x <= most)).mean(axis=1))
    low, median, high = quantiles(np.concatenate(sampled), [0.005, 0.5, 0.995])
    shares = np.concatenate(outside)
    real_value = (
        predictions.data.evaluate(use) if use.name in predictions.model.statements else None
    )
    return Range(
        name=use.name,
        minimum=float(np.fmin.reduce(ends)),
        interval_99=(low, high),
        median=median,
        maximum=float(np.fmax.reduce(ends)),
        observed=None if real_value is None else (real_value.min(), real_value.max()),
        plausible=plausible,
        share_outside=shares.mean() if plausible else None,
        share_of_datasets=(shares > 0).mean() if plausible else None,
    )
