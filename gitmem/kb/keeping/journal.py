"""`kb.journal`."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.kb.core.readable import readable_trees
from gitmem.kb.core.session import Part, Written
from gitmem.kb.keeping.upkeep import Upkeep, own_stores
from gitmem.memory.journal import journal_entries, plan_journal_entry
from gitmem.model import layout
from gitmem.model.entries import unmark


@dataclass(frozen=True)
class JournalEntry:
    title: str
    text: str
    path: str


@dataclass(frozen=True)
class JournalListing:
    entries: list[JournalEntry]


@dataclass(frozen=True)
class RolledUp:
    commit: str | None
    changed: bool
    dropped: list[str]
    """The headings of the retrospectives that went."""


class Journal(Part):
    def add(self, text: str, *, title: str | None = None, key: str | None = None) -> Written:
        """Append a dated entry. A retry with the same `key` changes nothing.

        A title such as `Weekly 2026-W23` or `Monthly 2026-06` makes it a retrospective.
        """
        caller, now = self._session.caller, self._session.now()
        author = caller.name or caller.role.value
        return self._session.write(
            lambda tree: plan_journal_entry(
                tree, text, author, now, title=title or "", key=key or ""
            ),
            caller.home,
            path=layout.JOURNAL,
        )

    def ls(self, limit: int = 10) -> JournalListing:
        """The last entries of each journal that the caller may read, oldest first."""
        entries = [
            JournalEntry(entry.title, unmark(entry.content).strip(), tree.full(layout.JOURNAL))
            for tree in readable_trees(self._session)
            for entry in (journal_entries(tree)[-limit:] if limit > 0 else [])
        ]
        return JournalListing(entries)

    def rollup(self) -> RolledUp:
        """Drop repeated and outdated retrospectives."""
        stores = own_stores(self._session, "roll up the journal")
        runs = [Upkeep(self._session, store).rollup() for store in stores]
        commit = next((done.commit for done in runs if done.commit), None)
        return RolledUp(commit, bool(commit), [title for done in runs for title in done.report])
