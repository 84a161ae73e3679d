"""Sharing a budget of bytes among recalled pages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitmem.model import layout
from gitmem.model.fence import defuse, fence
from gitmem.model.layout import root_of
from gitmem.model.paths import cut_bytes
from gitmem.model.text import one_line
from gitmem.recall.corpus import Card, Corpus
from gitmem.recall.excerpts import Excerpt

GAP = "\n\n"
# A page that would get fewer bytes than this leaves its place to those above it.
_LEAST_TEXT = 200


class Packed(NamedTuple):
    """A part of a context, and the pages in it."""

    text: str
    paths: list[str]


NOTHING = Packed("", [])


@dataclass(frozen=True)
class Block:
    card: Card
    excerpt: Excerpt
    date: str

    @classmethod
    def of(cls, corpus: Corpus, row: int, excerpt: Excerpt) -> Block:
        """Most pages state no date, and then that of their last commit says how stale they are."""
        card, repo = corpus.card_at(row), corpus.repo(row)
        date = card.updated or card.date
        if not date and (time := repo.committed(corpus.view.path(row), card.version)):
            date = f"{time.astimezone(corpus.now.tzinfo).date()} (committed)"
        return cls(card, excerpt, date or "undated")

    def render(self, size: int | None = None) -> str:
        """Fenced, with its provenance. The title is the author's too, so it stands inside."""
        text = self._untitled(self.excerpt.whole)
        if size is not None and size_of(text) > size - self.overhead:
            text = self._untitled(self.excerpt.within(size - self.overhead))
        # Defusing lengthens the text, and the excess comes off its end.
        return fence("memory", self.card.path, self.header + text, size)

    def _untitled(self, text: str) -> str:
        """The header has the title already."""
        return f"{text}\n".removeprefix(f"# {self.card.title}\n").strip("\n")

    @property
    def overhead(self) -> int:
        return size_of(fence("memory", self.card.path, self.header + ".")) - 1

    @property
    def header(self) -> str:
        card = self.card
        facts = {
            "path": card.path,
            "version": card.version,
            "type": _short(card.memory_type or card.type or "semantic"),
            "scope": _short(scope_of(card)),
            "date": self.date,
            "trust": card.trust,
        }
        notes = [f"{name}: {value}" for name, value in facts.items()]
        notes += ["contested by another page"] * card.contested
        notes += ["in an unresolved conflict"] * card.conflict
        return defuse(f"### {cut_bytes(card.title, 160)}\n{' | '.join(notes)}\n\n")


def scope_of(card: Card) -> str:
    if card.project:
        return f"project {card.project}"
    owner = layout.owning_agent(card.path[len(root_of(card.path)) :].lstrip("/"))
    return f"agent {owner}" if owner else "global"


def pack(heading: str, blocks: Sequence[Block], size: int) -> Packed:
    """The heading and as many blocks as get a useful share, in at most `size` bytes in all."""
    room = size - size_of(heading)
    chosen, wants = [], []
    floors: list[int] = []
    for block in blocks:
        want = size_of(block.render()) + len(GAP)
        floor = min(want, block.overhead + _LEAST_TEXT + len(GAP))
        if sum(floors) + floor <= room:
            chosen.append(block)
            wants.append(want)
            floors.append(floor)
    extras = share(
        [want - floor for want, floor in zip(wants, floors, strict=True)], room - sum(floors)
    )
    sizes = [floor + extra - len(GAP) for floor, extra in zip(floors, extras, strict=True)]
    texts = [block.render(size) for block, size in zip(chosen, sizes, strict=True)]
    return Packed(GAP.join([heading, *texts]), [b.card.path for b in chosen]) if chosen else NOTHING


def share(wants: Sequence[int], total: int) -> list[int]:
    """Equal shares, but what one does not want goes to the others."""
    shares = [0] * len(wants)
    for done, at in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        shares[at] = min(wants[at], total // (len(wants) - done))
        total -= shares[at]
    return shares


def joined(parts: Sequence[Packed]) -> Packed:
    text = GAP.join(part.text for part in parts if part.text)
    return Packed(text, [path for part in parts for path in part.paths])


def size_of(text: str) -> int:
    return len(text.encode())


def _short(text: str) -> str:
    return cut_bytes(one_line(text), 60)
