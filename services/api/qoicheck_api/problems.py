"""Every error is an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from qoicheck_core.errors import DefinitionError, EngineUnavailable, Frozen, Problem
from qoicheck_store.refusals import Gone, NotFound, QueueFull, Refusal

MEDIA_TYPE = "application/problem+json"
_STATUS_OF: dict[type[Refusal], int] = {NotFound: 404, Gone: 410, QueueFull: 429}


class ProblemDocument(Frozen):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: tuple[Problem, ...] = ()


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`. `create_app` adds the schema that this refers to."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
    return {code: {"description": HTTPStatus(code).name, "content": content} for code in statuses}


def _respond(
    status: int,
    detail: str,
    errors: Sequence[Problem] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    title = HTTPStatus(status).phrase
    document = ProblemDocument(title=title, status=status, detail=detail, errors=tuple(errors))
    return Response(document.model_dump_json(), status, headers, MEDIA_TYPE)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return _respond(error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(Refusal)
    async def refused_by_store(_: Request, error: Refusal) -> Response:
        retry = {"Retry-After": "30"} if isinstance(error, QueueFull) else None
        return _respond(_STATUS_OF[type(error)], str(error), headers=retry)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, __: ClientDisconnect) -> Response:
        return _respond(400, "The client left before the body had come.")

    @app.exception_handler(EngineUnavailable)
    async def no_engine(_: Request, error: EngineUnavailable) -> Response:
        return _respond(422, str(error), [Problem(message=str(error))])

    @app.exception_handler(DefinitionError)
    async def bad_definition(_: Request, error: DefinitionError) -> Response:
        return _respond(422, str(error), error.problems)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        problems = [Problem(field=str(e["loc"][-1]), message=e["msg"]) for e in error.errors()]
        return _respond(422, "\n".join(map(str, problems)), problems)

    @app.exception_handler(OperationalError)
    async def no_database(_: Request, __: OperationalError) -> Response:
        return _respond(503, "The database is unreachable.", headers={"Retry-After": "5"})

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> Response:
        return _respond(500, "The server failed. Its log has the cause.")
