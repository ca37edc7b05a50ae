"""The replicates' scores, regrouped by comparison."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic_core import to_json

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.refusals import NotFound
from qoicheck_core.checks.kind import Payloads
from qoicheck_core.checks.ranks.scores import COLUMNS, stacked
from qoicheck_core.language.labels import element_names
from qoicheck_core.records.outline import Outline, Pair

FEWEST_RANKS = 10
RANK_COLUMNS = (
    *("replicate", "prior", "posterior", "element"),
    *("rank", "max_rank", "prior_value", "posterior_mean"),
)
type RankRow = tuple[int, str, str, str | None, int | None, int, float, float]
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?", re.ASCII)


@dataclass(frozen=True)
class SecondSimulation:
    """The grids simulated again, at the same true values and draws."""

    prior_value: Array
    posterior_mean: Array
    posterior_covariance: Array  # With the first simulation, over the draws.
    posterior_noise: Array  # Half their mean squared difference.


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
    again: SecondSimulation | None = None

    @property
    def usable_ranks(self) -> Array:
        return self.rank[~np.isnan(self.rank)]


def collect(pairs: Sequence[Pair], stored: Payloads) -> list[Series]:
    """A series for each element of each pair, from the replicates that have that element."""
    pieces: list[dict[str, list[tuple[Array, Array]]]] = [{} for _ in pairs]
    has_labels = dict.fromkeys(pairs, False)
    replicates = []
    for numbers, blocks in stacked(stored):
        replicates.append(numbers)
        for pair, by_element, block in zip(pairs, pieces, blocks, strict=True):
            has_labels[pair] |= block.labels is not None
            for i, element in enumerate(element_names(block.shape, block.labels)):
                by_element.setdefault(element, []).append((numbers, block.columns[:, i]))
    series = []
    for pair, by_element in zip(pairs, pieces, strict=True):
        if has_labels[pair] and not by_element:  # It was always empty, and must not pass unseen.
            by_element[""] = [(n, np.full((len(COLUMNS), len(n)), np.nan)) for n in replicates]
        for element in sorted(
            _testable(by_element) if has_labels[pair] else by_element, key=_natural_order
        ):
            numbers, columns = _in_order(by_element[element])
            second = columns[len(COLUMNS) :]
            again = SecondSimulation(*second) if len(second) else None
            rank, value, mean, variance, tied = columns[: len(COLUMNS)]
            series.append(
                Series(pair, element or None, numbers, rank, value, mean, variance, tied, again)
            )
    return series


def stored_series(outline: Outline, payloads: Payloads) -> list[Series]:
    """The series of the replicates that a check has ranked so far."""
    if not outline.pairs:
        raise NotFound(f"A check of the kind `{outline.kind}` has no ranks.")
    return collect(outline.pairs, payloads)


def _testable(by_element: dict[str, list[tuple[Array, Array]]]) -> list[str]:
    """The categories that have enough ranks for a verdict, or all if none has."""
    ranks = {element: sum(len(n) for n, _ in pieces) for element, pieces in by_element.items()}
    return [element for element, count in ranks.items() if count >= FEWEST_RANKS] or list(ranks)


def _in_order(pieces: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    if len(pieces) == 1:
        return pieces[0]
    numbers, columns = (np.concatenate(part, axis=-1) for part in zip(*pieces, strict=True))
    order = numbers.argsort()
    return numbers[order], columns[:, order]


def _natural_order(element: str) -> list[tuple[float, str]]:
    parts = element.split(",")
    return [(float(part), "") if _NUMBER.fullmatch(part) else (math.inf, part) for part in parts]


def rank_rows(series: Series, max_rank: int) -> Iterator[RankRow]:
    names = series.pair.prior, series.pair.posterior, series.element
    columns = series.replicate, series.rank, series.prior_value, series.posterior_mean
    for number, rank, value, mean in zip(*(column.tolist() for column in columns), strict=True):
        yield int(number), *names, None if math.isnan(rank) else int(rank), max_rank, value, mean


def ranks_csv(all_series: Iterable[Series], max_rank: int) -> Iterator[str]:
    """The ranks as CSV, in pieces."""
    yield ",".join(RANK_COLUMNS) + "\n"
    for series in all_series:
        names = [_inert(x) for x in (series.pair.prior, series.pair.posterior, series.element)]
        rows = ((row[0], *names, *row[4:]) for row in rank_rows(series, max_rank))
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        yield text.getvalue()


def ranks_json(all_series: Iterable[Series], max_rank: int) -> Iterator[bytes]:
    """The ranks as JSON, in pieces, since there may be millions of rows."""
    yield b'{"ranks":['
    for position, series in enumerate(all_series):
        rows = [dict(zip(RANK_COLUMNS, row, strict=True)) for row in rank_rows(series, max_rank)]
        yield (b"," if position else b"") + to_json(rows, inf_nan_mode="null")[1:-1]
    yield b"]}"


def _inert(text: str | None) -> str | None:
    """The label, with an apostrophe where a spreadsheet would run it as a formula."""
    if not text or all(map(_NUMBER.fullmatch, text.split(","))):
        return text
    return re.sub(r"(^|[;\t\r\n])(\s*[-=+@])", r"\1'\2", text)
