"""Emptying the inbox into the digest, `knowledge/`, personal files and the archive, in one step."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from gitmem.config.core import AccessSettings
from gitmem.config.memory import InboxSettings, PersonalSettings
from gitmem.config.settings import Settings
from gitmem.features.inbox.categories import category_of
from gitmem.features.inbox.digest import Digest, digest_item
from gitmem.features.inbox.filing import archive, entry_path, entry_text, quoted_in
from gitmem.features.inbox.notes import Dating, Note, read_inbox, undated
from gitmem.features.inbox.personal import PersonalFile, personal_owner
from gitmem.features.llm.advice import Advice, no_advice
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft, page_at, page_paths
from gitmem.model.links import Link, Resolver, target_of
from gitmem.model.page import Page
from gitmem.model.paths import fold, name_of
from gitmem.model.problems import Problem
from gitmem.model.quoting import counted

_ENTRY_NAME = re.compile(r"(\d{4}-\d\d-\d\d|undated)-.*([0-9a-f]{8})\.md")
_WITHDRAWN = ("retracted", "superseded", "expired")


@dataclass(frozen=True)
class FiledNote:
    note: str
    """Where it was in the inbox."""
    title: str
    archived: str
    entry: str | None
    """The page that now stands for it. A retracted note gets none."""
    category: str | None
    duplicate: bool = False


@dataclass(frozen=True)
class Batch:
    filed: list[FiledNote] = field(default_factory=list)
    waiting: int = 0
    """Eligible notes left in the inbox, as there were too few."""
    problems: list[Problem] = field(default_factory=list)


def plan_consolidation(
    tree: Tree,
    settings: Settings,
    *,
    force: bool = False,
    advice: Advice = no_advice,
    dating: Dating = undated,
) -> tuple[ChangeSet, Batch]:
    """File every eligible note, if there are enough of them or `force` is set."""
    notes, problems = read_inbox(tree, settings, dating)
    notes = [note for note in notes if not note.is_pinned]
    if not notes or (len(notes) < settings.of(InboxSettings).threshold and not force):
        return ChangeSet("consolidate", ""), Batch([], len(notes), problems)
    clerk = _Clerk(tree, settings, advice)
    filed = [clerk.file(note, category_of(note)) for note in notes]
    change = clerk.finish("consolidate", f"Consolidate {counted(len(notes), 'note')}")
    return change, Batch(filed, 0, problems)


def plan_promote(
    tree: Tree, note: Note, category: str, settings: Settings
) -> tuple[ChangeSet, FiledNote]:
    """File one note, whole, in the category that an operator chose."""
    clerk = _Clerk(tree, settings, no_advice)
    filed = clerk.file(note, category, whole=True)
    return clerk.finish("inbox-promote", f"Promote {note.name} to {category}"), filed


def plan_persist(tree: Tree, note: Note, settings: Settings) -> tuple[ChangeSet, FiledNote]:
    """Copy one note, whole, into the digest, and archive it."""
    clerk = _Clerk(tree, settings, no_advice)
    filed = clerk.persist(note)
    return clerk.finish("inbox-persist", f"Persist {note.name} in {layout.DIGEST}"), filed


class _Clerk:
    def __init__(self, tree: Tree, settings: Settings, advice: Advice) -> None:
        self._draft = Draft(tree)
        self._files = Resolver.of_later(tree.paths)
        self._settings = settings
        self._advice = advice
        self._digest = Digest(self._draft)
        self._personal: dict[str, PersonalFile] = {}
        self._corrections: list[Note] = []
        self._filed_now: dict[str, str] = {}
        self._filed_before = {
            (found[1], found[2]): path
            for path in page_paths(tree, layout.KNOWLEDGE)
            if (found := _ENTRY_NAME.fullmatch(name_of(path)))
        }

    def file(self, note: Note, category: str, *, whole: bool = False) -> FiledNote:
        archived = archive(self._draft, note)
        if note.page.value("status") in _WITHDRAWN and not whole:
            return FiledNote(note.page.path, note.title, archived, None, None)
        twin = self._filed_now.get(note.key) or self._filed_before.get((note.day, note.key))
        entry = entry_path(note, category) if whole or not twin else twin
        is_duplicate = self._draft.read(entry) is not None
        if not is_duplicate:
            text = entry_text(quoted_in(entry, note, self._files), category, archived, whole=whole)
            self._draft.write(entry, text.encode())
            in_digest = quoted_in(layout.DIGEST, note, self._files)
            self._digest.add_item(note, digest_item(in_digest, entry, self._advice))
            self._filed_now[note.key] = entry
        if note.page.values("supersedes"):
            self._corrections.append(note)
        if agent := personal_owner(note, self._settings.of(AccessSettings).agents):
            personal = quoted_in(layout.personal_file(agent), note, self._files)
            self._personal_file(agent).add(personal, entry, self._advice)
        category = entry.split("/")[1]
        return FiledNote(note.page.path, note.title, archived, entry, category, is_duplicate)

    def persist(self, note: Note) -> FiledNote:
        self._digest.add_whole(quoted_in(layout.DIGEST, note, self._files))
        self._corrections.append(note)
        archived = archive(self._draft, note)
        return FiledNote(note.page.path, note.title, archived, layout.DIGEST, None)

    def finish(self, action: str, message: str) -> ChangeSet:
        self._forget_corrected()
        self._digest.save(self._settings.of(InboxSettings).digest_chars)
        for file in self._personal.values():
            file.save(self._settings.of(PersonalSettings))
        return self._draft.changes(action, message)

    def _personal_file(self, agent: str) -> PersonalFile:
        """One file for `Ada` and `ada`, as some disks could not hold two."""
        path = layout.personal_file(agent)
        if fold(path) not in self._personal:
            known = (old for old in self._draft.paths(layout.PERSONAL) if fold(old) == fold(path))
            title = f"# Personal Memory: {agent}\n"
            self._personal[fold(path)] = PersonalFile(self._draft, next(known, path), title)
        return self._personal[fold(path)]

    def _forget_corrected(self) -> None:
        """People read the digest and the personal files too, so what was corrected leaves them."""
        if not self._corrections:
            return
        places = (layout.KNOWLEDGE, layout.ARCHIVE)
        resolver = Resolver.of(path for place in places for path in self._draft.paths(place))
        for note in self._corrections:
            for old in self._corrected_by(note, resolver):
                self._digest.forget({old.value("note")})
                author = Note(old, b"", None)
                if agent := personal_owner(author, ()):
                    self._personal_file(agent).forget({old.value("note")})

    def _corrected_by(self, note: Note, resolver: Resolver) -> list[Page]:
        pages = []
        for target in map(target_of, note.page.values("supersedes")):
            links = (Link("supersedes", name) for name in (target, name_of(target)))
            path = next(filter(None, (resolver.resolve(note.page.path, one) for one in links)), "")
            old = page_at(self._draft, path) if path else None
            if old and old.value("note") not in ("", note.key):
                pages.append(old)
        rank = layout.trust_rank(note.trust)
        return [old for old in pages if layout.trust_rank(layout.trust_of(old)) <= rank]
