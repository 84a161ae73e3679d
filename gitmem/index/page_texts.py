"""A segment's copy of its pages' text, and of the order of their words.

With it a snippet costs one small read, where git would inflate the whole page; and a phrase is
looked for among two bytes a word, where the text would have to be cut into words again.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gitmem.index.checksummed_file import ChecksummedFile
from gitmem.index.strings import Array, Strings
from gitmem.index.terms import words_apart
from gitmem.model.limits import KIB, MIB

_CODE = np.dtype("<u2")
# A phrase is sought in the text of a longer page. There are few, and writing one should be quick.
_LONGEST_CODED = MIB
_AT_ONCE = 256 * KIB


def word_codes(words: bytes) -> Array:
    """A number for each of some words with spaces between. Few words share one."""
    return _codes(Strings.between_spaces(words))


def _codes(words: Strings) -> Array:
    return (words.hashes() >> np.uint64(48)).astype(_CODE)


class TextsBuilder:
    def __init__(self) -> None:
        self._codes: list[bytes] = []
        self._contents: list[bytes] = []
        self._waiting: list[bytes] = []
        self._waiting_size = 0

    def add(self, title: str, content: str) -> None:
        self._contents.append(content.encode())
        is_coded = 0 < len(self._contents[-1]) <= _LONGEST_CODED
        self._waiting.append(words_apart(f"{title}\n{content}\n") if is_coded else b"")
        self._waiting_size += len(self._waiting[-1])
        if self._waiting_size >= _AT_ONCE:
            self._code_waiting()

    def finish(self) -> list[bytes]:
        """The pieces of `PageTexts`."""
        self._code_waiting()
        return self._codes + self._contents

    def _code_waiting(self) -> None:
        words = Strings.between_spaces(b"".join(self._waiting))
        codes = _codes(words)
        ends = list(itertools.accumulate(map(len, self._waiting), initial=0))
        bounds = np.searchsorted(words.starts, ends, side="right").tolist()
        self._codes += (codes[start:end].tobytes() for start, end in itertools.pairwise(bounds))
        self._waiting, self._waiting_size = [], 0


class StoredBytes:
    """Safe to share between threads. A damaged file is replaced by what `repair` gives."""

    def __init__(
        self, source: bytes | ChecksummedFile, repair: Callable[[], bytes] = bytes
    ) -> None:
        self._source = source
        self._repair = repair
        self._repairing = threading.Lock()

    def __getitem__(self, span: slice) -> bytes:
        try:
            return self._source[span]
        except OSError:
            with self._repairing:
                if isinstance(self._source, ChecksummedFile):
                    self._source = self._repair()
            return self._source[span]


class PageTexts:
    """Pieces end to end: the `word_codes` of each page's title and content, then each content.

    An empty piece is one that was not kept.
    """

    def __init__(self, data: StoredBytes, bounds: Array) -> None:
        self.data = data
        self.bounds = bounds
        self._pages = len(bounds) // 2

    def content(self, row: int, start: int = 0, size: int = 1 << 40) -> bytes:
        """A page's content as UTF-8, or at most `size` bytes of it."""
        first, end = self.bounds[self._pages + row : self._pages + row + 2].tolist()
        return self.data[first + start : min(first + start + size, end)]

    def may_have(self, codes: Array, row: int) -> bool:
        """Whether a page may have these words in a row."""
        own = self.data[self.bounds.item(row) : self.bounds.item(row + 1)]
        return not own or codes.tobytes() in own

    def which_may_have(self, codes: Array) -> Array:
        """The same of every page, as a mask."""
        bounds = self.bounds[: self._pages + 1]
        mask: Array = bounds[1:] == bounds[:-1]
        for places in self._places(codes, bounds.item(-1)):
            mask[np.searchsorted(bounds, places, side="right") - 1] = True
        return mask

    def _places(self, codes: Array, end: int) -> Iterator[Array]:
        for at in range(0, end, _AT_ONCE):
            words = np.frombuffer(self.data[at : min(at + _AT_ONCE + codes.nbytes, end)], _CODE)
            room = max(len(words) - len(codes) + 1, 0)
            matches = np.ones(room, bool)
            # A few words leave next to no page, and its text decides.
            for shift, code in enumerate(codes[:6]):
                matches &= words[shift : shift + room] == code
            yield at + _CODE.itemsize * np.flatnonzero(matches)


def pieces_of(pages: Sequence[tuple[PageTexts, int]]) -> list[memoryview]:
    """Those of `PageTexts` for some rows of others."""
    wholes = {texts: memoryview(texts.data[:]) for texts in {texts for texts, _ in pages}}
    contents = [(texts, len(texts.bounds) // 2 + row) for texts, row in pages]
    return [wholes[texts][slice(*texts.bounds[at : at + 2])] for texts, at in [*pages, *contents]]
