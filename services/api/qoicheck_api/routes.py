"""The whole of `/v1`."""

import asyncio
import time
from typing import Annotated, Literal

from fastapi import APIRouter, BackgroundTasks, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from qoicheck_api import schemas
from qoicheck_api.auth import Owned, Readable, User, readable
from qoicheck_api.context import Context, WithContext
from qoicheck_api.problems import documented
from qoicheck_api.submission import REQUEST_BODY, Submitted, submit, validated
from qoicheck_core.checks.cross_validation.elpd import Observations
from qoicheck_core.checks.cross_validation.ranking import Contender, Ranking, ranking
from qoicheck_core.definition.fields import Definition
from qoicheck_core.records.downloads import ReplicateDetail
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Replicates
from qoicheck_core.report.plots import rendering as plots
from qoicheck_store import files, lifecycle, queries
from qoicheck_store.views import Check, CheckPage, CheckSummary, ListQuery

_POLL_SECONDS = 0.1
_MEDIA_TYPES = {"csv": "text/csv", "json": "application/json", "html": "text/html"}
_BY_ID, _OWN = documented(404), documented(403, 404)

router = APIRouter(
    prefix="/v1/checks",
    responses=documented(401, 422, 429, 503),
    generate_unique_id_function=lambda route: route.name,
)


@router.post("", status_code=202, responses=documented(400, 413), openapi_extra=REQUEST_BODY)
async def submit_check(
    context: WithContext,
    request: Request,
    user: User,
    document: Submitted,
    query: Annotated[schemas.SubmitQuery, Query()],
    response: Response,
    afterwards: BackgroundTasks,
    idempotency_key: Annotated[str, Header(max_length=255, pattern="^[ -~]*$")] = "",
) -> Check:
    """Validates the definition and queues it. Repeating a key gives the first check again."""
    key = idempotency_key or None
    check_id = await submit(context, request, user, document, shared=query.shared, key=key)
    afterwards.add_task(context.wake)
    response.headers["Location"] = f"{router.prefix}/{check_id}"
    return await run_in_threadpool(queries.check, context.db, check_id)


@router.post("/validate", responses=documented(400, 413), openapi_extra=REQUEST_BODY)
async def validate_definition(
    context: WithContext, request: Request, document: Submitted
) -> Outline:
    """Tries the definition on one data set, and says what a check would compare."""
    return await validated(context, request, document)


@router.get("")
def list_checks(
    context: WithContext, user: User, query: Annotated[ListQuery, Query()]
) -> CheckPage:
    """Your checks, and those shared with the lab. The newest first."""
    return queries.page(context.db, user, query)


@router.get("/compare", responses=_BY_ID)
def compare_checks(
    context: WithContext, user: User, id: Annotated[list[str], Query(min_length=2, max_length=50)]
) -> Ranking:
    """Orders cross-validations of the same data by `elpd`. Give `id` once for each."""
    checks = [readable(context, user, check_id) for check_id in id]
    return ranking([Contender.of(queries.stored(context.db, check.id)) for check in checks])


@router.get("/{id}", responses=_BY_ID)
async def get_check(
    context: WithContext,
    user: User,
    check: Readable,
    wait: Annotated[float, Query(ge=0, le=3600)] = 0,
) -> Check:
    """A check. `wait` holds the reply until it ends, for at most that many seconds."""
    deadline = time.monotonic() + wait
    while not (check.ended or context.stopping() or time.monotonic() >= deadline):
        await asyncio.sleep(_POLL_SECONDS)
        check = await run_in_threadpool(queries.seen_by, context.db, user, check.id)
    return await run_in_threadpool(queries.check, context.db, check.id)


@router.get("/{id}/definition", responses=_BY_ID)
def get_definition(context: WithContext, check: Readable) -> Definition:
    """The definition, with its files and defaults filled in. It can be submitted again."""
    return queries.definition(context.db, check.id)


@router.get(
    "/{id}/ranks",
    response_model=schemas.Ranks,
    responses={**_BY_ID, 200: {"content": {"text/csv": {}}}},
)
def get_ranks(
    context: WithContext, check: Readable, format: Literal["json", "csv"] = "json"
) -> Response:
    """One row for each comparison and each replicate ranked so far."""
    return _file(context, check, f"ranks.{format}")


@router.get(
    "/{id}/observations",
    response_model=Observations,
    responses={**_BY_ID, 200: {"content": {"text/csv": {}}}},
)
def get_observations(
    context: WithContext, check: Readable, format: Literal["json", "csv"] = "json"
) -> Response:
    """A cross-validation's `elpd`, Pareto k and PIT for each row."""
    return _file(context, check, f"observations.{format}")


@router.get(
    "/{id}/plots/{plot}.{format}",
    response_class=Response,
    responses={**_BY_ID, 200: {"content": {media: {} for media in plots.FORMATS.values()}}},
)
def get_plot(
    context: WithContext,
    check: Readable,
    plot: str,
    format: str,
    name: Annotated[str, Query(max_length=500, description="As `a`, `a[3]`, `a*` or `a b`")] = "",
) -> Response:
    """A plot of the replicates so far. `name` keeps the comparisons that have it on a side."""
    image = files.plot(context.db, check.id, plot, format, name)
    return Response(image, media_type=plots.FORMATS[format])


@router.get(
    "/{id}/report",
    response_class=Response,
    responses={**_BY_ID, 200: {"content": {"text/html": {}}}},
)
def get_report(context: WithContext, check: Readable) -> Response:
    """The report, as one self-contained file without the uploaded tables."""
    return _file(context, check, "report.html")


@router.get("/{id}/replicates", responses=_BY_ID)
def list_replicates(context: WithContext, check: Readable) -> Replicates:
    """The diagnostics or the error of each replicate that has ended."""
    return Replicates(replicates=queries.records(context.db, check.id))


@router.get("/{id}/replicates/{number}", responses=documented(404, 410))
def get_replicate(context: WithContext, check: Readable, number: int) -> ReplicateDetail:
    """One replicate, with its data, its true values and the draws that were ranked."""
    return queries.replicate(context.db, check.id, number)


@router.post("/{id}/share", responses=_OWN)
def share_check(context: WithContext, check: Owned) -> Check:
    """Lets the whole lab read it, with its data."""
    lifecycle.share(context.db, check.id, shared=True)
    return queries.check(context.db, check.id)


@router.post("/{id}/unshare", responses=_OWN)
def unshare_check(context: WithContext, check: Owned) -> Check:
    """Makes it yours alone again."""
    lifecycle.share(context.db, check.id, shared=False)
    return queries.check(context.db, check.id)


@router.post("/{id}/cancel", responses=_OWN)
def cancel_check(context: WithContext, check: Owned) -> Check:
    """Stops its fits and keeps its finished replicates. A check that has ended stays as it is."""
    lifecycle.cancel(context.db, check.id)
    return queries.check(context.db, check.id)


@router.delete("/{id}", status_code=204, responses=_OWN)
def delete_check(context: WithContext, check: Owned) -> None:
    """Stops its fits and removes all that is stored for it."""
    lifecycle.remove(context.db, check.id)


def _file(context: Context, check: CheckSummary, name: str) -> Response:
    pieces = files.read(context.db, check.id, name)
    return StreamingResponse(pieces, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])
