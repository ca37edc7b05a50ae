"""The pages for a browser. They load nothing from elsewhere, and work without scripts."""

from fastapi import APIRouter

from qoicheck_api.pages import checks, form, sign_in

router = APIRouter(include_in_schema=False)
for _pages in (sign_in, form, checks):
    router.include_router(_pages.router)
