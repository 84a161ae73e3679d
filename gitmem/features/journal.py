"""The journal: dated entries that are only ever added to, and the rollup of its retrospectives."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime

from gitmem.config.memory import JournalSettings
from gitmem.core.readable import readable_trees
from gitmem.core.session import Feature, Written
from gitmem.features.job_run import Done, JobRunner, own_stores
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft, body_at
from gitmem.model.entries import mark, marks, short_hash, unmark
from gitmem.model.quoting import counted, inert, inline, required
from gitmem.model.sections import Section, append_block, join_sections, split_sections

_RETROSPECTIVE = re.compile(
    r"(weekly)\s+(\d{4}-W\d\d)\b|(monthly)\s+(\d{4}-\d\d)\b(?!-)", re.IGNORECASE
)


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


class Journal(Feature):
    def add(self, text: str, *, title: str | None = None, key: str | None = None) -> Written:
        """Append a dated entry. A retry with the same `key` changes nothing.

        A title such as `Weekly 2026-W23` or `Monthly 2026-06` makes it a retrospective.
        """
        caller = self._session.caller
        now = self._session.now()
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
        if limit < 1:
            return JournalListing([])
        entries = [
            JournalEntry(entry.title, unmark(entry.content).strip(), tree.full(layout.JOURNAL))
            for tree in readable_trees(self._session)
            for entry in journal_entries(tree)[-limit:]
        ]
        return JournalListing(entries)

    def rollup(self) -> RolledUp:
        """Drop repeated and outdated retrospectives."""
        stores = own_stores(self._session, "roll up the journal")
        runs = [run_rollup(JobRunner(self._session, store)) for store in stores]
        commit = next((done.commit for done in runs if done.commit), None)
        return RolledUp(commit, bool(commit), [title for done in runs for title in done.report])


def run_rollup(job: JobRunner) -> Done[list[str]]:
    keep = job.settings.of(JournalSettings)
    return job.commit(lambda tree: plan_rollup(tree, keep))


def plan_journal_entry(
    tree: Tree, text: str, author: str, now: datetime, *, title: str = "", key: str = ""
) -> ChangeSet:
    """Append an entry. With a `key` that this author has used before, nothing changes."""
    text = required(text, "the entry's text")
    first, _, rest = text.partition("\n")
    if not title and first.startswith("## ") and _RETROSPECTIVE.match(first[3:]):
        title = first[3:]
        text = rest
    content = inert(text, 2)
    title = inline(title)
    body = body_at(tree, layout.JOURNAL)
    # The author is part of it, so that one agent's key cannot silence another's entry.
    name = short_hash(author, key, size=16)
    draft = Draft(tree)
    if not key or name not in marks(body, "key"):
        dated = " ".join(filter(None, [f"{now:%Y-%m-%d %H:%M}", title, f"({inline(author)})"]))
        heading = title if _RETROSPECTIVE.match(title) else dated
        lines = [f"## {heading}"]
        if key:
            lines.append(mark("key", name))
        entry = "\n".join([*lines, "", content])
        draft.set_body(layout.JOURNAL, append_block(body or "# Journal\n", entry))
    return draft.changes("journal-add", "Add a journal entry")


def journal_entries(tree: Tree) -> list[Section]:
    return [part for part in split_sections(body_at(tree, layout.JOURNAL), 2) if part.level == 2]


def plan_rollup(tree: Tree, keep: JournalSettings) -> tuple[ChangeSet, list[str]]:
    """Drop repeated and outdated retrospectives, and name them; daily entries stay."""
    sections = split_sections(body_at(tree, layout.JOURNAL), 2)
    periods = {i: period for i, section in enumerate(sections) if (period := _period(section))}
    last = {period: i for i, period in periods.items()}
    kept = set()
    for kind, count in (("WEEKLY", keep.weekly), ("MONTHLY", keep.monthly)):
        kept |= {last[period] for period in sorted(p for p in last if p[0] == kind)[-count:]}
    dropped = periods.keys() - kept
    draft = Draft(tree)
    if dropped:
        rest = (section for i, section in enumerate(sections) if i not in dropped)
        draft.set_body(layout.JOURNAL, join_sections(rest))
    message = f"Roll up the journal, dropping {counted(len(dropped), 'retrospective')}"
    return draft.changes("journal-rollup", message), [sections[i].title for i in sorted(dropped)]


def _period(section: Section) -> tuple[str, ...]:
    found = _RETROSPECTIVE.match(section.title) if section.level == 2 else None
    return tuple(part.upper() for part in found.groups() if part) if found else ()
