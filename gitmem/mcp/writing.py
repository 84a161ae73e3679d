"""The tools that write."""

from __future__ import annotations

import contextlib
import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from gitmem.features.lessons.signals import VIAS
from gitmem.features.pages.slugs import SlugPage
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.mcp.catalogue import STRICT_NAMES, Scoped, tool
from gitmem.mcp.outcomes import joined, listed, outcome, quoted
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
) -> Scoped:
    """Store whole pages under names of your choice: decisions, how things work. One subject a
    page; an existing slug is replaced."""
    stored = Internal(kb).slugs.memoize([_slug_page(page) for page in pages], target)
    warnings = [
        defuse(f"But {path} is not recalled: {successor} supersedes it. Read that.")
        for path, successor in stored.superseded.items()
    ]
    reply = " ".join([outcome(stored.written, "Stored", ", ".join(stored.paths)), *warnings])
    if stored.overwritten:
        names = defuse(", ".join(stored.overwritten))
        reply += f" It overwrote {names}; kb_history has the former text."
    alike = [listed(f"{path} resembles:", found) for path, found in stored.similar.items()]
    if any(alike):
        alike.append("To replace one, memoize again with it as `supersedes`; kb_forget a repeat.")
    return Scoped(joined(reply, *alike), stored.project)


@tool("adds")
def kb_append(kb: KnowledgeBase, slug: Slug, content: Words) -> Scoped:
    """Add lines to the end of a page, of the daily note memory/YYYY-MM-DD, or of journal/agent.
    Use it for logs and lists."""
    slugs = Internal(kb).slugs
    written = kb.append(slugs.locate(slug), content)
    return Scoped(outcome(written, "Appended to"), slugs.project_of(written.path))


@tool("changes")
def kb_delete_page(kb: KnowledgeBase, slug: Slug, reason: Words) -> Scoped:
    """Delete a page that is wrong or unwanted. It stays in history."""
    slugs = Internal(kb).slugs
    path = slugs.locate(slug)
    project = slugs.project_of(path) if slugs.matches(slug) else ""
    return Scoped(outcome(kb.rm(path, message=reason), "Deleted"), project)


@tool("adds")
def kb_note(kb: KnowledgeBase, content: Words, title: str = "", project: str = "") -> Scoped:
    """Share a finding, such as a gotcha or a convention, with the whole team through its inbox.
    It needs no approval."""
    reply = outcome(kb.note(content, title=title or None, project=project or None), "Stored")
    return Scoped(reply, project or kb.project)


@tool("adds")
def kb_feedback(
    kb: KnowledgeBase,
    text: Annotated[Words, Field(description="The lesson, as one imperative sentence.")],
    kind: Annotated[str, Field(json_schema_extra={"enum": [*KINDS]})] = "",
    via: Annotated[str, Field(json_schema_extra={"enum": [*VIAS]})] = "explicit",
    everyone: Annotated[bool, Field(description="Propose it for all agents.")] = False,
) -> Scoped:
    """Record how the user wants you to work, when they correct you or state a preference. It
    becomes a lesson in later prompts."""
    given = Internal(kb).give_feedback(text, kind=kind or None, via=via, everyone=everyone)
    fate = "in the lessons" if given.is_folded else "for the next `gitmem lessons fold`"
    reply = outcome(given.written, "Stored", f"the feedback {fate}")
    replaced = quoted("It replaces:", given.removed.replaced)
    pruned = quoted(
        "These lessons were pruned, as idle or to make room. Tell the user; a rule from "
        "kb_remember is never pruned.",
        given.removed.pruned,
    )
    return Scoped(joined(reply, replaced, pruned), kb.project)


@tool("changes")
def kb_fact_set(
    kb: KnowledgeBase, namespace: str, subject: str, predicate: str, value: str, note: str = ""
) -> Scoped:
    """Set one value that may change, such as infra, postgres, version, 16. It replaces the
    former value."""
    written = kb.fact.set(namespace, subject, predicate, value, note=note or None)
    reply = outcome(written, "Stored", f"the fact in {written.path}")
    return Scoped(reply, kb.project)


def _slug_page(page: Page) -> SlugPage:
    older = page.supersedes or []
    if isinstance(older, str):
        older = [older]
    return SlugPage(page.slug, page.content, page.summary, older)
