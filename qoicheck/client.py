"""Checks on a server."""

import json
import os
import secrets
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Self
from urllib.parse import quote

import httpx

from qoicheck.checks import Checks, Show, progress_bar
from qoicheck.result import Result
from qoicheck.sources import Source, document_of
from qoicheck_core.base.errors import BadSetting, DefinitionError, Problem
from qoicheck_core.checks.cross_validation.ranking import Ranking
from qoicheck_core.definition.document import Document
from qoicheck_core.records.outline import Outline
from qoicheck_store.views import Check, CheckPage, ListQuery

_PATIENCE_SECONDS = 120  # For a server that is restarting, or that asks us to wait.
_RETRY_STATUSES = 429, 502, 503, 504


class ServerError(Exception):
    """A request failed. `status` is that of the server's answer, or None if it gave none."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client(Checks):
    """The checks on the server at `url`. Without a `token`, it takes QOICHECK_TOKEN."""

    def __init__(self, url: str, token: str | None = None) -> None:
        if not (token := (token or os.environ.get("QOICHECK_TOKEN", "")).strip()):
            raise BadSetting("A server needs your token. Set QOICHECK_TOKEN.")
        if not url.startswith(("http://", "https://")):
            raise BadSetting("The server's address must start with http:// or https://.")
        self.url, self._has_answered = url.partition("?")[0].rstrip("/"), False
        headers = {"Authorization": f"Bearer {token}"}
        self._http = httpx.Client(headers=headers, timeout=httpx.Timeout(600, connect=10))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def submit(self, definition: Source, /, *, shared: bool = False, **fields: Any) -> Result:
        """Queues a check, and returns at once."""
        document, key = document_of(definition, fields), secrets.token_hex(16)
        reply = self._post("", document, key, shared=shared)
        return Result(Check.model_validate_json(reply), self.file)

    def wait(self, check: Result | str, *, progress: bool = True) -> Result:
        """The check's result, once it has ended in whatever way."""
        with progress_bar(progress) as show:
            return Result(
                self._wait(check if isinstance(check, str) else check.id, show), self.file
            )

    def cancel(self, id: str) -> None:
        self._send("POST", _path(id, "cancel"))

    def delete(self, id: str) -> None:
        self._send("DELETE", _path(id))

    def share(self, id: str, shared: bool = True) -> None:
        self._send("POST", _path(id, "share" if shared else "unshare"))

    def file(self, id: str, name: str, only: str = "") -> Iterable[bytes]:
        match name.rpartition(".")[::2]:
            case ("draws", _):
                ended = json.loads(self._send("GET", _path(id, "replicates")))["replicates"]
                paths = (_path(id, "replicates", str(record["replicate"])) for record in ended)
                return (self._send("GET", path) + b"\n" for path in paths)
            case ("ranks" | "observations" | "replicates" | "report" as part, format):
                return [self._send("GET", _path(id, part), params={"format": format})]
        return [self._send("GET", _path(id, "plots", name), params={"name": only})]

    def _run(self, document: Document, show: Show) -> Check:
        id = self.submit(document).id
        try:
            return self._wait(id, show)
        except KeyboardInterrupt:
            self._has_answered = False  # So it tries only once.
            with suppress(ServerError):
                self.cancel(id)
            raise

    def _wait(self, id: str, show: Show) -> Check:
        while not (check := self._check(id, wait=0.5)).ended:
            show(check)
        return check

    def _validate(self, document: Document) -> Outline:
        return Outline.model_validate_json(self._post("/validate", document))

    def _check(self, id: str, wait: float = 0) -> Check:
        return Check.model_validate_json(self._send("GET", _path(id), params={"wait": wait}))

    def _page(self, wanted: ListQuery) -> CheckPage:
        query = wanted.model_dump(exclude_defaults=True)
        return CheckPage.model_validate_json(self._send("GET", "", params=query))

    def _compare(self, ids: Sequence[str]) -> Ranking:
        return Ranking.model_validate_json(self._send("GET", "/compare", params={"id": ids}))

    def _post(self, path: str, document: Document, key: str = "", **params: bool) -> bytes:
        """Posts a definition. With an idempotency `key`, that can be repeated safely."""
        body = document.definition.model_dump_json(exclude_defaults=True)
        headers = {"Content-Type": "application/json", "Idempotency-Key": key}
        with document.placing_errors():
            return self._send("POST", path, content=body, headers=headers, params=params)

    def _send(self, method: str, path: str, **options: Any) -> bytes:
        """The reply's body. It retries only a server that has answered: the URL may be wrong."""
        deadline = time.monotonic() + (_PATIENCE_SECONDS if self._has_answered else 0)
        while True:
            try:
                reply = self._http.request(method, f"{self.url}/v1/checks{path}", **options)
            except httpx.TransportError as cause:
                error: Exception = ServerError(f"Cannot reach {self.url}: {cause}")
                pause = 1
            else:
                self._has_answered = True
                if reply.is_success:
                    return reply.content
                error, asked = _error(reply), reply.headers.get("Retry-After", "")
                if reply.status_code not in _RETRY_STATUSES:
                    raise error
                pause = int(asked) if asked.isdecimal() else 1
            if time.monotonic() + pause > deadline:
                raise error
            time.sleep(pause)


def _path(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts)


def _error(reply: httpx.Response) -> Exception:
    if reply.headers.get("Content-Type") != "application/problem+json":
        message = f"{reply.url} answered {reply.status_code} {reply.reason_phrase}."
        return ServerError(message, reply.status_code)
    if problems := reply.json()["errors"]:  # Their places are in our files, not the server's.
        return DefinitionError(*(Problem(**p).changed(file=None, file_line=None) for p in problems))
    return ServerError(reply.json()["detail"], reply.status_code)
