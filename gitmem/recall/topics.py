"""What a text is about: its words, each weighed by how much sharing it would tell."""

from __future__ import annotations

import dataclasses
import math
import re
from dataclasses import dataclass

from gitmem.index.terms import words_of
from gitmem.model.languages import ENGLISH
from gitmem.recall.corpus import Corpus
from gitmem.recall.everyday_words import FAMILIAR, PLAIN, RARE, TECHNICAL, weight_of
from gitmem.recall.query import STOP_WORDS, Query, distil, read_query
from gitmem.recall.scoring import Term, look_up
from gitmem.recall.word_forms import Wording

_INNER_WORD = re.compile(r"(?<=[^\s.!?] )[^\W\d_a-z]\w++")
# Together. They add to the identifier that they make up, which is a topic too.
_PARTS_SHARE = 0.5
# A word that fewer than one page in e^6 has, about 400, is rarer than any list can know.
_RARE_IN_BASE = 6.0
_SHORT_WORD = 6
_MOST_RAREST = 32


@dataclass(frozen=True)
class Topic:
    word: str
    weight: float
    term: Term


@dataclass(frozen=True)
class Topics:
    topics: list[Topic]
    """The most telling first."""
    query: Query
    """Finds the pages that have any of them, as they are spelt."""

    @property
    def weight(self) -> float:
        return sum(topic.weight for topic in self.topics)


def topics_of(corpus: Corpus, text: str) -> Topics:
    query = read_query(text, operators=False, respell=False)
    wording = Wording(corpus, query)
    names = names_in(text)
    shares = {part: _PARTS_SHARE / len(parts) for parts in query.parts.values() for part in parts}
    total = int(corpus.recalled.sum())
    topics = []
    for key, word in wording.words.items():
        weight = _weight(word, wording.language, is_name=word in names) * shares.get(key, 1)
        if weight:
            term = wording.look_up(key, word)
            if term.pages:
                weight *= max(1, math.log(total / term.pages) / _RARE_IN_BASE)
            topics.append(Topic(word, weight, term))
    topics.sort(key=lambda topic: -topic.weight)
    words = {topic.term.text: topic.word for topic in topics}
    return Topics(topics, dataclasses.replace(query, words=words))


def rarest_topics_of(corpus: Corpus, text: str) -> Topics:
    """Of a long text, the few words that the fewest pages have. They find a page that quotes it."""
    words = distil(text)
    terms = (look_up(corpus, key) for key, word in words.items() if weight_of(word))
    known = sorted((term.pages, term.text) for term in terms if term.pages)
    return topics_of(corpus, " ".join(words[key] for _, key in known[:_MOST_RAREST]))


def names_in(text: str) -> set[str]:
    """The words that have a capital inside a sentence, folded."""
    names = [word for word in _INNER_WORD.findall(text) if word[0].isupper()]
    return set() if text.isupper() else set(words_of(" ".join(names)))


def _weight(word: str, language: str, *, is_name: bool) -> float:
    weight = weight_of(word)
    if language != ENGLISH:
        # There is no list of its everyday words, but in every language those are the short ones.
        is_everyday = weight == RARE and word.isalpha() and len(word) <= _SHORT_WORD
        return TECHNICAL if is_everyday and not is_name else weight
    if is_name and weight:
        return weight + PLAIN
    if is_name and word in STOP_WORDS:
        return FAMILIAR  # As in "the WHO".
    return weight
