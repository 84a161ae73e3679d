import base64
import errno
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem import disk
from gitmem.index import index as index_module
from gitmem.index.index import OVERLAY_PAGES, Index, IndexState
from gitmem.model.changes import Entry
from gitmem.model.limits import PAGE_BYTES
from gitmem.recall.graph import graph
from gitmem.recall.search import search
from tests.index.indexed import Indexed, page
from tests.programs import LONG


def numbered(count, first=0):
    return {f"n/{n}.md": f"common word{n} " + "filler " * 90 for n in range(first, first + count)}


def test_whoosh_itself_opens_and_searches_the_folder(base):
    import whoosh.index
    from whoosh.query import Prefix, Term

    base.commit({"gone.md": "# Kiln\n", "kept.md": "# Kiln\n\nkiln kiln", **numbered(30)})
    base.index.catch_up(base.head)
    base.commit({"gone.md": None, **numbered(OVERLAY_PAGES, 100)}).index.catch_up(base.head)
    with whoosh.index.open_dir(base.folder).searcher() as searcher:
        assert len(searcher.leaf_searchers()) == 2
        stored = {fields["path"] for fields in searcher.all_stored_fields() if fields}
        assert stored == set(base.corpus().paths())
        assert searcher.doc_frequency("text", "common") == 30 + OVERLAY_PAGES
        assert len(searcher.search(Term("text", "common"), limit=None)) == 30 + OVERLAY_PAGES
        titled = [hit.get("path") for hit in searcher.search(Term("text", "kiln"))]
        assert sorted(filter(None, titled)) == ["kept.md"]
        assert len(searcher.search(Prefix("text", "word10"), limit=None)) == 11


def test_only_visible_regular_pages_within_the_limit_are_indexed(base):
    link = Entry(base.repository.add_blob(b"token"), 0o120000)
    files = dict.fromkeys(["a.md", "B.MD", "c.markdown", "d.txt", ".obsidian/e.md"], "token")
    base.commit(
        {**files, "@kb-w/f.md": "token", "link.md": link, "huge.md": b"token " + b"x" * PAGE_BYTES}
    )
    assert base.corpus().paths() == ["B.MD", "a.md", "c.markdown"]


def test_an_empty_repository_answers(base):
    assert base.found("anything") == []
    assert base.index.rebuild(None) == 0


def test_the_overlay_is_stored_only_once_it_has_grown(base):
    first = base.commit(numbered(5)).head
    assert base.index.state(first) == IndexState(None, 0, 5)
    base.index.catch_up(first)
    base.commit({"new.md": "fresh"}).index.catch_up(base.head)
    assert base.index.state(base.head) == IndexState(first, 5, 1)
    assert base.found("fresh") == ["new.md"]
    base.commit({"long.md": "word " * 30_000}).index.catch_up(base.head)
    assert base.index.state(base.head) == IndexState(base.head, 7, 0)


def test_edits_lie_over_a_commit_and_leave_it_alone(base):
    base.commit({"a.md": "apple", "b.md": "apple"})
    corpus = base.corpus(edits={"a.md": None, "c.md": b"apple pie", ".hidden.md": b"apple"})
    assert [(hit.path, hit.snippet) for hit in search(corpus, "apple").hits] == [
        ("b.md", "apple"),
        ("c.md", "apple pie"),
    ]
    assert base.found("apple") == ["a.md", "b.md"]


def flip(data):
    return bytes(byte ^ 1 if at % 97 == 50 else byte for at, byte in enumerate(data))


@pytest.mark.parametrize("while_open", [False, True])
@pytest.mark.parametrize("harm", [flip, lambda data: data[: len(data) // 2], None])
@pytest.mark.parametrize("name", ["*.trm", "*.text", "*.sums", "*.pages", "manifest.json", "*"])
def test_damage_changes_no_answer_and_is_mended_unasked(base, name, harm, while_open):
    base.commit(numbered(8))
    expected = base.search("common word7")
    base.reopen()
    if while_open:
        base.corpus()
    for file in base.folder.glob(name):
        file.write_bytes(harm(file.read_bytes())) if harm else file.unlink()
    assert base.search("common word7") == expected
    base.index.catch_up(base.head)
    base.reopen()
    assert base.search("common word7") == expected
    assert base.index.state(base.head) == IndexState(base.head, 8, 0)


def test_a_file_in_place_of_the_folder_is_replaced(base):
    base.folder.write_text("junk")
    assert base.commit({"a.md": "apple"}).found("apple") == ["a.md"]
    assert base.index.state(base.head).lag == 0


def test_an_index_of_another_format_or_a_lost_commit_is_rebuilt(base, tmp_path, monkeypatch):
    other = Indexed(tmp_path / "other").commit({"theirs.md": "apple"})
    other.index.catch_up(other.head)
    shutil.copytree(other.folder, base.folder)
    assert base.commit({"ours.md": "apple"}).found("apple") == ["ours.md"]
    monkeypatch.setattr("gitmem.index.folder.FORMAT", "next")
    assert base.index.state(base.head).commit is None
    base.index.catch_up(base.head)
    assert base.index.state(base.head).commit == base.head


def test_a_full_disk_is_served_from_memory(base, monkeypatch):
    def full(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    base.commit(numbered(3))
    with monkeypatch.context() as patch:
        patch.setattr(disk, "write_all", full)
        base.index.catch_up(base.head)
        assert base.found("word2") == ["n/2.md"]
        with pytest.raises(OSError, match="No space"):
            base.index.rebuild(base.head)
    assert os.listdir(base.folder) == ["MAIN_WRITELOCK"]


def test_a_reader_does_not_wait_for_another_writer(base):
    base.commit(numbered(3))
    with Index(base.folder, base.repository)._folder.lock(wait=True):
        base.index.catch_up(base.head)
        assert base.found("word1") == ["n/1.md"]


def test_threads_read_while_the_index_is_stored_and_deleted(base):
    commits = [base.commit(numbered(OVERLAY_PAGES, n * OVERLAY_PAGES)).head for n in range(5)]

    def work(step):
        commit = commits[step % 5]
        if step % 3 == 0:
            base.index.catch_up(commit)
        if step % 11 == 0:
            shutil.rmtree(base.folder, ignore_errors=True)
        view = base.index.view(commit)
        return int(view.live[view.unit_rows[view.postings("common").units]].sum())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(30))) == [OVERLAY_PAGES * (n % 5 + 1) for n in range(30)]


def test_many_writes_leave_few_segments(base, monkeypatch):
    monkeypatch.setattr(index_module, "OVERLAY_PAGES", 2)
    for n in range(70):
        base.commit({f"{n}.md": f"word{n}"}).index.catch_up(base.head)
    assert len(base.index.view(base.head).segments) <= 8
    assert len(list(base.folder.glob("*.trm"))) <= 8


def test_a_process_that_only_reads_takes_up_what_another_has_stored(base):
    reader = Index(base.folder, base.repository)
    for n in range(12):
        base.commit(numbered(OVERLAY_PAGES, n * OVERLAY_PAGES)).index.catch_up(base.head)
        view = reader.view(base.head)
    assert len(view) == 12 * OVERLAY_PAGES
    assert sum(len(one) for one in view.segments if one.terms.is_in_memory) <= 3 * OVERLAY_PAGES


def test_searching_imports_neither_whooshs_engine_nor_a_model_and_prints_nothing():
    code = (
        "import sys, gitmem.index.index, gitmem.recall.search, gitmem.recall.context\n"
        "assert not {'whoosh.index', 'rapidfuzz', 'onnxruntime'} & set(sys.modules)\n"
        "import gitmem.index.contents"
    )
    with tempfile.TemporaryDirectory() as no_bytecode:
        options = ["-B", "-X", f"pycache_prefix={no_bytecode}"]
        done = subprocess.run([sys.executable, *options, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


PATHS = st.sampled_from(["a.md", "b.md", "x/a.md", "x/c.md", "secret/d.md", "notes/archive/e.md"])
WORDS = st.sampled_from(
    ["kiln", "deploying", "queue", "[[a]]", "[c](x/c.md)", "缓存", "v1.2 " * 99]
)
PAGES = st.builds(
    page,
    st.lists(WORDS, max_size=6).map(" ".join),
    title=st.none() | WORDS,
    supersedes=st.none() | PATHS,
    status=st.sampled_from([None, None, "retracted"]),
    date=st.sampled_from([None, "2026-06-01"]),
)
STEPS = st.one_of(
    st.tuples(st.just("write"), st.dictionaries(PATHS, st.none() | PAGES, min_size=1)),
    st.tuples(st.just("move"), st.tuples(PATHS, PATHS)),
    st.tuples(st.sampled_from(["reset", "look back", "store", "reopen"]), st.integers(0, 50)),
)


def answers(base):
    corpus = base.corpus()
    queries = ("kiln queue june 2026", "deplying", '"kiln kiln" -queue', "缓存 v1.2")
    return (
        [base.search(query, status=status) for query in queries for status in ("active", "any")],
        corpus.cards(),
        [graph(corpus, corpus.row(path)) for path in corpus.paths()],
        corpus.lifecycle_problems(),
    )


@settings(max_examples=500 if LONG else 30)
@given(st.lists(STEPS, min_size=4, max_size=14))
def test_an_index_kept_through_any_history_answers_as_a_rebuilt_one(steps):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(index_module, "OVERLAY_PAGES", 2)
        base, heads = Indexed(Path(folder) / "base"), [None]
        for action, value in steps:
            if action == "write":
                heads.append(base.commit(value).head)
            elif action == "move":
                entry = base.repository.entry(base.head, value[0])
                heads.append(base.commit({value[0]: None, value[1]: entry}).head)
            elif action == "reset":
                base.head = heads[value % len(heads)]
            elif action == "look back":
                base.index.view(heads[value % len(heads)])
            elif action == "store":
                base.index.catch_up(base.head)
            else:
                base.reopen()
            base.corpus()
        kept = answers(base)
        base.index = Index(Path(folder) / "fresh", base.repository)
        assert kept == answers(base)


def test_an_embedded_image_adds_no_terms(base):
    image = base64.b64encode(random.Random(0).randbytes(90_000)).decode()
    base.commit({"a.md": f"Before ![](data:image/png;base64,{image}) after."})
    assert base.found("after") == ["a.md"]
    assert len(base.index.view(base.head).segments[0].words) < 200
