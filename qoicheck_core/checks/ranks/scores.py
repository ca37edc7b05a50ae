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


@dataclass(frozen=True)
class Block:
    """One pair's scores: column by element, last index fastest.

    The `COLUMNS` come first, and then those of a `SecondSimulation` if there was one.
    """

    shape: Shape
    labels: Labels | None
    columns: Array


@dataclass(frozen=True)
class Scores:
    """A replicate's scores, with a block for each pair."""

    blocks: tuple[Block, ...]

    def to_bytes(self) -> bytes:
        """A JSON line of each block's shape, labels and width, then little-endian float64."""
        layout = [(block.shape, block.labels, len(block.columns)) for block in self.blocks]
        numbers = (block.columns.astype("<f8").tobytes() for block in self.blocks)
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
        for shape, labels, width in json.loads(layout):
            size = math.prod(shape)
            columns = table[start : (start := start + width * size)]
            blocks.append(Block(tuple(shape), labels, columns.reshape(width, size, len(order))))
        yield np.array(order), blocks
