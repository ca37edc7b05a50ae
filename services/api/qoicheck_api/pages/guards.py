"""What guards the pages: each needs a session, and each form its CSRF token."""

import secrets
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from qoicheck_api.auth import admit, form_token, session_user
from qoicheck_api.context import WithContext
from qoicheck_api.submission import size_limited

_SMALL_BYTES = 2**14


def go_to(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


async def _visitor(context: WithContext, request: Request) -> str:
    """The signed-in user. A link with a `token` signs in, even over another session."""
    token = request.query_params.get("token")
    if not token and (user := await run_in_threadpool(session_user, context, request)):
        return admit(context, request, user)
    if request.method != "GET":  # The browser's Back button then still has what was typed.
        raise HTTPException(401, "You are signed out. Sign in on another tab, and go back.")
    query = urlencode({"next": request.url.path, **({"token": token} if token else {})})
    raise HTTPException(303, "Sign in first.", {"Location": f"/sign-in?{query}"})


def require_form_token(request: Request, form: FormData) -> None:
    given, expected = str(form.get("csrf", "")), form_token(request)
    if not expected or not secrets.compare_digest(given.encode(), expected.encode()):
        raise HTTPException(403, "This form is out of date, or from another site. Load it again.")


async def _small_form(request: Request) -> FormData:
    form = await size_limited(request, _SMALL_BYTES).form(max_files=0)
    require_form_token(request, form)
    return form


Visitor = Annotated[str, Depends(_visitor)]
SmallForm = Annotated[FormData, Depends(_small_form)]
