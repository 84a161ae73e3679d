"""The records of earlier conversations: which of them a prompt is given, and how much of each.

They are judged apart from the pages, so they neither crowd those out nor sway their statistics.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gitmem.index.segment import Array
from gitmem.index.terms import stem, words_of
from gitmem.model import layout, records
from gitmem.model.quoting import inline
from gitmem.model.records import Entry
from gitmem.recall.combined_view import Access
from gitmem.recall.corpus import Corpus
from gitmem.recall.filters import Filters
from gitmem.recall.items import Item, cut_line
from gitmem.recall.periods import past_days
from gitmem.recall.prompt_parts import read_prompt
from gitmem.recall.relevance import judge
from gitmem.recall.scope import givable, of_project

_MOST_RECORDS = 3
_MOST_EXCHANGES = 3
_PROMPT_BYTES = 160
_ANSWER_BYTES = 440
_BRIEF_ANSWER_BYTES = 200
_MOST_FILES = 5
_FILES_BYTES = 200
_LOOKS_BACK = re.compile(
    r"\b(?:(?:did|were|had|have)(?:n['’]t)? (?:we|you|i)|was i|do you (?:remember|recall)"
    r"|remind me|what happened|recap|catch me up|(?:leave|left) off"
    r"|(?:what|where|how|why) (?:we|you|i) (?:did|were|was|\w+ed)"
    r"|we (?:discussed|talked|tried|decided|agreed|worked)"
    r"|last time|(?:last|previous|earlier|yesterday['’]s) (?:session|conversation|chat))\b",
    re.IGNORECASE,
)
_MEANS_THE_LAST = re.compile(
    r"\b(?:last time|(?:leave|left) off|where were we|(?:last|previous) (?:session|conv|chat))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Part:
    """What a caller may read, narrowed to records or to all else."""

    access: Access
    is_records: bool

    def can_read(self, path: str, /) -> bool:
        return layout.is_record(path) == self.is_records and self.access.can_read(path)

    def source_of(self, path: str, /) -> str:
        return self.access.source_of(path)


def without_records(corpus: Corpus) -> Corpus:
    """The same caller's pages, as if no conversation had been recorded."""
    if not corpus.records.any():
        return corpus
    repos = []
    for repo in corpus.repos:
        if not repo.prefix.startswith(layout.USER_PREFIX):
            repos.append(repo)
        elif (corpus.under(repo.prefix) & ~corpus.records).any():
            repos.append(replace(repo, access=_Part(repo.access, is_records=False)))
    return Corpus(repos, corpus.now, corpus.settings)


class Past:
    """The records that one conversation may be given: its person's, of its project, not its own."""

    def __init__(self, corpus: Corpus, project: str, agent: str, conversation: str) -> None:
        """`corpus` must hold some records."""
        private = [repo for repo in corpus.repos if repo.prefix.startswith(layout.USER_PREFIX)]
        repos = [replace(repo, access=_Part(repo.access, is_records=True)) for repo in private]
        self._corpus = Corpus(repos, corpus.now, corpus.settings)
        self._project = project
        self._pool = givable(self._corpus, project, agent)
        if conversation:
            own = Filters(where=(("conversation", inline(conversation)),))
            self._pool = self._pool & ~self._corpus.matching(own)

    def last(self) -> Item | None:
        """Where the last conversation in this project stopped."""
        for row in self._newest(self._pool & of_project(self._corpus, self._project))[:1]:
            exchanges = self._exchanges(row)[-1:]
            return self._item(row, exchanges, _ANSWER_BYTES, "it is this project's last")
        return None

    def bearing_on(self, prompt: str, has_pages: bool) -> list[Item]:
        """Several if the prompt asks about the past. Otherwise one, and only for want of a page."""
        typed = read_prompt(prompt).typed
        if _LOOKS_BACK.search(typed):
            return self._looking_back(typed)
        if has_pages:
            return []
        return self._relevant(prompt, self._pool)[:1]

    def _looking_back(self, typed: str) -> list[Item]:
        days = past_days(self._corpus, typed)
        pool = self._pool if days is None else self._pool & days
        if relevant := self._relevant(typed, pool):
            return relevant[:_MOST_RECORDS]
        if days is not None:
            rows = self._newest(pool)[:_MOST_RECORDS]
            return [self._overview(row, "it is of the time that was asked about") for row in rows]
        if _MEANS_THE_LAST.search(typed):
            return [self._overview(row, "it is the last") for row in self._newest(pool)[:1]]
        return []

    def _relevant(self, prompt: str, pool: Array) -> list[Item]:
        if not pool.any():
            return []
        items = []
        for verdict in judge(self._corpus, prompt, [pool]):
            if verdict.is_relevant and not verdict.is_aside and pool[verdict.row]:
                best = _best(self._exchanges(verdict.row), verdict.words)
                items.append(self._item(verdict.row, best, _ANSWER_BYTES, verdict.why))
        return items

    def _overview(self, row: int, why: str) -> Item:
        """How it began and how it ended."""
        exchanges = self._exchanges(row)
        shown = exchanges[:1] + exchanges[1:][1 - _MOST_EXCHANGES :]
        return self._item(row, shown, _BRIEF_ANSWER_BYTES, why)

    def _newest(self, pool: Array) -> list[int]:
        rows = np.flatnonzero(pool)
        changed = np.nan_to_num(self._corpus.view.column("changed")[rows])
        return list(rows[np.argsort(-changed, kind="stable")].tolist())

    def _exchanges(self, row: int) -> list[list[Entry]]:
        """Each prompt with the answer to it."""
        exchanges: list[list[Entry]] = []
        for entry in records.read(self._corpus.page_at(row).body).entries:
            if entry.role == records.USER or not exchanges:
                exchanges.append([entry])
            else:
                exchanges[-1][1:] = [entry]
        return exchanges

    def _item(self, row: int, exchanges: Sequence[list[Entry]], size: int, why: str) -> Item:
        page = self._corpus.page_at(row)
        sizes = {records.USER: _PROMPT_BYTES, records.AGENT: size}
        lines = [
            f"{entry.role}: {cut_line(entry.text, sizes[entry.role])}"
            for exchange in exchanges
            for entry in exchange
        ]
        if files := records.read(page.body).files:
            lines.append(f"Files: {cut_line(', '.join(files[-_MOST_FILES:]), _FILES_BYTES)}")
        client = cut_line(page.value("client"), _PROMPT_BYTES)
        remark = f"an earlier conversation in {client}" if client else "an earlier conversation"
        record = self._corpus.view.record(row)
        return Item(page.path, record.version, record.date, "\n".join(lines), why, (remark,))


def _best(exchanges: list[list[Entry]], words: Sequence[str]) -> list[list[Entry]]:
    """The one with most of these words; of equals the last, which knew most."""
    wanted = {stem(word) for text in words for word in words_of(text)}

    def shared(exchange: list[Entry]) -> int:
        return len(wanted & {stem(word) for entry in exchange for word in words_of(entry.text)})

    return sorted(exchanges, key=shared)[-1:]
