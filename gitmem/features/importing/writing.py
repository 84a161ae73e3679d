"""Storing what an import has read, in batches, so that the memory it takes is bounded."""

from __future__ import annotations

import posixpath

from gitmem.checks.admission import refusals
from gitmem.core.guard import IMPORT
from gitmem.core.session import Session
from gitmem.core.store import Store
from gitmem.features.capture.storing import as_owner, store_conversations
from gitmem.features.importing.reading import Pages
from gitmem.model.changes import ChangeSet, Progress, Tree, blob_id, no_progress
from gitmem.model.limits import MIB
from gitmem.model.paths import folder_of, join
from gitmem.model.problems import Problem
from gitmem.model.records import Conversation

_BATCH_CHARS = 8 * MIB
_BATCH_CONVERSATIONS = 1000
_BATCH_PAGES = 20_000
_KEPT = "it was changed here, so it is kept; merge the two by hand, or `rm` it for good"
# A person asked for these to be kept, and most would be past the age of a captured one already.
_RECORD_KEYS = {"valid_to": None, "origin": "ingested"}


class Writer:
    """Pages go to the repository at `prefix`, and conversations to the caller's private one."""

    def __init__(self, session: Session, prefix: str, message: str, *, dry_run: bool) -> None:
        self.commit: str | None = None
        self.paths: list[str] = []
        self.skipped: list[Problem] = []
        self.unchanged = 0
        self._session = session
        self._prefix = prefix
        self._message = message
        self._dry_run = dry_run
        self._files: dict[str, bytes] = {}
        self._whole_folders: list[str] = []
        self._conversations: list[Conversation] = []
        self._chars = 0
        self._written: set[str] = set()
        store = session.base.store(prefix) or session.base.shared
        self._ignore_rules = store.working_copy.scanner().rules

    def add_pages(self, pages: Pages) -> None:
        for path, data in pages.files.items():
            if self._ignore_rules.ignored(path):
                continue
            if problems := refusals(path, data, self._session.settings):
                self.skipped.append(problems[0])
            else:
                self._files[path] = data
        self._whole_folders += pages.whole_folders

    def add_conversation(self, conversation: Conversation) -> None:
        self._conversations.append(conversation)
        self._chars += sum(len(message.text) for message in conversation.messages)
        if self._chars >= _BATCH_CHARS or len(self._conversations) >= _BATCH_CONVERSATIONS:
            self._store_conversations()
            # Indexing many batches at once would take several times the memory.
            self._keep_up(no_progress)

    def make_room(self) -> None:
        """Within one file that gives very many pages. A folder of pages stays one commit."""
        if len(self._files) >= _BATCH_PAGES:
            self._store_pages()

    def finish(self, progress: Progress) -> None:
        self._store_conversations()
        self._store_pages()
        self._keep_up(progress)

    def _keep_up(self, progress: Progress) -> None:
        for prefix in sorted(self._written):
            self._session.base.make_store(prefix).keep_up(progress)

    def _store_conversations(self) -> None:
        if not self._conversations:
            return
        stored = store_conversations(
            self._session, self._conversations, keys=_RECORD_KEYS, dry_run=self._dry_run
        )
        self._conversations = []
        self._chars = 0
        self.paths += stored.paths
        self.unchanged += stored.unchanged
        if stored.paths and not self._dry_run:
            home = as_owner(self._session).caller.home
            self.commit = self._session.base.make_store(home).head()
            self._written.add(home)

    def _store_pages(self) -> None:
        if not self._files and not self._whole_folders:
            return
        if self._dry_run:
            change, kept = self._plan(self._session.tree(self._prefix))
            paths = [join(self._prefix, path) for path in sorted(change.files)]
        else:
            written, kept = self._session.write_reporting(self._plan, self._prefix, confirmed=True)
            paths = written.paths
            self.commit = written.commit or self.commit
            self._written.add(self._prefix)
        self.paths += paths
        kept = [join(self._prefix, path) for path in kept]
        self.skipped += [Problem(path, 1, "changed_here", _KEPT, "warning") for path in kept]
        offered = {join(self._prefix, path) for path in self._files}
        self.unchanged += len(offered.difference(paths, kept))
        self._files = {}
        self._whole_folders = []

    def _plan(self, tree: Tree) -> tuple[ChangeSet, list[str]]:
        """The change, and the paths that stay as they were changed here."""
        self._session.require_operator("import")
        store = self._session.base.store(self._prefix)
        # Listing the folder takes in all its hand edits at once, and not file by file.
        tree.paths(posixpath.commonpath([folder_of(path) for path in self._files] or [""]))
        wanted: dict[str, bytes | None] = {}
        for folder in self._whole_folders:
            wanted |= dict.fromkeys(tree.paths(folder))
        wanted |= self._files
        files = {path: data for path, data in wanted.items() if tree.read(path) != data}
        edited = {path for path in files if store and _changed_here(store, tree, path)}
        new = {path: data for path, data in files.items() if path not in edited}
        kept = [path for path in self._files if path in edited]
        return ChangeSet(IMPORT, self._message, new), kept


def _changed_here(store: Store, tree: Tree, path: str) -> bool:
    """Whether anything but an import last wrote or deleted it."""
    here = tree.read(path)
    last = store.working_copy.history.last(store.head(), path)
    if last is None:
        return here is not None
    return last.action != IMPORT or last.blob != (None if here is None else blob_id(here))
