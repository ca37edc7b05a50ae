"""A replicate's arrays as bytes, for the pipe and the database. Nothing is pickled."""

import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from qoicheck_core.calibration.records import Replicate
from qoicheck_core.language.arrays import Array, Shape
from qoicheck_core.language.labels import Labels

COLUMNS = ("rank", "prior_value", "posterior_mean", "posterior_variance", "all_tied")


@dataclass(frozen=True)
class Block:
    """One pair's scores: column by element, last index fastest.

    The `COLUMNS` come first, and then those of a `SecondSimulation` if there was one.
    """

    shape: Shape
    labels: Labels | None
    columns: Array

    @property
    def elements(self) -> Sequence[str]:
        """A single number's is empty."""
        return self.labels or [",".join(str(i + 1) for i in at) for at in np.ndindex(self.shape)]


@dataclass(frozen=True)
class Scores:
    """Stored as a JSON list of each block's shape, labels and number of columns, then a newline,
    then the blocks' numbers as little-endian float64.
    """

    blocks: tuple[Block, ...]

    def to_bytes(self) -> bytes:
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


@dataclass(frozen=True)
class Values:
    """What can be downloaded for a replicate. Stored as an `.npz` of `group/name` arrays."""

    data: Mapping[str, Array] = field(default_factory=dict)
    true_values: Mapping[str, Array] = field(default_factory=dict)
    draws: Mapping[str, Array] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        arrays = {f"{g}/{name}": x for g, group in vars(self).items() for name, x in group.items()}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Values":
        groups: dict[str, dict[str, Array]] = {}
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            for key in arrays:
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = arrays[key]
        return cls(**groups)


@dataclass(frozen=True)
class Outcome:
    """A replicate's record, with its `Scores` and `Values` as bytes. Either may be empty."""

    record: Replicate
    scores: bytes = b""
    values: bytes = b""
