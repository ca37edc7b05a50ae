"""From a request's body to a valid definition. The server never opens a path that it names."""

from dataclasses import dataclass
from typing import Annotated, Any

from anyio import from_thread
from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.types import Message

from qoicheck_api.context import WithContext
from qoicheck_core import limits
from qoicheck_core.definition import Definition
from qoicheck_core.document import Document
from qoicheck_core.errors import Place
from qoicheck_core.records import Outline

_MOST_BYTES = limits.DEFINITION_BYTES + 2**16  # With room for the parts' headers.
_MOST_PARTS = 100
_DEFINITION = {"schema": {"$ref": "#/components/schemas/Definition"}}
_FILE = {"type": "string", "contentMediaType": "text/plain"}
_FORM = {
    "type": "object",
    "description": "`{file: NAME}` in the definition stands for the part called NAME",
    "required": ["definition"],
    "properties": {"definition": _FILE},
    "additionalProperties": _FILE,
}
REQUEST_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": _DEFINITION,
            "application/yaml": _DEFINITION,
            "multipart/form-data": {"schema": _FORM},
        },
    }
}


@dataclass(frozen=True)
class Submission:
    definition: Definition
    outline: Outline


async def _submission(request: Request, context: WithContext) -> Submission:
    parts, is_json = await _parts(_size_limited(request))

    def read_file(name: str) -> bytes:
        if name not in parts:
            raise OSError(f"send it as a multipart part called `{name}`")
        return parts[name]

    def unless_abandoned() -> None:
        if context.stopping() or from_thread.run(request.is_disconnected):
            raise HTTPException(503, "Validation was interrupted. Submit the definition again.")

    def validate() -> Submission:
        document = Document(parts["definition"], read_file, name="definition", is_json=is_json)
        return Submission(
            document.definition, context.validators.validate(document, unless_abandoned)
        )

    async with context.turn_to_validate:
        return await run_in_threadpool(validate)


Validated = Annotated[Submission, Depends(_submission)]


def _size_limited(request: Request) -> Request:
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > _MOST_BYTES:
            raise HTTPException(413, f"The body exceeds {limits.DEFINITION_BYTES >> 20} MB.")
        return message

    return Request(request.scope, receive)


async def _parts(request: Request) -> tuple[dict[str, bytes], bool]:
    """The files by name, and whether the definition is JSON. Otherwise it is YAML."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "multipart/form-data":
        body = await request.body()
        if media_type.endswith("urlencoded") and b"\n" not in body and not body.startswith(b"{"):
            raise Place("definition").error("It has no line breaks. Use curl's `--data-binary`.")
        return {"definition": body}, media_type == "application/json"
    parts: dict[str, bytes] = {}
    is_json = False
    async with request.form(
        max_files=_MOST_PARTS, max_fields=_MOST_PARTS, max_part_size=_MOST_BYTES
    ) as form:
        for name, part in form.multi_items():
            if name in parts:
                raise Place(name).error("Two parts have this name.")
            parts[name] = part.encode() if isinstance(part, str) else await part.read()
            if name == "definition" and not isinstance(part, str):
                is_json = (part.filename or "").lower().endswith(".json")
    if "definition" not in parts:
        raise Place("definition").error("Send the definition as the part called `definition`.")
    return parts, is_json
