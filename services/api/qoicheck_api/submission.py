"""From a request's body to a valid definition. The server never opens a path that it names."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, get_args

from anyio import from_thread
from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.types import Message

from qoicheck_api.auth import User
from qoicheck_api.context import Context, WithContext
from qoicheck_api.parts import Parts
from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.document import Document
from qoicheck_core.definition.kinds import KindName
from qoicheck_core.definition.writing import Written
from qoicheck_core.records.outline import Outline
from qoicheck_store import lifecycle

_MOST_BYTES = limits.DEFINITION_BYTES + 2**16  # With room for the parts' headers.
FORM_LIMITS = {"max_files": 100, "max_fields": 100, "max_part_size": _MOST_BYTES}
_DEFINITION = {"schema": {"$ref": "#/components/schemas/Definition"}}
_FILE = {"type": "string", "contentMediaType": "text/plain"}
_DEFINITION_FORM = {
    "type": "object",
    "description": "`{file: NAME}` in the definition stands for the part called NAME",
    "required": ["definition"],
    "properties": {"definition": _FILE},
    "additionalProperties": _FILE,
}
_PROGRAM_FORM = {
    "type": "object",
    "description": "A Stan program and its data. `#include NAME` reads the part called NAME",
    "required": ["model"],
    "properties": {
        "model": _FILE,
        "data": _FILE | {"description": "Stan's JSON or a table"},
        "kind": {"type": "string", "enum": list(get_args(KindName))},
        "name": {"type": "string"},
    },
    "additionalProperties": _FILE,
}
REQUEST_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": _DEFINITION,
            "application/yaml": _DEFINITION,
            "multipart/form-data": {"schema": {"anyOf": [_DEFINITION_FORM, _PROGRAM_FORM]}},
        },
    }
}


@asynccontextmanager
async def users_turn(context: Context, user: str, request: Request) -> AsyncIterator[Request]:
    """Waits for the user's turn, and yields the request with its body held to the limit."""
    limited = size_limited(request, _MOST_BYTES)
    async with context.turns.of_user[user]:
        yield limited


async def _document(request: Request, context: WithContext, user: User) -> AsyncIterator[Document]:
    async with users_turn(context, user, request) as limited:
        yield await run_in_threadpool((await _parts(limited)).document)


Submitted = Annotated[Document, Depends(_document, scope="function")]


async def validated(context: Context, request: Request, document: Document) -> Outline:
    """The definition's outline. Validation stops if the client leaves or the server stops."""

    def unless_abandoned() -> None:
        if context.stopping() or from_thread.run(request.is_disconnected):
            raise HTTPException(503, "Validation was interrupted. Submit the definition again.")

    async with context.turns.to_validate:
        return await run_in_threadpool(context.validators.validate, document, unless_abandoned)


async def submit(
    context: Context,
    request: Request,
    user: str,
    document: Document,
    *,
    shared: bool,
    key: str | None = None,
    written: Written | None = None,
) -> str:
    """Validates the definition and queues it. Gives the check's id."""
    db, definition = context.db, document.definition
    check_id = await run_in_threadpool(lifecycle.submitted_before, db, definition, user, key)
    if not check_id:
        outline = await validated(context, request, document)
        check_id = await run_in_threadpool(
            lifecycle.submit, db, definition, outline, user, shared=shared, key=key, written=written
        )
    request.state.check = check_id
    return check_id


def _too_large(most: int) -> HTTPException:
    size = f"{most >> 20} MB" if most >> 20 else f"{most >> 10} kB"
    return HTTPException(413, f"The body exceeds {size}.")


def size_limited(request: Request, most: int) -> Request:
    """The request, with a body that is refused once it exceeds `most` bytes."""
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        if (received := received + len(message.get("body", b""))) > most:
            raise _too_large(most)
        return message

    if int(request.headers.get("content-length") or 0) > most:
        raise _too_large(most)
    return Request(request.scope, receive)


async def _parts(request: Request) -> Parts:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "multipart/form-data":
        body = await request.body()
        if media_type.endswith("urlencoded") and b"\n" not in body and not body.startswith(b"{"):
            raise Place("definition").error("It has no line breaks. Use curl's `--data-binary`.")
        return Parts({"definition": body}, is_json=media_type == "application/json")
    contents: dict[str, bytes] = {}
    filenames: dict[str, str] = {}
    async with request.form(**FORM_LIMITS) as form:
        for name, part in form.multi_items():
            if name in contents:
                raise Place(name).error("Two parts have this name.")
            contents[name] = part.encode() if isinstance(part, str) else await part.read()
            filenames[name] = "" if isinstance(part, str) else part.filename or ""
    is_json = filenames.get("definition", "").lower().endswith(".json")
    return Parts(contents, is_json=is_json, filenames=filenames)
