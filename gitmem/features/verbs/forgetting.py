"""`forget`: taking a page, note, fact or rule out of recall."""

from __future__ import annotations

from dataclasses import replace

from gitmem.checks.secrets import redact
from gitmem.core.arguments import PagePath
from gitmem.core.lookup import Lookup
from gitmem.core.retractions import FORGET
from gitmem.core.session import Session, Written, in_one_view
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features.history import Past
from gitmem.features.lessons.files import read_lessons
from gitmem.features.pages.plans import existing, plan_keys
from gitmem.features.similar import Similar
from gitmem.features.verbs.matching import Fit, candidates_for
from gitmem.features.verbs.remembering import FINDING_CHARS
from gitmem.features.verbs.replies import Forgotten, nothing_written
from gitmem.model import layout, projects, rules
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft
from gitmem.model.forgotten import PageEntry, entries_of, take_out
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import is_page, is_under
from gitmem.model.quoting import bounded, inline
from gitmem.model.text import decode

_MOST_LISTED = 20
_NO_WRITING = ("retract", "restore", FORGET, "mv")
"""Actions by which a person changes a page without becoming its author."""


@in_one_view
def forget(session: Session, what: PagePath, *, message: str = "") -> Forgotten:
    session.refuse_guest("forget")
    given = bounded(session.path(what), "the path or text to forget", FINDING_CHARS)
    if path := _page_named(session, given):
        return _forget_page(session, path, message)
    found = candidates_for(session, given)
    if not found:
        raise GitmemError(
            Code.NOT_FOUND,
            f"nothing in recall fits {inline(redact(given), 80)!r}; nothing was changed",
            "`gitmem search` finds its path",
        )
    shown = [one.shown for one in found[:_MOST_LISTED]]
    if len(found) > 1 or found[0].fit is Fit.LOOSE:
        return Forgotten(**vars(nothing_written(session, "")), matches=shown)
    if entry := found[0].entry:
        written = _forget_entry(session, shown[0].path, entry, message)
        return Forgotten(**vars(written), matches=shown)
    return _forget_page(session, shown[0].path, message)


def _page_named(session: Session, given: str) -> str | None:
    """The page, if the text is its path. A misspelt path is never taken for words to look for."""
    lookup = Lookup(session)
    if is_page(given) and " " not in given:
        return lookup.existing_page(given)
    try:
        found = lookup.find(given)
    except GitmemError:
        return None  # It cannot be a path, so it is text.
    return found if found and is_page(found) else None


def _forget_page(session: Session, path: str, message: str) -> Forgotten:
    corpus = session.corpus(only=[path])
    matches = []
    older: list[str] = []
    if (row := corpus.row(path)) is not None:
        # A filed entry speaks for the archived note that it was made of.
        row = int(corpus.life.entry[row])
        path = corpus.path(row)
        matches = [Similar.of_page(corpus, row)]
        older = corpus.card_at(row).supersedes
    prefix, inner = split(path)

    def plan(tree: Tree) -> ChangeSet:
        page = parse_page(inner, existing(tree, inner))
        change = plan_keys(tree, inner, FORGET, {"status": "retracted"}, message)
        return replace(change, needs_approval=not _may_forget(session, tree, path, page, None))

    written = session.write(plan, prefix, path=inner)
    cards = map(session.corpus(only=[path]).card, older if written.changed else [])
    revived = [card.path for card in cards if card and card.status == "active"]
    return Forgotten(**vars(written), matches=matches, revived=revived)


def _forget_entry(session: Session, path: str, entry: PageEntry, message: str) -> Written:
    def plan(tree: Tree) -> ChangeSet:
        page = parse_page(entry.path, existing(tree, entry.path))
        if entry not in entries_of(page):
            why = f"{path} has just changed; nothing was forgotten"
            raise GitmemError(Code.VERSION_MISMATCH, why, "try again", retryable=True)
        draft = Draft(tree)
        take_out(draft, entry, page.value("project"))
        change = draft.changes(FORGET, message or f"Forget: {inline(entry.text, 60)}")
        return replace(change, needs_approval=not _may_forget(session, tree, path, page, entry))

    return session.write(plan, split(path)[0], path=entry.forgotten_path)


def _may_forget(
    session: Session, tree: Tree, path: str, page: Page, entry: PageEntry | None
) -> bool:
    """An agent forgets only what agents wrote, in its own project. Who may write where is extra."""
    if not session.caller.is_agent:
        return True
    if session.project and not projects.applies(page.value("project"), session.project):
        return False
    if layout.trust_rank(layout.trust_of(page)) > layout.trust_rank("agent"):
        return False
    if rules.is_lessons(page.path):
        lessons = read_lessons(tree, rules.agent_of(page.path), page.value("project"))
        return bool(entry) and not any(
            lesson.by_person for lesson in lessons if entry and lesson.text == entry.text
        )
    if page.value("agent") or is_under(page.path, layout.AGENTS):
        return True
    return all(actor.startswith("agent:") for actor in _authors(session, path, entry))


def _authors(session: Session, path: str, entry: PageEntry | None) -> list[str]:
    """Who wrote a page, or one entry of it, by its history. What is not committed is a person's."""
    past = Past(session)
    versions = [version for version in past.of(path) if version.action not in _NO_WRITING]
    if not entry:
        return [version.actor for version in versions] or ["operator"]
    author = "operator"
    for version in versions:
        data = past.data(path, version.version) if version.version else b""
        if entry.lines.strip() not in decode(data).content:
            break
        author = version.actor
    return [author]
