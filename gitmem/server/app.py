"""The web application: every group of routes, behind the gate."""

from __future__ import annotations

import importlib.metadata
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from gitmem.errors import Code, GitmemError
from gitmem.model.paths import printable
from gitmem.server import dashboard, git_routes, rendering
from gitmem.server.compatible import aitne, minions, openclaw
from gitmem.server.gate import Gate
from gitmem.server.mcp_route import McpRoute
from gitmem.server.native import machine, memory, pages, recall, review, verbs, versions
from gitmem.server.replies import as_error
from gitmem.server.routing import Operation, add_operation
from gitmem.server.state import State

_NATIVE = (verbs, recall, pages, versions, memory, review, machine, rendering, git_routes)
OPERATIONS: list[Operation] = [
    operation for module in (*_NATIVE, minions, openclaw, aitne) for operation in module.routes
]

_MOST_FAULTS_NAMED = 3


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        return document


def make_app(state: State) -> FastAPI:
    app = _App(
        title="gitmem",
        summary="Memory for AI agents and their operators.",
        version=importlib.metadata.version("gitmem"),
        # FastAPI's own pages for these load their scripts from elsewhere.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        exception_handlers={RequestValidationError: _invalid, HTTPException: _unrouted},
    )
    app.state.gitmem = state
    app.add_middleware(Gate, state=state)
    for operation in state.operations:
        add_operation(app, operation, state.pools)
    app.router.routes.append(Route("/mcp", McpRoute(state.pools)))
    app.include_router(dashboard.router)
    return app


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    faults = "; ".join(map(_fault, error.errors()[:_MOST_FAULTS_NAMED]))
    hint = "GET /openapi.json describes each request"
    return as_error(GitmemError(Code.INVALID_ARGUMENT, faults, hint))


def _fault(fault: Mapping[str, Any]) -> str:
    """Never the value itself, which may be huge or a secret."""
    if fault["type"] == "json_invalid":
        return "the body is not valid JSON"
    place, *names = map(str, fault["loc"])
    if not names and place == "body":
        return "the body must be a JSON object"
    return f"{printable('.'.join(names))[:80]} in the {place}: {fault['msg'].lower()}"


async def _unrouted(request: Request, error: HTTPException) -> Response:
    if error.status_code == 400:
        hint = "send one JSON object, in UTF-8"
        return as_error(GitmemError(Code.INVALID_ARGUMENT, "the body cannot be read", hint))
    message = f"there is no route {request.method[:20]} {printable(request.scope['path'])[:200]}"
    return as_error(GitmemError(Code.NOT_FOUND, message, "GET /api/routes lists them"))
