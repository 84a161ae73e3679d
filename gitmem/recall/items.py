"""What is shown of a recalled page, in as few bytes as will do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from gitmem.index.document import Field
from gitmem.index.terms import spaced_words, stem
from gitmem.model.fence import fence
from gitmem.model.paths import cut_bytes
from gitmem.model.text import one_line
from gitmem.recall.corpus import Corpus
from gitmem.recall.excerpts import Excerpt
from gitmem.recall.findings import units_said_elsewhere

WHOLE_BYTES = 800
_PASSAGE_BYTES = 520
_LINE_BYTES = 140
_TITLE_BYTES = 120
_SUMMARY_BYTES = 200


@dataclass(frozen=True)
class Item:
    """One page as it is given."""

    path: str
    version: str
    date: str
    """The day that the page states, else that of its last commit, else empty."""
    text: str
    why: str
    remarks: tuple[str, ...] = ()
    """A few words each for the header, such as that another page contests this one."""

    def render(self) -> str:
        """A header of path and date, then the text. All of it is the author's, and so data."""
        notes = ", ".join(filter(None, [self.date, *self.remarks]))
        header = f"[{one_line(self.path)}] {notes}".rstrip()
        return f"{header}\n{self.text}"


def render(items: Sequence[Item]) -> str:
    """The items in one fence, or nothing if there are none."""
    if not items:
        return ""
    return fence("memory", "recall", "\n\n".join(item.render() for item in items))


def item_of(corpus: Corpus, row: int, text: str, why: str) -> Item:
    card = corpus.card_at(row)
    remarks = []
    if card.contested:
        remarks.append("contested by another page")
    if card.conflict:
        remarks.append("in an unresolved conflict")
    return Item(card.path, card.version, date_of(corpus, row), text, why, tuple(remarks))


def date_of(corpus: Corpus, row: int) -> str:
    record = corpus.view.record(row)
    if stated := record.updated or record.date:
        return stated
    time = committed(corpus, row)
    return time.astimezone(corpus.now.tzinfo).date().isoformat() if time else ""


def committed(corpus: Corpus, row: int) -> datetime | None:
    return corpus.repo(row).committed(corpus.view.path(row), corpus.view.record(row).version)


class Shown:
    """A page in two lengths. An ellipsis marks where there is more to fetch."""

    def __init__(
        self, corpus: Corpus, row: int, unit: int | None = None, words: Iterable[str] = ()
    ) -> None:
        """`unit` is the passage to show, by default the first. `words` are sought in it."""
        muted = units_said_elsewhere(corpus, row)
        if unit is None or unit in muted:
            units = corpus.view.units(row)[Field.BODY :]
            unit = next((other for other in units if other not in muted), None)
        self._record = corpus.view.record(row)
        self._excerpt = Excerpt.of(corpus, row, unit, muted, set(map(stem, words)))
        self.body = self._excerpt.whole

    @property
    def is_short(self) -> bool:
        return len(self.body.encode()) <= WHOLE_BYTES

    def text(self) -> str:
        """A short page whole, else one passage."""
        if self.is_short:
            return self._titled(self.body or cut_line(self._record.summary, _SUMMARY_BYTES))
        return self._titled(self._excerpt.within(_PASSAGE_BYTES))

    def line(self) -> str:
        """Enough to tell whether the page is worth fetching."""
        title = cut_line(self._record.title, _TITLE_BYTES)
        about = cut_line(self._record.summary, _LINE_BYTES) or self._excerpt.within(_LINE_BYTES)
        return f"{title}: {one_line(about).removesuffix('…').rstrip()} …"

    def _titled(self, text: str) -> str:
        """Under its title, unless the text opens with that."""
        title = self._record.title
        opening = spaced_words(text[: 2 * len(title) + 20])
        if spaced_words(title).rstrip() in opening:
            return text
        return f"# {cut_line(title, _TITLE_BYTES)}\n{text}".rstrip()


def cut_line(text: str, size: int) -> str:
    line = one_line(text)
    kept = cut_bytes(line, size)
    return kept if kept == line else kept + "…"
