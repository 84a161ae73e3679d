"""What `review` lists, and the ways in which each item can be settled."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from gitmem.model.paths import cut_bytes
from gitmem.recall.corpus import Corpus
from gitmem.recall.items import date_of

_SHOWN_BYTES = 2000
_TYPED_VERSION = 10


class Action(StrEnum):
    KEEP = "keep"
    """Of duplicates, keep the first."""
    PREFER = "prefer"
    """Of pages that disagree, the first is right."""
    BOTH = "both"
    FORGET = "forget"
    CONFIRM = "confirm"
    """A stale page is still true."""
    CURRENT = "current"
    COPY = "copy"
    JOIN = "join"
    APPROVE = "approve"
    REJECT = "reject"


@dataclass(frozen=True)
class ReviewSide:
    """One page of an item, as it was shown."""

    path: str
    version: str
    """Empty if there is no such file."""
    title: str
    date: str
    text: str
    """The words in question, or the start of the page. For a proposal, its diff."""

    @classmethod
    def of_page(cls, corpus: Corpus, row: int, text: str = "") -> ReviewSide:
        record = corpus.view.record(row)
        shown = shortened(text or corpus.page_at(row).body)
        return cls(corpus.path(row), record.version, record.title, date_of(corpus, row), shown)


@dataclass(frozen=True)
class Way:
    """One way to settle an item: give its `action` and `versions` to `settle`."""

    action: str
    label: str
    versions: dict[str, str]
    """The version of each page as it was shown. A page that is kept comes first."""
    command: str
    loses_more: bool = False
    """The page that it forgets says more than the words in question."""

    @classmethod
    def of(cls, id: str, action: Action, label: str, sides: Sequence[ReviewSide] = ()) -> Way:
        pages = [f"{side.path}@{side.version[:_TYPED_VERSION]}" for side in sides]
        if any(page.startswith("-") for page in pages):
            pages.insert(0, "--")
        command = shlex.join(["gitmem", "review", id, action, *pages])
        return cls(action.value, label, {side.path: side.version for side in sides}, command)


@dataclass(frozen=True)
class ReviewItem:
    id: str
    kind: str
    """`proposal`, `conflict`, `contradiction`, `stale` or `duplicate`."""
    paths: list[str]
    reason: str
    command: str
    """That of the first of its `ways`, which is the likeliest."""
    sides: list[ReviewSide]
    ways: list[Way]

    @classmethod
    def of(
        cls, id: str, kind: str, reason: str, sides: list[ReviewSide], ways: list[Way]
    ) -> ReviewItem:
        return cls(id, kind, [side.path for side in sides], reason, ways[0].command, sides, ways)


@dataclass(frozen=True)
class Review:
    items: list[ReviewItem]
    total: int
    """How many there are, with those past the limit."""
    notices: list[str]


def shortened(text: str) -> str:
    whole = text.strip()
    kept = cut_bytes(whole, _SHOWN_BYTES)
    return kept if kept == whole else kept + "…"
