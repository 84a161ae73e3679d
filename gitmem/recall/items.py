"""What is shown of a recalled page, in as few bytes as will do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gitmem.model.fence import fence
from gitmem.model.paths import cut_bytes
from gitmem.model.text import one_line
from gitmem.recall.corpus import Corpus
from gitmem.recall.excerpts import Excerpt

_LINE_BYTES = 160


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
        header = f"[{one_line(self.path)}]" + (f" {notes}" if notes else "")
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
    time = corpus.repo(row).committed(corpus.view.path(row), record.version)
    return time.astimezone(corpus.now.tzinfo).date().isoformat() if time else ""


def shown_text(corpus: Corpus, row: int, unit: int | None, terms: Iterable[str], size: int) -> str:
    """The page whole if it takes at most `size` bytes, else that much around one passage."""
    return Excerpt.of(corpus, row, unit, terms=set(terms)).within(size)


def one_line_of(corpus: Corpus, row: int) -> str:
    """What a page is about, for a reader who can fetch the rest."""
    record = corpus.view.record(row)
    line = ": ".join(filter(None, [record.title, record.summary]))
    return cut_bytes(one_line(line), _LINE_BYTES) + " …"
