"""The replicates' scores, regrouped by comparison."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from qoicheck_core.calibration.payloads import Scores
from qoicheck_core.calibration.records import Pair
from qoicheck_core.language.arrays import Array, Shape

RANK_COLUMNS = (
    *("replicate", "prior", "posterior", "element"),
    *("rank", "max_rank", "prior_value", "posterior_mean"),
)
RankRow = tuple[int, str, str, str | None, int | None, int, float, float]


@dataclass(frozen=True)
class Series:
    """One element of one pair, over the ranked replicates. A rank is NaN if a value was."""

    pair: Pair
    element: str | None
    replicate: Array
    rank: Array
    prior_value: Array
    posterior_mean: Array
    posterior_variance: Array
    all_tied: Array

    @property
    def usable_ranks(self) -> Array:
        return self.rank[~np.isnan(self.rank)]


def collect(pairs: Sequence[Pair], stored: Iterable[tuple[int, bytes]]) -> list[Series]:
    """A size may be random, so an element is gathered from the replicates that have it."""
    layouts: dict[tuple[Shape, ...], list[tuple[int, Array]]] = {}
    for number, payload in stored:
        scores = Scores.from_bytes(payload)
        layouts.setdefault(scores.shapes, []).append((number, scores.table))
    pieces: dict[tuple[int, Shape], list[Array]] = {}
    for shapes, replicates in layouts.items():
        numbers = [number for number, _ in replicates]
        tables = np.stack([table for _, table in replicates], axis=1)
        keys = [(p, index) for p, shape in enumerate(shapes) for index in np.ndindex(shape)]
        for key, table in zip(keys, tables, strict=True):
            pieces.setdefault(key, []).append(np.column_stack([numbers, table]))
    series = []
    for p, index in sorted(pieces):
        table = np.concatenate(pieces.pop((p, index)))
        element = ",".join(str(i + 1) for i in index) or None
        series.append(Series(pairs[p], element, *table[table[:, 0].argsort()].T))
    return series


def rank_rows(series: Series, max_rank: int) -> Iterator[RankRow]:
    names = series.pair.prior, series.pair.posterior, series.element
    columns = series.replicate, series.rank, series.prior_value, series.posterior_mean
    for number, rank, value, mean in zip(*(column.tolist() for column in columns), strict=True):
        yield int(number), *names, None if math.isnan(rank) else int(rank), max_rank, value, mean


def ranks_csv(all_series: Iterable[Series], max_rank: int) -> Iterator[str]:
    """In pieces. Names are identifiers, so no cell can be a spreadsheet formula."""
    yield ",".join(RANK_COLUMNS) + "\n"
    for series in all_series:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rank_rows(series, max_rank))
        yield text.getvalue()
