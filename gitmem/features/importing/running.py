"""An import from end to end: finding the files, reading each, and storing what they hold."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gitmem.config.capture import CaptureSettings
from gitmem.core.arguments import PagePath
from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.capture.storing import as_owner
from gitmem.features.importing.files import DAMAGE, File
from gitmem.features.importing.formats import PAGES, Format
from gitmem.features.importing.pages import RefusedError
from gitmem.features.importing.reading import Found, Pages, Reading
from gitmem.features.importing.report import UNREADABLE, Imported
from gitmem.features.importing.survey import Survey, pages_in, survey
from gitmem.features.importing.writing import Writer
from gitmem.features.llm.advice import is_own_prompt
from gitmem.features.verbs.rule_setting import owner_of_rule
from gitmem.model import layout, projects
from gitmem.model.changes import Progress, no_progress
from gitmem.model.paths import clean_path, join, printable
from gitmem.model.problems import Problem
from gitmem.model.records import Conversation
from gitmem.model.text import one_line

CAPTURE_OFF = "conversations in projects where capture is off"
OWN_CALLS = "gitmem's own calls to a model"

_KNOWN = (
    "name pages, CLAUDE.md, AGENTS.md, Cursor rules, Claude Code's memory, Claude Code or Codex "
    "transcripts, a ChatGPT or Claude export, or mem0's JSON"
)


@os_errors()
def import_(
    session: Session,
    source: str | os.PathLike[str],
    *,
    into: PagePath | None = None,
    project: str | None = None,
    dry_run: bool = False,
    pages_only: bool = False,
    progress: Progress = no_progress,
) -> Imported:
    """`pages_only` copies a folder's pages and images, and looks for no other format."""
    session.require_operator("import")
    origin = _origin(session, source)
    prefix, inner = split(clean_path(session.path(into or "")))
    session.access.require_writable(join(prefix, inner, "page.md"))
    reading = Reading(
        base=session.base.root,
        origin=origin if origin.is_dir() else origin.parent,
        project=None if project is None else projects.checked(project),
        into=inner,
        agent=owner_of_rule(session, None),
    )
    found = pages_in(origin) if pages_only else survey(origin, reading, progress)
    if not found and reading.passed_over:
        raise _nothing_known(origin, reading)
    writer = Writer(session, prefix, f"Import {printable(origin.name)}", dry_run=dry_run)
    run = _Run(session, reading, writer)
    run.read_all(run.storable(found), progress)
    writer.finish(progress)
    return Imported(
        commit=writer.commit,
        changed=bool(writer.paths) and not dry_run,
        paths=list(dict.fromkeys(writer.paths)),
        skipped=writer.skipped,
        formats=dict(+run.counts),
        unchanged=writer.unchanged,
        passed_over=dict(+reading.passed_over),
        notices=reading.notices,
        dry_run=dry_run,
    )


def _origin(session: Session, source: str | os.PathLike[str]) -> Path:
    given = Path(source).expanduser()
    # A link to a file keeps its own name, which may tell its format.
    origin = given.parent.resolve() / given.name if given.is_file() else given.resolve()
    if not origin.is_dir() and not origin.is_file():
        raise GitmemError(Code.INVALID_ARGUMENT, f"{origin} is no file or folder", "check the path")
    if session.base.root.is_relative_to(origin):
        message = f"{origin} holds this base"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "name a file or a folder within it")
    return origin


def _nothing_known(origin: Path, reading: Reading) -> GitmemError:
    cause = "is empty, damaged or of no format that gitmem knows"
    if origin.is_dir():
        kinds = (f"{kind}: {number:,}" for kind, number in reading.passed_over.items())
        cause = f"holds nothing that gitmem imports ({', '.join(kinds)})"
    return GitmemError(Code.INVALID_ARGUMENT, f"{origin} {cause}; nothing was written", _KNOWN)


class _Run:
    def __init__(self, session: Session, reading: Reading, writer: Writer) -> None:
        self.counts = Counter[str]()
        self._session = session
        self._reading = reading
        self._writer = writer
        self._capture = session.settings.of(CaptureSettings)
        self._records = ""

    def storable(self, found: Survey) -> Survey:
        """Without the conversations, if there is no person whose they could be."""
        shared = [(file, kind) for file, kind in found if not kind.is_private]
        if len(shared) == len(found):
            return found
        try:
            self._records = join(as_owner(self._session).caller.home, layout.RECORDS)
        except GitmemError as error:
            if not shared:
                raise
            message = f"{error.message}; {error.hint}"
            names = (printable(file.name) for file, kind in found if kind.is_private)
            self._writer.skipped += [Problem(name, 1, error.code.value, message) for name in names]
            return shared
        return found

    def read_all(self, found: Survey, progress: Progress) -> None:
        total = sum(file.size for file, _ in found)
        done = 0
        self._reading.on_read = lambda size: progress("Reading files", done + size, total)
        for file, kind in found:
            self._read(file, kind)
            self._reading.on_read(file.size)
            done += file.size

    def _read(self, file: File, kind: Format) -> None:
        for found in self._until_fault(file, kind):
            if isinstance(found, Pages):
                self.counts[kind.name] += len(found.files)
                self._writer.add_pages(found)
                if kind.read is not PAGES.read:
                    self._writer.make_room()
            elif reason := self._why_not_kept(found):
                self._reading.passed_over[reason] += 1
            else:
                self.counts[kind.name] += 1
                self._writer.add_conversation(found)
                self._reading.tell(
                    f"Conversations go to {self._records}/, which is private. Unlike captured "
                    "ones, they do not expire."
                )

    def _until_fault(self, file: File, kind: Format) -> Iterator[Found]:
        """What the file holds. A fault in it ends this file, and not the import."""
        try:
            yield from kind.read(file, self._reading)
        except RefusedError as error:
            self._writer.skipped.append(error.problem)
        except DAMAGE as error:
            # Only the first line: a parser goes on to quote the file, which may be a secret.
            cause = one_line(str(error).partition("\n")[0])[:100].replace(";", ",")
            message = (
                f"it cannot be read to its end ({cause}), so only what comes before is imported; "
                "import a whole copy to add the rest"
            )
            self._writer.skipped.append(Problem(printable(file.name), 1, UNREADABLE, message))

    def _why_not_kept(self, conversation: Conversation) -> str:
        if any(projects.is_of(name, conversation.project) for name in self._capture.off_in):
            return CAPTURE_OFF
        return OWN_CALLS if is_own_prompt(conversation.messages[0].text) else ""
