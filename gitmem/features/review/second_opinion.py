"""Letting the optional model judge the pairs that may be copies, or may disagree."""

from __future__ import annotations

import itertools
import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from gitmem.config.memory import ModelSettings
from gitmem.core.session import Session
from gitmem.features.llm.advice import RecordedAnswers, json_list, numbered, prompt_for
from gitmem.features.llm.client import Ask
from gitmem.features.review.contradictions import Pair, Statement
from gitmem.features.review.pages import Memory, body_of
from gitmem.model.judgement import Verdict, likeness, topics_of
from gitmem.recall.corpus import Corpus
from gitmem.recall.database import transact

_ALIKE = 0.4
_RARE = 6
"""A word that at most this many short pages have makes each two of them worth comparing."""
_BATCH = 10
_MOST_ASKED = 200
_VERDICTS = {"same": Verdict.SAME, "contradict": Verdict.OPPOSED, "fine": Verdict.UNRELATED}
_SCHEMA = "CREATE TABLE IF NOT EXISTS verdicts (pair TEXT PRIMARY KEY, verdict TEXT)"
_TASK = (
    "Each numbered input holds two statements, A and B, from a team's notes. For each, answer "
    '"same" if either could be deleted with nothing lost, "contradict" if they cannot both be '
    'true now, and otherwise "fine". If unsure, answer "fine". Reply with only a JSON list that '
    "has one of those words for each input, in order."
)


def alike_pages(corpus: Corpus, memories: list[Memory]) -> Iterator[Pair]:
    """Short pages that share a rare word and much else. A paraphrase is among them."""
    by_topic: dict[str, list[Statement]] = defaultdict(list)
    for memory in memories:
        if memory.is_short:
            statement = Statement(memory, body_of(corpus, memory.row))
            for topic in topics_of(statement.text):
                by_topic[topic].append(statement)
    rare = (found for found in by_topic.values() if len(found) <= _RARE)
    for one, other in dict.fromkeys(p for found in rare for p in itertools.combinations(found, 2)):
        if one.memory.can_disagree_with(other.memory) and likeness(one.text, other.text) >= _ALIKE:
            yield Pair(one, other, is_opposed=False)


def verdicts_on(session: Session, ask: Ask, pairs: list[Pair]) -> tuple[dict[str, str], list[str]]:
    """The model's verdicts by the id of their pair, and notices.

    Verdicts are kept on this machine, so a pair is asked about once and each run gets further.
    """
    file = session.base.shared.working_copy.cache / "review.sqlite"

    def read(database: sqlite3.Connection) -> dict[str, str]:
        return dict(database.execute("SELECT pair, verdict FROM verdicts"))

    verdicts = transact(file, _SCHEMA, read, wait=1) or {}
    waiting = [pair for pair in pairs if pair.id not in verdicts]
    waiting.sort(key=lambda pair: not pair.is_opposed)
    answers = RecordedAnswers(ask, session.settings.of(ModelSettings).timeout)
    new: dict[str, str] = {}
    for start in range(0, min(len(waiting), _MOST_ASKED), _BATCH):
        new |= _judged(answers, waiting[start : start + _BATCH])

    def store(database: sqlite3.Connection) -> None:
        database.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?)", new.items())

    transact(file, _SCHEMA, store, wait=1)
    notices = []
    if left := len(waiting) - len(new):
        why = answers.failure or "the next run asks again"
        notices.append(f"The model has not judged {left:,} of the candidate pairs: {why}.")
    return verdicts | new, notices


def _judged(answers: RecordedAnswers, pairs: list[Pair]) -> dict[str, str]:
    texts = [f"A, {_shown(pair.one)}\nB, {_shown(pair.other)}" for pair in pairs]
    answer = json_list(answers.ask(prompt_for(_TASK, *numbered("pair", texts))))
    words = [str(word).strip().lower() for word in answer]
    if len(words) != len(pairs) or not set(words) <= set(_VERDICTS):
        return {}
    return {pair.id: _VERDICTS[word].value for pair, word in zip(pairs, words, strict=True)}


def _shown(statement: Statement) -> str:
    return f"from {statement.memory.title!r}: {statement.text}"
