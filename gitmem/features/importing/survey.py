"""Finding what there is to import in a file or a folder, and each file's format."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path

from gitmem.features.importing import claude_memory, cursor_rules, instructions, pages
from gitmem.features.importing.files import File
from gitmem.features.importing.formats import (
    BASIC_MEMORY,
    CLAUDE_MEMORY,
    INSTRUCTIONS,
    PAGES,
    Format,
    format_of,
)
from gitmem.features.importing.reading import Reading
from gitmem.model.changes import Progress
from gitmem.model.paths import folder_of, is_hidden, is_page, is_under, join, name_of
from gitmem.worktree.walk import walk_files

UNKNOWN_FILES = "files of no known format"
COMPANIONS = "images and pages that lie among another tool's files"
PERSONAL = "personal instructions, which are imported only by name"

# The rest of such a folder is plugins, caches and settings.
_KEPT_IN_TOOL_HOME = ("projects", "sessions", "archived_sessions", "rules")
_HIDDEN_FILES = (cursor_rules.LEGACY, ".claude/CLAUDE.md")
_HIDDEN_FOLDERS = (".cursor/rules", ".claude/rules")
_MARKS_OF_EXPORT = ("user.json", "users.json", "export_manifest.json")
_COPIED = (PAGES, BASIC_MEMORY)

Survey = list[tuple[File, Format]]


def survey(origin: Path, reading: Reading, progress: Progress) -> Survey:
    if not origin.is_dir():
        return _recognised([_file(origin.name, origin)], reading, progress)
    files = _files_in(origin)
    found = _recognised(files, reading, progress)
    if not any(kind is CLAUDE_MEMORY for _, kind in found) and claude_memory.is_copy(files):
        found = [(file, CLAUDE_MEMORY if is_page(file.name) else kind) for file, kind in found]
    private = _private_folders(found, {file.name for file in files})
    if origin.name in instructions.TOOL_FOLDERS:
        private.add("")
    copied = [file for file, kind in found if kind in _COPIED and not _is_in(file, private)]
    is_of_pages = any(is_page(file.name) for file in copied)
    if not is_of_pages and any(kind not in _COPIED for _, kind in found):
        copied = []
    return list(_chosen(found, {file.name for file in copied}, is_of_pages, reading))


def pages_in(folder: Path) -> Survey:
    """Its pages and images alone, whatever they are."""
    files = (file for file in _files_in(folder) if not is_hidden(file.name))
    return [(file, PAGES) for file in files if pages.recognises(file)]


def _chosen(
    found: Survey, copied: set[str], is_of_pages: bool, reading: Reading
) -> Iterator[tuple[File, Format]]:
    for file, kind in found:
        is_among_pages = is_of_pages and is_page(file.name) and not is_hidden(file.name)
        if kind is INSTRUCTIONS and is_among_pages and reading.project is None:
            reading.tell(
                f"{file.path.name} lies among pages, and is copied like them. To have it given "
                "to agents as instructions, import it by name or with --project."
            )
            yield file, PAGES
        elif kind is INSTRUCTIONS and instructions.is_personal(file):
            reading.passed_over[PERSONAL] += 1
        elif kind in _COPIED and file.name not in copied:
            reading.passed_over[COMPANIONS] += 1
        else:
            yield file, kind


def _recognised(files: list[File], reading: Reading, progress: Progress) -> Survey:
    found = []
    for done, packed in enumerate(files, 1):
        progress("Looking at files", done, len(files))
        for file in _unpacked(packed):
            if kind := format_of(file):
                # A new one, which does not hold the opening that it was recognised by.
                found.append((dataclasses.replace(file), kind))
            else:
                reading.passed_over[UNKNOWN_FILES] += 1
    return found


def _unpacked(file: File) -> Iterator[File]:
    members = file.unpacked() if file.may_be_exported else []
    for member in members:
        yield from _unpacked(member)
    if not members:
        yield dataclasses.replace(file)


def _private_folders(found: Survey, names: set[str]) -> set[str]:
    """Where uploads and tools' output lie beside conversations. Pages would be shared."""
    folders = set()
    for file, kind in found:
        if not kind.is_private or file.members:
            continue
        folders.add(file.name.removesuffix(".jsonl"))
        folder = folder_of(file.name)
        if any(join(folder, mark) in names for mark in _MARKS_OF_EXPORT):
            folders.add(folder)
    return folders


def _is_in(file: File, folders: set[str]) -> bool:
    parts = file.name.split("/")
    return any("/".join(parts[:depth]) in folders for depth in range(len(parts)))


def _files_in(origin: Path) -> list[File]:
    folders = [""]

    def skip(path: str, is_folder: bool) -> bool:
        if not is_folder:
            return False
        is_kept = any(is_under(path, kept) for kept in _KEPT_IN_TOOL_HOME)
        is_tool_home = origin.name in instructions.TOOL_FOLDERS
        if name_of(path) == "node_modules" or (is_tool_home and not is_kept):
            return True
        folders.append(path)
        return False

    entries = list(walk_files(origin, skip=skip))
    files = []
    for folder in folders:
        for name in (join(folder, hidden) for hidden in _HIDDEN_FOLDERS):
            if os.path.isdir(origin / name):
                entries += walk_files(origin, name)
        for name in (join(folder, hidden) for hidden in _HIDDEN_FILES):
            if os.path.isfile(origin / name) and not os.path.islink(origin / name):
                files.append(_file(name, origin / name))
    files += [_file(name, Path(os.fsdecode(entry.path))) for name, entry in entries]
    return sorted(files, key=lambda file: file.name)


def _file(name: str, path: Path) -> File:
    return File(name, path, path.stat().st_size)
