"""The loop that every worker runs, under Celery or not: claim, fit, commit, conclude."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy.exc import OperationalError

from qoicheck_core.calibration.records import PILOTS
from qoicheck_core.definition import Definition, EngineName
from qoicheck_core.errors import EngineUnavailable, Problem
from qoicheck_core.payloads import Outcome
from qoicheck_core.results import conclude
from qoicheck_store import fits, leases, lifecycle, queries
from qoicheck_store.database import Database
from qoicheck_store.leases import Lease
from qoicheck_worker import settings
from qoicheck_worker.pool import Pool
from qoicheck_worker.process import FitProcess, Job

log = logging.getLogger(__name__)

RECONCILE_SECONDS = 2.0
_RENEW_SECONDS = 1.0
_BATCH_SECONDS = 0.5
_MOST_IN_BATCH = 50


class _Abandoned(Exception):
    """The worker is stopping, the lease was lost, or the check has ended."""


def _log_outage(error: OperationalError) -> None:
    log.warning("The database is unreachable: %s", " ".join(str(error.orig).split()))


@dataclass
class _Check:
    """The check that a loop last worked on, and how many of its replicates to claim at once."""

    check_id: str
    definition: Definition
    engine: EngineName | None
    batch: int = 1


class Worker:
    """`drain` may run in several threads. `wake` tells one more of them that there is work."""

    def __init__(
        self, db: Database, pool: Pool, wake: Callable[[], None], only: str | None = None
    ) -> None:
        self._db = db
        self._pool = pool
        self._wake = wake
        self._only = only
        self._store_bytes = settings.fit_store_bytes()
        self._stored_since_trim = 0
        self.stopping = threading.Event()

    def drain(self) -> None:
        """Works until nothing is left to claim."""
        check = None
        with self._pool.borrow() as process:
            while not self.stopping.is_set():
                try:
                    if ready := leases.claim_conclusion(self._db, self._only):
                        self._conclude(ready)
                    elif lease := self._claim(check):
                        # Others have gone idle if they had to wait for the pilots.
                        is_new = not check or check.check_id != lease.check_id
                        if is_new or lease.numbers[0] == PILOTS + 1:
                            self._wake()
                        if is_new or not check:
                            check = self._check(lease.check_id)
                        self._fit(process, check, lease)
                    else:
                        return
                except queries.NotFound:  # The check was deleted.
                    continue
                except OperationalError as error:  # The reconciler wakes us when it is back.
                    _log_outage(error)
                    return

    def reconcile(self) -> None:
        """Until stopped, recovers lost work and repeats the call to it, which may be lost too."""
        while not self.stopping.is_set():
            try:
                leases.expire(self._db)
                if leases.has_work(self._db):
                    self._wake()
            except OperationalError as error:
                _log_outage(error)
            except Exception:
                log.exception("Could not look for work. Trying again.")
            self.stopping.wait(RECONCILE_SECONDS)

    def _claim(self, check: _Check | None) -> Lease | None:
        for check_id in leases.waiting_checks(self._db, self._only):
            most = check.batch if check and check.check_id == check_id else 1
            if lease := leases.claim(self._db, check_id, most):
                return lease
        return None

    def _check(self, check_id: str) -> _Check:
        engine = queries.outline(self._db, check_id).engine
        return _Check(check_id, queries.definition(self._db, check_id), engine)

    def _fit(self, process: FitProcess, check: _Check, lease: Lease) -> None:
        started = renewed = time.monotonic()

        def tick() -> None:
            nonlocal renewed
            if self.stopping.is_set():
                raise _Abandoned
            if time.monotonic() - renewed > _RENEW_SECONDS:
                if not self._renew(lease):
                    raise _Abandoned
                renewed = time.monotonic()

        job = Job(check.definition, check.engine, lease.tuning, self._fetch)
        outcomes: list[Outcome] = []
        try:
            for number in lease.numbers:
                outcomes.append(process.fit(job, number, tick))
                if (elapsed := time.monotonic() - started) > 4 * _BATCH_SECONDS:
                    break  # Slower than expected: commit, and let others share the rest.
            check.batch = max(1, min(_MOST_IN_BATCH, int(_BATCH_SECONDS * len(outcomes) / elapsed)))
        except _Abandoned:
            pass
        except EngineUnavailable as error:
            problem = Problem(field="sampler.engine", message=str(error))
            lifecycle.fail(self._db, lease.check_id, problem)
        leases.settle(self._db, lease, outcomes)
        self._stored_since_trim += sum(len(fit) for o in outcomes for fit in o.new_fits.values())
        if self._stored_since_trim > self._store_bytes / 100:
            self._trim()

    def _trim(self) -> None:
        self._stored_since_trim = 0
        fits.trim(self._db, self._store_bytes)

    def _fetch(self, key: str) -> bytes | None:
        try:
            return fits.fetch(self._db, key)
        except OperationalError as error:  # Fitting again gives the same.
            _log_outage(error)
            return None

    def _renew(self, lease: Lease) -> bool:
        try:
            return leases.renew(self._db, lease)
        except OperationalError as error:  # The fit goes on, and may commit once it is back.
            _log_outage(error)
            return True

    def _conclude(self, check_id: str) -> None:
        self._trim()
        try:
            result = conclude(
                queries.definition(self._db, check_id),
                queries.outline(self._db, check_id),
                queries.records(self._db, check_id),
                queries.stored(self._db, check_id),
            )
        except (queries.NotFound, OperationalError):
            raise
        except Exception as error:
            log.exception("Could not conclude check %s.", check_id)
            problem = Problem(message=f"The result could not be computed: {error!r}")
            lifecycle.fail(self._db, check_id, problem)
        else:
            lifecycle.succeed(self._db, check_id, result)
