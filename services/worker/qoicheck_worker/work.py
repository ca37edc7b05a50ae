"""The loop that every worker runs, under Celery or not: claim, fit, commit, conclude."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from sqlalchemy.exc import OperationalError

from qoicheck_core.base.errors import EngineFault, EngineUnavailable, Problem
from qoicheck_core.base.refusals import NotFound
from qoicheck_core.checks.kind import EndedCheck
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.fallback import after_fault
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_store import fits, leases, lifecycle, queries, turns
from qoicheck_store.database import Database
from qoicheck_store.leases import Lease
from qoicheck_worker import confinement, settings
from qoicheck_worker.logs import log_outage
from qoicheck_worker.pool import Pool
from qoicheck_worker.process import FitProcess, Job, Tick

log = logging.getLogger(__name__)

_RENEW_SECONDS = 1.0
_BATCH_SECONDS = 0.5
_MOST_IN_BATCH = 50
_AUDITED = 60  # More fits that are witnessed before a check is reported as not passed.
_TURN_SECONDS = 2.0  # Changing to another check costs the loading of its program.


class _Abandoned(Exception):
    """Raised when the worker is stopping, the lease was lost, or the check has ended."""


@dataclass
class _Check:
    """The check that a loop last worked on, and how many of its replicates to claim at once."""

    check_id: str
    definition: Definition
    outline: Outline
    stage: Hashable
    batch: int = 1
    turn_ends: float = 0


def _stage(lease: Lease) -> Hashable:
    return lease.check_id, lease.restarts, lease.settings


class Worker:
    """The work loop. `drain` may run in several threads, and `wake` calls one more to work."""

    def __init__(
        self, db: Database, pool: Pool, wake: Callable[[], None], only: str | None = None
    ) -> None:
        self.db = db
        self.wake = wake
        self.only = only
        self._pool = pool
        self._lease_seconds = settings.lease_seconds()
        self._store_bytes = settings.fit_store_bytes()
        self._stored_since_trim = 0
        self._busy_since: dict[FitProcess, float] = {}  # Of the pool's processes.
        self.stopping = threading.Event()

    def drain(self) -> None:
        """Works until nothing is left to claim."""
        with self._pool.borrow() as process:
            try:
                for _ in self._steps(process, partial(turns.next_checks, self.db, self.only)):
                    self._busy_since[process] = time.monotonic()
            finally:
                self._busy_since.pop(process, None)

    def stand_in(self, candidates: Callable[[], Iterable[str]]) -> None:
        """Works on those checks, in a process of its own."""
        with Pool(1).running(ahead=0) as spare, spare.borrow() as process:
            for _ in self._steps(process, candidates):
                pass

    @property
    def full_for(self) -> float:
        """The seconds since any process of the pool came free. 0 if one is free now."""
        since = [*self._busy_since.values()]
        return time.monotonic() - max(since) if len(since) == len(self._pool) else 0

    def _steps(
        self, process: FitProcess, candidates: Callable[[], Iterable[str]]
    ) -> Iterator[None]:
        """Yields before each piece of work."""
        check = None
        while not self.stopping.is_set():
            yield
            try:
                if ready := leases.claim_conclusion(self.db, self._lease_seconds, self.only):
                    self._conclude(process, self._check(ready), ready)
                elif lease := self._claim(check, candidates):
                    if not check or check.stage != _stage(lease):
                        self.wake()  # Others may have gone idle, as during a first stage.
                        check = self._check(lease)
                    self._fit(process, check, lease)
                else:
                    return
            except NotFound:  # The check was deleted.
                continue
            except OperationalError as error:  # The reconciler wakes us when it is back.
                log_outage(error)
                return

    def _claim(self, check: _Check | None, candidates: Callable[[], Iterable[str]]) -> Lease | None:
        own = [check.check_id] if check and time.monotonic() < check.turn_ends else []
        for choices in (lambda: own, candidates):
            for check_id in choices():
                most = check.batch if check and check.check_id == check_id else 1
                if lease := leases.claim(self.db, check_id, most, self._lease_seconds):
                    return lease
        return None

    def _check(self, lease: Lease) -> _Check:
        stored = (
            queries.definition(self.db, lease.check_id),
            queries.outline(self.db, lease.check_id),
        )
        ends = time.monotonic() + _TURN_SECONDS
        return _Check(lease.check_id, *stored, _stage(lease), turn_ends=ends)

    @contextmanager
    def _working(self, check: _Check, lease: Lease) -> Iterator[tuple[Job, Tick]]:
        """Yields what a fit process needs, and deals with whatever stops the check."""
        renewed = time.monotonic()

        def tick() -> None:
            nonlocal renewed
            if self.stopping.is_set():
                raise _Abandoned
            if time.monotonic() - renewed > _RENEW_SECONDS:
                if not self._renew(lease):
                    raise _Abandoned
                renewed = time.monotonic()

        fetch = partial(self._fetch, lease.owner)
        try:
            try:
                yield Job(check.definition, check.outline, lease.settings, fetch), tick
            except EngineFault as fault:
                log.warning("stanli was found wrong.", extra={"check": lease.check_id})
                outline = after_fault(check.outline, fault, has_cmdstan=bool(confinement.cmdstan()))
                lifecycle.fall_back(self.db, lease.check_id, lease.restarts, outline)
                self.wake()
        except _Abandoned:
            pass
        except EngineUnavailable as error:
            log.error("The check has no engine to run on.", extra={"check": lease.check_id})
            problem = Problem(field="sampler.engine", message=str(error))
            lifecycle.fail(self.db, lease.check_id, problem)

    def _fit(self, process: FitProcess, check: _Check, lease: Lease) -> None:
        started = time.monotonic()
        outputs: list[ReplicateOutput] = []
        with self._working(check, lease) as (job, tick):
            for number in lease.numbers:
                outputs.append(process.fit(job, number, tick))
                if (elapsed := time.monotonic() - started) > 4 * _BATCH_SECONDS:
                    break  # Slower than expected: commit, and let others share the rest.
            check.batch = max(1, min(_MOST_IN_BATCH, int(_BATCH_SECONDS * len(outputs) / elapsed)))
        leases.settle(self.db, lease, outputs)
        for record in (output.record for output in outputs):  # An error's text may quote data.
            about = {"check": lease.check_id, **record.model_dump(include={"replicate", "status"})}
            log.log(logging.DEBUG if record.is_sound else logging.INFO, "Fitted.", extra=about)
        self._stored_since_trim += sum(len(fit) for o in outputs for fit in o.new_fits.values())
        if self._stored_since_trim > self._store_bytes / 100:
            self._trim()

    def _trim(self) -> None:
        self._stored_since_trim = 0
        fits.trim(self.db, self._store_bytes)

    def _fetch(self, owner: str, key: str) -> bytes | None:
        try:
            return fits.fetch(self.db, owner, key)
        except OperationalError as error:  # Fitting again gives the same.
            log_outage(error)
            return None

    def _renew(self, lease: Lease) -> bool:
        try:
            return leases.renew(self.db, lease)
        except OperationalError as error:  # The fit goes on, and may commit once it is back.
            log_outage(error)
            return True

    def _conclude(self, process: FitProcess, check: _Check, lease: Lease) -> None:
        check_id = lease.check_id
        try:
            kind, records = KINDS[check.outline.kind], queries.records(self.db, check_id)
            payloads = queries.payloads(self.db, check_id)
            result = kind.conclude(
                ended := EndedCheck(check.definition, check.outline, records, payloads)
            )
            total = kind.goes_on_to(ended, result)
        except NotFound, OperationalError:
            raise
        except Exception as error:
            log.exception("Could not conclude.", extra={"check": check_id})
            problem = Problem(message=f"The result could not be computed: {error!r}")
            lifecycle.fail(self.db, check_id, problem)
            return
        if total:
            lifecycle.go_on(self.db, check_id, lease.restarts, total)
            self.wake()
            return
        unwitnessed = [record.replicate for record in records if record.witnessed is False]
        with self._working(check, lease) as (job, tick):
            for number in unwitnessed[:_AUDITED] if result.verdict != "pass" else ():
                process.confirm(job, number, tick)
            self._trim()
            lifecycle.succeed(self.db, check_id, result)
            log.info("Concluded.", extra={"check": check_id, "verdict": result.verdict})
