"""A replicate's ranks and moments, and their bytes in the database."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import Shape
from qoicheck_core.language.marks import Labels

COLUMNS = ("rank", "prior_value", "posterior_mean", "posterior_variance", "all_tied")
# The two sides at one draw, and then the `COLUMNS` of one of them against itself.
PAIRED_COLUMNS = ("first", "second", "noise", "repeats", "is_single", *COLUMNS)


@dataclass(frozen=True)
class Block:
    """One pair's scores: column by element, last index fastest.

    The `COLUMNS` come first, and then those of a `SecondSimulation` if there was one.
    """

    shape: Shape
    labels: Labels | None
    columns: Array
    paired: Array | None = None  # The `PAIRED_COLUMNS`.


@dataclass(frozen=True)
class Scores:
    """A replicate's scores, with a block for each pair."""

    blocks: tuple[Block, ...]

    def to_bytes(self) -> bytes:
        """A JSON line of each block's shape, labels and widths, then little-endian float64."""
        parts = [[x for x in (b.columns, b.paired) if x is not None] for b in self.blocks]
        layout = [
            (b.shape, b.labels, *map(len, x)) for b, x in zip(self.blocks, parts, strict=True)
        ]
        numbers = (x.astype("<f8").tobytes() for own in parts for x in own)
        return b"".join([json.dumps(layout, separators=(",", ":")).encode(), b"\n", *numbers])


def stacked(stored: Iterable[tuple[int, bytes]]) -> Iterator[tuple[Array, list[Block]]]:
    """For each layout: its replicates' numbers, and blocks with the replicate as a last axis."""
    layouts: dict[bytes, dict[int, bytes]] = {}
    for number, payload in stored:
        layout, _, numbers = payload.partition(b"\n")
        layouts.setdefault(layout, {})[number] = numbers
    for layout, by_number in layouts.items():
        order = sorted(by_number)
        table = np.empty((len(by_number[order[0]]) // 8, len(order)))
        for position, number in enumerate(order):
            table[:, position] = np.frombuffer(by_number.pop(number), "<f8")
        blocks, start = [], 0
        for shape, labels, *widths in json.loads(layout):
            size = math.prod(shape)
            columns = table[start : (start := start + sum(widths) * size)]
            parts = np.split(columns.reshape(sum(widths), size, len(order)), widths[:-1])
            blocks.append(Block(tuple(shape), labels, *parts))
        yield np.array(order), blocks
