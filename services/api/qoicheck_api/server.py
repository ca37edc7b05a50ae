"""Serves the API, with local workers unless there is a broker."""

from asyncio import Semaphore
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import uvicorn

from qoicheck_api.app import create_app
from qoicheck_api.context import Context
from qoicheck_store.database import Database
from qoicheck_worker import settings
from qoicheck_worker.broker import Broker
from qoicheck_worker.local import local_workers
from qoicheck_worker.pool import Pool

_VALIDATORS = 4
_SHUTDOWN_SECONDS = 3


def serve(db: Database, token: str, host: str, port: int) -> None:
    validators, fitters = Pool(_VALIDATORS), Pool(settings.workers())

    @contextmanager
    def open_context() -> Iterator[Context]:
        with ExitStack() as stack:
            stack.enter_context(validators.running(ahead=1))
            wake: Callable[[], None]
            if url := settings.broker_url():
                wake = Broker(url).wake
            else:
                stack.enter_context(fitters.running())
                wake = stack.enter_context(local_workers(db, fitters))
            yield Context(
                db, validators, wake, token, lambda: server.should_exit, Semaphore(_VALIDATORS)
            )

    app = create_app(open_context)
    config = uvicorn.Config(app, host, port, timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
    server = uvicorn.Server(config)
    server.run()
