"""Attachments in search, in `get` and in `status`."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError
from gitmem.model.changes import Progress
from gitmem.model.problems import Problem, cause_and_fix

if TYPE_CHECKING:
    from gitmem.index.attachments import Unread
    from gitmem.index.view import View
    from gitmem.recall.corpus import Corpus

# A search or `status` starts on no further PDF after this long. The daemon reads the rest.
_READING_SECONDS = 5.0
_NO_EXTRA = "the `pdf` extra is not installed; install gitmem again with it, as `.[pdf]`"


@dataclass(frozen=True)
class Searchable:
    corpus: Corpus
    """The pages and the attachments."""
    unread: list[Unread]
    """The attachments that the caller may read and whose text is missing, by their full paths."""

    @property
    def notices(self) -> list[str]:
        from gitmem.index.attachment_text import can_read_pdfs
        from gitmem.index.attachments import WAITING

        count = sum(file.why == WAITING for file in self.unread)
        if not count:
            return []
        files = "1 PDF was" if count == 1 else f"{count:,} PDFs were"
        why = "`gitmem reindex` reads them all" if can_read_pdfs() else _NO_EXTRA
        return [f"{files} searched by name alone: {why}."]


def with_attachments(
    session: Session,
    pages: Corpus,
    should_stop: Callable[[], bool] | None = None,
    progress: Progress | None = None,
) -> Searchable:
    """Add the attachments of the same commits. New PDFs are read until `should_stop`."""
    from gitmem.recall.corpus import Corpus, RepoView

    deadline = time.monotonic() + _READING_SECONDS
    should_stop = should_stop or (lambda: time.monotonic() > deadline)
    stores = {store.prefix: store for store in session.stores_with_pages()}
    repos = list(pages.repos)
    unread = []
    for repo in pages.repos:
        store = stores[repo.prefix]
        view = _view(session, store, repo.view.commit, should_stop, progress)
        if view.parts:
            repos.append(RepoView(view, repo.prefix, repo.access))
            unread += [
                file._replace(path=store.full(file.path)) for file in _unread(session, store, view)
            ]
    if len(repos) == len(pages.repos):
        return Searchable(pages, [])
    return Searchable(Corpus(repos, pages.now, pages.settings), unread)


def problems(session: Session, pages: Corpus) -> list[Problem]:
    """A warning for each readable attachment whose text cannot be searched."""
    from gitmem.index.attachment_text import can_read_pdfs
    from gitmem.index.attachments import WAITING

    waiting = f"{WAITING}; run `gitmem reindex`" if can_read_pdfs() else _NO_EXTRA
    found = []
    for file in with_attachments(session, pages).unread:
        why = waiting if file.why == WAITING else file.why
        message = f"it is found by its name alone, as {why}"
        found.append(Problem(file.path, 1, "unreadable_attachment", message, "warning"))
    return found


def text_of(session: Session, path: str, version: str) -> str:
    """The text of a committed attachment that the caller may read."""
    from gitmem.index.attachment_text import has_text

    prefix, inner = split(path)
    store = next(store for store in session.stores() if store.prefix == prefix)
    if not has_text(path):
        message = f"{path} is an attachment with no text"
        raise GitmemError(Code.NOT_FOUND, message, "only .txt, .canvas and PDF files are read")
    extracted = store.attachments.texts.extract(inner, version)
    if extracted and not extracted.problem:
        return extracted.text
    cause, fix = cause_and_fix(extracted.problem if extracted else _NO_EXTRA)
    code = Code.INVALID_ENCODING if extracted else Code.MISSING_DEPENDENCY
    raise GitmemError(code, f"the text of {path} cannot be read: {cause}", fix)


def _view(
    session: Session,
    store: Store,
    commit: str | None,
    should_stop: Callable[[], bool],
    progress: Progress | None,
) -> View:
    from gitmem.index.attachments import WAITING
    from gitmem.index.progress import unasked_progress

    index = store.attachments
    view = index.view(commit)
    if not view.parts:
        return view
    waiting = [file for file in _unread(session, store, view) if file.why == WAITING]
    if not waiting:
        return view
    progress = progress or unasked_progress.get()
    done = []
    for file in waiting:
        # What another process has read meanwhile costs nothing.
        read = index.texts.at_hand if should_stop() else index.texts.extract
        if read(file.path, file.version):
            done.append(file)
            progress("Reading PDFs", len(done), len(waiting))
    progress("Reading PDFs", len(waiting), len(waiting))
    return index.read_again(view, done, store=commit == store.head()) if done else view


def _unread(session: Session, store: Store, view: View) -> list[Unread]:
    from gitmem.index.attachments import unread_in

    can_read = session.access.can_read
    return [file for file in unread_in(view) if can_read(store.full(file.path))]
