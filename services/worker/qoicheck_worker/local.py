"""Workers without a broker: one thread for each fit process, within this process."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from qoicheck_store.database import Database
from qoicheck_worker.pool import Pool
from qoicheck_worker.watch import watching
from qoicheck_worker.work import Worker

log = logging.getLogger(__name__)


@contextmanager
def local_workers(
    db: Database, pool: Pool, only: str | None = None, idle: Callable[[], None] = lambda: None
) -> Iterator[Callable[[], None]]:
    """Yields the call that wakes them. They call `idle` whenever one runs out of work.

    On leaving, unfinished replicates return to the queue.
    """
    called, listening = threading.Event(), threading.Lock()
    worker = Worker(db, pool, called.set, only)

    def is_called() -> bool:
        """One thread answers each call, so a lone fit goes to the process that is already warm."""
        with listening:
            called.wait()
            called.clear()
        return not worker.stopping.is_set()

    def serve() -> None:
        while is_called():
            try:
                worker.drain()
            except Exception:
                log.exception("A worker was interrupted. Its lease will expire.")
            idle()
        called.set()  # Passes the news of stopping on.

    threads = [threading.Thread(target=serve, daemon=True) for _ in range(len(pool))]
    for thread in threads:
        thread.start()
    try:
        with watching(worker):
            yield called.set
    finally:
        called.set()
        for thread in threads:
            thread.join()
