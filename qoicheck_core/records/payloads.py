"""A replicate's arrays as bytes, for the pipe and the database. Nothing is pickled."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.frozen import Frozen
from qoicheck_core.records.replicates import Replicate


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


def pack_with(record: Frozen, arrays: Mapping[str, Array]) -> bytes:
    """The record's JSON, a newline, and the arrays as `pack` writes them."""
    return record.model_dump_json().encode() + b"\n" + pack(arrays)


def unpack_with[R: Frozen](kind: type[R], stored: bytes) -> tuple[R, dict[str, Array]]:
    end = stored.index(b"\n")
    return kind.model_validate_json(stored[:end]), unpack(stored, end + 1)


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
    def from_bytes(cls, stored: bytes) -> Values:
        groups: dict[str, dict[str, Array]] = {}
        for key, array in unpack(stored).items() if stored else ():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = array
        return cls(**groups)


@dataclass(frozen=True)
class ReplicateOutput:
    """A replicate's record, with its `Scores` or `Evidence`, and its `Values`, as bytes.

    `fit_key` names the fit that the record describes, and `other_key` one that only had a look.
    """

    record: Replicate
    scores: bytes = b""
    values: bytes = b""
    fit_key: str | None = None
    other_key: str | None = None
    new_fits: Mapping[str, bytes] = field(default_factory=dict)

    def changed(self, **fields: object) -> ReplicateOutput:
        """With those fields of the record replaced."""
        return replace(self, record=self.record.changed(**fields))
