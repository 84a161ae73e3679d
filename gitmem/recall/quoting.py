"""Whether a page quotes a pasted line, as a note on an error quotes its message.

A log or a listing shares scattered words with almost any page, so only words in a row count.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from gitmem.index.terms import words_of
from gitmem.recall.everyday_words import FAMILIAR, RARE, weight_of

_ENOUGH = RARE + 2 * FAMILIAR
_LEAST_WORDS = 3
# As ECONNRESET, TS2345 and E0502.
_ERROR_CODE = re.compile(r"\b(?:E[A-Z]{5,}|[A-Z]{1,5}\d{3,5})\b")
_PATH = re.compile(r"\S*/\S*/")


class PastedLines:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [_words(line) for line in lines]
        self._places: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for number, words in enumerate(self._lines):
            for at, word in enumerate(words):
                self._places[word].append((number, at))
        codes = _ERROR_CODE.findall("\n".join(lines))
        self._codes = {code for code in codes if weight_of(code.lower()) == RARE}

    def quoted_by(self, passage: str) -> str:
        """The most telling words that the passage has in a row, if they tell enough."""
        best, most = "", _ENOUGH - 0.5
        lengths: dict[tuple[int, int], int] = {}
        for word in _words(passage):
            places = self._places.get(word, ())
            lengths = {(line, at): lengths.get((line, at - 1), 0) + 1 for line, at in places}
            for (line, at), length in lengths.items():
                if length >= _LEAST_WORDS:
                    run = self._lines[line][at + 1 - length : at + 1]
                    if (weight := sum(map(weight_of, set(run)))) > most:
                        best, most = " ".join(run), weight
        return best or min(self._codes.intersection(_ERROR_CODE.findall(passage)), default="")


def _words(text: str) -> list[str]:
    """Without numbers and folders, which differ from one run to the next, or never do."""
    return [word for word in words_of(_PATH.sub(" ", text)) if not word.isdigit()]
