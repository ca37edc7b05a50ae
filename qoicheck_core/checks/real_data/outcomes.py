"""Replicated outcomes, reduced as they are simulated to what the ranges and plots need."""

import warnings

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.prior_predictive.overflows import Tally
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Range
from qoicheck_core.language.arrays import is_text, real
from qoicheck_core.language.streams import stream
from qoicheck_core.language.syntax import Name
from qoicheck_core.model.validation.names import check_use
from qoicheck_core.statistics.ranks import thin

_OVERLAID = 50  # Data sets.
_POINTS = 1000  # Of each of them.
_INTERVALS = 100  # Rows.
_COUNTS = 100  # Bars of a rootogram. The last takes all above it.
_SAMPLED = 250  # Values of each data set, for the quantiles of a range.


def against(observed: Array, replicated: Array) -> Array:
    """For each draw and element: 1 where the replicate is lower, 0 where they tie, else -1."""
    lower = (replicated < observed).astype(np.int8) * 2 - 1
    return lower * (replicated != observed)


def pit(predictions: Predictions, below: Array, tied: Array, name: str) -> Array:
    """Randomised within the ties, so that it is uniform for a discrete outcome too."""
    seed, held = predictions.setting.definition.seed, predictions.setting.held_rows
    rng = stream(seed, 0 if held is None else int(held[0]) + 1, "pit", name)
    return np.clip(below + rng.random(len(below)) * tied, 0, 1)


def outcome_arrays(predictions: Predictions, name: str) -> dict[str, Array]:
    observed, node = predictions.outcome(name)
    first = real(predictions.first(node))
    size, count = first.size, predictions.count
    if not size:
        return {}
    y = None if observed is None else observed.ravel()
    points, rows = _evenly(size, _POINTS), _evenly(size, _INTERVALS)
    overlaid = set(thin(count, min(count, _OVERLAID)).tolist())
    curves, at_rows, frequencies = [], [], []
    below, tied = np.zeros(size), np.zeros(size)
    are_counts = _are_counts(first) and (y is None or _are_counts(y))
    bars = int(min((first if y is None else y).max() + 2, _COUNTS)) if are_counts else 0
    overflows = Tally(predictions, name)
    for within, values in predictions.batches([node]):
        x = np.asarray(real(values[node][0])).reshape(len(within), size)
        overflows.add(x)
        curves += [np.sort(x[i - within.start])[points] for i in within if i in overlaid]
        at_rows.append(x[:, rows])
        if bars := bars if _are_counts(x) else 0:
            frequencies += [_frequencies(row, bars) for row in x]
        if y is not None:
            below, tied = below + (x < y).sum(axis=0), tied + (x == y).sum(axis=0)
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    held = predictions.setting.held_rows
    arrays = {
        "curves": np.array(curves),
        "rows": 1 + (rows if held is None or len(held) != size else held[rows]),
        "intervals": _quantiles(np.concatenate(at_rows), levels),
        **overflows.arrays(),
    }
    if bars:
        ends = np.quantile(frequencies, [0.05, 0.95], axis=0)
        arrays["expected"] = np.array([ends[0], np.mean(frequencies, axis=0), ends[1]])
    if y is not None:
        arrays |= {"observed": np.sort(y)[points], "at_rows": y[rows]}
        arrays["pit"] = pit(predictions, below / (count + 1), (tied + 1) / (count + 1), name)
        arrays |= {"frequencies": _frequencies(y, bars)} if bars else {}
    return arrays


def ranges(predictions: Predictions) -> list[Range]:
    """Of each outcome, and each name with `plausible` limits."""
    names, limits = predictions.names, predictions.setting.definition.plausible
    uses = {name: predictions.setting.use(name) for name in names.outcomes}
    uses |= {name: Name(Place(f"plausible.{name}"), name) for name in limits}
    for use in uses.values():
        check_use(names, use)
    return [_range(predictions, use, limits.get(name)) for name, use in uses.items()]


def _range(
    predictions: Predictions, use: Name, plausible: tuple[float | None, float | None] | None
) -> Range:
    node = predictions.replicated(use)
    if is_text(first := predictions.first(node)) or not first.size:
        raise use.place.error(f"`{use}` has no numbers.")
    given = np.array(plausible or (None, None), float)
    low, high = np.where(np.isnan(given), [-np.inf, np.inf], given)
    rng = stream(predictions.setting.definition.seed, 0, "range", use.name)
    sampled, ends, outside = [], [], []
    for within, values in predictions.batches([node]):
        x = np.asarray(real(values[node][0])).reshape(len(within), -1)
        sampled.append(
            x[:, rng.choice(x.shape[1], min(x.shape[1], _SAMPLED), replace=False)].ravel()
        )
        ends += [np.fmin.reduce(x, axis=None), np.fmax.reduce(x, axis=None)]
        outside.append(1 - ((x >= low) & (x <= high)).mean(axis=1))
    quantiles = _quantiles(np.concatenate(sampled), [0.005, 0.5, 0.995])
    shares = np.concatenate(outside)
    real_value = (
        predictions.setting.evaluate(use) if use.name in predictions.names.statements else None
    )
    return Range(
        name=use.name,
        minimum=float(np.fmin.reduce(ends)),
        interval_99=(quantiles[0], quantiles[2]),
        median=quantiles[1],
        maximum=float(np.fmax.reduce(ends)),
        observed=None if real_value is None else (real_value.min(), real_value.max()),
        plausible=plausible,
        share_outside=shares.mean() if plausible else None,
        share_of_datasets=(shares > 0).mean() if plausible else None,
    )


def _quantiles(x: Array, levels: list[float]) -> Array:
    """Along the first axis, of the values that are defined."""
    with warnings.catch_warnings(action="ignore"):
        quantile = np.nanquantile if np.isnan(x).any() else np.quantile
        return quantile(x, levels, axis=0, method="nearest")


def _evenly(total: int, most: int) -> Array:
    """With the first and the last."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(np.int64)


def _are_counts(x: Array) -> bool:
    return bool(((x >= 0) & (x == np.floor(x)) & (x < 2**53)).all())


def _frequencies(x: Array, bars: int) -> Array:
    return np.bincount(np.minimum(x, bars - 1).astype(np.int64), minlength=bars)
