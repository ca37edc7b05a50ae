"""Workers under Celery. A task only says that there is work: the database is the record.

So a task that Redis loses or repeats does no harm, and there is no result backend or revoking.
"""

import logging

from celery import Celery, signals
from kombu.exceptions import OperationalError

from qoicheck_store.database import Database
from qoicheck_worker.pool import Pool
from qoicheck_worker.watch import watching
from qoicheck_worker.work import Worker

log = logging.getLogger(__name__)

_TASK = "qoicheck.work"
_SOCKET_SECONDS = 2


class Broker:
    def __init__(self, url: str) -> None:
        self._app = Celery("qoicheck", broker=url, set_as_current=False)
        self._app.conf.update(
            task_default_queue="qoicheck",
            task_ignore_result=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=True,  # None: all are acked early.
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options={
                "socket_timeout": _SOCKET_SECONDS,
                "socket_connect_timeout": _SOCKET_SECONDS,
                "max_retries": 0,
                # An acknowledgement that finds Redis down keeps its prefetch slot for ever, and
                # the worker takes no more tasks. Without emulation it never goes to Redis.
                "ack_emulation": False,
            },
        )

    def wake(self) -> None:
        """Tells the workers that there is work."""
        try:
            self._app.send_task(_TASK)
        except OperationalError as error:
            log.warning("The broker is unreachable, so the work waits until it is back: %s", error)

    def is_reachable(self) -> bool:
        try:
            with self._app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except OperationalError:
            return False
        return True

    def work(self, db: Database, pool: Pool) -> None:
        """Runs a Celery worker until it is told to stop.

        Its pool is of threads, since each only waits for a fit process.
        """
        worker = Worker(db, pool, self.wake)

        def drain() -> None:  # Celery takes a plain function, not a bound method.
            worker.drain()

        self._app.task(name=_TASK, shared=False)(drain)
        signals.setup_logging.connect(lambda **_: None, weak=False)  # Celery then keeps ours.
        signals.worker_shutting_down.connect(lambda **_: worker.stopping.set(), weak=False)
        options = "--pool=threads", f"--concurrency={len(pool)}"
        alone = "--without-gossip", "--without-mingle", "--without-heartbeat"
        with watching(worker):
            self._app.worker_main(["--quiet", "worker", *options, *alone])
