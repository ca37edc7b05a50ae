"""Serves the API, with local workers unless there is a broker."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from socket import socket

import uvicorn

from qoicheck_api.app import create_app
from qoicheck_api.context import Context
from qoicheck_api.throttle import Turns
from qoicheck_store.accounts import hashed
from qoicheck_store.database import Database
from qoicheck_worker import settings
from qoicheck_worker.broker import Broker
from qoicheck_worker.local import local_workers
from qoicheck_worker.pool import Pool

_VALIDATORS = 6
_SHUTDOWN_SECONDS = 3
_KEEP_ALIVE_SECONDS = 75  # Longer than clients and proxies keep theirs, so they close first.


def serve(db: Database, token: str, host: str, port: int, greet: Callable[[], None]) -> None:
    validators, fitters = Pool(_VALIDATORS), Pool(settings.workers())
    broker = Broker(url) if (url := settings.broker_url()) else None

    @contextmanager
    def open_context() -> Iterator[Context]:
        with validators.running(ahead=1), ExitStack() as stack:
            wake: Callable[[], None]
            if broker:
                wake = broker.wake
            else:
                stack.enter_context(fitters.running())
                wake = stack.enter_context(local_workers(db, fitters))
            stopping, turns = lambda: server.should_exit, Turns(_VALIDATORS)
            yield Context(db, validators, broker, wake, hashed(token), stopping, turns)

    config = uvicorn.Config(
        create_app(open_context),
        host,
        port,
        log_config=None,
        access_log=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )

    class GreetingServer(uvicorn.Server):
        async def startup(self, sockets: list[socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                greet()

    server = GreetingServer(config)
    server.run()
