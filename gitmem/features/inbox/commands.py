"""`kb.inbox`: notes that wait to be filed, and filing them."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from gitmem.config.memory import InboxSettings
from gitmem.core.arguments import Names, PagePath, names
from gitmem.core.callers import checked_name
from gitmem.core.lookup import Lookup
from gitmem.core.readable import ReadableTree, readable_trees
from gitmem.core.session import Feature, Session, Written, in_one_view
from gitmem.core.shown import require_listed
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError
from gitmem.features.inbox.categories import CATEGORIES, category_named, category_of
from gitmem.features.inbox.consolidation import FiledNote, plan_persist, plan_promote
from gitmem.features.inbox.filing import first_paragraph
from gitmem.features.inbox.jobs import run_consolidation, run_sweep
from gitmem.features.inbox.notes import Note, plan_note, plan_pin, read_inbox, read_note
from gitmem.features.inbox.sweep import SweptPage
from gitmem.features.job_run import JobRunner, own_stores, with_full_paths
from gitmem.features.pages.plans import require_version
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.draft import page_paths
from gitmem.model.paths import is_under, name_of, nfc, page_path, slug_of
from gitmem.model.problems import Problem
from gitmem.model.quoting import inline


@dataclass(frozen=True)
class InboxNote:
    path: str
    name: str
    title: str
    agent: str
    date: str | None
    project: str | None
    category: str
    """Where consolidation would file it."""
    pinned: bool
    preview: str
    version: str = ""


@dataclass(frozen=True)
class InboxListing:
    notes: list[InboxNote]
    eligible: int
    threshold: int
    problems: list[Problem]
    """The files that stay in the inbox until they are mended."""


@dataclass(frozen=True)
class Consolidated:
    commit: str | None
    changed: bool
    filed: list[FiledNote]
    waiting: int
    """Eligible notes that stay, as they are fewer than the threshold."""
    threshold: int
    problems: list[Problem]
    model_error: str | None
    """Why the model was not used, where one is set and the plain path ran."""
    unmended: list[str] = field(default_factory=list)
    """The pages whose links to a filed note could not be updated, such as the journal."""


@dataclass(frozen=True)
class Curated:
    """One note that was persisted or promoted."""

    path: str
    """The page that holds its text now."""
    title: str
    category: str | None
    archived: str
    commit: str | None
    unmended: list[str] = field(default_factory=list)
    """The pages whose links to the note could not be updated."""


@dataclass(frozen=True)
class Swept:
    commit: str | None
    changed: bool
    dry_run: bool
    swept: list[SweptPage]
    model_error: str | None


class Inbox(Feature):
    """A note is named by its path, its file name, or words of that name that no other has."""

    def ls(self) -> InboxListing:
        """The waiting notes, oldest first."""
        settings = self._session.settings
        listed = []
        problems = []
        for tree in readable_trees(self._session):
            notes, faults = read_inbox(tree, settings)
            listed += [_listed(note, tree.full(note.page.path)) for note in notes]
            problems += [replace(fault, path=tree.full(fault.path)) for fault in faults]
        eligible = sum(not note.pinned for note in listed)
        return InboxListing(listed, eligible, settings.of(InboxSettings).threshold, problems)

    __call__ = ls

    def pin(self, name: PagePath) -> Written:
        """Keep a note in the inbox."""
        return self._set_pinned(name, pinned=True)

    def unpin(self, name: PagePath) -> Written:
        """Let a pinned note be consolidated again."""
        return self._set_pinned(name, pinned=False)

    def persist(self, name: PagePath, *, if_version: str | None = None) -> Curated:
        """Copy a note, whole, into `notes.md`, and archive it."""
        settings = self._session.settings
        return self._curate(name, if_version, lambda tree, note: plan_persist(tree, note, settings))

    def promote(self, name: PagePath, category: str, *, if_version: str | None = None) -> Curated:
        """File a note, whole, under `knowledge/<category>/`, and archive it."""
        folder = category_named(category)
        settings = self._session.settings
        if not folder or any(sign in category for sign in "/\\."):
            message = f"{inline(category, 40)!r} cannot be a category; nothing was written"
            hint = f"use {', '.join(CATEGORIES)}, or a plain name of your own"
            raise GitmemError(Code.INVALID_ARGUMENT, message, hint)
        return self._curate(
            name, if_version, lambda tree, note: plan_promote(tree, note, folder, settings)
        )

    def _set_pinned(self, name: PagePath, *, pinned: bool) -> Written:
        store, path = self._find(name)

        def plan(tree: Tree) -> ChangeSet:
            self._session.require_operator("curate the inbox")
            return plan_pin(read_note(tree, path, self._session.settings), pinned)

        return self._session.write(plan, store.prefix, path=path)

    def _curate(
        self,
        name: PagePath,
        if_version: str | None,
        file: Callable[[Tree, Note], tuple[ChangeSet, FiledNote]],
    ) -> Curated:
        session = self._session
        store, path = self._find(name)
        dating = JobRunner(session, store).date_of

        def plan(tree: Tree) -> tuple[ChangeSet, FiledNote]:
            session.require_operator("curate the inbox")
            require_version(path, tree.read(path), if_version)
            return file(tree, read_note(tree, path, session.settings, dating))

        written, report = session.write_reporting(plan, store.prefix)
        filed = _filed_in(store, report)
        commit = written.commit if written.changed else None
        return Curated(
            filed.entry or "", filed.title, filed.category, filed.archived, commit, written.unmended
        )

    def _find(self, given: PagePath) -> tuple[Store, str]:
        name = self._session.path(given)
        notes = {
            nfc(slug_of(store.full(path))): (store, path)
            for store in own_stores(self._session, "curate the inbox")
            for path in page_paths(self._session.tree(store.prefix), layout.INBOX)
        }
        found = [slug for slug in notes if nfc(slug_of(name)) in (slug, name_of(slug))]
        found = found or [slug for slug in notes if f"-{nfc(name)}-" in f"-{name_of(slug)}-"]
        if len(found) == 1:
            return notes[found[0]]
        if found:
            message = f"{len(found)} notes match {inline(name)!r}; nothing was written"
            raise GitmemError(Code.INVALID_ARGUMENT, message, f"give one path, such as {found[0]}")
        message = f"there is no note {inline(name)!r} in the inbox; nothing was written"
        raise GitmemError(Code.NOT_FOUND, message, "`gitmem inbox` lists them")


@in_one_view
def add_note(
    session: Session,
    text: str,
    *,
    title: str | None,
    project: str | None,
    category: str | None,
    tags: Names,
    supersedes: PagePath | None,
    author: str | None,
) -> Written:
    session.refuse_guest("write a note")
    project = project or session.project
    options = {"title": title, "project": project, "category": category, "tags": names(tags)}
    if supersedes:
        options["supersedes"] = _corrected(session, session.path(supersedes))
    caller = session.caller
    own = caller.name or caller.role.value
    name = own
    if author and not caller.is_agent:
        name = checked_name(author, "the author")
    # A note that a person relays in another's name is not that person's word.
    trust = "human" if name == own and not caller.is_agent else "agent"
    change = plan_note(text, options, name, trust, session.now(), nonce=uuid.uuid4().hex)
    return session.write(lambda _: change, caller.home, path=next(iter(change.files)))


def consolidate(
    session: Session, force: bool, if_paths: Collection[str] | None = None
) -> Consolidated:
    stores = own_stores(session, "consolidate the inbox")
    if if_paths is not None and len(stores) > 1:
        # So that no repository is filed before another refuses.
        notes = Inbox(session).ls().notes
        require_listed((note.path for note in notes if not note.pinned), if_paths)
    commit = None
    error = None
    waiting = 0
    filed = []
    problems = []
    unmended: list[str] = []
    for store in stores:
        done = run_consolidation(JobRunner(session, store), force=force, if_paths=if_paths)
        filed += [_filed_in(store, note) for note in done.report.filed]
        problems += with_full_paths(store, done.report.problems)
        unmended += done.unmended
        waiting += done.report.waiting
        commit = commit or done.commit
        error = error or done.model_error
    threshold = session.settings.of(InboxSettings).threshold
    return Consolidated(commit, bool(commit), filed, waiting, threshold, problems, error, unmended)


def sweep(
    session: Session,
    dry_run: bool,
    kept: Collection[str] = (),
    if_paths: Collection[str] | None = None,
) -> Swept:
    stores = own_stores(session, "sweep")
    if if_paths is not None and not dry_run:
        # So that no repository is swept before another refuses.
        for store in stores[1:]:
            run_sweep(JobRunner(session, store), dry_run=True, kept=kept, if_paths=if_paths)
    commit = None
    error = None
    swept = []
    for store in stores:
        done = run_sweep(JobRunner(session, store), dry_run=dry_run, kept=kept, if_paths=if_paths)
        for page in done.report:
            into = page.into and store.full(page.into)
            swept.append(SweptPage(store.full(page.path), page.reason, into))
        commit = commit or done.commit
        error = error or done.model_error
    return Swept(commit, bool(commit), dry_run, swept, error)


def _corrected(session: Session, given: str) -> str:
    """The page that a note corrects. An inbox path still holds after its note was filed."""
    prefix, path = split(page_path(given))
    tree = ReadableTree(session, prefix)
    if is_under(path, layout.INBOX) and tree.read(path) is None:
        filed = [old for old in tree.paths(layout.ARCHIVE) if name_of(old) == name_of(path)]
        given = tree.full(filed[-1]) if filed else given
    return Lookup(session).existing(given)


def _listed(note: Note, path: str) -> InboxNote:
    return InboxNote(
        path=path,
        name=note.name,
        title=note.title,
        agent=note.author,
        date=note.day if note.date else None,
        project=note.page.value("project") or None,
        category=category_of(note),
        pinned=note.is_pinned,
        preview=inline(first_paragraph(note.text)),
        version=blob_id(note.data),
    )


def _filed_in(store: Store, filed: FiledNote) -> FiledNote:
    return replace(
        filed,
        note=store.full(filed.note),
        archived=store.full(filed.archived),
        entry=filed.entry and store.full(filed.entry),
    )
