"""From a path as a caller gives it to the file that it means."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass

from gitmem.core.arguments import PagePath
from gitmem.core.session import Moment, Session
from gitmem.core.source_map import SHARED, split
from gitmem.errors import Code, GitmemError
from gitmem.model import layout, projects
from gitmem.model.paths import (
    clean_path,
    is_page,
    is_under,
    join,
    nfc,
    page_path,
    printable,
    slug_of,
)
from gitmem.model.problems import cause_and_fix

_SUFFIXES = (".md", ".markdown", ".MD", ".Md", ".MARKDOWN", "")
_PLACES = (
    *(layout.ROOT_MEMORY, layout.PINNED, layout.DIGEST, layout.CONFIG, layout.KNOWLEDGE),
    *(layout.POLICIES, layout.PROPOSALS, layout.ARCHIVE, *layout.AGENT_WRITABLE),
)


@dataclass(frozen=True)
class Lookup:
    """A file that the caller may not read is treated exactly as one that is not there."""

    session: Session
    source: str | None = None
    moment: Moment | None = None

    def existing(self, given: PagePath) -> str:
        """The full path of the file, or a `not_found` error with suggestions."""
        if found := self.find(given):
            return found
        raise self.missing(given)

    def existing_page(self, given: PagePath) -> str:
        """As `existing`, but an attachment counts as absent."""
        path = self.existing(given)
        if not is_page(path):
            raise self.missing(given)
        return path

    def find(self, given: PagePath) -> str | None:
        """Tries the path from the root, then within the caller's own source."""
        return next(filter(self._exists, self.spellings(given)), None)

    def spellings(self, given: PagePath) -> Iterator[str]:
        """Each full path that the caller may read and may have meant, likeliest first."""
        given = self.session.path(given)
        path = clean_path(given)
        access = self.session.access
        page_path(given)
        places = self.folders(path)
        if not self.source and self._is_unclaimed(path):
            places.reverse()
        if in_project := self._in_project(path):
            # A name with its suffix may be a full path, as replies give them.
            is_full = is_page(path) and not self.source
            places.insert(1 if is_full else 0, in_project)
        suffixes = ("",) if is_page(path) else _SUFFIXES
        for place in places:
            for suffix in suffixes:
                if access.can_read(place + suffix):
                    yield self._respelt(place + suffix)

    def for_new(self, given: str) -> str:
        """Where a page that is written under this name goes."""
        path = page_path(given)
        place = self._in_project(path) or self.place(path)
        if is_page(given):
            return self._respelt(place)
        names = filter(self.session.access.can_read, (slug_of(place) + s for s in _SUFFIXES[:-1]))
        return next(filter(self._exists, map(self._respelt, names)), self._respelt(place))

    def for_replacing(self, given: str) -> str:
        """As `for_new`, but a page that a read finds under this name is the one that is meant.

        Otherwise an agent's new text would go to its own source, and reads would give the old.
        """
        own = self.for_new(given)
        if self.source or not self._is_unclaimed(page_path(given)) or self._exists(own):
            return own
        if self.session.project:
            return own  # One project's page never takes the place of everyone's.
        found = self.find(given)
        return found if found and is_page(found) else own

    def place(self, path: str) -> str:
        """Under the named source; else, if it names no place of its own, the caller's default."""
        if self.source:
            folder = self.session.base.source_map().folder_of(self.source)
            return path if folder and is_under(path, folder) else join(folder, path)
        caller = self.session.caller
        is_open = any(is_under(path, place) for place in layout.AGENT_WRITABLE[1:])
        if self._is_unclaimed(path) or (caller.in_private and is_open):
            return join(self.session.access.default_folder, path)
        return path

    @property
    def project_folder(self) -> str:
        """Where this source keeps the pages of the caller's project; empty outside a project."""
        project = self.session.project
        if not project:
            return ""
        folder = self.session.caller.home
        if self.source:
            folder = self.session.base.source_map().folder_of(self.source)
        if split(folder)[1]:
            return join(folder, "projects", projects.path_for(project))
        return join(folder, projects.folder_for(project))

    def folders(self, path: str) -> list[str]:
        """The full paths that a folder's name may mean, likeliest first."""
        placed = self.place(path)
        if self.source or placed == path:
            return [placed]
        return [placed, path]

    def missing(self, given: PagePath) -> GitmemError:
        given = self.session.path(given)
        if oversized := self._oversized(given):
            return oversized
        corpus = self.session.corpus()
        near = [path for path in corpus.similar_paths(page_path(given)) if path != page_path(given)]
        hint = f"did you mean {' or '.join(near)}?" if near else "`gitmem ls` lists the pages"
        when = " at that time" if self.moment else ""
        return GitmemError(Code.NOT_FOUND, f"there is no page {printable(given)}{when}", hint)

    def read(self, path: str) -> bytes | None:
        prefix, inner = split(path)
        stores = self.session.stores() if self.moment else self.session.stores_with_pages()
        store = next((store for store in stores if store.prefix == prefix), None)
        if store is None:
            return None
        if self.moment:
            return store.repository.read(self.moment.commits[prefix], inner)
        # Most spellings of a name are neither on disk nor committed, which is quick to tell.
        is_on_disk = os.path.lexists(store.working_copy.folder.locate(inner))
        if not is_on_disk and not store.repository.entry(store.head(), inner):
            return None
        if not store.is_mount:
            edits = store.replica.uncommitted([inner], with_held=self.session.caller.is_operator)
            if inner in edits:
                return edits[inner]
        return store.repository.read(store.head(), inner)

    def _oversized(self, given: str) -> GitmemError | None:
        """Such a file is never read, but its operator must not be told that it is not there."""
        from gitmem.checks.admission import size_refusals

        if self.moment or not self.session.caller.is_operator:
            return None
        for prefix, inner in map(split, self.spellings(given)):
            store = self.session.base.store(prefix)
            status = store.working_copy.folder.status(inner) if store else None
            for problem in size_refusals(join(prefix, inner), status.st_size if status else 0):
                cause, fix = cause_and_fix(problem.message)
                return GitmemError(Code.TOO_LARGE, f"{problem.path} is on hold: {cause}", fix)
        return None

    def _in_project(self, path: str) -> str | None:
        """The path within the project's folder, unless it names a place of its own."""
        folder = self.project_folder
        if not folder or is_under(path, folder):
            return None
        if self.source:
            # Such as `agents/ada/tea.md`, which is that page and no new one of the project's.
            own = self.session.access.default_folder
            names_its_place = bool(own) and is_under(path, own) and self.place(path) == path
        else:
            names_its_place = not self._is_unclaimed(path)
        return None if names_its_place else join(folder, path)

    def _exists(self, path: str) -> bool:
        return self.read(path) is not None

    def _is_unclaimed(self, path: str) -> bool:
        is_claimed = layout.is_in(path, *_PLACES, layout.PUBLIC)
        return not is_claimed and self.session.base.source_map().source_of(path) == SHARED

    def _respelt(self, path: str) -> str:
        """In the Unicode form that the tree already has it in."""
        prefix, inner = split(path)
        store = None if inner.isascii() else self.session.base.store(prefix)
        if store is None:
            return path
        head = self.moment.commits.get(prefix) if self.moment else store.head()
        tree = store.repository.tree_of(head)
        return join(prefix, store.repository.trees.respell(tree, inner, nfc))
