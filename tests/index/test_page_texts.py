"""The index's copy of the pages gives what the pages themselves give."""

import itertools
import random

import pytest

from gitmem.index import page_texts
from gitmem.index.document import Field
from gitmem.index.terms import spaced_words
from gitmem.recall import phrases
from tests.index.indexed import page

WORDS = ["of", "the", "Thé", "to", "缓存", "functional", "functionality"]


@pytest.mark.parametrize("asked_singly", [0, 10**6])
def test_a_phrase_finds_exactly_the_pages_that_have_it(base, monkeypatch, asked_singly):
    monkeypatch.setattr(phrases, "_ASKED_SINGLY", asked_singly)
    monkeypatch.setattr(page_texts, "_AT_ONCE", 64)
    monkeypatch.setattr(page_texts, "_LONGEST_CODED", 90)
    draw = random.Random(0)
    texts = {
        f"{n}.md": "".join(w + draw.choice([" ", "-", "\n", "—"]) for w in draw.choices(WORDS, k=n))
        for n in range(20)
    }
    base.commit(texts)
    for words in draw.sample(list(itertools.product(WORDS, repeat=3)), 40):
        phrase = " ".join(words[draw.randrange(2) :])
        having = {path for path in texts if spaced_words(phrase) in spaced_words(texts[path])}
        assert set(base.found(f'"{phrase}"', limit=20)) == having
        assert (
            set(base.found(f'to -"{phrase}"', limit=20)) == set(base.found("to", limit=20)) - having
        )


def test_passages_and_headings_are_read_without_git(base, monkeypatch):
    body = "".join(
        f"## Häuser {n} 😀\r\n\r\n{'naïve 缓存 text. ' * 50}kiln{n}x\r\n" for n in range(4)
    )
    base.commit({"a.md": page(body, title="Ü").encode("utf-16"), "b.md": "one %% hidden %% two"})
    base.index.catch_up(base.head)
    corpus = base.corpus()
    contents = [corpus.page_at(row).text.content for row in (0, 1)]
    monkeypatch.setattr(base.repository.objects, "get", None)
    assert [corpus.content(0), corpus.content(1)] == contents
    assert "hidden" not in contents[1]
    for unit in corpus.view.units(0)[Field.BODY :]:
        start, end, _ = corpus.view.passage(unit)
        assert corpus.view.passage_text(0, unit) == contents[0][start:end]
    assert base.search("kiln3x").hits[0].heading == "Häuser 3 😀"
