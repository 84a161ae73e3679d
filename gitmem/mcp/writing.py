"""The tools that write."""

from __future__ import annotations

import contextlib
import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from gitmem.core.lookup import Lookup
from gitmem.core.session import Written
from gitmem.core.source_map import SHARED
from gitmem.features.lessons.commands import fold_early
from gitmem.features.lessons.signals import VIAS
from gitmem.features.pages.writing import NewPage
from gitmem.knowledge_base import KnowledgeBase
from gitmem.mcp import slugs
from gitmem.mcp.catalogue import STRICT_NAMES, tool
from gitmem.mcp.reading import Slug
from gitmem.model.fence import defuse
from gitmem.model.lessons import KINDS


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Words = Annotated[str, AfterValidator(_filled)]


class Page(BaseModel):
    model_config = STRICT_NAMES

    slug: Annotated[str, Field(description="Its path in the target, such as decisions/queue.")]
    content: Annotated[Words, Field(description="The whole page, in Markdown.")]
    summary: Annotated[str | None, Field(description="One line.")] = None
    supersedes: Annotated[
        str | list[str] | None, Field(description="Another page that this one makes obsolete.")
    ] = None


def _unpacked(value: Any) -> Any:
    """Models sometimes send a list as a string of JSON."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


@tool("changes")
def kb_memoize(
    kb: KnowledgeBase,
    pages: Annotated[list[Page], Field(min_length=1, max_length=20), BeforeValidator(_unpacked)],
    target: Annotated[
        Literal["mine", "shared"] | None,
        Field(description="By default your own source. Shared pages may need approval."),
    ] = None,
) -> str:
    """Store what should outlast this conversation: decisions, preferences, how things work. Use
    it whenever you are asked to remember. One subject a page; an existing slug is replaced."""
    source = {None: kb.default_source, "mine": slugs.own_source(kb), "shared": SHARED}[target]
    kb._session.refuse_guest("write")
    paths = [Lookup(kb._session, source).for_new(page.slug) for page in pages]
    new = [_new_page(kb, page, path) for page, path in zip(pages, paths, strict=True)]
    written = kb.memoize_all(new, source=source, replace=True)
    warnings = [] if written.proposal else _superseded(kb, paths)
    return " ".join([_outcome(written, "Stored", ", ".join(paths)), *warnings])


@tool("adds")
def kb_append(kb: KnowledgeBase, slug: Slug, content: Words) -> str:
    """Add lines to the end of a page, of the daily note memory/YYYY-MM-DD, or of journal/agent.
    Use it for logs and lists."""
    return _outcome(kb.append(slugs.locate(kb, slug), content), "Appended to")


@tool("changes")
def kb_delete_page(kb: KnowledgeBase, slug: Slug, reason: Words) -> str:
    """Delete a page that is wrong or unwanted. It stays in history."""
    return _outcome(kb.rm(slugs.locate(kb, slug), message=reason), "Deleted")


@tool("adds")
def kb_note(kb: KnowledgeBase, content: Words, title: str = "", project: str = "") -> str:
    """Share a finding, such as a gotcha or a convention, with the whole team through its inbox.
    It needs no approval."""
    return _outcome(kb.note(content, title=title or None, project=project or None), "Stored")


@tool("adds")
def kb_feedback(
    kb: KnowledgeBase,
    text: Annotated[Words, Field(description="The lesson, as one imperative sentence.")],
    kind: Annotated[str, Field(json_schema_extra={"enum": [*KINDS]})] = "",
    via: Annotated[str, Field(json_schema_extra={"enum": [*VIAS]})] = "explicit",
    everyone: Annotated[bool, Field(description="Propose it for all agents.")] = False,
) -> str:
    """Record how the user wants you to work, when they correct you or state a preference. It
    becomes a lesson in later prompts."""
    written = kb.lessons.signal(text, kind=kind or None, via=via, everyone=everyone)
    # Someone who has just corrected an agent expects the next conversation to know.
    is_folded = not written.proposal and fold_early(kb._session)
    fate = "in the lessons" if is_folded else "for the next `gitmem lessons fold`"
    return _outcome(written, "Stored", f"the feedback {fate}")


@tool("changes")
def kb_fact_set(
    kb: KnowledgeBase, namespace: str, subject: str, predicate: str, value: str, note: str = ""
) -> str:
    """Set one value that may change, such as infra, postgres, version, 16. It replaces the
    former value."""
    written = kb.fact.set(namespace, subject, predicate, value, note=note or None)
    return _outcome(written, "Stored", f"the fact in {written.path}")


def _new_page(kb: KnowledgeBase, page: Page, path: str) -> NewPage:
    named = [page.supersedes] if isinstance(page.supersedes, str) else page.supersedes or []
    # Writing a page again supersedes its former version anyway.
    older = [old for old in (slugs.locate(kb, name) for name in named if name) if old != path]
    keys = {"summary": page.summary, "supersedes": older}
    return NewPage(page.slug, page.content, {key: value for key, value in keys.items() if value})


def _superseded(kb: KnowledgeBase, paths: list[str]) -> list[str]:
    """Writing such a page again succeeds, and yet no search will find it."""
    cards = map(kb._session.corpus(only=paths).card, paths)
    return [
        defuse(f"But {card.path} is not recalled: {card.superseded_by} supersedes it. Read that.")
        for card in cards
        if card and card.superseded_by
    ]


def _outcome(written: Written, verb: str, what: str = "") -> str:
    what = defuse(what or written.path)
    if written.proposal:
        return (
            f"This change is not yet stored: {defuse(written.path)} needs its owner's approval. "
            f"Tell the user that it waits for `gitmem proposal approve {written.proposal}`."
        )
    if not written.changed:
        return f"Already stored: {what} with this content. Nothing changed."
    return f"{verb} {what} (commit {(written.commit or '')[:12]})."
