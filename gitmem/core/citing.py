"""Finding a project's files for a caller, and recording those that a new text cites."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem import disk, origin
from gitmem.git.project import project_of
from gitmem.git.project_files import ProjectFiles
from gitmem.model import citations, frontmatter, layout, projects
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.citations import Citation
from gitmem.model.comments import without_comments
from gitmem.model.draft import page_at
from gitmem.model.entries import short_hash
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import fold, is_page, name_of
from gitmem.model.text import decode

if TYPE_CHECKING:
    from gitmem.core.session import Session

_EXACT = ("revert", "restore", "unforget", "resolve", "import", "approve", "review")
"""Actions that store a page as it was settled elsewhere."""
# A log tells how things were at the time, and so is never stale.
_LOGS = (layout.EPISODES, layout.FACTS, layout.RECORDS)
_DAY = re.compile(r"\d{4}-\d\d-\d\d\.md")
_BLOB_CHARS = 12


def files_of(session: Session, project: str) -> ProjectFiles | None:
    """Those in the caller's folder, or else where this machine last saw the project.

    A caller on another machine has none: what is on this disk is not theirs to learn.
    """
    if session.is_remote or not project:
        return None
    note = session.base.shared.working_copy.cache / "projects" / short_hash(fold(project), size=16)
    with contextlib.suppress(OSError, ValueError):
        last = os.fsdecode(disk.read(note) or b"")
        for folder in filter(None, [session.folder or origin.path(), last]):
            is_there = os.path.isdir(folder)
            if is_there and projects.is_of(project, project_of(folder, session.base.root)):
                files = ProjectFiles.around(Path(folder))
                if files and str(files.top) != last:
                    with contextlib.suppress(OSError):
                        disk.replace(note, os.fsencode(files.top), flush=False)
                return files
    return None


def with_citations(session: Session, change: ChangeSet, tree: Tree) -> ChangeSet:
    """The change, with a record of its cited files in each page of the caller's project."""
    if change.action in _EXACT or change.moves:
        return change
    written = dict(change.files)
    files = None
    for path, data in change.files.items():
        if data is None or not _may_cite(path):
            continue
        page = parse_page(path, data)
        old = page_at(tree, path)
        if page.error or page.parts.is_toml or (old and _is_untouched(page, old)):
            continue
        if not projects.is_of(page.value("project"), session.project):
            continue
        files = files or files_of(session, session.project)
        if files is None:
            return change
        written[path] = with_record(data, page, cited_now(page, old, files))
    return dataclasses.replace(change, files=written)


def cited_now(page: Page, old: Page | None, files: ProjectFiles) -> list[Citation]:
    """What the page cites. What was stale stays so for as long as the page speaks of it."""
    meta = page.meta
    if old and citations.CITED not in meta:
        meta = meta | {citations.CITED: old.meta.get(citations.CITED)}
    known = {one.file: one for one in citations.citations_of(dataclasses.replace(page, meta=meta))}
    text = without_comments(page.body)
    mentioned = filter(None, map(files.named, citations.paths_in(text)))
    cited = list(dict.fromkeys([*known, *mentioned]))[: citations.MOST_FILES]
    names = citations.names_in(text, cited)
    return [_state_of(known.get(file) or Citation(file), names, files) for file in cited]


def with_record(data: bytes, page: Page, cited: list[Citation]) -> bytes:
    if cited == citations.recorded_in(page):
        return data
    return frontmatter.update(data, {citations.CITED: [one.as_meta() for one in cited] or None})


def _may_cite(path: str) -> bool:
    is_log = layout.is_in(path, *_LOGS) or _DAY.fullmatch(name_of(path))
    return is_page(path) and layout.is_recalled(path) and not is_log


def _is_untouched(page: Page, old: Page) -> bool:
    """Whether it says and cites what it did, as when only its status changes."""
    keys = (citations.CITES, citations.CITED)
    return page.body == old.body and all(page.meta.get(key) == old.meta.get(key) for key in keys)


def _state_of(earlier: Citation, names: list[str], files: ProjectFiles) -> Citation:
    data = files.read(earlier.file)
    if data is None:
        return earlier
    content = decode(data).content
    held = (name for name in names if citations.holds_name(content, name))
    # The first id stays, or two machines that each add a line would clash over it.
    blob = earlier.blob or blob_id(data)[:_BLOB_CHARS]
    return Citation(earlier.file, blob, tuple(dict.fromkeys([*earlier.names, *held])))
