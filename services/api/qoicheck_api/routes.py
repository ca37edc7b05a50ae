"""The whole of `/v1`."""

import asyncio
import time
from typing import Annotated, Literal

from fastapi import APIRouter, BackgroundTasks, Depends, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from qoicheck_api import schemas
from qoicheck_api.auth import require_token
from qoicheck_api.context import WithContext
from qoicheck_api.plot_cache import plot_of
from qoicheck_api.problems import documented
from qoicheck_api.submission import REQUEST_BODY, Validated
from qoicheck_core import plots
from qoicheck_core.calibration.series import ranks_csv
from qoicheck_core.definition import Definition
from qoicheck_core.downloads import ReplicateDetail
from qoicheck_core.observed.elpd import Observations, Pointwise, Ranking, ranking
from qoicheck_core.records import Outline, Replicates
from qoicheck_store import lifecycle, queries
from qoicheck_store.views import Check

_POLL_SECONDS = 0.1
_BY_ID = documented(404)

router = APIRouter(
    prefix="/v1/checks",
    dependencies=[Depends(require_token)],
    responses=documented(401, 422, 503),
    generate_unique_id_function=lambda route: route.name,
)


@router.post("", status_code=202, responses=documented(400, 413), openapi_extra=REQUEST_BODY)
def submit_check(
    context: WithContext, submission: Validated, response: Response, afterwards: BackgroundTasks
) -> Check:
    """Validates the definition, stores it and queues its replicates."""
    check_id = lifecycle.submit(context.db, submission.definition, submission.outline)
    afterwards.add_task(context.wake)
    response.headers["Location"] = f"{router.prefix}/{check_id}"
    return queries.check(context.db, check_id)


@router.post("/validate", responses=documented(400, 413), openapi_extra=REQUEST_BODY)
def validate_definition(submission: Validated) -> Outline:
    """Tries the definition on one data set, and says what a check would compare."""
    return submission.outline


@router.get("")
def list_checks(
    context: WithContext, query: Annotated[schemas.ListQuery, Query()]
) -> schemas.CheckPage:
    """The newest first."""
    checks, total = queries.page(context.db, **dict(query))
    return schemas.CheckPage(checks=checks, total=total)


@router.get("/compare", responses=_BY_ID)
def compare_checks(
    context: WithContext, id: Annotated[list[str], Query(min_length=2, max_length=50)]
) -> Ranking:
    """Orders cross-validations of the same data by `elpd`. Give `id` once for each."""
    return ranking([queries.cross_validation(context.db, check_id) for check_id in id])


@router.get("/{id}", responses=_BY_ID)
async def get_check(
    context: WithContext, id: str, wait: Annotated[float, Query(ge=0, le=3600)] = 0
) -> Check:
    """`wait` holds the reply until the check ends, for at most that many seconds."""
    deadline = time.monotonic() + wait
    while True:
        check = await run_in_threadpool(queries.check, context.db, id)
        if check.ended or context.stopping() or time.monotonic() >= deadline:
            return check
        await asyncio.sleep(_POLL_SECONDS)


@router.get("/{id}/definition", responses=_BY_ID)
def get_definition(context: WithContext, id: str) -> Definition:
    """With its files and defaults filled in. It can be submitted again as it is."""
    return queries.definition(context.db, id)


@router.get(
    "/{id}/ranks",
    response_model=schemas.Ranks,
    responses={**_BY_ID, 200: {"content": {"text/csv": {}}}},
)
def get_ranks(context: WithContext, id: str, format: Literal["json", "csv"] = "json") -> Response:
    """One row for each comparison and each replicate ranked so far."""
    ranks = queries.series(context.db, id), queries.outline(context.db, id).max_rank
    if format == "csv":
        return StreamingResponse(ranks_csv(*ranks), media_type="text/csv")
    return StreamingResponse(schemas.ranks_json(*ranks), media_type="application/json")


@router.get(
    "/{id}/observations",
    response_model=Observations,
    responses={**_BY_ID, 200: {"content": {"text/csv": {}}}},
)
def get_observations(
    context: WithContext, id: str, format: Literal["json", "csv"] = "json"
) -> Response:
    """A cross-validation's `elpd`, Pareto k and PIT for each row."""
    found = Observations.of(Pointwise.of(queries.cross_validation(context.db, id).shown))
    if format == "csv":
        return Response(found.csv(), media_type="text/csv")
    return Response(found.model_dump_json(), media_type="application/json")


@router.get(
    "/{id}/plots/{plot}.{format}",
    response_class=Response,
    responses={**_BY_ID, 200: {"content": {media: {} for media in plots.FORMATS.values()}}},
)
def get_plot(
    context: WithContext,
    id: str,
    plot: str,
    format: str,
    name: Annotated[str, Query(max_length=500, description="As `a`, `a[3]`, `a*` or `a b`")] = "",
) -> Response:
    """Of the replicates ranked so far. `name` keeps the comparisons that have it on a side."""
    if format not in plots.FORMATS:
        raise HTTPException(404, f"The formats are {', '.join(plots.FORMATS)}.")
    return Response(plot_of(context.db, id, plot, format, name), media_type=plots.FORMATS[format])


@router.get("/{id}/replicates", responses=_BY_ID)
def list_replicates(context: WithContext, id: str) -> Replicates:
    """The diagnostics or the error of each replicate that has ended."""
    return Replicates(replicates=queries.records(context.db, queries.summary(context.db, id).id))


@router.get("/{id}/replicates/{number}", responses=documented(404, 410))
def get_replicate(context: WithContext, id: str, number: int) -> ReplicateDetail:
    """Also its data, its true values and the draws that were ranked."""
    return queries.replicate(context.db, id, number)


@router.post("/{id}/cancel", responses=_BY_ID)
def cancel_check(context: WithContext, id: str) -> Check:
    """Stops its fits and keeps its finished replicates. A check that has ended stays as it is."""
    lifecycle.cancel(context.db, queries.summary(context.db, id).id)
    return queries.check(context.db, id)


@router.delete("/{id}", status_code=204, responses=_BY_ID)
def delete_check(context: WithContext, id: str) -> None:
    """Stops its fits and removes all that is stored for it."""
    lifecycle.remove(context.db, queries.summary(context.db, id).id)
