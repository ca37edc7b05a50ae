"""A fit as the store keeps it, under a hash of all that decides it."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Problem
from qoicheck_core.base.frozen import Frozen
from qoicheck_core.fitting.rules import GeneratingFailed
from qoicheck_core.language.arrays import is_text
from qoicheck_core.records.diagnostics import Diagnostics, Trial, Tuning
from qoicheck_core.records.payloads import ReplicateOutput, pack, pack_with, unpack_with

_LARGEST_BYTES = 2**28  # A larger fit is not stored. Neither database takes a value over 1 GB.

# Gives the stored fit of that key, if there is one. It is also told what to keep if the fit that
# follows never returns.
type Fetch = Callable[[str, ReplicateOutput], bytes | None]


class FitRecord(Frozen):
    converged: bool
    diagnostics: Diagnostics | None = None
    trials: tuple[Trial, ...] = ()
    witnessed: bool | None = None

    @property
    def trouble(self) -> Problem | None:
        if self.converged or not (found := self.diagnostics):
            return None
        rhat = f"R-hat is {found.rhat:.2f}" if found.rhat else "a chain did not move"
        return Problem(
            field="sampler",
            message=f"The sampler did not converge in {found.iterations:,} iterations: the least "
            f"ESS is {min(found.ess_bulk, found.ess_tail):.0f}, and {rhat}.",
        )


@dataclass(frozen=True)
class StoredFit:
    """It has draws of every output, since a later check may read any. `pack_with` stores it."""

    record: FitRecord
    draws: Mapping[str, Array]

    @classmethod
    def from_bytes(cls, stored: bytes) -> StoredFit:
        return cls(*unpack_with(FitRecord, stored))


class Inference(Protocol):
    """A way from data to draws. `identity` is all that decides them, but for the arguments."""

    version: str
    identity: Sequence[object]

    @property
    def without_unread(self) -> Inference | None:
        """The same without the outputs that nothing reads, if there are any."""
        ...

    def fit(
        self, data: Mapping[str, Array], seed: int, tuning: Tuning | None, replicate: int
    ) -> StoredFit:
        """Without a `tuning`, as a pilot. Raises `EngineFault` if a witness disagrees."""
        ...

    def confirm(self, data: Mapping[str, Array], seed: int, fit: StoredFit) -> None:
        """Witnesses a fit that was made without."""
        ...


def stored_or_new(
    inference: Inference,
    data: Mapping[str, Array],
    seed: int,
    tuning: Tuning | None,
    output: ReplicateOutput,
    fetch: Fetch,
) -> tuple[StoredFit, ReplicateOutput]:
    """The fit, and the output that records it."""
    key = _key([*inference.identity, tuning and tuning.model_dump(), seed], data)
    if stored := fetch(key, output):
        fit = StoredFit.from_bytes(stored)
    else:
        try:
            fit = inference.fit(data, seed, tuning, output.record.replicate)
        except GeneratingFailed:
            if not inference.without_unread:
                raise
            return stored_or_new(inference.without_unread, data, seed, tuning, output, fetch)
        if sum(x.nbytes for x in fit.draws.values()) <= _LARGEST_BYTES:
            payload = pack_with(fit.record, fit.draws)
            output = replace(output, new_fits={**output.new_fits, key: payload})
    return fit, replace(output, fit_key=key).changed(
        engine_version=inference.version,
        diagnostics=fit.record.diagnostics,
        trials=fit.record.trials,
        reused=bool(stored),
        witnessed=fit.record.witnessed,
    )


def _key(settings: Sequence[object], data: Mapping[str, Array]) -> str:
    labels = {name: x.tolist() for name, x in data.items() if is_text(x)}
    digest = hashlib.sha256(json.dumps([settings, labels]).encode())
    digest.update(pack({name: x for name, x in data.items() if name not in labels}))
    return digest.hexdigest()
