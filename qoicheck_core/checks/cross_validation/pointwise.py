"""How well each observation is predicted without it: by PSIS, or by a fit that never saw it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.real_data.evidence import RowFigures
from qoicheck_core.checks.real_data.likelihood import LOG_LIK, Likelihood
from qoicheck_core.checks.real_data.outcomes import against, pit
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.model.graph import Node, first_missing
from qoicheck_core.statistics.importance import leave_out_weights, log_sum_exp

_IN_MEMORY = 2**27  # Bytes. More go to a file.
_NUMBERS_AT_ONCE = 2**22


def leave_one_out(predictions: Predictions, likelihood: Likelihood) -> RowFigures:
    """Each row's figures by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry 2017).

    Expressions give all rows for a few draws, and PSIS needs all draws for a few rows. A file in
    between keeps the memory bounded.
    """
    name, observed, replicated = _outcome(predictions, likelihood)
    size, count = likelihood.size, predictions.count
    found = np.empty((5, size))
    with SpooledTemporaryFile(_IN_MEMORY) as file, SpooledTemporaryFile(_IN_MEMORY) as sides:
        for within, log_lik, simulated in likelihood.batches(*replicated):
            file.write(np.ascontiguousarray(log_lik).data)
            side = against(observed, simulated[0].reshape(len(within), size)) if name else None
            sides.write(np.zeros(log_lik.shape, np.int8).data if side is None else side.tobytes())
        columns = _columns(file, count, size, np.float64), _columns(sides, count, size, np.int8)
        for row, (values, side) in enumerate(zip(*columns, strict=True)):
            weights, k = leave_out_weights(values)
            lpd, elpd = log_sum_exp(values) - math.log(count), log_sum_exp(weights + values)
            weights = np.exp(weights)
            found[:, row] = elpd, lpd, k, weights[side > 0].sum(), weights[side == 0].sum()
    rows = RowFigures(elpd=found[0], lpd=found[1], pareto_k=found[2])
    return replace(rows, pit=pit(predictions, found[3], found[4], name)) if name else rows


def predictive_density(predictions: Predictions, likelihood: Likelihood) -> RowFigures:
    """Each row's `lpd` under this fit, and for held-out rows their positions and PIT."""
    held, count = predictions.data.held_rows, predictions.count
    name, observed, replicated = _outcome(predictions, likelihood)
    if held is not None and likelihood.size != len(held):
        raise Place(LOG_LIK).error("With folds, it must have one value for each row of `observed`.")
    total = np.full(likelihood.size, -np.inf)
    below = tied = np.zeros(likelihood.size)
    for within, log_lik, simulated in likelihood.batches(*(() if held is None else replicated)):
        top = log_lik.max(axis=0)
        total = np.logaddexp(total, top + np.log(np.exp(log_lik - top).sum(axis=0)))
        for side in (against(observed, x.reshape(len(within), -1)) for x in simulated):
            below, tied = below + (side > 0).sum(axis=0), tied + (side == 0).sum(axis=0)
    rows = RowFigures(lpd=total - math.log(count), held=held)
    if held is None or not name:
        return rows
    return replace(rows, pit=pit(predictions, below / (count + 1), (tied + 1) / (count + 1), name))


def _outcome(predictions: Predictions, likelihood: Likelihood) -> tuple[str, Array, list[Node]]:
    """The first outcome with a value for each observation. The PIT is of that."""
    is_derived = not predictions.model.derived.keys().isdisjoint(predictions.model.observed_as)
    if likelihood.size < 2 and predictions.data.held_rows is None and not is_derived:
        raise Place(LOG_LIK).error("It must have a value for each observation, but has only one.")
    for name in predictions.model.observed_as:
        if not first_missing(predictions.replicated(predictions.model.use(name))):
            observed, node = predictions.outcome(name)
            if observed is not None and observed.size == likelihood.size:
                return name, observed.ravel(), [node]
    return "", np.empty(0), []


def _columns(file: IO[bytes], rows: int, columns: int, dtype: type[np.generic]) -> Iterator[Array]:
    step = max(1, _NUMBERS_AT_ONCE // rows)
    for start in range(0, columns, step):
        block = np.empty((rows, min(step, columns - start)), dtype)
        for row in range(rows):
            file.seek((row * columns + start) * block.itemsize)
            block[row] = np.frombuffer(file.read(block[row].nbytes), dtype)
        yield from np.ascontiguousarray(block.T)
