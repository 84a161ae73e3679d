"""How much it tells that a prompt and a page share a word.

A base's own statistics cannot say. Among five pages every word is rare, and among medical papers
"rename" is rarer than "insulin". So a word is weighed by how ordinary it is in prompts at large.
"""

from __future__ import annotations

import functools
import re
from pathlib import Path

from gitmem.index.terms import stem, words_of
from gitmem.recall.query import STOP_WORDS

CHATTER = 0.0
PLAIN = 1.0
FAMILIAR = 2.0
TECHNICAL = 3.0
RARE = 5.0
_SECTIONS = {"chatter": CHATTER, "plain": PLAIN, "familiar": FAMILIAR, "technical": TECHNICAL}
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
# Japanese endings and particles, and the Chinese characters that serve the grammar.
_GRAMMAR = re.compile("[\u3040-\u309f的了吗呢吧我你他她们什么怎是在请这那哪谢]")


@functools.lru_cache(maxsize=1 << 14)
def weight_of(word: str) -> float:
    """For a folded word or identifier, or a pair of characters in a script without spaces."""
    if _UNSPACED.match(word):
        return CHATTER if _GRAMMAR.search(word) else FAMILIAR
    if len(word) == 1 or word in STOP_WORDS:
        return CHATTER
    if word.isdigit():
        return PLAIN if len(word) < 3 else FAMILIAR
    if "-" in word and word.replace("-", "").isalpha():
        return PLAIN  # Its halves are words in their own right.
    listed = _listed()
    return listed.get(word, listed.get(stem(word), RARE))


def weight_of_text(text: str) -> float:
    return sum(map(weight_of, set(words_of(text))))


@functools.cache
def _listed() -> dict[str, float]:
    """By stem, and by word, since "billing" tells more than "bill"."""
    text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    weights: dict[str, float] = {}
    weight = RARE
    for word in re.sub("#.*", "", text).split():
        if word.startswith("["):
            weight = _SECTIONS[word.strip("[]")]
        else:
            weights.setdefault(stem(word), weight)
            weights.setdefault(word, weight)
    return weights
