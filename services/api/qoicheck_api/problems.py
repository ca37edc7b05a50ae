"""Every error is an RFC 9457 problem document, or a page for a browser."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from qoicheck_api.html import page
from qoicheck_core.base.errors import DefinitionError, EngineUnavailable, Problem
from qoicheck_core.base.frozen import Frozen
from qoicheck_core.base.refusals import Gone, NotFound, QueueFull, Refusal

MEDIA_TYPE = "application/problem+json"
_STATUS_OF: dict[type[Refusal], int] = {NotFound: 404, Gone: 410, QueueFull: 429}
_MEANINGS = {
    400: "The request could not be read",
    401: "The token is missing, wrong or revoked",
    403: "Only the check's owner may do this",
    404: "There is no such check, or it has no such part",
    410: "The draws have left the fit store",
    413: "The body is larger than the limit",
    422: "The definition or a parameter is wrong, and `errors` says where",
    429: "Too many requests or queued checks. `Retry-After` says how long to wait",
    503: "The database is unreachable, or the server is stopping",
}


class ProblemDocument(Frozen):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: tuple[Problem, ...] = ()


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses` for these errors. `create_app` adds the schema that they refer to."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
    return {code: {"description": _MEANINGS[code], "content": content} for code in statuses}


def _respond(
    request: Request,
    status: int,
    detail: str,
    errors: Sequence[Problem] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    title = HTTPStatus(status).phrase
    if request.headers.get("accept", "").startswith("text/html,application/xhtml"):
        shown = page(request, "error.html", {"title": title, "detail": detail}, status)
        shown.headers.update(headers or {})
        return shown
    document = ProblemDocument(title=title, status=status, detail=detail, errors=tuple(errors))
    return Response(document.model_dump_json(), status, headers, MEDIA_TYPE)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return _respond(request, error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(Refusal)
    async def refused_by_store(request: Request, error: Refusal) -> Response:
        retry = {"Retry-After": "30"} if isinstance(error, QueueFull) else None
        return _respond(request, _STATUS_OF[type(error)], str(error), headers=retry)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, _: ClientDisconnect) -> Response:
        return _respond(request, 400, "The client left before the body had come.")

    @app.exception_handler(EngineUnavailable)
    async def no_engine(request: Request, error: EngineUnavailable) -> Response:
        return _respond(request, 422, str(error), [Problem(message=str(error))])

    @app.exception_handler(DefinitionError)
    async def bad_definition(request: Request, error: DefinitionError) -> Response:
        return _respond(request, 422, str(error), error.problems)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(request: Request, error: RequestValidationError) -> Response:
        problems = [Problem(field=str(e["loc"][-1]), message=e["msg"]) for e in error.errors()]
        return _respond(request, 422, "\n".join(map(str, problems)), problems)

    @app.exception_handler(OperationalError)
    async def no_database(request: Request, _: OperationalError) -> Response:
        return _respond(request, 503, "The database is unreachable.", headers={"Retry-After": "5"})

    @app.exception_handler(Exception)
    async def unexpected(request: Request, _: Exception) -> Response:
        return _respond(request, 500, "The server failed. Its log has the cause.")
