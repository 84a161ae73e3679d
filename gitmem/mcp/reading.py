"""The tools that read. Whatever an author wrote, a title or a path too, stands inside a fence."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.mcp.catalogue import Scoped, tool
from gitmem.model.fence import defuse, fence
from gitmem.model.paths import cut_bytes, is_page
from gitmem.model.text import one_line

if TYPE_CHECKING:
    from gitmem.features.facts import Fact
    from gitmem.features.pages.reading import Document
    from gitmem.features.sources import Source
    from gitmem.recall.corpus import Card
    from gitmem.recall.search import Hit
    from gitmem.recall.think import Citation

Slug = Annotated[str, Field(description="A full path, or a slug that you gave.")]
When = Annotated[str, Field(description="As it was at a commit, a date or '3 days ago'.")]

# So far below the fence's own limit that defusing never makes it cut more.
_REPLY_BYTES = 48_000
_LINE_BYTES = 1500


@tool("reads")
def kb_search(
    kb: KnowledgeBase, query: str, limit: Annotated[int, Field(ge=1, le=100)] = 10, at: When = ""
) -> Scoped:
    """Search memory by keywords or a question. Use it before you say that you do not know."""
    found = kb.search(query, limit=limit, at=at or None)
    hits = [
        fence("memory", hit.path, f"{number}. {_row(_entry(hit), _place(hit))}\n{hit.snippet}")
        for number, hit in enumerate(found.hits, 1)
    ]
    heading = f"Found {len(hits)}" if hits else "Nothing found"
    reply = _reply(defuse(f"{heading}; {found.searched}."), *hits, notices=found.notices)
    return Scoped(reply, kb.project)


@tool("reads")
def kb_think(kb: KnowledgeBase, question: str) -> Scoped:
    """Get the passages that answer a question, with citations. Use it when the answer may be
    spread over several pages."""
    thought = kb.think(question)
    parts = [fence("answer", "kb_think", thought.answer)] if thought.answer else []
    if thought.citations:
        parts += ["Citations:", *map(_citation, thought.citations)]
    if thought.search_fallback:
        parts += ["Strong hits that the answer left out:", *map(_citation, thought.search_fallback)]
    reply = _reply(*parts, notices=thought.notices)
    return Scoped(reply, kb.project)


@tool("reads")
def kb_get_page(
    kb: KnowledgeBase,
    slug: Slug,
    at: When = "",
    offset: Annotated[int, Field(ge=0, description="Where to go on in a long page.")] = 0,
) -> str:
    """Read one page. Use it when a snippet is not enough, and before you rewrite a page."""
    path, *others = Internal(kb).slugs.matches(slug, at) or [slug]
    page = kb.get(path, at=at or None)
    part = cut_bytes(page.text[offset:], _REPLY_BYTES)
    if offset + len(part) < len(page.text):
        part = part[: part.rfind("\n") + 1] or part
    end, notices = offset + len(part), [f"That name also fits {other}." for other in others]
    if end < len(page.text):
        notices.append(f"The page has {len(page.text):,} characters; go on with offset={end}.")
    return _reply(defuse(_standing(page)), fence("memory", page.path, part), notices=notices)


@tool("reads")
def kb_list_pages(
    kb: KnowledgeBase,
    type: str = "",
    tag: str = "",
    folder: str = "",
    limit: Annotated[int, Field(ge=1, le=500)] = 50,
) -> Scoped:
    """List pages, by their `type`, a tag or a folder. Use it to browse, not to find a subject."""
    listed = kb.ls(folder, tags=tag or None, where={"type": type} if type else None, limit=limit)
    reply = _listing("pages", map(_entry, listed.pages), listed.total)
    return Scoped(reply, kb.project)


@tool("reads")
def kb_graph(kb: KnowledgeBase, slug: Slug) -> str:
    """List a page's links and backlinks. Use it to find related pages."""
    graph = kb.graph(Internal(kb).slugs.locate(slug))
    links, backlinks = (
        [f"{path} | {graph.titles.get(path, '')}" for path in paths]
        for paths in (graph.links, graph.backlinks)
    )
    broken = _listing("unresolved links", graph.unresolved) if graph.unresolved else ""
    return _reply(_listing("links", links), _listing("backlinks", backlinks), broken)


@tool("reads")
def list_kbs(kb: KnowledgeBase) -> str:
    """List the sources and mounted wikis that you can read, and say which is yours."""
    rows = map(_source, kb.source.ls().sources)
    is_guest = kb.actor == "guest"
    home = "You cannot write." if is_guest else f"Your pages go to {kb.default_source}."
    return _reply(f"You are {kb.actor}. {home}", _listing("sources", rows))


@tool("reads")
def search_kbs(kb: KnowledgeBase, query: str, limit: Annotated[int, Field(ge=1)] = 5) -> str:
    """Find which source or wiki is about a subject, by its tags, name and description."""
    found = Internal(kb).search_sources(query, limit)
    if not found:
        return "No source is described by those words. kb_search looks in the pages themselves."
    return _listing("sources", map(_source, found))


@tool("reads")
def kb_context(kb: KnowledgeBase, task: str = "", project: str = "") -> Scoped:
    """Get the pinned context, lessons and pages that bear on a task. Use it as you start one."""
    block = kb.context(task, project=project)
    reply = _reply(block.context or "Memory holds nothing for this task.", notices=block.notices)
    return Scoped(reply, project or kb.project)


@tool("reads")
def kb_history(
    kb: KnowledgeBase, slug: Slug, limit: Annotated[int, Field(ge=1, le=200)] = 20
) -> str:
    """List who changed a page, when and why. Give a commit as `at` to read that version."""
    versions = Internal(kb).slugs.history(slug, limit + 1).versions
    rows = [
        _row(one.commit[:12], one.time, one.actor, one.action, one.path, one.message)
        for one in versions[:limit]
    ]
    more = ["There are older versions; raise the limit."] if versions[limit:] else []
    return _reply(_listing("versions", rows), notices=more)


@tool("reads")
def kb_fact_search(kb: KnowledgeBase, query: str = "", namespace: str = "") -> Scoped:
    """Look up facts by words, or list them. Use it for the current value of something."""
    facts = kb.fact.search(query, namespace) if query.strip() else kb.fact.ls(namespace)
    reply = _listing("facts", map(_fact, facts.facts))
    return Scoped(reply, kb.project)


def _entry(card: Card) -> str:
    title, summary = cut_bytes(card.title, 200), cut_bytes(card.summary, 300)
    project = card.project and f"project: {cut_bytes(card.project, 200)}"
    return _row(card.path, title, summary, card.updated or card.date, project, *_flags(card))


def _place(hit: Hit) -> str:
    """The page of a PDF."""
    return "" if is_page(hit.path) else hit.heading


def _standing(page: Document) -> str:
    current = f"now see {', '.join(page.current)}" if page.current else ""
    return _row(page.path, f"version {page.version[:12]}", *_flags(page), current)


def _flags(page: Card | Document) -> list[str]:
    flags = [f"trust: {page.trust}", *[page.status] * (page.status != "active")]
    return flags + ["contested"] * page.contested + ["in an unresolved conflict"] * page.conflict


def _citation(one: Citation) -> str:
    about = _row(one.path, one.title, f"trust: {one.trust}", "contested" * one.contested)
    return fence("memory", one.path, f"[{one.number}] {about}\n{one.quote}")


def _source(one: Source) -> str:
    place = one.folder and f"in {one.folder}/"
    return _row(one.name, one.kind, place, f"pages: {one.pages}", one.description, *one.tags)


def _fact(one: Fact) -> str:
    rivals = (f"contested by: {other}" for other in one.contested)
    claim = f"{one.predicate}: {one.value}"
    project = f"project: {one.project}" if one.project else ""
    return _row(one.namespace, one.subject, claim, one.note or "", project, *rivals)


def _row(*cells: str) -> str:
    return " | ".join(filter(None, cells))


def _listing(noun: str, rows: Iterable[str], total: int | None = None) -> str:
    """As many rows as fit in a reply, one to a line, and how many there are in all."""
    lines = [one_line(cut_bytes(row, _LINE_BYTES)) for row in rows]
    if not lines:
        return f"No {noun}."
    body = cut_bytes("".join(line + "\n" for line in lines), _REPLY_BYTES).rpartition("\n")[0]
    shown, total = body.count("\n") + 1, total or len(lines)
    count = f"{shown} of {total}" if shown < total else str(total)
    return f"{noun.capitalize()} ({count}):\n{fence('list', noun, body)}"


def _reply(*parts: str, notices: Sequence[str] = ()) -> str:
    return "\n\n".join(filter(None, [*parts, defuse("\n".join(notices))]))
