"""The replicates' scores, regrouped by comparison."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic_core import to_json

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.refusals import NotFound
from qoicheck_core.checks.kind import Payloads
from qoicheck_core.checks.paired.gap import PairedGap
from qoicheck_core.checks.ranks.scores import COLUMNS, PAIRED_COLUMNS, stacked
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
class PairedSeries:
    """The two sides at one draw of each replicate, and the ranks of one of them against itself."""

    gap: PairedGap
    is_single: bool  # Whether a side is a single prediction, whose spread is part of the claim.
    own: Series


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
    paired: PairedSeries | None = None

    @property
    def usable_ranks(self) -> Array:
        return self.rank[~np.isnan(self.rank)]


def collect(pairs: Sequence[Pair], stored: Payloads) -> list[Series]:
    """A series for each element of each pair, from the replicates that have that element."""
    pieces: list[dict[str, list[tuple[Array, Array]]]] = [{} for _ in pairs]
    has_labels = dict.fromkeys(pairs, False)
    is_paired = dict.fromkeys(pairs, False)
    replicates = []
    for numbers, blocks in stacked(stored):
        replicates.append(numbers)
        for pair, by_element, block in zip(pairs, pieces, blocks, strict=True):
            has_labels[pair] |= block.labels is not None
            is_paired[pair] = block.paired is not None
            columns = block.columns
            if block.paired is not None:
                columns = np.concatenate([columns, block.paired])
            for i, element in enumerate(element_names(block.shape, block.labels)):
                by_element.setdefault(element, []).append((numbers, columns[:, i]))
    series = []
    for pair, by_element in zip(pairs, pieces, strict=True):
        if has_labels[pair] and not by_element:  # It was always empty, and must not pass unseen.
            by_element[""] = [(n, np.full((len(COLUMNS), len(n)), np.nan)) for n in replicates]
            is_paired[pair] = False
        for element in sorted(
            _testable(by_element) if has_labels[pair] else by_element, key=_natural_order
        ):
            numbers, columns = _in_order(by_element[element])
            columns, paired = np.split(
                columns, [len(columns) - is_paired[pair] * len(PAIRED_COLUMNS)]
            )
            one = _series(pair, element or None, numbers, columns)
            series.append(replace(one, paired=_paired(one, paired)) if len(paired) else one)
    return series


def _series(pair: Pair, element: str | None, numbers: Array, columns: Array) -> Series:
    second = columns[len(COLUMNS) :]
    again = SecondSimulation(*second) if len(second) else None
    rank, value, mean, variance, tied = columns[: len(COLUMNS)]
    return Series(pair, element, numbers, rank, value, mean, variance, tied, again)


def _paired(series: Series, columns: Array) -> PairedSeries:
    first, second, noise, repeats, is_single = columns[: -len(COLUMNS)]
    with np.errstate(all="ignore"):
        miss = (series.posterior_mean - series.prior_value) ** 2
    second = np.where(
        (series.all_tied == 1) & (noise == 0), first, second
    )  # Only rounding is left.
    itself = series.pair.changed(prior=series.pair.posterior)
    ranked = ~np.isnan(is_single)
    own = _series(
        itself, series.element, series.replicate[ranked], columns[-len(COLUMNS) :, ranked]
    )
    # A pilot may have far fewer repeats than turned out to be needed, and would blur the rest.
    is_rough = 4 * repeats < np.median(np.nan_to_num(repeats))
    kept = ~is_rough if (~is_rough).sum() > max(FEWEST_RANKS, is_rough.sum()) else slice(None)
    gap = PairedGap(*(x[kept] for x in (first, second, noise, series.posterior_variance, miss)))
    return PairedSeries(gap, bool(is_single[ranked].any()), own)


def stored_series(outline: Outline, payloads: Payloads) -> list[Series]:
    """The series of the replicates that a check has ranked so far."""
    if not outline.pairs or outline.kind == "agreement":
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
