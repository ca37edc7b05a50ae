"""What a worker's host does beside fitting: it recovers lost work, and keeps none from starving."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy.exc import OperationalError

from qoicheck_core.base.home import home
from qoicheck_store import leases, turns
from qoicheck_worker.logs import log_outage
from qoicheck_worker.work import Worker

log = logging.getLogger(__name__)

_EVERY_SECONDS = 1.0
_LONG_SECONDS = 3.0


@contextmanager
def watching(worker: Worker) -> Iterator[None]:
    """Runs the worker's duties in the background. On leaving, the worker stops.

    One of the two spares is kept for other users, so that no one can take both with slow checks.
    """
    spares = [partial(_spare, idle_users=idle) for idle in (False, True)]
    duties = [_reconcile] if worker.only else [_reconcile, *spares]
    threads = [threading.Thread(target=_repeat, args=[d, worker], daemon=True) for d in duties]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        worker.stopping.set()
        for thread in threads:
            thread.join()


def _repeat(duty: Callable[[Worker], None], worker: Worker) -> None:
    while not worker.stopping.is_set():
        try:
            duty(worker)
        except OperationalError as error:
            log_outage(error)
        except Exception:
            log.exception("Could not look for work. Trying again.")
        worker.stopping.wait(_EVERY_SECONDS)


def _reconcile(worker: Worker) -> None:
    """Recovers lost work and repeats the call to it, which may be lost too."""
    for check_id in leases.expire(worker.db):
        log.warning("A lease ran out.", extra={"check": check_id})
    if not worker.full_for and turns.has_work(worker.db):
        worker.wake()
    (home() / "alive").touch()  # For a health check.


def _spare(worker: Worker, *, idle_users: bool) -> None:
    """Serves checks that have no worker, while long fits hold the whole pool."""

    def starving() -> Iterable[str]:
        if worker.full_for < _LONG_SECONDS:
            return ()
        return turns.next_checks(worker.db, idle_checks=True, idle_users=idle_users)

    if any(starving()):
        worker.stand_in(starving)
