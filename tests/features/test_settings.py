import pytest

from gitmem import Code, KnowledgeBase
from gitmem.config.catalogue import SPECS
from gitmem.daemon.daemon import Daemon
from tests.bases import eventually, hits, on_disk, refused, save
from tests.programs import git

BROKEN = {
    "a tab": "format: 1\nlessons:\n\tidle_days: 900\n",
    "empty": "",
    "a comment alone": "# Settings\n",
    "conflict markers": "format: 1\n<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> other\n",
    "a list": "- format\n",
}
NUMBERS = {key: spec for key, spec in SPECS.items() if type(spec.default) in (int, float)}


def push_with_git(tmp_path, hub, text):
    git(tmp_path, "clone", hub, "plain")
    (tmp_path / "plain" / "gitmem.yaml").write_text(text)
    git(tmp_path / "plain", "commit", "-am", "Tidy the settings")
    git(tmp_path / "plain", "push")


@pytest.mark.parametrize("text", BROKEN.values(), ids=BROKEN)
def test_a_broken_file_that_arrives_leaves_the_last_good_settings(machines, tmp_path, hub, text):
    [kb] = machines(1)
    kb.config("lessons.idle_days", 900)
    kb.source.add("team", owner="ann")
    kb.sync()
    push_with_git(tmp_path, hub, text)
    kb.memoize("page", "Written meanwhile.")
    kb.sync()
    with KnowledgeBase.clone(hub, tmp_path / "new") as new:
        for base in (kb, new):
            assert base.config("lessons.idle_days").value == 900
            assert base.acting_as("human:bo").memoize("team/a", "Text.").proposal
            [problem] = base.status().problems
            assert problem.path == "gitmem.yaml" and "last good settings" in problem.message
    assert not kb.doctor(offline=True).healthy
    kb.config("inbox.threshold", 7)
    assert "idle_days: 900" in on_disk(kb, "gitmem.yaml")
    assert kb.status().problems == []
    assert kb.sync().state == "synced"


def test_unsetting_the_last_key_does_not_bring_it_back(kb):
    save(kb, "gitmem.yaml", "operators: [ann]\n")
    kb.commit()
    assert kb.config("operators", unset=True).value == []
    assert kb.status().problems == []


def test_every_number_has_bounds(kb):
    assert [key for key, spec in NUMBERS.items() if None in (spec.low, spec.high)] == []
    for key, spec in NUMBERS.items():
        refused(Code.INVALID_SETTING, kb.config, key, int(spec.high) + 1)


def test_a_huge_number_that_was_stored_counts_as_its_bound(kb):
    huge = "format: 1\nwrite: {lock_timeout: 9999999999}\nlessons: {idle_days: 9999999999}\n"
    save(kb, "gitmem.yaml", huge)
    kb.commit()
    assert kb.config("lessons.idle_days").value == 36_500
    assert len(kb.status().problems) == 2
    assert kb.config("write.lock_timeout", 5).value == 5


@pytest.mark.parametrize("end", ["low", "high"])
def test_everything_works_with_every_number_at_an_extreme(machines, end):
    [kb] = machines(1)
    lines = [f"{key}: {getattr(spec, end)}" for key, spec in NUMBERS.items() if not spec.machine]
    switches = ["jobs.enabled: true", "sweep.enabled: true", "episodes.enabled: true"]
    save(kb, "gitmem.yaml", "\n".join(["format: 1", *switches, *lines]) + "\n")
    kb.commit()
    ada = kb.acting_as("agent:ada", thread="one")
    kb.proposal.approve(ada.memoize("knowledge/deploy", "Drain the queue.").proposal)
    ada.note("Always warm the cache.")
    ada.lessons.signal("Be brief.")
    ada.episode.add("failed", "The queue was full.", files=["a.py"])
    kb.journal.add("A week.", title="Weekly 2026-W01")
    kb.consolidate(force=True)
    assert [run.error for run in kb.jobs.run_due() if run.error] == []
    assert "knowledge/deploy.md" in hits(kb, "drain")
    assert "Drain the queue." in ada.context("drain").context
    assert kb.sync().state == "synced"
    assert kb.status().problems == []
    kb.memoize("late", "Text.")
    with Daemon(kb).running():
        eventually(lambda: kb.status().state == "synced")


def test_a_stale_version_is_refused_even_where_the_text_would_not_change(kb):
    seen = kb.memoize("count", "1").version
    kb.edit("count", "2", if_version=seen)
    refused(Code.VERSION_MISMATCH, kb.edit, "count", "2", if_version=seen)
    refused(Code.VERSION_MISMATCH, kb.memoize, "count", "2", if_version=seen)


@pytest.mark.parametrize("actor", [None, "agent:ada"])
def test_a_commit_message_has_a_limit(kb, actor):
    head = kb.head
    write = kb.acting_as(actor).memoize
    refused(Code.TOO_LARGE, write, "knowledge/page", "Text.", message="why " * 20_000)
    assert kb.head == head
