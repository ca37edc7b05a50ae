"""Checks on this machine, with the same store and workers as the service.

The store's modules load late, while the fit processes start.
"""

import threading
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from qoicheck.checks import Checks, Show
from qoicheck.result import Result
from qoicheck.sources import Source
from qoicheck_core.definition.document import Document
from qoicheck_core.records.outline import Outline
from qoicheck_worker import settings
from qoicheck_worker.pool import Pool
lazy from qoicheck_core.checks.cross_validation.ranking import Contender, Ranking, ranking
lazy from qoicheck_core.checks.registry import KINDS
lazy from qoicheck_store import files, lifecycle, queries, tables
lazy from qoicheck_store.database import Database
lazy from qoicheck_store.views import Check, CheckPage, ListQuery
lazy from qoicheck_worker.local import local_workers

_PROGRESS_SECONDS = 0.2


def run(definition: Source, /, *, progress: bool = True, **fields: Any) -> Result:
    """Runs a check on this machine, from a definition or from a `.stan` file and its `data`."""
    return Local().run(definition, progress=progress, **fields)


def validate(definition: Source, /, **fields: Any) -> Outline:
    """Tries what `run` takes on one data set, and says what a check would compare."""
    return Local().validate(definition, **fields)


class Local(Checks):
    """The checks in this machine's store. It acts as the user `default`."""

    @cached_property
    def _db(self) -> Database:
        return settings.database()

    def cancel(self, id: str) -> None:
        lifecycle.cancel(self._db, queries.summary(self._db, id).id)

    def delete(self, id: str) -> None:
        lifecycle.remove(self._db, queries.summary(self._db, id).id)

    def share(self, id: str, shared: bool = True) -> None:
        lifecycle.share(self._db, queries.summary(self._db, id).id, shared=shared)

    def file(self, id: str, name: str, only: str = "") -> Iterable[bytes]:
        return files.read(self._db, id, name, only)

    def _run(self, document: Document, show: Show) -> Check:
        definition = document.definition
        with Pool(settings.workers()).running(ahead=1) as pool:
            db = self._db
            pool.start(KINDS[definition.kind].likely_fits(definition))
            id = lifecycle.submit(db, definition, pool.validate(document))
            idle = threading.Event()
            try:
                with local_workers(db, pool, only=id, idle=idle.set) as wake:
                    wake()
                    while not (check := queries.check(db, id)).ended:
                        show(check)
                        idle.wait(_PROGRESS_SECONDS)
                        idle.clear()
            finally:
                lifecycle.cancel(db, id)
        return check

    def _validate(self, document: Document) -> Outline:
        with Pool(1).running() as pool:
            return pool.validate(document)

    def _check(self, id: str) -> Check:
        return queries.check(self._db, id)

    def _page(self, wanted: ListQuery) -> CheckPage:
        return queries.page(self._db, tables.DEFAULT_USER, wanted)

    def _compare(self, ids: Sequence[str]) -> Ranking:
        return ranking([Contender.of(queries.stored(self._db, id)) for id in ids])
