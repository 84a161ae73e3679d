"""What waits for a person: the review, proposals, conflicts and holds."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from gitmem.core.session import Written
from gitmem.features.conflicts import ConflictListing
from gitmem.features.holds import Settled
from gitmem.features.proposals import ProposalList
from gitmem.features.review.items import Review
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.routing import ANYONE, INSIDERS, OPERATORS, PEOPLE, Body, Count, Routes

routes = Routes("Review")


class Rejection(Body):
    message: str = ""


class Resolution(Body):
    path: str
    keep: Literal["current", "copy", "both"] | None = None
    text: str | None = None
    if_version: str | None = None


class Hold(Body):
    path: str | None = None
    if_paths: list[str] | None = None


class Allowance(Body):
    fingerprint: str


class Settlement(Body):
    id: str
    action: str
    versions: dict[str, str] = Field(default_factory=dict)


@routes.get("/review", PEOPLE, pool="slow")
def review(kb: KnowledgeBase, limit: Count = 200) -> Review:
    """What needs a person, each item with the ways to settle it."""
    return kb.review(limit=limit)


@routes.post("/review", PEOPLE)
def settle(kb: KnowledgeBase, body: Settlement) -> Written:
    """Settle an item in one of its ways, unless its pages have changed since."""
    return kb.settle(**dict(body))


@routes.get("/proposals", INSIDERS)
def proposals(kb: KnowledgeBase) -> ProposalList:
    """The writes that wait for this caller, and its own."""
    return kb.proposal.ls()


@routes.post("/proposals/{id}/approve", PEOPLE)
def approve(kb: KnowledgeBase, id: str) -> Written:
    """Store a proposal exactly as it was shown."""
    return kb.proposal.approve(id)


@routes.post("/proposals/{id}/reject", INSIDERS)
def reject(kb: KnowledgeBase, id: str, body: Rejection | None = None) -> Written:
    """Reject a proposal, or withdraw one's own."""
    return kb.proposal.reject(id, **dict(body or {}))


@routes.get("/conflicts", ANYONE)
def conflicts(kb: KnowledgeBase, path: str | None = None, details: bool = True) -> ConflictListing:
    """The conflict copies, each with both versions."""
    return kb.conflicts(path, details=details)


@routes.post("/resolve", INSIDERS)
def resolve(kb: KnowledgeBase, body: Resolution) -> Written:
    """Settle a conflict."""
    return kb.resolve(**dict(body))


@routes.post("/holds/confirm", OPERATORS, pool="slow")
def confirm_hold(kb: KnowledgeBase, body: Hold | None = None) -> Settled:
    """Let a mass deletion through, or accept a flagged page."""
    return kb.hold.confirm(**dict(body or {}))


@routes.post("/holds/restore", OPERATORS, pool="slow")
def restore_hold(kb: KnowledgeBase, body: Hold | None = None) -> Settled:
    """Undo a mass deletion, or a stale save."""
    return kb.hold.restore(**dict(body or {}))


@routes.post("/secrets/allow", OPERATORS)
def allow_secret(kb: KnowledgeBase, body: Allowance) -> Written:
    """Let through one match that is no secret."""
    return kb.secrets.allow(body.fingerprint)
