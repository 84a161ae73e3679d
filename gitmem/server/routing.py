"""How a route is declared: a blocking function of the caller's base, run in a pool of threads."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, FastAPI, Query, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import Response

from gitmem.core.callers import Role
from gitmem.core.session import Written
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.text import to_utf8
from gitmem.server.replies import Error, NotYetStored, ProposedError, as_json, stored
from gitmem.server.schemas import described
from gitmem.server.thread_pools import Pool, ThreadPools

Handler = TypeVar("Handler", bound=Callable[..., Any])
Who = tuple[Role, ...]
Count = Annotated[int, Query(le=10**9)]
Words = Annotated[list[str], Field(default_factory=list)]

OPERATORS: Who = (Role.OPERATOR,)
PEOPLE: Who = (*OPERATORS, Role.MEMBER)
INSIDERS: Who = (*PEOPLE, Role.AGENT)
ANYONE: Who = (*INSIDERS, Role.GUEST)

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": described(Error), "description": text}
    for status, text in (("4XX", "Refused"), (503, "Not possible now"))
}


class Body(BaseModel):
    """A native request. A misspelt key is refused, as ignoring it could change what is written."""

    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    group: str
    who: Who
    """The roles that may ask; none if it needs no token. The library decides what each gets."""
    handler: Callable[..., Any]
    pool: Pool
    status: int
    returns: Any
    """For a handler that makes its own `Response`: a result's type, or a media type."""
    extra: dict[str, Any] | None

    @property
    def pattern(self) -> str:
        return self.path.replace(":path}", "}")

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.handler) or "").partition("\n")[0]


class Routes:
    """A group of routes. A handler takes `kb`, then what FastAPI reads from the request."""

    def __init__(self, group: str, prefix: str = "/api") -> None:
        self._group = group
        self._prefix = prefix
        self._operations: list[Operation] = []
        self.get, self.post, self.put, self.patch, self.delete = map(
            self._declarer, ("GET", "POST", "PUT", "PATCH", "DELETE")
        )

    def __iter__(self) -> Iterator[Operation]:
        return iter(self._operations)

    def _declarer(self, method: str) -> Callable[..., Callable[[Handler], Handler]]:
        def declare(
            path: str,
            who: Who,
            *,
            pool: Pool = "read" if method == "GET" else "write",
            status: int = 200,
            returns: Any = None,
            extra: dict[str, Any] | None = None,
        ) -> Callable[[Handler], Handler]:
            def keep(handler: Handler) -> Handler:
                where = (method, self._prefix + path, self._group)
                self._operations.append(
                    Operation(*where, who, handler, pool, status, returns, extra)
                )
                return handler

            return keep

        return declare


def add_operation(app: FastAPI, operation: Operation, pools: ThreadPools) -> None:
    signature = inspect.signature(operation.handler, eval_str=True)
    returns, responses = operation.returns or signature.return_annotation, dict(_ERRORS)
    if isinstance(returns, str):
        responses[operation.status] = {"content": {returns: {"schema": {"type": "string"}}}}
    if operation.pool == "write" and operation.who != OPERATORS:
        responses[202] = {"model": described(NotYetStored), "description": "Not yet stored"}
    roles = {"x-roles": [*map(str, operation.who)]} if operation.who else {"security": []}
    app.add_api_route(
        operation.path,
        _endpoint(operation, signature, pools),
        methods=[operation.method],
        status_code=operation.status,
        response_model=None if isinstance(returns, str) else described(returns),
        responses=responses,
        tags=[operation.group],
        summary=operation.summary,
        description=inspect.getdoc(operation.handler),
        operation_id=f"{operation.group.lower()}_{operation.handler.__name__}",
        openapi_extra={**roles, **(operation.extra or {})},
        **({"response_class": Response} if isinstance(returns, str) else {}),  # type: ignore[arg-type]
    )


def admitted(request: Request, who: Who) -> KnowledgeBase:
    """The caller's base, if the caller has one of these roles."""
    kb: KnowledgeBase | None = request.scope["state"].get("kb")
    if kb is None:
        raise GitmemError(Code.UNAUTHORIZED, "this needs a token", "see `gitmem token --help`")
    if who != ANYONE and (role := Internal(kb).caller.role) not in who:
        message = f"the role {role} may not use this route"
        raise GitmemError(Code.FORBIDDEN, message, f"use a token for {' or '.join(who)}")
    return kb


def _endpoint(operation: Operation, signature: inspect.Signature, pools: ThreadPools) -> Any:
    def answer(values: dict[str, Any]) -> Response:
        if body := values.get("body"):
            # JSON can spell half a surrogate pair, which is no text.
            to_utf8(json.dumps(vars(body), ensure_ascii=False, default=vars), "the body")
        try:
            with os_errors():
                result = operation.handler(**values)
            result = stored(result) if isinstance(result, Written) else result
        except ProposedError as proposed:
            return as_json(proposed.reply, 202)
        return result if isinstance(result, Response) else as_json(result, operation.status)

    async def endpoint(**values: Any) -> Any:
        if inspect.iscoroutinefunction(operation.handler):
            return await operation.handler(**values)
        return await pools.run(operation.pool, lambda: answer(values))

    async def caller(request: Request) -> KnowledgeBase:
        return admitted(request, operation.who)

    parameters = [
        each.replace(annotation=Annotated[Any, Depends(caller)]) if each.name == "kb" else each
        for each in signature.parameters.values()
    ]
    vars(endpoint)["__signature__"] = inspect.Signature(parameters)
    return endpoint
