"""Signing in and out."""

import re

from fastapi import APIRouter, Request, Response

from qoicheck_api.auth import cookie_name, user_of
from qoicheck_api.context import Context, WithContext
from qoicheck_api.html import page
from qoicheck_api.pages.guards import SmallForm, go_to
from qoicheck_store import accounts

router = APIRouter()


@router.get("/sign-in")
def sign_in_page(
    context: WithContext, request: Request, next: str = "/", token: str = ""
) -> Response:
    return _sign_in(context, request, token, next) if token else _form_page(request, next)


@router.post("/sign-in")
def sign_in(context: WithContext, request: Request, form: SmallForm) -> Response:
    return _sign_in(context, request, str(form.get("token", "")), str(form.get("next", "")))


@router.post("/sign-out")
def sign_out(context: WithContext, request: Request, _: SmallForm) -> Response:
    accounts.close_session(context.db, request.cookies[cookie_name(request)])
    return go_to("/sign-in")


def _form_page(request: Request, next: str, *, wrong: bool = False) -> Response:
    """The sign-in form, with a cookie, since even this form needs one for its CSRF token."""
    cookie = request.cookies.setdefault(cookie_name(request), accounts.new_secret())
    asking = page(request, "sign_in.html", {"next": next, "wrong": wrong}, 401 if wrong else 200)
    return _with_cookie(asking, request, cookie)


def _sign_in(context: Context, request: Request, token: str, next: str) -> Response:
    if not user_of(context, token_hash := accounts.hashed(token.strip())):
        return _form_page(request, next, wrong=True)
    onward = go_to(next if re.fullmatch(r"(/\w+)+", next, re.ASCII) else "/")
    return _with_cookie(onward, request, accounts.open_session(context.db, token_hash))


def _with_cookie(response: Response, request: Request, value: str) -> Response:
    lasts, secure = accounts.SESSION_SECONDS, request.url.scheme == "https"
    response.set_cookie(cookie_name(request), value, lasts, httponly=True, secure=secure)
    return response
