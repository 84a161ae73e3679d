"""Claude Code's memory: `~/.claude/projects/<folder>/memory/`, an index and pages on topics."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from gitmem.features.importing.files import DAMAGE, File, as_record, as_text
from gitmem.features.importing.pages import content_of, with_keys
from gitmem.features.importing.reading import Found, Pages, Reading
from gitmem.model import layout
from gitmem.model.limits import PAGE_BYTES
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page, join, printable

_TYPES = {"user", "feedback", "project", "reference"}
_ENCODED_PATH = re.compile(r"(?:-|[A-Za-z]--)[A-Za-z0-9-]*")
_LINES_SEARCHED = 100


def recognises(file: File) -> bool:
    return is_page(file.name) and not file.members and _home(file) is not None


def is_copy(files: list[File]) -> bool:
    """Whether a folder's pages are such a memory, although it is not where Claude Code keeps it."""
    pages = [file for file in files if is_page(file.name)]
    topics = [file for file in pages if file.name != layout.ROOT_MEMORY]
    if len(topics) == len(pages) or any("/" in file.name for file in pages):
        return False
    types = {_type(file) for file in topics if file.size <= PAGE_BYTES} - {""}
    return bool(types) and types <= _TYPES


def read(file: File, reading: Reading) -> Iterator[Found]:
    home = _home(file)
    project = reading.project
    if project is None:
        project = _project(home.parent, reading) if home else ""
    if not project and reading.project is None:
        reading.tell("Claude Code's memory names no project here, so it holds everywhere.")
    name = file.path.relative_to(home or reading.origin).as_posix()
    path = join(reading.memory_folder(project, "claude-code"), name)
    keys = {"trust": "agent", "project": project} if project else {"trust": "agent"}
    yield Pages({path: with_keys(path, content_of(file, path), keys)})


def _home(file: File) -> Path | None:
    """The memory folder that holds the file."""
    for folder in file.path.parents:
        if folder.name != "memory":
            continue
        is_in_place = folder.parts[-4:-2] == (".claude", "projects")
        if is_in_place or _ENCODED_PATH.fullmatch(folder.parent.name):
            return folder
    return None


def _type(file: File) -> str:
    page = parse_page(file.name, content_of(file, file.name))
    return page.value("type") or as_text(as_record(page.meta.get("metadata")).get("type"))


def _project(folder: Path, reading: Reading) -> str:
    """`folder` is named for where the agent worked, with a dash for all but letters and digits."""
    if worked_in := _folder_in_transcripts(folder) or _folder_named(folder.name):
        return reading.project_at(worked_in)
    guess = reading.project_at(folder.name.strip("-").rpartition("-")[2] or "unknown")
    reading.tell(
        f"{printable(folder.name)} is no folder of this machine, so its memory is taken to be "
        f"of project {guess}; --project names another."
    )
    return guess


def _folder_in_transcripts(folder: Path) -> str:
    for path in sorted(folder.glob("*.jsonl")):
        lines = File(path.name, path, 0).values()
        with contextlib.suppress(*DAMAGE), contextlib.closing(lines):
            for line in itertools.islice(lines, _LINES_SEARCHED):
                if found := as_text(as_record(line).get("cwd")):
                    return found
    return ""


def _folder_named(encoded: str) -> str:
    start = Path(f"{encoded[0]}:/") if encoded[1:3] == "--" and encoded[0] != "-" else Path("/")
    return next(map(str, _folders_named(start, encoded)), "")


def _folders_named(folder: Path, encoded: str) -> Iterator[Path]:
    own = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    if own == encoded and folder.is_dir():
        yield folder
    elif encoded.startswith(own.removesuffix("-") + "-"):
        with contextlib.suppress(OSError):
            for inner in sorted(folder.iterdir()):
                yield from _folders_named(inner, encoded)
