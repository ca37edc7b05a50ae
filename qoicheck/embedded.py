"""Runs one check within this process's lifetime, on the same store and workers as the service."""

import time
from collections.abc import Callable

from qoicheck_core.document import Document
from qoicheck_store import lifecycle, queries
from qoicheck_store.database import Database
from qoicheck_store.views import Check, Progress
from qoicheck_worker.local import local_workers
from qoicheck_worker.pool import Pool

_POLL_SECONDS = 0.05


def run(db: Database, pool: Pool, document: Document, show: Callable[[Progress], None]) -> Check:
    """If it is interrupted, the check is cancelled and keeps its finished replicates."""
    check_id = lifecycle.submit(db, document.definition, pool.validate(document))
    try:
        with local_workers(db, pool, only=check_id) as wake:
            wake()
            while not (summary := queries.summary(db, check_id)).ended:
                show(summary.progress)
                time.sleep(_POLL_SECONDS)
    finally:
        lifecycle.cancel(db, check_id)
    return queries.check(db, check_id)
