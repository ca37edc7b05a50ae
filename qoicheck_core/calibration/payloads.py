"""A replicate's arrays as bytes, for the pipe and the database. Nothing is pickled."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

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


def pack(arrays: Mapping[str, Array]) -> bytes:
    """A JSON list of each array's name, type and shape, a newline, and their bytes in C order."""
    typed = {
        n: x.astype("<i8" if x.dtype.kind == "i" else "<f8", copy=False) for n, x in arrays.items()
    }
    layout = json.dumps([(name, x.dtype.str, x.shape) for name, x in typed.items()])
    return b"".join([layout.encode(), b"\n", *(x.tobytes() for x in typed.values())])


def unpack(stored: bytes, start: int = 0) -> dict[str, Array]:
    arrays, position = {}, stored.index(b"\n", start) + 1
    for name, dtype, shape in json.loads(stored[start:position]):
        flat = np.frombuffer(stored, dtype, math.prod(shape), position)
        arrays[name], position = flat.reshape(shape).copy(), position + flat.nbytes  # Aligned.
    return arrays


@dataclass(frozen=True)
class Values:
    """A replicate's data and true values. Stored by `pack`, as `group/name`."""

    data: Mapping[str, Array] = field(default_factory=dict)
    true_values: Mapping[str, Array] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        return pack(
            {f"{g}/{name}": x for g, group in vars(self).items() for name, x in group.items()}
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Values":
        groups: dict[str, dict[str, Array]] = {}
        for key, array in unpack(stored).items() if stored else ():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = array
        return cls(**groups)


@dataclass(frozen=True)
class Outcome:
    """A replicate's record, with its `Scores` and `Values` as bytes. Either may be empty.

    `fit_key` names the fit that the record describes, and `other_key` one that only had a look.
    """

    record: Replicate
    scores: bytes = b""
    values: bytes = b""
    fit_key: str | None = None
    other_key: str | None = None
    new_fits: Mapping[str, bytes] = field(default_factory=dict)

    def changed(self, **fields: object) -> "Outcome":
        """With those fields of the record replaced."""
        return replace(self, record=self.record.changed(**fields))
