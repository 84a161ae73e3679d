"""`erase`: showing where pages or a text occur in all of history, and destroying them."""

from __future__ import annotations

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from gitmem.checks.secrets import redact as without_secrets
from gitmem.config.settings import is_usable
from gitmem.core.arguments import PagePath
from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.refs import HEADS
from gitmem.index.attachment_text import Texts, is_pdf
from gitmem.model import erased_text, layout
from gitmem.model.changes import Progress, no_progress
from gitmem.model.erased_text import MARK, Redactor
from gitmem.model.paths import clean_path, is_under, name_of, nfc, printable, slug_of
from gitmem.model.quoting import bounded, counted
from gitmem.model.text import decode, to_utf8
from gitmem.replica import messages
from gitmem.sync.erasure import records
from gitmem.sync.erasure.pages import Lineages
from gitmem.sync.erasure.past import Past, Version
from gitmem.sync.erasure.removal import Removal
from gitmem.sync.erasure.rewriting import Rewrite
from gitmem.sync.erasure.switching import related_refs, switch, tips

_LONGEST_REASON = 2000
_FEWEST_LETTERS = 3
_MOST_SPELLINGS = 20
_MOST_PLACES = 8
_CONTEXT = 30


@dataclass(frozen=True)
class Occurrence:
    kind: str
    """Files that go whole are a `page`, a `proposal` or an `attachment`. A mark is put in `text`,
    a `quotation` of a note in a digest, a file's `name`, and a commit's `message` or `author`."""
    path: str
    """For a message or an author, the folder of the private source, if it is in one."""
    count: int
    """Of versions of the file, or of commits."""


@dataclass(frozen=True)
class Erased:
    changed: bool
    """False for a dry run."""
    occurrences: list[Occurrence]
    spellings: list[str]
    """Some of the words in which the text was found, as it also matches inside longer ones."""
    mark: str | None = None
    """What stands for the text now. It also names the erasure."""
    commit: str | None = None
    """The record of the erasure."""
    rewritten: int = 0
    """How many commits have new ids."""
    notices: list[str] = field(default_factory=list)
    """What is left, and what to do next, in sentences."""


@os_errors()
def erase(
    session: Session,
    paths: PagePath | Sequence[PagePath],
    text: str | None,
    *,
    message: str,
    dry_run: bool,
    yes: bool,
    progress: Progress = no_progress,
) -> Erased:
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    mark = erased_text.new_mark()
    redactor = Redactor([] if text is None else [erased_text.Erased(_checked(text), mark)])
    reason = message.strip() and without_secrets(bounded(message, "the reason", _LONGEST_REASON))
    wanted = _by_store(session, paths, has_text=text is not None)
    with contextlib.ExitStack() as locks:
        searches = []
        for store, named in wanted.items():
            locks.enter_context(store.replica.syncs_kept_waiting())
            _require_own_history(store)
            # So that hand edits are searched too.
            if store.replica.commit_edits().changes:
                session.base.changed(store)
            searches.append(_Search(store, named, redactor, progress))
        found = [search for search in searches if search.occurrences]
        unsearched = []
        if session.member and text is not None:
            if not found:
                _require_own(session, "")
            unsearched = ["Shared pages were not searched: only an operator erases from those."]
        preview = Erased(
            changed=False,
            occurrences=[occurrence for search in found for occurrence in search.occurrences],
            spellings=sorted({word for each in found for word in each.spellings})[:_MOST_SPELLINGS],
            notices=[notice for search in searches for notice in search.notices()] + unsearched,
        )
        if dry_run:
            return preview
        _require_leave(preview.occurrences, yes)
        done = [_erase_from(session, search, mark, reason) for search in found]
    for listener in session.base.listeners:
        listener()
    notices = preview.notices
    if any(search.store.syncer.upstream.url for search in found):
        notices = [*notices, "The remote and the other machines have it until `gitmem sync` runs."]
    commit = done[0][0]
    rewritten = sum(count for _, count in done)
    return replace(
        preview, changed=True, mark=mark, commit=commit, rewritten=rewritten, notices=notices
    )


def _erase_from(session: Session, search: _Search, mark: str, reason: str) -> tuple[str, int]:
    """Gives the record, and how many commits were rewritten."""
    store = search.store

    def attempt() -> tuple[str, int]:
        # The writer that this one waited for may have changed who may do what.
        session.base.reread_settings()
        _require_own(session, store.prefix)
        store.replica.commit_edits()
        return search.up_to_date().erase(session, mark, reason)

    return store.replica.transact(attempt)


def _checked(text: str) -> str:
    to_utf8(text)
    text = text.strip()
    letters = sum(letter.isalnum() for letter in text)
    is_wide = any(ord(letter) >= 0x2E80 for letter in text)
    if letters < (erased_text.SHORTEST if is_wide else _FEWEST_LETTERS):
        raise _invalid("the text is so short that it is nearly everywhere", "give more of it")
    if len(text) > erased_text.LONGEST:
        hint = "erase the page, or a part of the text at a time"
        raise _invalid(f"the text has over {erased_text.LONGEST} characters", hint)
    if MARK.search(text.lower()):
        raise _invalid("the text holds the mark of an erasure", "give the text beside the mark")
    return text


def _by_store(
    session: Session, paths: Sequence[PagePath], *, has_text: bool
) -> dict[Store, list[str]]:
    """The repositories to search, in the order of their locks, each with its paths."""
    if not paths and not has_text:
        raise _invalid("there is nothing to erase", "give a PATH, or --text")
    caller = session.caller
    if caller.is_agent or not (caller.is_operator or caller.private):
        session.require_operator("erase")
        raise GitmemError(Code.FORBIDDEN, "an agent may not erase", "ask a person")
    by_prefix: dict[str, list[str]] = defaultdict(list)
    for given in paths:
        prefix, path = split(clean_path(session.path(given)))
        if path in ("", layout.CONFIG):
            raise _invalid(f"{path or 'a whole source'} cannot be erased", "name pages or folders")
        by_prefix[prefix].append(path)
    if has_text:
        for prefix in _own_prefixes(session):
            by_prefix.setdefault(prefix, [])
    stores = {}
    for prefix, named in sorted(by_prefix.items()):
        _require_own(session, prefix)
        store = session.base.store(prefix)
        if store and store.head():
            stores[store] = named
        elif named:
            raise _not_found(f"{prefix}/{named[0]}")
    return stores


def _own_prefixes(session: Session) -> list[str]:
    private = [prefix for prefix in (session.caller.private, session.access.records) if prefix]
    return ["", *private] if session.caller.is_operator and not session.member else private


def _require_own(session: Session, prefix: str) -> None:
    if prefix in _own_prefixes(session):
        return
    if not prefix:
        session.require_operator("erase shared pages")
        message = "this is a member's replica, and only an operator may erase shared pages"
        raise GitmemError(Code.FORBIDDEN, message, "ask an operator; this replica then follows")
    message = f"{printable(prefix)} is not your private source; nothing was erased"
    raise GitmemError(Code.FORBIDDEN, message, "only its owner may erase from a private source")


def _require_own_history(store: Store) -> None:
    repository = store.repository
    if store.working_copy.takes_only_pages or repository.git_dir != repository.common_dir:
        raise _invalid(
            "this base shares its repository with source code, whose history is not gitmem's",
            "erase in a clone of the base's own branch, or use `git filter-repo`",
        )


def _require_leave(occurrences: list[Occurrence], yes: bool) -> None:
    if not occurrences:
        raise _not_found("that text")
    if not yes:
        raise GitmemError(
            Code.NEEDS_CONFIRMATION,
            f"this rewrites history in {counted(len(occurrences), 'place')}, and cannot be undone",
            "look with --dry-run, then add --yes",
        )


class _Search:
    """Where the pages and the text occur in one repository. Searching blocks no writer."""

    def __init__(
        self, store: Store, named: list[str], redactor: Redactor, progress: Progress
    ) -> None:
        self.store = store
        self._named = named
        self.spellings: set[str] = set()
        self._past = past = Past(store.repository)
        self._progress = progress
        if past.is_shallow:
            raise _invalid("this is a shallow clone", "run `git fetch --unshallow` first")
        self._tips = tips(past, store.working_copy.branch)
        self._commits = past.walk(self._tips)
        self._pdfs = Texts(store.working_copy.cache / "erasing", store.repository.blob)
        self._unread: set[str] = set()
        self._places: list[records.Place] = []
        self._pages = self._find_pages(named)
        names = [name for path in named for name in (path, f"{path}.md")]
        self._removal = Removal(past, redactor, self._pages, names, self._pdf_text)
        self.occurrences = self._find_occurrences()
        self._require_found(named)
        self._require_usable_settings()

    def up_to_date(self) -> _Search:
        """This search, or another if commits were made since."""
        if tips(self._past, self.store.working_copy.branch) == self._tips:
            return self
        return _Search(self.store, self._named, self._removal.redactor, self._progress)

    def notices(self) -> Iterator[str]:
        store = self.store
        redactor = self._removal.redactor
        paths = {version.path for version in self._pages}
        for problem in store.replica.pending().held:
            data = (store.working_copy.folder.read(problem.path) or [b""])[0]
            if problem.path in paths or redactor.holds(f"{problem.path}\n{decode(data).raw}"):
                yield f"{store.full(problem.path)} is on hold, so its file stays; mend it by hand."
        branch = store.working_copy.branch
        for ref in related_refs(self._past, branch) if self.occurrences else ():
            if ref.startswith((HEADS, "refs/tags/")) and ref != HEADS + branch:
                yield f"{ref} is rewritten here alone; if the remote has it, force-push it."
        for path in sorted(self._unread):
            yield f"{store.full(path)} was not searched, as its text cannot be read."
        for path in self._mentions():
            yield f"{store.full(path)} stays, and names or repeats an erased page."

    def erase(self, session: Session, mark: str, reason: str) -> tuple[str, int]:
        """Within `transact`."""
        replica = self.store.replica
        old = self._tips[0]
        rewrite = Rewrite(self._past, self._removal)
        rewrite.run(self._tips, self._progress)
        new = self._record(session, rewrite.images[old], mark, reason)
        switch(replica, rewrite, old, new, to_send=True)
        return new, sum(name != image for name, image in rewrite.images.items())

    def _record(self, session: Session, parent: str, mark: str, reason: str) -> str:
        repository = self.store.repository
        redact = self._removal.redactor.redact
        files = len({version.path for version in self._pages})
        what = [counted(files, "file")] if files else []
        if self._removal.redactor.texts:
            what.append("a text")
        message = f"Erase {' and '.join(what) or 'a proposal'}"
        if reason:
            message += f": {self._removal.message(reason)}"
        writer = session.writer
        writer = messages.Writer(redact(writer.actor), redact(writer.person), writer.client)
        trailers = [*messages.trailers(writer, records.ACTION, {}), (records.ERASURE, mark)]
        trailers += [(records.PLACE, str(place)) for place in self._places]
        author = messages.author(self.store.working_copy, writer)
        tree = repository.commit(parent).tree
        return repository.add_commit(tree, [parent], author, message, trailers)

    def _find_pages(self, named: list[str]) -> set[Version]:
        if not named:
            return set()
        lineages = Lineages(self._past, self._commits)
        seeds = [v for v in lineages.versions if any(_is_meant(v.path, path) for path in named)]
        return {version for version in lineages.around(seeds) if version.path != layout.CONFIG}

    def _find_occurrences(self) -> list[Occurrence]:
        past = self._past
        removal = self._removal
        found: dict[tuple[str, str], set[str]] = defaultdict(set)
        for done, name in enumerate(self._commits, 1):
            self._progress("Searching history", done, len(self._commits))
            for number, (path, _, entry) in enumerate(past.changes(name)):
                fate = removal.fate(path, entry) if entry else None
                if entry and fate and entry.blob not in found[fate.why, path]:
                    found[fate.why, path].add(entry.blob)
                    self._look_into(name, number, Version(path, entry.blob), fate.data is None)
                if entry and removal.redactor.holds(path):
                    found["name", path].add(entry.blob)
            wording = past.wording(name)
            if removal.message(wording.message) != wording.message:
                found["message", ""].add(name)
            if removal.headers(wording.headers) != wording.headers:
                found["author", ""].add(name)
        return [
            Occurrence(kind, printable(self.store.full(path)), len(names))
            for (kind, path), names in sorted(found.items(), key=lambda item: item[0][::-1])
        ]

    def _look_into(self, commit: str, number: int, version: Version, goes_whole: bool) -> None:
        """Note how the text is spelt here, and where, if no mark will be left to tell."""
        wants_place = goes_whole and len(self._places) < _MOST_PLACES
        if not self._removal.redactor.texts:
            return
        if not wants_place and len(self.spellings) >= _MOST_SPELLINGS:
            return
        text = f"{version.path}\n{self._past.text(version.blob)}"
        for found in self._removal.redactor.matches(text):
            self.spellings.add(printable(_whole_words(text, found.start(), found.end())))
            if wants_place:
                self._places.append(records.Place(self._past.shape(commit), number, *found.span()))
                wants_place = False

    def _pdf_text(self, version: Version) -> str:
        if not is_pdf(version.path):
            return ""
        extracted = self._pdfs.extract(*version)
        if extracted is None or extracted.problem:
            self._unread.add(version.path)
        return extracted.text if extracted else ""

    def _require_found(self, named: list[str]) -> None:
        paths = {version.path for version in self._pages}
        is_proposed = any(each.kind == "proposal" for each in self.occurrences)
        for path in named:
            if not is_proposed and not any(_is_meant(found, path) for found in paths):
                raise _not_found(self.store.full(path))

    def _require_usable_settings(self) -> None:
        entry = self._past.entry(self._tips[0], layout.CONFIG)
        fate = self._removal.fate(layout.CONFIG, entry) if entry else None
        breaks = fate and not (fate.data and is_usable(fate.data) and b"format" in fate.data)
        if breaks or (entry and self._removal.redactor.holds(layout.CONFIG)):
            raise _invalid(f"erasing that would break {layout.CONFIG}", "give more of the text")

    def _mentions(self) -> list[str]:
        """The files that stay, and link to an erased page or are copies of it."""
        if not self._pages:
            return []
        blobs = {version.blob for version in self._pages}
        names = {name_of(version.path) for version in self._pages}
        forms = [form for name in names for form in (name, f"[[{slug_of(name)}")]
        found = []
        for path, entry in sorted(self.store.repository.files(self._tips[0]).items()):
            fate = self._removal.fate(path, entry)
            if not entry.is_file or (fate and fate.data is None):
                continue
            data = fate.data if fate and fate.data else self.store.repository.blob(entry.blob)
            text = decode(data).raw
            if (entry.blob in blobs and text.strip()) or any(form in text for form in forms):
                found.append(path)
        return found


def _is_meant(path: str, named: str) -> bool:
    """A file, with or without `.md`, or a folder."""
    path = nfc(path)
    return is_under(path, named) or slug_of(path) == named


def _whole_words(text: str, start: int, end: int) -> str:
    first = max(start - _CONTEXT, 0)
    last = min(end + _CONTEXT, len(text))
    while start > first and text[start - 1].isalnum():
        start -= 1
    while end < last and text[end].isalnum():
        end += 1
    return text[start:end]


def _invalid(why: str, hint: str) -> GitmemError:
    return GitmemError(Code.INVALID_ARGUMENT, f"{why}; nothing was erased", hint)


def _not_found(what: str) -> GitmemError:
    return GitmemError(
        Code.NOT_FOUND,
        f"{printable(what)} is nowhere in this history; nothing was erased",
        "if another machine wrote it, run `gitmem sync` first",
    )
