"""`MEMORY.md` and the files of `memory/`, by name, as OpenClaw keeps them."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.core.session import Feature, Written
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.compatible.stamps import modified
from gitmem.features.pages.reading import get
from gitmem.features.pages.writing import append, edit, memoize, rm
from gitmem.model import layout
from gitmem.model.paths import fold, folder_of, is_hidden, join, name_of, printable, slug_of
from gitmem.model.text import decode
from gitmem.recall.corpus import Card, Corpus

_ROOT_CHARS = 3000
_FILE_CHARS = 2000


@dataclass(frozen=True)
class MemoryFile:
    name: str
    title: str
    text: str
    size: int
    modified: str
    is_daily: bool
    is_active: bool

    @property
    def lines(self) -> int:
        return count_lines(self.text)


@dataclass(frozen=True)
class MemoryContext:
    text: str
    included: list[str]
    total: int
    has_root: bool


class MemoryFiles(Feature):
    """In private with a user, that user's files stand in front of the shared ones."""

    @os_errors()
    def ls(self) -> list[MemoryFile]:
        """Newest first."""
        return self._files(self._session.corpus())

    @os_errors()
    def root(self) -> MemoryFile | None:
        return self._root(self._session.corpus())

    def read(self, name: str) -> str:
        return get(self._session, _path(name)).text

    def create(self, name: str, text: str | None) -> Written:
        text = text or f"# {slug_of(name)}\n\n"
        written = memoize(self._session, _path(name), text, provenance=False)
        if not written.changed and not written.proposal:
            message = f"{written.path} already exists; nothing was written"
            raise GitmemError(Code.ALREADY_EXISTS, message, "replace it, or append to it")
        return written

    def replace(self, name: str, text: str) -> Written:
        return edit(self._session, _path(name), text)

    def append(self, name: str, text: str) -> Written:
        return append(self._session, _path(name), text)

    def rm(self, name: str) -> Written:
        return rm(self._session, _path(name))

    @os_errors()
    def context(self, scope: str, limit: int) -> MemoryContext:
        """The root, then `behavior.md`, today's note and the newest files, up to `limit` of them.

        Of the newest files, only those count whose name or text holds `scope`, unless it is `all`.
        """
        if fold(scope.strip()) == "all":
            scope = ""
        corpus = self._session.corpus()
        today = self._session.now().date().isoformat()
        root = self._root(corpus)
        files = self._files(corpus)
        first = [name_of(layout.BEHAVIOR), name_of(layout.daily_note(today))]
        chosen = [file for name in first for file in files if file.name == name]
        chosen += [
            file
            for file in files
            if file.name not in first and (fold(scope) in fold(f"{file.name}\n{file.text}"))
        ]
        chosen = [file for file in chosen if file.is_active][:limit]
        blocks = [f"--- Memory: {file.name} ---\n{file.text[:_FILE_CHARS]}" for file in chosen]
        has_root = False
        if root and root.is_active:
            blocks.insert(0, f"--- {root.name} (root) ---\n{root.text[:_ROOT_CHARS]}")
            has_root = True
        names = [file.name for file in chosen]
        return MemoryContext("\n\n".join(blocks), names, len(files), has_root)

    def _root(self, corpus: Corpus) -> MemoryFile | None:
        card = corpus.card(layout.ROOT_MEMORY)
        return self._file(corpus, card) if card else None

    def _files(self, corpus: Corpus) -> list[MemoryFile]:
        folders = dict.fromkeys([layout.MEMORY, join(self._session.caller.home, layout.MEMORY)])
        cards = {
            name_of(card.path): card
            for folder in folders
            for card in corpus.cards(folder)
            if folder_of(card.path) == folder and _is_name(name_of(card.path))
        }
        files = (self._file(corpus, card) for card in cards.values())
        # To the millisecond: what follows in the time is no part of the order.
        return sorted(files, key=lambda file: (file.modified[:23], file.name), reverse=True)

    def _file(self, corpus: Corpus, card: Card) -> MemoryFile:
        row = corpus.row(card.path)
        # A person's editor may save this text back, so for a person it has the comments too.
        data = b"" if row is None else self._session.shown(card.path, corpus.stored(row))
        return MemoryFile(
            name=name_of(card.path),
            title=card.title,
            text=decode(data).content,
            size=card.size,
            modified=modified(self._session, card.path, card.version),
            is_daily=layout.is_daily_note(split(card.path)[1]),
            is_active=card.status == "active",
        )


def count_lines(text: str) -> int:
    """As OpenClaw counts: what follows the last line end is a line, even if it is empty."""
    return text.count("\n") + 1 if text else 0


def _is_name(name: str) -> bool:
    return name.lower().endswith(".md") and not is_hidden(name) and not {"/", "\\"} & set(name)


def _path(name: str) -> str:
    if not _is_name(name):
        message = f"{printable(name)[:200]!r} cannot be the name of a memory file"
        raise GitmemError(Code.INVALID_PATH, message, "give a plain name, such as topics.md")
    return join(layout.MEMORY, name)
