"""A fit as the store keeps it, under a hash of all that decides it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from qoicheck_core.calibration.payloads import pack, unpack
from qoicheck_core.errors import Frozen
from qoicheck_core.fitting.records import Diagnostics, Trial
from qoicheck_core.language.arrays import Array


class FitRecord(Frozen):
    converged: bool
    diagnostics: Diagnostics | None
    trials: tuple[Trial, ...]


@dataclass(frozen=True)
class StoredFit:
    """It has `max_rank` draws of every output, since a later check may read any.

    Stored as the record's JSON, a newline, and the draws as `pack` writes them.
    """

    record: FitRecord
    draws: Mapping[str, Array]

    def to_bytes(self) -> bytes:
        return self.record.model_dump_json().encode() + b"\n" + pack(self.draws)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "StoredFit":
        end = stored.index(b"\n")
        return cls(FitRecord.model_validate_json(stored[:end]), unpack(stored, end + 1))


def fit_key(settings: Sequence[object], data: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(settings).encode())
    digest.update(pack(data))
    return digest.hexdigest()
