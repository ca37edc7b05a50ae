"""Who is asking, and which checks they may see.

A token is needed on loopback too, since lab machines are shared.
"""

import os
import secrets
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.concurrency import run_in_threadpool

from qoicheck_api.context import Context, WithContext
from qoicheck_core.base.errors import BadSetting
from qoicheck_core.base.home import home
from qoicheck_store import accounts, queries
from qoicheck_store.tables import DEFAULT_USER
from qoicheck_store.views import CheckSummary

_Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def load_token() -> tuple[str, Path | None]:
    """The first token: `QOICHECK_TOKEN`, or else one that is made once, with its file."""
    if token := os.environ.get("QOICHECK_TOKEN", "").strip():
        if token.startswith(accounts.USERS_PREFIX):
            raise BadSetting("QOICHECK_TOKEN is a user's token. Unset it to start a server.")
        return token, None
    path = home() / "token"
    path.touch(mode=0o600)
    if not (token := path.read_text().strip()):
        path.write_text(token := accounts.new_secret())
    return token, path


def user_of(context: Context, token_hash: str | None) -> str | None:
    """The user who has the token with this hash, if any."""
    if token_hash and secrets.compare_digest(token_hash, context.first_token_hash):
        return DEFAULT_USER
    return token_hash and accounts.user_of(context.db, token_hash)


def cookie_name(request: Request) -> str:
    """The session cookie's name. It has the port, as browsers share cookies between ports."""
    return f"qoicheck-{request.scope['server'][1]}"


def form_token(request: Request) -> str:
    """The CSRF token that a form must carry. No other site can read it, or its cookie."""
    cookie = request.cookies.get(cookie_name(request))
    return accounts.hashed(f"form {cookie}") if cookie else ""


def session_user(context: Context, request: Request) -> str | None:
    session = request.cookies.get(cookie_name(request))
    return session and user_of(context, accounts.token_behind(context.db, session))


def admit(context: Context, request: Request, user: str) -> str:
    """Counts the request against the user's rate, and gives the user back."""
    request.state.user = user
    context.rates.count(user)
    return user


async def _user(context: WithContext, request: Request, credentials: _Credentials) -> str:
    """The user behind the request. A session only reads here, so no other site can act by it."""
    user = None
    if credentials:
        user = await run_in_threadpool(user_of, context, accounts.hashed(credentials.credentials))
    elif request.method == "GET":
        user = await run_in_threadpool(session_user, context, request)
    if not user:
        wrong = "The token is wrong, or was revoked."
        detail = wrong if credentials else "Send `Authorization: Bearer TOKEN`."
        raise HTTPException(401, detail, headers={"WWW-Authenticate": "Bearer"})
    return admit(context, request, user)


User = Annotated[str, Depends(_user)]


def readable(context: WithContext, user: User, id: str) -> CheckSummary:
    """The check, if the user may read it."""
    return queries.seen_by(context.db, user, id)


def owned(context: WithContext, user: User, id: str) -> CheckSummary:
    """The check, if the user may change it."""
    if (check := readable(context, user, id)).owner != user:
        raise HTTPException(403, f"Only its owner, {check.owner}, may change this check.")
    return check


Readable = Annotated[CheckSummary, Depends(readable)]
Owned = Annotated[CheckSummary, Depends(owned)]
