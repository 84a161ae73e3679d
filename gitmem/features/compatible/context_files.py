"""Aitne's context files: found by either of their names, listed, edited and rotated."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from gitmem.config.server import ServerSettings
from gitmem.core.lookup import Lookup
from gitmem.core.readable import ReadableTree, readable_trees
from gitmem.core.session import Feature, Written
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.compatible import context_names as names
from gitmem.features.compatible.stamps import VIEW_SUFFIX, Stamps, modified
from gitmem.features.pages.writing import rm
from gitmem.model import frontmatter, layout
from gitmem.model.changes import blob_id
from gitmem.model.dates import try_date
from gitmem.model.entries import outline
from gitmem.model.paths import clean_path, folder_of, is_hidden, join, page_path
from gitmem.model.quoting import inline
from gitmem.model.text import decode
from gitmem.recall.corpus import Corpus

_DAY_IN_TITLE = re.compile(r"^# .*?(\d{4}-\d\d-\d\d)", re.MULTILINE)
_PROJECTS_VIEW = "plans/projects/_active"


@dataclass(frozen=True)
class ProjectMeta:
    title: str
    state: str


@dataclass(frozen=True)
class ListedContext:
    name: str
    modified: str
    project: ProjectMeta | None


@dataclass(frozen=True)
class Archived:
    written: Written
    day: str
    """The day that the archived page was about."""


class ContextFiles(Feature):
    @os_errors()
    def locate(self, given: str) -> str:
        """The name under which to read or write a file, so that its two names are one file.

        A file that exists under the name given is always the one that is meant. A new one goes
        to its current place, unless the base is not Aitne's and the folder may be anyone's.
        """
        page_path(given)
        path = clean_path(given)
        current = names.current_name(path)
        lookup = Lookup(self._session)
        if names.is_old_folder(path) or lookup.find(path):
            return path
        if current == _PROJECTS_VIEW:
            return current + VIEW_SUFFIX
        if current == path or names.is_single_file(path) or lookup.find(current):
            return current
        if self._follows_aitne(current):
            return current
        return path

    @os_errors()
    def ls(self, given: str) -> list[ListedContext]:
        """The files of a folder under both its names."""
        path = clean_path(given)
        corpus = self._session.corpus(with_held=True)
        found: dict[str, str] = {}
        for folder in dict.fromkeys([names.current_name(path), path]):
            found |= self._files_in(corpus, folder)
        return [self._listed(corpus, name, found[name]) for name in sorted(found)]

    def is_editable(self, path: str) -> bool:
        """Whether the caller may replace the file at this full path, if only by a proposal."""
        try:
            self._session.access.require_writable(path)
        except GitmemError:
            return False
        return split(path)[1] != layout.JOURNAL

    @os_errors()
    def counting(self, path: str, edit: Callable[[], Written]) -> tuple[Written, int]:
        """Make an edit, and say how many bullets more the page then has."""
        lookup = Lookup(self._session)
        full = lookup.existing(path)

        def bullets() -> int:
            return count_bullets(frontmatter.split(decode(lookup.read(full) or b"").content).body)

        def attempt() -> tuple[Written, int]:
            before = bullets()
            written = edit()
            return written, bullets() - before

        return Stamps(self._session).alone(full, attempt)

    @os_errors()
    def rm(self, path: str) -> Written:
        if names.is_lasting(path):
            message = f"Aitne's clients may not delete {path}; nothing was written"
            hint = "replace its text, or use DELETE /api/pages/{path}"
            raise GitmemError(Code.FORBIDDEN, message, hint)
        return rm(self._session, path)

    @os_errors()
    def archive_today(self) -> Archived:
        """Copy today's page over yesterday's. The client writes the new day's next."""
        stamps = Stamps(self._session)
        today = stamps.get(self.locate("today"))
        written, _ = stamps.put(self.locate("yesterday"), today.text, None)
        dated = _DAY_IN_TITLE.search(today.text)
        return Archived(written, dated[1] if dated else self._session.now().date().isoformat())

    @os_errors()
    def new_roadmap_id(self, day: str | None) -> str:
        """An id for a roadmap's entry, which no entry has yet."""
        moment = try_date(day) if day else self._session.now()
        if not moment:
            message = f"{inline(day or '', 40)!r} is not a date"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "write it as 2026-06-07")
        lookup = Lookup(self._session)
        path = lookup.find(self.locate("roadmap"))
        text = decode(lookup.read(path) or b"").content if path else ""
        while True:
            name = f"rm-{moment:%Y%m%d}-{secrets.token_hex(3)}"
            if name not in text:
                return name

    def _follows_aitne(self, current: str) -> bool:
        if self._session.settings.of(ServerSettings).original_shapes:
            return True
        folders = (*names.OWN_FOLDERS, folder_of(current))
        trees = readable_trees(self._session)
        return any(tree.paths(folder) for tree in trees for folder in folders)

    def _files_in(self, corpus: Corpus, folder: str) -> dict[str, str]:
        """The full path of each name that a read finds, so in the caller's own source too."""
        lookup = Lookup(self._session)
        found: dict[str, str] = {}
        for place in lookup.folders(folder) if folder else [""]:
            prefix, inner = split(place)
            others = ReadableTree(self._session, prefix).paths(inner)
            views = [join(prefix, path) for path in others if path.endswith(VIEW_SUFFIX)]
            for path in [*corpus.paths(place), *views]:
                name = path.removeprefix(f"{place}/")
                if path == place or is_hidden(path) or not names.is_listed(folder, name):
                    continue
                found[name] = lookup.existing(join(folder, name)) if name in found else path
        return found

    def _listed(self, corpus: Corpus, name: str, path: str) -> ListedContext:
        card = corpus.card(path)
        version = card.version if card else blob_id(Lookup(self._session).read(path) or b"")
        is_project = folder_of(split(path)[1]) == layout.PROJECTS and not name.startswith("_")
        project = None
        if is_project and card and (page := corpus.page(path)):
            project = ProjectMeta(card.title, page.value("state") or "active")
        return ListedContext(name, modified(self._session, path, version), project)


def count_bullets(text: str) -> int:
    """Those that are nested in no other."""
    nodes = (node for top in outline(text) for node in (top, *top.walk()))
    return sum(node.is_bullet and node.rank == 0 for node in nodes)
