"""Replicated outcomes, reduced as they are simulated to what the plots need."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.real_data.evidence import Evidence, OutcomeDraws
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.statistics import examine_statistics
from qoicheck_core.language.arrays import real
from qoicheck_core.language.streams import stream
from qoicheck_core.statistics.ranks import thin

_OVERLAID = 50  # Data sets.
_POINTS = 1000  # Of each of them.
_INTERVALS = 100  # Rows.
_COUNTS = 100  # Bars of a rootogram. The last takes all above it.

type Watch = Callable[[str, Array], None]  # Is shown an outcome's data sets as they are drawn.


def against(observed: Array, replicated: Array) -> Array:
    """For each draw and element: 1 where the replicate is lower, 0 where they tie, else -1."""
    lower = (replicated < observed).astype(np.int8) * 2 - 1
    return lower * (replicated != observed)


def pit(predictions: Predictions, below: Array, tied: Array, name: str) -> Array:
    """The PIT values, randomised within ties so that a discrete outcome's are uniform too."""
    seed, held = predictions.data.definition.seed, predictions.data.held_rows
    rng = stream(seed, 0 if held is None else int(held[0]) + 1, "pit", name)
    return np.clip(below + rng.random(len(below)) * tied, 0, 1)


def examine_outcomes(predictions: Predictions, watch: Watch = lambda *_: None) -> Evidence:
    """The evidence of a predictive check: its statistics, and each outcome's replicates."""
    model, data = predictions.model, predictions.data
    if not model.observed_as and not data.from_prior:
        raise Place("response").error(
            f"`kind: {data.definition.kind}` needs an outcome: a name that `response` draws, and "
            "that `observed` or `data` gives too."
        )
    evidence = examine_statistics(predictions, defaults=True)
    draws = {name: x for name in model.outcomes if (x := _outcome_draws(predictions, name, watch))}
    return evidence.changed(outcomes=tuple(model.outcomes), outcome_draws=draws)


def outcome_plots(evidence: Evidence, *, with_pit: bool = True) -> tuple[str, ...]:
    """The plots that this evidence can fill."""
    plots = ["density", "ecdf_overlay", "statistics", "intervals"]
    if any(draws.expected is not None for draws in evidence.outcome_draws.values()):
        plots.append("rootogram")
    if with_pit and any(draws.pit is not None for draws in evidence.outcome_draws.values()):
        plots.append("pit_ecdf")
    return tuple(plots)


def _outcome_draws(predictions: Predictions, name: str, watch: Watch) -> OutcomeDraws | None:
    observed, node = predictions.outcome(name)
    first = real(predictions.first(node))
    size, count = first.size, predictions.count
    if not size:
        return None
    y = None if observed is None else observed.ravel()
    points, rows = _evenly(size, _POINTS), _evenly(size, _INTERVALS)
    overlaid = set(thin(count, min(count, _OVERLAID)).tolist())
    curves, at_rows, frequencies = [], [], []
    below, tied = np.zeros(size), np.zeros(size)
    are_counts = _are_counts(first) and (y is None or _are_counts(y))
    bars = int(min((first if y is None else y).max() + 2, _COUNTS)) if are_counts else 0
    for within, values in predictions.batches([node]):
        x = np.asarray(real(values[node][0])).reshape(len(within), size)
        watch(name, x)
        curves += [np.sort(x[i - within.start])[points] for i in within if i in overlaid]
        at_rows.append(x[:, rows])
        if bars := bars if _are_counts(x) else 0:
            frequencies += [_frequencies(row, bars) for row in x]
        if y is not None:
            below, tied = below + (x < y).sum(axis=0), tied + (x == y).sum(axis=0)
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    held = predictions.data.held_rows
    draws = OutcomeDraws(
        curves=np.array(curves),
        rows=1 + (rows if held is None or len(held) != size else held[rows]),
        intervals=quantiles(np.concatenate(at_rows), levels),
    )
    if bars:
        low, high = np.quantile(frequencies, [0.05, 0.95], axis=0)
        draws = replace(draws, expected=np.array([low, np.mean(frequencies, axis=0), high]))
    if y is None:
        return draws
    return replace(
        draws,
        observed=np.sort(y)[points],
        at_rows=y[rows],
        pit=pit(predictions, below / (count + 1), (tied + 1) / (count + 1), name),
        frequencies=_frequencies(y, bars) if bars else None,
    )


def quantiles(x: Array, levels: list[float]) -> Array:
    """The quantiles along the first axis, of the values that are defined."""
    with warnings.catch_warnings(action="ignore"):
        quantile = np.nanquantile if np.isnan(x).any() else np.quantile
        return quantile(x, levels, axis=0, method="nearest")


def _evenly(total: int, most: int) -> Array:
    """Evenly spaced positions, with the first and the last."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(np.int64)


def _are_counts(x: Array) -> bool:
    return bool(((x >= 0) & (x == np.floor(x)) & (x < 2**53)).all())


def _frequencies(x: Array, bars: int) -> Array:
    return np.bincount(np.minimum(x, bars - 1).astype(np.int64), minlength=bars)
