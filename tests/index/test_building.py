"""Whichever way a segment is made, it holds what the plain definition of the terms gives."""

import pickle
import sys
import zlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.index import overlay, workers
from gitmem.index.index import Index
from gitmem.index.inverter import Inverter
from gitmem.index.languages import stem_terms
from gitmem.index.reader import Reader
from gitmem.index.segment import build_segment, join_segments
from gitmem.index.strings import Strings
from gitmem.index.term_table import read_table, write_table
from gitmem.index.terms import chunk_terms, chunks_of, key_term

PIECES = [
    "Deploying",
    "kiln.",
    "I",
    " ",
    " ",
    "\n",
    "1,000",
    "getUserId",
    "a.b",
    "x" * 81,
    "Häuser",
]
PIECES += [
    "缓存",
    "的",
    "，",
    "😀",
    "𠀀𠀁",
    "\0",
    "=",
    "Y" * 79,
    "12",
    "12",
    "abcdef",
    "und",
    "Işık",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def listed(table):
    return {
        table.terms[number]: list(zip(*table.get(table.terms[number]), strict=True))
        for number in range(len(table.terms))
    }


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from([b"\0", b"a", b"\xff", b"sevenxx"])).map(b"".join)))
def test_strings_sort_and_hash_as_python_does(items):
    strings = Strings.of(items)
    distinct, ranks = strings.sorted()
    assert [distinct[number] for number in range(len(distinct))] == sorted(set(items))
    assert [distinct[rank] for rank in ranks] == items
    assert strings.checksums(7).tolist() == [zlib.crc32(item, 7) for item in items]


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(TEXTS, TEXTS, TEXTS, st.sampled_from([[], ["de"], ["tr", "ru"]])), max_size=3
    )
)
def test_the_inverter_gives_each_chunks_terms_and_the_table_keeps_them(pages):
    inverter, counts = Inverter(), Counter()
    for number, (key, *texts, languages) in enumerate(pages):
        inverter.add(texts, [key], languages)
        counts[key_term(key), 2 * number] += 1
        for unit, text in enumerate(texts, 2 * number):
            for chunk in chunks_of(text):
                terms = chunk_terms(chunk)
                terms += stem_terms(chunk.decode(), languages) if terms else []
                counts.update((term, unit) for term in terms)
    expected = {}
    for (term, unit), count in sorted(counts.items()):
        expected.setdefault(term.encode(), []).append((unit, min(count, 255)))
    table = inverter.finish()
    assert listed(table) == listed(read_table(write_table(table))) == expected


def test_joined_segments_are_as_if_built_together_and_keep_no_word_of_a_dead_page(base):
    texts = {"a.md": "kiln [[c]]", "b.md": "kiln queue " * 99, "c.md": "缓存 kiln", "d.md": "gone"}
    reader = Reader(lambda path: texts[path].encode())

    def built(*paths):
        return build_segment(reader.document(path, path) for path in paths)

    first, second = built("b.md", "d.md"), built("a.md", "c.md")
    joined = join_segments([(first, np.array([True, False])), (second, np.array([True, True]))])
    together = built("a.md", "b.md", "c.md")
    assert joined.pages == together.pages
    assert joined.texts.data[:] == together.texts.data[:]
    assert write_table(joined.terms.whole()) == write_table(together.terms.whole())


@pytest.mark.parametrize(("room", "segments"), [(10**6, 1), (1000, 2)])
def test_joining_reads_no_page_and_only_so_much_at_once(base, monkeypatch, room, segments):
    for batch in range(4):
        base.commit({f"{n}-{batch}.md": f"kiln word{batch}" for n in range(24)})
        base.index.catch_up(base.head, join_elsewhere=lambda: True)
    expected = base.search("kiln word2")
    monkeypatch.setattr(overlay, "SEGMENT_BYTES", room)
    Index(base.folder, base.repository, Reader({}.__getitem__)).join_segments()
    base.reopen()
    assert len(base.index.view(base.head).segments) == segments
    assert base.search("kiln word2") == expected


@pytest.fixture
def two_children(base, monkeypatch):
    """A base that is indexed in several parcels and segments, and what a search of it gives."""
    base.commit({f"{n}.md": f"kiln word{n} " * (n + 1) for n in range(40)})
    expected = base.search("kiln word7", limit=40)
    monkeypatch.setattr(overlay, "children_for", lambda pages: 2)
    monkeypatch.setattr(workers, "_PARCEL_BYTES", 2000)
    monkeypatch.setattr(workers, "SEGMENT_BYTES", 6000)
    return expected


def test_children_build_the_index_and_each_segment_leaves_memory_at_once(
    base, two_children, monkeypatch
):
    save, in_memory = base.index._save, []

    def saving(commit, parts, old):
        in_memory.extend(part.segment.terms.is_in_memory for part in parts)
        return save(commit, parts, old)

    monkeypatch.setattr(base.index, "_save", saving)
    monkeypatch.setattr(overlay, "build_segment", None)
    assert base.index.rebuild(base.head) == 40
    assert len(in_memory) > 2
    assert not any(in_memory)
    base.reopen()
    assert base.search("kiln word7", limit=40) == two_children


@pytest.mark.parametrize("fault", ["cannot start", "another version", "dies later"])
def test_what_a_child_fails_at_is_built_here(base, two_children, monkeypatch, fault):
    replies = iter([pickle.load])
    if fault == "cannot start":
        monkeypatch.setattr(sys, "executable", str(base.folder / "absent"))
    elif fault == "another version":
        monkeypatch.setattr(workers, "FORMAT", "next")
    else:
        monkeypatch.setattr(pickle, "load", lambda pipe: next(replies)(pipe))
    assert base.index.rebuild(base.head) == 40
    assert base.search("kiln word7", limit=40) == two_children


def test_an_interrupted_build_ends_its_children_and_leaves_the_old_index(base, two_children):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        base.index.rebuild(base.head, interrupt)
    base.reopen()
    assert base.index.state(base.head).lag == 0
    assert base.search("kiln word7", limit=40) == two_children
