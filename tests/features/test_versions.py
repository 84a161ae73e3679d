import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem import KnowledgeBase
from gitmem.merge.unified import unified_diff
from tests.bases import hits, on_disk, refused
from tests.programs import require


@pytest.fixture
def kb(tmp_path, clock):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as base:
        yield base


def test_a_chain_of_supersession(kb, clock):
    previous = None
    for port in (80, 81, 82):
        clock.advance(days=1)
        previous = kb.memoize(f"port-{port}", f"The port is {port}.\n", supersedes=previous).path
    assert hits(kb, "port") == ["port-82.md"]
    history = kb.history("port-81")
    assert history.chain == [version.path for version in history.versions]
    assert history.chain == ["port-82.md", "port-81.md", "port-80.md"]
    assert (kb.get("port-80").status, kb.get("port-80").current) == ("superseded", ["port-82.md"])
    assert "-The port is 81.\n+The port is 82.\n" in kb.diff("port-82").diff
    assert "retract port-82.md" in refused("invalid_argument", kb.restore, "port-81").hint
    kb.retract("port-82")
    assert hits(kb, "port") == ["port-81.md"]


def test_when_is_a_commit_a_date_or_a_span(kb, clock):
    first = kb.memoize("a", "first").commit
    clock.advance(days=5)
    kb.memoize("a", "second", replace=True)
    for when in (first, first[:8], "HEAD~1", "2026-06-01", "4 June 2026", "3 days ago"):
        assert kb.get("a", at=when).text == "first"
    assert kb.get("a", at="now").text == "second"
    refused("not_found", kb.get, "a", at="2020-01-01")
    refused("invalid_argument", kb.get, "a", at="whenever")


def test_a_truncated_page_is_reverted_on_both_machines(machines):
    a, b = machines(2)
    original = "one\ntwo\nthree\n"
    first = a.memoize("memory/topic", original).commit
    a.acting_as("agent:ada").edit("memory/topic", "one\n")
    assert "-two\n-three\n" in a.diff("memory/topic").diff
    assert a.history("memory/topic").versions[0].actor == "agent:ada"
    a.revert("memory/topic", first)
    a.sync()
    b.sync()
    assert on_disk(a, "memory/topic.md") == on_disk(b, "memory/topic.md") == original


def test_a_deleted_page_has_a_history_and_can_be_restored(kb):
    kb.memoize("a", "text\n")
    kb.rm("a")
    assert [version.action for version in kb.history("a").versions] == ["rm", "memoize"]
    assert "-text" in kb.diff("a").diff
    kb.restore("a")
    assert on_disk(kb, "a.md") == "text\n"
    refused("not_found", kb.history, "never")


def test_restore_undoes_retraction_and_expiry(kb):
    kb.memoize("a", "plain")
    kb.retract("a")
    kb.restore("a")
    assert on_disk(kb, "a.md") == "plain"
    kb.memoize("b", "x", meta={"valid_to": "2026-01-01"})
    kb.memoize("knowledge/_swept/reviews/c", "x")
    assert [kb.get(path).status for path in ("b", "knowledge/_swept/reviews/c")] == ["expired"] * 2
    restored = [kb.restore(path).path for path in ("b", "knowledge/_swept/reviews/c")]
    assert restored == ["b.md", "knowledge/reviews/c.md"]
    assert [kb.get(path).status for path in restored] == ["active"] * 2


def test_pin(kb):
    kb.memoize("a", "---\ntrust: agent\nconfidence: 0.2\nstatus: retracted\n---\nx")
    kb.pin("a")
    page = kb.get("a")
    assert page.meta == {"trust": "human", "confidence": 0.9, "importance": 1}
    assert page.status == "active"


def test_the_log_of_everything_comes_in_pages(kb):
    for name in "abc":
        kb.memoize(name, name)
    assert [version.path for version in kb.history(limit=2, offset=1).versions] == ["b.md", "a.md"]
    assert [(day.day, day.commits) for day in kb.activity()] == [("2026-06-01", 4)]


texts = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "end"]), max_size=25).map("".join)


@given(texts, texts)
def test_git_can_apply_any_diff(tmp_path_factory, old, new):
    file = tmp_path_factory.mktemp("diff") / "page.md"
    file.write_text(old)
    if diff := unified_diff(old, new, "a/page.md", "b/page.md"):
        command = [require("git"), "apply", "--whitespace=nowarn"]
        subprocess.run(command, input=diff, text=True, cwd=file.parent, check=True)
    assert file.read_text() == new
