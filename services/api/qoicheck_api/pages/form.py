"""The form for a new check. Each file's text travels with it, so an error loses nothing."""

from collections.abc import Sequence

from fastapi import APIRouter, BackgroundTasks, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from qoicheck_api.auth import readable
from qoicheck_api.context import Context, WithContext
from qoicheck_api.html import page
from qoicheck_api.pages.draft import DEFINITION, KINDS, Draft, basename
from qoicheck_api.pages.guards import Visitor, go_to, require_form_token
from qoicheck_api.submission import FORM_LIMITS, submit, users_turn, validated
from qoicheck_core.base.errors import DefinitionError, EngineUnavailable, Problem
from qoicheck_core.base.refusals import QueueFull
from qoicheck_core.definition import examples
from qoicheck_core.definition.document import decoded, placed_in
from qoicheck_core.definition.roles import is_definition
from qoicheck_core.definition.writing import Written
from qoicheck_core.records.outline import Outline
from qoicheck_store import queries

router = APIRouter()

_FILE = "file:"  # Before a file's name, in that of its field.


@router.get("/new")
def new_check_page(
    context: WithContext, request: Request, user: Visitor, example: str = "", source: str = ""
) -> Response:
    start = examples.example(example) if example else Written(text="", files={})
    if source:
        start = queries.written(context.db, readable(context, user, source).id)
    return _form_page(request, Draft(start.text, start.files))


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


def _draft(form: FormData) -> Draft:
    """The draft in a posted form. A browser sends every line break as CRLF."""
    texts = {k: text.replace("\r\n", "\n") for k, text in form.items() if isinstance(text, str)}
    files = {k.removeprefix(_FILE): text for k, text in texts.items() if k.startswith(_FILE)}
    files.pop(texts.get("remove", ""), None)
    draft = Draft(texts.get(DEFINITION, ""), files, "shared" in form, texts.get("starter", ""))
    if texts.get("kind") != texts.get("shown_kind"):  # Otherwise the text may have a newer one.
        draft.choose(texts.get("kind", ""))
    return draft


async def _add_uploads(context: Context, draft: Draft, form: FormData) -> None:
    """Adds the uploaded files to the draft. A starter follows its files until it is edited."""
    problems: list[Problem] = []
    for upload in form.getlist("uploads"):
        if not isinstance(upload, str) and (name := basename(upload.filename or "")):
            try:
                text = decoded(await upload.read(), name)
            except DefinitionError as error:
                problems += error.problems
                continue
            if is_definition(name, text):
                draft.text = text
            else:
                draft.files[name] = text
    if draft.is_unwritten:
        async with context.turns.to_validate:
            await run_in_threadpool(_start, context, draft)
    if problems:
        raise DefinitionError(*problems)


def _start(context: Context, draft: Draft) -> None:
    if program := draft.program():
        name, includes = program
        with context.validators.borrow() as process, placed_in(name):
            text = process.starter(name, draft.files[name], includes, draft.data_file())
        draft.start_from(text)


def _form_page(
    request: Request,
    draft: Draft,
    problems: Sequence[Problem] = (),
    outline: Outline | None = None,
) -> Response:
    values = {
        "draft": draft,
        "problems": [p.changed(file=p.file and basename(p.file)) for p in problems],
        "outline": outline,
        "kinds": KINDS,
        "examples": examples.titles(),
    }
    return page(request, "form.html", values, 422 if problems else 200)
