"""The bearer token. It is needed on loopback too, since lab machines are shared."""

import os
import secrets
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from qoicheck_api.context import WithContext
from qoicheck_core.home import home

_Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def load_token() -> tuple[str, Path | None]:
    """`QOICHECK_TOKEN`, or else one that is made once. Also gives the file that keeps that."""
    if token := os.environ.get("QOICHECK_TOKEN", "").strip():
        return token, None
    path = home() / "token"
    path.touch(mode=0o600)
    if not (token := path.read_text().strip()):
        path.write_text(token := secrets.token_urlsafe(32))
    return token, path


async def require_token(context: WithContext, credentials: _Credentials) -> None:
    given = credentials.credentials if credentials else ""
    if not secrets.compare_digest(given.encode(), context.token.encode()):
        detail = "The token is wrong." if given else "Send `Authorization: Bearer TOKEN`."
        raise HTTPException(401, detail, headers={"WWW-Authenticate": "Bearer"})
