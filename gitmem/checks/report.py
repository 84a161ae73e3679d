"""Everything that is wrong with some files: what `gitmem check` and the hooks report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gitmem.checks.admission import refusals
from gitmem.checks.portability import misnamed, unportable_names
from gitmem.checks.relations import Relations
from gitmem.checks.rules import is_ignored, page_problems
from gitmem.checks.settings import settings_problems
from gitmem.config.settings import Settings
from gitmem.errors import Code
from gitmem.model import layout
from gitmem.model.changes import Progress, Tree, no_progress
from gitmem.model.page import parse_page
from gitmem.model.paths import conflict_original, is_page
from gitmem.model.problems import Problem

_UNREAD = (Code.INVALID_PATH, Code.TOO_LARGE)


def file_problems(
    tree: Tree,
    paths: Sequence[str],
    settings: Settings,
    *,
    across_pages: bool = True,
    progress: Progress = no_progress,
) -> list[Problem]:
    """The problems of these files of the tree. `across_pages` adds links, ids and `supersedes`."""
    relations = Relations(tree) if across_pages else None
    found = [*unportable_names(paths, tree.paths()), *misnamed(paths)]
    for done, path in enumerate(paths, 1):
        found += _problems(path, tree.read(path) or b"", settings, relations)
        progress("Checking", done, len(paths))
    return found


def _problems(
    path: str, data: bytes, settings: Settings, relations: Relations | None
) -> list[Problem]:
    refused = refusals(path, data, settings)
    if any(problem.code in _UNREAD for problem in refused):
        return refused
    # Advice quotes the line that it is about, which must not echo a secret.
    secret = {problem.line for problem in refused if problem.code == Code.SECRET_DETECTED}
    others = _lesser_problems(path, data, settings, relations)
    return list(dict.fromkeys([*refused, *(p for p in others if p.line not in secret)]))


def _lesser_problems(
    path: str, data: bytes, settings: Settings, relations: Relations | None
) -> Iterator[Problem]:
    if path == layout.CONFIG:
        yield from settings_problems(data)
    if conflict_original(path):
        message = "this is one side of a clash; settle it with `gitmem resolve`"
        yield Problem(path, 1, "conflict_copy", message, "warning")
    if is_page(path) and not is_ignored(path, settings):
        page = parse_page(path, data)
        yield from page_problems(page, settings)
        yield from relations.problems(page) if relations else ()
