"""A replicate's arrays as bytes, for the pipe and the database. Nothing is pickled."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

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


def unpack_with[R: Frozen](record_type: type[R], stored: bytes) -> tuple[R, dict[str, Array]]:
    end = stored.index(b"\n")
    return record_type.model_validate_json(stored[:end]), unpack(stored, end + 1)


def flattened(groups: Mapping[str, Mapping[str, Array]]) -> dict[str, Array]:
    """Each array under the name `group/name`."""
    return {f"{group}/{name}": x for group, arrays in groups.items() for name, x in arrays.items()}


def grouped(arrays: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """The groups that were `flattened`."""
    groups: dict[str, dict[str, Array]] = {}
    for key, array in arrays.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = array
    return groups


@dataclass(frozen=True)
class Values:
    """A replicate's data and true values."""

    data: Mapping[str, Array] = frozendict()
    true_values: Mapping[str, Array] = frozendict()

    def to_bytes(self) -> bytes:
        return pack(flattened(vars(self)))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Values:
        return cls(**grouped(unpack(stored))) if stored else cls()


@dataclass(frozen=True)
class ReplicateOutput:
    """All that a replicate gives the store: its record, and its scores and `Values` as bytes.

    `fit_key` names the fit that the record describes, and `other_key` one that only had a look.
    """

    record: Replicate
    scores: bytes = b""
    values: bytes = b""
    fit_key: str | None = None
    other_key: str | None = None
    new_fits: Mapping[str, bytes] = frozendict()

    def changed(self, **fields: object) -> ReplicateOutput:
        """A copy with those fields of the record replaced."""
        return replace(self, record=self.record.changed(**fields))
