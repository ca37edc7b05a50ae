"""For the operator: liveness, readiness, metrics and the log of requests. None needs a token."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPMethod
from typing import get_args

import anyio
from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy.exc import OperationalError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qoicheck_api.context import WithContext
from qoicheck_api.problems import documented
from qoicheck_api.schemas import Health, Readiness
from qoicheck_store.database import Database
from qoicheck_store.usage import usage
from qoicheck_store.views import State

log = logging.getLogger(__name__)
router = APIRouter(generate_unique_id_function=lambda route: route.name)

_READY_SECONDS = 3
_REQUESTS = Histogram(
    "qoicheck_request_seconds", "HTTP requests", ["method", "route", "status"], registry=None
)
_GAUGES = {
    "unfinished_replicates": "Of the checks that are queued or running",
    "leased_replicates": "Replicates that a worker holds",
    "longest_wait_seconds": "The age of the oldest check that has not started",
    "fit_store_bytes": "The size of the stored fits",
}


@router.get("/healthz")
async def health() -> Health:
    """Answers while the process is alive."""
    return Health()


@router.get("/readyz", responses=documented(503))
async def readiness(context: WithContext) -> Readiness:
    """Whether checks can be submitted. That needs the database, but not the broker."""
    with anyio.move_on_after(_READY_SECONDS) as waiting:
        await anyio.to_thread.run_sync(context.db.ping, abandon_on_cancel=True)
    if waiting.cancelled_caught:
        raise HTTPException(503, "The database does not answer.")
    if context.broker and not await anyio.to_thread.run_sync(context.broker.is_reachable):
        return Readiness(status="degraded", broker="unreachable")
    return Readiness(status="ok", broker="ok" if context.broker else None)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(context: WithContext) -> Response:
    """The metrics, for Prometheus. They name no user and no check."""
    text = generate_latest(_REQUESTS) + generate_latest(_StoreGauges(context.db))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class _StoreGauges(Collector):
    db: Database

    def collect(self) -> Iterator[Metric]:
        found = None
        with suppress(OperationalError):
            found = usage(self.db)
        yield GaugeMetricFamily("qoicheck_database_up", "1 if it answers", bool(found))
        if found:
            checks = GaugeMetricFamily("qoicheck_checks", "Stored checks", labels=["state"])
            for state in get_args(State):
                checks.add_metric([state], found.checks.get(state, 0))
            yield checks
            for name, meaning in _GAUGES.items():
                yield GaugeMetricFamily(f"qoicheck_{name}", meaning, getattr(found, name))


def recording(app: ASGIApp) -> ASGIApp:
    """Times and logs each request. The query is left out, since it can hold a token."""

    async def record(scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await app(scope, receive, noting)
        finally:
            if scope["type"] == "http":
                _record(scope, status, time.perf_counter() - started)

    return record


def _record(scope: Scope, status: int, seconds: float) -> None:
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    _REQUESTS.labels(method, getattr(scope.get("route"), "path", "other"), status).observe(seconds)
    about = {
        "user": scope["state"].get("user"),
        "check": scope["state"].get("check") or scope.get("path_params", {}).get("id"),
        "status": status,
        "seconds": round(seconds, 3),
    }
    usual = logging.DEBUG if method == "GET" and status < 400 else logging.INFO
    level = logging.WARNING if status >= 500 else usual
    log.log(level, "%s %s", method, scope["path"], extra=about)
