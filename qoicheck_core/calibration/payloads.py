"""A replicate's arrays as bytes, for the pipe and the database. Nothing is pickled."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from qoicheck_core.calibration.records import Replicate
from qoicheck_core.language.arrays import Array, Shape

COLUMNS = ("rank", "prior_value", "posterior_mean", "posterior_variance", "all_tied")


@dataclass(frozen=True)
class Scores:
    """One row of `COLUMNS` for each element of each pair, in order, last index fastest.

    Stored as the pairs' shapes in JSON, a newline, and the rows as little-endian float64.
    """

    shapes: tuple[Shape, ...]
    table: Array

    def to_bytes(self) -> bytes:
        return json.dumps(self.shapes).encode() + b"\n" + self.table.astype("<f8").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Scores":
        shapes, _, table = stored.partition(b"\n")
        rows = np.frombuffer(table, "<f8").reshape(-1, len(COLUMNS))
        return cls(tuple(map(tuple, json.loads(shapes))), rows)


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
