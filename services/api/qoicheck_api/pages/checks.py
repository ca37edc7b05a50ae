"""The list of checks, and a check's page."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from qoicheck_api.auth import owned, readable
from qoicheck_api.context import WithContext
from qoicheck_api.html import page
from qoicheck_api.pages.guards import SmallForm, Visitor, go_to
from qoicheck_store import lifecycle, queries
from qoicheck_store.views import ListQuery

router = APIRouter()


@router.get("/")
def list_page(
    context: WithContext, request: Request, user: Visitor, query: Annotated[ListQuery, Query()]
) -> Response:
    listed = queries.page(context.db, user, query)
    return page(request, "list.html", {"page": listed, "query": query})


@router.get("/checks/{id}")
def check_page(context: WithContext, request: Request, user: Visitor, id: str) -> Response:
    check = queries.check(context.db, readable(context, user, id).id)
    records = queries.records(context.db, id) if check.ended and check.progress.failed else []
    unsound = [record for record in records if not record.is_sound]
    return page(request, "check.html", {"check": check, "unsound": unsound})


@router.post("/checks/{id}/{action}")
def change_check(
    context: WithContext,
    user: Visitor,
    _: SmallForm,
    id: str,
    action: Literal["cancel", "share", "unshare", "delete"],
) -> Response:
    check = owned(context, user, id)
    if action == "delete":
        lifecycle.remove(context.db, check.id)
        return go_to("/")
    if action == "cancel":
        lifecycle.cancel(context.db, check.id)
    else:
        lifecycle.share(context.db, check.id, shared=action == "share")
    return go_to(f"/checks/{check.id}")
