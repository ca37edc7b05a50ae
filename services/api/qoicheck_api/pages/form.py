"""The form for a new check. Each file's text travels with it, so an error loses nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from fastapi import APIRouter, BackgroundTasks, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from qoicheck_api.auth import readable
from qoicheck_api.context import Context, WithContext
from qoicheck_api.html import page
from qoicheck_api.pages.guards import Visitor, go_to, require_form_token
from qoicheck_api.submission import FORM_LIMITS, submit, users_turn, validated
from qoicheck_core.base.errors import DefinitionError, EngineUnavailable, Problem
from qoicheck_core.base.refusals import QueueFull
from qoicheck_core.definition import examples
from qoicheck_core.definition.document import Document, decoded, placed_in
from qoicheck_core.definition.writing import Written
from qoicheck_core.records.outline import Outline
from qoicheck_store import queries

router = APIRouter()

_DEFINITION = "definition"
_DEFINITION_KEY = re.compile(r'"(model|kind)"\s*:')  # It tells a JSON definition from data.
_FILE = "file:"  # Before a file's name, in that of its field.


@dataclass
class _Draft:
    text: str = ""
    files: dict[str, str] = field(default_factory=dict)
    shared: bool = False

    def document(self) -> Document:
        """The draft, parsed. An unread file is refused, lest its user think it was checked."""
        read: dict[str, str] = {}

        def read_file(name: str) -> bytes:
            if _basename(name) not in self.files:
                raise OSError("add it under Files")
            if read.setdefault(_basename(name), name) != name:
                raise OSError(f"uploads have no folders, so it would be `{read[_basename(name)]}`")
            return self.files[_basename(name)].encode()

        if not self.text.strip():
            raise DefinitionError(Problem(message="Choose an example, or add your Stan program."))
        is_json = self.text.lstrip().startswith("{")
        document = Document(self.text.encode(), read_file, name=_DEFINITION, is_json=is_json)
        for name in sorted(self.files.keys() - read.keys()):
            advice = f"Write `{{file: {name}}}` where it belongs, or remove it."
            raise DefinitionError(Problem(message=f"`{name}` is not used. {advice}", file=name))
        return document


@router.get("/new")
def new_check_page(
    context: WithContext, request: Request, user: Visitor, example: str = "", source: str = ""
) -> Response:
    start = examples.example(example) if example else Written(text="", files={})
    if source:
        start = queries.written(context.db, readable(context, user, source).id)
    return _form_page(request, _Draft(start.text, start.files))


@router.post("/new")
async def new_check(
    context: WithContext, request: Request, user: Visitor, afterwards: BackgroundTasks
) -> Response:
    async with users_turn(context, user, request) as limited, limited.form(**FORM_LIMITS) as form:
        require_form_token(request, form)
        draft, outline = _draft(form), None
        try:
            await _add_uploads(context, draft, form)
            if form.get("action") in ("run", "validate"):
                document = await run_in_threadpool(draft.document)
                if form["action"] == "run":
                    own = Written(text=draft.text, files=draft.files)
                    id = await submit(
                        context, request, user, document, shared=draft.shared, written=own
                    )
                    afterwards.add_task(context.wake)
                    return go_to(f"/checks/{id}")
                outline = await validated(context, request, document)
        except DefinitionError as error:
            return await run_in_threadpool(_form_page, request, draft, error.problems)
        except (QueueFull, EngineUnavailable) as error:
            return await run_in_threadpool(
                _form_page, request, draft, [Problem(message=str(error))]
            )
        return await run_in_threadpool(_form_page, request, draft, (), outline)


def _basename(name: str) -> str:
    """A file's name without its folder, as a browser gives it."""
    return re.split(r"[/\\]", name)[-1]


def _draft(form: FormData) -> _Draft:
    """The draft in a posted form. A browser sends every line break as CRLF."""
    texts = {k: text.replace("\r\n", "\n") for k, text in form.items() if isinstance(text, str)}
    files = {k.removeprefix(_FILE): text for k, text in texts.items() if k.startswith(_FILE)}
    files.pop(texts.get("remove", ""), None)
    return _Draft(texts.get(_DEFINITION, ""), files, "shared" in form)


async def _add_uploads(context: Context, draft: _Draft, form: FormData) -> None:
    """Adds the uploaded files to the draft. A Stan program without a definition gets a starter."""
    problems: list[Problem] = []
    for upload in form.getlist("uploads"):
        if not isinstance(upload, str) and (name := _basename(upload.filename or "")):
            try:
                text = decoded(await upload.read(), name)
            except DefinitionError as error:
                problems += error.problems
                continue
            is_definition = name.lower().endswith(".json") and _DEFINITION_KEY.search(text)
            if is_definition or name.lower().endswith((".yaml", ".yml")):
                draft.text = text
            else:
                draft.files[name] = text
    programs = [name for name in draft.files if name.lower().endswith(".stan")]
    if programs and not draft.text.strip():
        async with context.turns.to_validate:
            draft.text = await run_in_threadpool(_starter, context, programs[0], draft)
    if problems:
        raise DefinitionError(*problems)


def _starter(context: Context, name: str, draft: _Draft) -> str:
    with context.validators.borrow() as process, placed_in(name):
        return process.starter(name, draft.files[name])


def _form_page(
    request: Request,
    draft: _Draft,
    problems: Sequence[Problem] = (),
    outline: Outline | None = None,
) -> Response:
    values = {
        "draft": draft,
        "problems": [p.changed(file=p.file and _basename(p.file)) for p in problems],
        "outline": outline,
        "examples": examples.titles(),
    }
    return page(request, "form.html", values, 422 if problems else 200)
