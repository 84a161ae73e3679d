"""Whether the code that a page cites has moved on. A file that has merely changed has not."""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np

from gitmem.core.citing import cited_now, files_of, with_record
from gitmem.core.session import Session
from gitmem.git.project_files import ProjectFiles
from gitmem.model import frontmatter
from gitmem.model.citations import CITED, CITES, Citation, citations_of, holds_name
from gitmem.model.page import Page, parse_page
from gitmem.model.quoting import inline
from gitmem.model.text import decode
from gitmem.recall.corpus import Corpus
from gitmem.recall.lifecycle import ACTIVE

_MOST_NAMED = 3
_REASON_CHARS = 240


@dataclass(frozen=True)
class Stale:
    path: str
    """The page."""
    reason: str
    """Such as "src/cache.py is gone"."""


class Staleness:
    """Checks pages against this machine's files, looking for each project and each move once."""

    def __init__(self, session: Session, seconds: float) -> None:
        """After `seconds` spent on renames, a file that is not in its place is just gone."""
        self._session = session
        self._seconds = seconds
        self._projects: dict[str, ProjectFiles | None] = {}
        self._new_names: dict[tuple[ProjectFiles, str], str | None] = {}

    def reason(self, corpus: Corpus, row: int) -> str:
        """Why the page is stale, in a few words. Empty if it is not, or if nobody can tell here."""
        if not may_cite(corpus, row):
            return ""
        page = corpus.page_at(row)
        cited = citations_of(page)
        files = self.files_for(page) if cited else None
        if files is None:
            return ""
        faults = filter(None, (self._fault(files, citation) for citation in cited))
        return inline("; ".join(faults), _REASON_CHARS)

    def files_for(self, page: Page) -> ProjectFiles | None:
        project = page.value("project")
        if project not in self._projects:
            self._projects[project] = files_of(self._session, project)
        return self._projects[project]

    def confirmed(self, path: str, data: bytes, files: ProjectFiles) -> bytes:
        """The page, citing the files as they are now. A renamed file is followed."""
        page = parse_page(path, data)
        missing = (one for one in citations_of(page) if not files.has(one.file))
        moved = filter(None, (self._new_name(files, one) for one in missing))
        cites = list(dict.fromkeys([*filter(files.has, page.values(CITES)), *moved]))
        data = frontmatter.update(data, {CITES: cites or None, CITED: None})
        page = parse_page(path, data)
        return with_record(data, page, cited_now(page, None, files))

    def _fault(self, files: ProjectFiles, citation: Citation) -> str:
        file = citation.file
        if not files.has(file):
            moved = self._new_name(files, citation)
            return f"{file} was renamed to {moved}" if moved else f"{file} is gone"
        data = files.read(file) if citation.names else None
        if data is None:
            return ""
        content = decode(data).content
        lost = [name for name in citation.names if not holds_name(content, name)]
        return f"{file} no longer has {', '.join(lost[:_MOST_NAMED])}" if lost else ""

    def _new_name(self, files: ProjectFiles, citation: Citation) -> str | None:
        key = (files, citation.file)
        if key not in self._new_names and self._seconds > 0:
            started = time.monotonic()
            self._new_names[key] = files.new_name(citation)
            self._seconds -= time.monotonic() - started
        return self._new_names.get(key)


def may_cite(corpus: Corpus, row: int) -> bool:
    """A quick test, which spares parsing the page."""
    is_a_projects = corpus.view.column("project")[row] and not corpus.mounted[row]
    return bool(is_a_projects) and "cite" in frontmatter.split(corpus.content(row)).data


def citing_rows(corpus: Corpus) -> list[int]:
    """The active pages that may cite a file."""
    is_own_page = corpus.life.entry == np.arange(len(corpus.status))
    is_live = corpus.recalled & (corpus.status == ACTIVE) & is_own_page
    rows = np.flatnonzero(is_live & (corpus.view.column("project") != 0)).tolist()
    return [row for row in rows if may_cite(corpus, row)]


def cited_files(corpus: Corpus) -> set[str]:
    """Of all projects together."""
    pages = map(corpus.page_at, citing_rows(corpus))
    return {citation.file for page in pages for citation in citations_of(page)}
