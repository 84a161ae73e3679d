"""The base and its server: health, sync, sources, settings and tokens.

Nothing here sets a command, a URL or a folder for this machine to run or read. A stolen token must
not become a shell, so those stay on the command line.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.responses import Response

from gitmem.errors import Code, GitmemError
from gitmem.features.check.validation import Checked
from gitmem.features.doctor.findings import Diagnosis
from gitmem.features.erasing import Erased
from gitmem.features.people import Departure, PersonList
from gitmem.features.settings import Setting
from gitmem.features.sources import Source, SourceList
from gitmem.features.status import Status
from gitmem.features.sync import Committed, Synced
from gitmem.features.tokens import NewToken, Token, TokenList
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.metrics import MEDIA_TYPE
from gitmem.server.replies import as_json
from gitmem.server.routing import ANYONE, INSIDERS, OPERATORS, Body, Routes, Words, admitted
from gitmem.server.state import Server

routes = Routes("Base", "")


class ToErase(Body):
    paths: tuple[str, ...] = ()
    text: str | None = None
    message: str = ""
    dry_run: bool = False
    yes: bool = False


class SyncOptions(Body):
    join: bool = False
    adopt: bool = False
    republish: bool = False
    squash: bool = False


class Checkup(Body):
    thorough: bool = False
    offline: bool = False


class NamedSource(Body):
    name: str
    path: str | None = None
    owner: str | None = None
    approval: bool | None = None
    description: str | None = None
    tags: Words


class SettingValue(Body):
    value: bool | int | float | str | list[str] | dict[str, Any]
    local: bool = False
    if_value: bool | int | float | str | list[str] | dict[str, Any] | None = None


class TokenRequest(Body):
    name: str
    role: Literal["operator", "member", "agent", "guest"]
    users: Words
    identity: str | None = None
    person: str | None = None
    git: bool = False
    expires: str | None = None


@dataclass(frozen=True)
class Alive:
    ok: bool


@dataclass(frozen=True)
class Me:
    actor: str
    role: str
    name: str
    user: str | None
    """The person with whom it is in private."""
    default_source: str
    auth: bool
    base: str
    """The name of the base's folder."""
    version: str


@dataclass(frozen=True)
class SettingList:
    settings: list[Setting]


_SYNC = {
    "requestBody": {"content": {"application/json": {"schema": SyncOptions.model_json_schema()}}},
    "responses": {"202": {"description": "The webhook was taken, and a sync follows"}},
}


@routes.get("/healthz", (), returns=Alive)
async def healthz() -> Response:
    """Whether the server is up."""
    return as_json(Alive(True))


@routes.get("/metrics", INSIDERS, returns="text/plain")
def metrics(kb: KnowledgeBase, server: Server) -> Response:
    """Figures for Prometheus."""
    return Response(server.metrics.render(kb.status(), Internal(kb).now()), media_type=MEDIA_TYPE)


@routes.get("/api/me", ANYONE)
def me(kb: KnowledgeBase, server: Server, request: Request) -> Me:
    """Who the caller is."""
    caller = Internal(kb).caller
    return Me(
        actor=caller.actor,
        role=caller.role,
        name=caller.name,
        user=caller.user if caller.in_private else None,
        default_source=kb.default_source,
        auth=not server.auth.is_open,
        base=kb.root.name,
        version=request.app.version,
    )


@routes.get("/api/status", INSIDERS)
def status(kb: KnowledgeBase) -> Status:
    """Health at a glance."""
    return kb.status()


@routes.post("/api/sync", INSIDERS, pool="slow", returns=Synced, extra=_SYNC)
async def sync(request: Request, server: Server) -> Response:
    """Sync now. Also a git host's webhook, signed in `X-Hub-Signature-256`."""
    if request.scope["state"].get("is_webhook"):
        # A git host waits a few seconds at most, and must not be told what the base holds.
        server.sync_soon()
        return as_json(Alive(True), 202)
    kb = admitted(request, INSIDERS)
    try:
        options = SyncOptions.model_validate_json(await request.body() or b"{}")
    except ValidationError as error:
        faults = [{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]
        raise RequestValidationError(faults) from None
    return as_json(await server.pools.run("slow", lambda: kb.sync(**dict(options))))


@routes.post("/api/erase", INSIDERS, pool="slow")
def erase(kb: KnowledgeBase, body: ToErase) -> Erased:
    """Destroy pages or a text in all of history. It needs `yes`, or `dry_run` to only look."""
    return kb.erase(**dict(body))


@routes.post("/api/commit", INSIDERS)
def commit(kb: KnowledgeBase) -> Committed:
    """Take in hand edits now."""
    return kb.commit()


@routes.get("/api/check", OPERATORS, pool="slow")
def check(kb: KnowledgeBase, path: Annotated[list[str] | None, Query()] = None) -> Checked:
    """Validate some pages, or all."""
    return kb.check(path or ())


@routes.post("/api/doctor", OPERATORS, pool="slow")
def doctor(kb: KnowledgeBase, body: Checkup | None = None) -> Diagnosis:
    """Diagnose, and repair what is safe to."""
    return kb.doctor(**dict(body or {}))


@routes.get("/api/sources", ANYONE)
def sources(kb: KnowledgeBase) -> SourceList:
    """The sources that the caller may read."""
    return kb.source.ls()


@routes.post("/api/sources", OPERATORS)
def add_source(kb: KnowledgeBase, body: NamedSource) -> Source:
    """Make a folder of the base a named source, or change one."""
    return kb.source.add(**dict(body))


@routes.delete("/api/sources/{name}", OPERATORS)
def rm_source(kb: KnowledgeBase, name: str) -> SourceList:
    """Forget a named source, or take a mount away."""
    return kb.source.rm(name)


@routes.get("/api/settings", OPERATORS)
def settings(kb: KnowledgeBase) -> SettingList:
    """Every setting, with its value and where that comes from."""
    return SettingList(kb.settings())


@routes.get("/api/settings/{key}", OPERATORS)
def setting(kb: KnowledgeBase, key: str) -> Setting:
    """One setting."""
    return kb.config(key)


@routes.put("/api/settings/{key}", OPERATORS)
def set_setting(kb: KnowledgeBase, key: str, body: SettingValue) -> Setting:
    """Change a setting, unless it names a command, a URL or a folder."""
    return kb.config(_changeable(kb, key), body.value, local=body.local, if_value=body.if_value)


@routes.delete("/api/settings/{key}", OPERATORS)
def unset_setting(kb: KnowledgeBase, key: str, local: bool = False) -> Setting:
    """Put a setting back to its default."""
    return kb.config(_changeable(kb, key), local=local, unset=True)


@routes.get("/api/tokens", OPERATORS)
def tokens(kb: KnowledgeBase) -> TokenList:
    """The tokens, without their secrets."""
    return kb.token.ls()


@routes.post("/api/tokens", OPERATORS)
def create_token(kb: KnowledgeBase, body: TokenRequest) -> NewToken:
    """Make a token."""
    return kb.token.create(**dict(body))


@routes.delete("/api/tokens/{name}", OPERATORS)
def revoke_token(kb: KnowledgeBase, name: str) -> Token:
    """Revoke a token."""
    return kb.token.revoke(name)


def _changeable(kb: KnowledgeBase, key: str) -> str:
    # `sources` holds the URLs of mounts.
    if kb.config(key).machine or key == "sources":
        hint = f"run `gitmem config {key} VALUE` on the server's machine"
        raise GitmemError(Code.FORBIDDEN, f"{key} cannot be changed over HTTP", hint)
    return key


@routes.get("/api/people", OPERATORS)
def people(kb: KnowledgeBase) -> PersonList:
    """Everyone who has a token, a source or rights here."""
    return kb.person.ls()


@routes.delete("/api/people/{name}", OPERATORS)
def remove_person(
    kb: KnowledgeBase,
    name: str,
    to: str | None = None,
    delete_private: bool = False,
    dry_run: bool = False,
) -> Departure:
    """Revoke a person's access, and hand over what they own."""
    return kb.person.rm(name, to=to, delete_private=delete_private, dry_run=dry_run)
