import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem import KnowledgeBase
from gitmem.errors import Code
from tests.bases import FakeClock, hits, refused, save
from tests.index.indexed import page
from tests.programs import LONG


def test_saved_edits_are_seen_and_not_committed(kb):
    head = kb.memoize("a.md", "old words").commit
    save(kb, "a.md", "new kiln")
    save(kb, "b.md", "kiln, see [[a]]")
    assert (sorted(hits(kb, "kiln")), hits(kb, "old")) == (["a.md", "b.md"], [])
    assert kb.graph("a").backlinks == ["b.md"]
    assert len(kb.context("kiln").paths) == len(kb.think("kiln").citations) == kb.ls().total == 2
    assert kb.head == head


def test_a_page_that_states_no_date_is_recalled_with_that_of_its_commit(tmp_path):
    clock = FakeClock("2026-06-01T12:00:00")
    with KnowledgeBase.init(tmp_path, clock=clock) as kb:
        first = kb.memoize("a.md", "The kiln is cold.").commit
        kb.memoize("b.md", page("The glaze is blue.", date="2025-01-02"))
        clock.advance(days=3)
        kb.append("a.md", "The kiln is lit.")
        assert "date: 2026-06-04 (committed) |" in kb.context("kiln").context
        assert "date: 2026-06-04 (committed) |" in kb.context().context
        assert "date: 2026-06-01 (committed) |" in kb.context("kiln", at=first).context
        assert "date: 2025-01-02 |" in kb.context("glaze").context
        save(kb, "a.md", "The kiln is gone.")
        assert "date: undated |" in kb.context("kiln").context


def test_a_held_page_reaches_no_prompt_and_no_agent(kb):
    save(kb, "a.md", "kiln\n<<<<<<< ours\nx\n=======\ny\n>>>>>>> theirs\n")
    assert hits(kb, "kiln") == ["a.md"]
    assert hits(kb.acting_as("agent:ada"), "kiln") == kb.context("kiln").paths == []
    assert kb.think("kiln").citations == []


def test_filters_are_taken_in_any_usual_shape(kb):
    kb.memoize("public/ops/a.md", page("kiln", tags=["ops"], draft="true", version="1.10"))
    kb.memoize("ops/b.md", "kiln")
    for options in (
        {"tags": "ops"},
        {"source": "public"},
        {"source": ["public"], "folder": "ops/"},
        {"where": "version=1.10"},
        {"where": {"draft": True, "tags": ["ops"]}},
    ):
        assert hits(kb, "kiln", **options) == ["public/ops/a.md"]
    for bad in ({"where": "version"}, {"status": "old"}, {"mode": "vector"}, {"limit": 0}):
        refused(Code.INVALID_ARGUMENT, kb.search, "kiln", **bad)
    refused(Code.INVALID_PATH, kb.ls, "../up")


def test_ls_pages_through_a_tree(kb):
    for path in ("a.md", "x/b.md", "x/y/c.md"):
        save(kb, path, page(status="retracted" if path == "a.md" else None))
    assert [(one.path, one.status) for one in kb.ls(limit=1).pages] == [("a.md", "retracted")]
    assert [one.path for one in kb.ls(status="active", offset=1).pages] == ["x/y/c.md"]
    level = kb.ls("x", one_level=True)
    assert ([one.path for one in level.pages], level.folders[0].path) == (["x/b.md"], "x/y")
    assert kb.ls("x/b.md").total == 1


def test_graph_suggests_for_a_misspelt_path(kb):
    kb.memoize("lessons/deploy.md", "text")
    assert "lessons/deploy.md" in refused(Code.NOT_FOUND, kb.graph, "lessons/deplyo").hint


def test_an_agents_context_has_its_lessons_and_nobody_elses(kb):
    kb.lessons.signal("Quote prices in euros.", via="explicit")
    kb.lessons.signal("Keep replies short.", via="explicit", agent="ada")
    kb.lessons.fold()
    ada = kb.acting_as("agent:ada")
    assert "euros" in ada.context().context
    assert ada.context("replies").context.count("short") == 1
    assert "short" in kb.context(agent="ada").context
    assert "short" not in kb.acting_as("agent:bo").context("keep replies short").context
    assert kb.acting_as("guest").context("euros", agent="ada").context == ""
    refused(Code.FORBIDDEN, ada.context, agent="bo")


def test_the_start_of_a_conversation_has_the_pages_last_written(kb):
    for name in "bca":
        kb.memoize(f"{name}.md", name)
    assert kb.context(top_k=2).paths == ["a.md", "c.md"]


def test_the_newest_runs_are_recorded_without_private_paths(kb):
    kb.config("context.runs_kept", "2")
    kb.config("context.shadow", "true")
    kb.memoize("a.md", "kiln")
    private = kb.acting_as("agent:ada", user="ann")
    private.memoize("diary.md", "kiln diary")
    kb.context("kiln")
    next(kb.root.glob(".git/gitmem/**/context-runs.sqlite")).write_bytes(b"junk" * 500)
    for _ in range(3):
        assert len(private.context("kiln").retrieved) == 2
    runs = [(run.mode, run.agent, run.retrieved) for run in kb.context_runs().runs]
    assert runs == [("shadow", "ada", ["a.md"])] * 2
    refused(Code.FORBIDDEN, private.context_runs)


def test_hybrid_without_its_model_falls_back_and_says_why(kb, tmp_path):
    kb.memoize("a.md", "kiln")
    assert "semantic.enabled" in kb.search("kiln", mode="hybrid").notices[0]
    kb.config("semantic.enabled", "true")
    kb.config("semantic.model", str(tmp_path / "no-model"), local=True)
    result = kb.search("kiln")
    assert (result.searched.mode, len(result.hits)) == ("keyword", 1)
    assert "falls back to keywords" in result.notices[0]
    assert kb.reindex().notices == result.notices
    assert kb.search("kiln", mode="keyword").notices == []


PATHS = st.sampled_from(["a.md", "b.md", "x/c.md"])
PAGES = st.builds(
    page,
    st.lists(st.sampled_from(["kiln", "queue", "[[a]]"]), min_size=1, max_size=4).map(" ".join),
    supersedes=st.none() | PATHS,
    updated=st.sampled_from([None, "2026-06-01"]),
    valid_to=st.sampled_from([None, "2026-06-04"]),
)


def answers(kb, at=None):
    found = kb.search("kiln queue yesterday", at=at, explain=True)
    return found, kb.ls(at=at), kb.context("kiln", at=at), kb.context(at=at)


@settings(max_examples=100 if LONG else 5)
@given(st.lists(st.tuples(PATHS, st.none() | PAGES), min_size=3, max_size=6))
def test_at_answers_as_a_fresh_clone_of_that_commit_did_at_that_time(writes):
    clock, then = FakeClock(), {}
    with (
        tempfile.TemporaryDirectory() as folder,
        KnowledgeBase.init(Path(folder, "kb"), clock=clock) as kb,
    ):
        for path, text in writes:
            clock.advance(days=1)
            save(kb, path, text) if text else (kb.root / path).unlink(missing_ok=True)
            if kb.commit().changed:
                with KnowledgeBase.clone(kb.root, Path(folder, kb.head), clock=clock) as clone:
                    then[kb.head] = then[clock().date().isoformat()] = answers(clone)
        clock.advance(days=90)
        kb.reindex()
        assert {when: answers(kb, when) for when in then} == then
