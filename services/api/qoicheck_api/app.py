"""Wires the routes to the database and to the workers."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager
from importlib.metadata import version
from typing import Any

import yaml
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from qoicheck_api import monitoring, pages
from qoicheck_api.context import Context
from qoicheck_api.html import guarding
from qoicheck_api.problems import ProblemDocument, handle_errors
from qoicheck_api.routes import router
from qoicheck_core.definition.json_schema import definition_schema


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        problem = ProblemDocument.model_json_schema(ref_template="#/components/schemas/{model}")
        problem.pop("$defs")  # `Problem` is there already, as a check's error.
        document["components"]["schemas"]["ProblemDocument"] = problem
        return document


def create_app(open_context: Callable[[], AbstractContextManager[Context]]) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Context]]:
        with open_context() as context:
            yield {"context": context}

    app = _Api(
        title="qoicheck",
        version=version("qoicheck"),
        lifespan=lifespan,
        separate_input_output_schemas=False,
        docs_url=None,  # FastAPI's pages load their scripts from another site.
        redoc_url=None,
    )
    handle_errors(app)
    app.include_router(router)
    app.include_router(monitoring.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(packages=[("qoicheck_api", "static")]))
    app.get("/schema.json", operation_id="definition_schema")(definition_schema)
    app.add_middleware(guarding)
    app.add_middleware(monitoring.recording)
    return app


def openapi_yaml() -> str:
    """The text of `openapi.yaml`."""

    def never() -> AbstractContextManager[Context]:
        raise AssertionError("describing the API does not start it")

    return yaml.safe_dump(create_app(never).openapi(), sort_keys=False, width=100)
