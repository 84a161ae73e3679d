import pytest

from gitmem import KnowledgeBase
from tests.bases import FakeClock, save

NIGHTLY = ["fold", "retire-signals", "rollup"]
TOKEN = "ghp_" + "x7Qm2LkP9vRt4WnB8sYc3HdF6jZa1GeU5oNi"


@pytest.fixture
def clock():
    return FakeClock("2026-06-01T12:00:00")


@pytest.fixture
def kb(tmp_path, clock):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as base:
        base.jobs.run_due()
        yield base


def due(kb):
    return [run.name for run in kb.jobs.run_due()]


def test_consolidation_runs_at_its_threshold(kb):
    for number in range(5):
        assert due(kb) == []
        kb.note(f"Note {number}.")
    assert (due(kb), due(kb), kb.inbox.ls().notes) == (["consolidate"], [], [])


def test_an_inbox_of_pinned_notes_is_read_once(kb):
    for number in range(5):
        kb.inbox.pin(kb.note(f"Note {number}.").path)
    assert (due(kb), due(kb)) == (["consolidate"], [])


def test_nightly_jobs_run_at_three_and_once_after_a_long_sleep(kb, clock):
    kb.lessons.signal("Be brief.", kind="constraint")
    clock.advance(hours=14, minutes=59)
    assert due(kb) == []
    clock.advance(minutes=1)
    assert (due(kb), len(kb.lessons.ls().lessons)) == (NIGHTLY, 1)
    clock.advance(days=181)
    assert (due(kb), due(kb)) == (NIGHTLY, [])
    assert not list((kb.root / "signals").rglob("*.md"))


def test_a_job_with_nothing_to_do_makes_no_commit(kb, clock):
    before = kb.head
    clock.advance(days=1)
    assert (due(kb), kb.head) == (NIGHTLY, before)


def test_the_sweep_runs_every_four_hours_once_enabled(kb, clock):
    kb.config("sweep.enabled", True)
    assert due(kb) == ["sweep"]
    clock.advance(hours=3, minutes=59)
    assert due(kb) == []
    clock.advance(minutes=1)
    assert due(kb) == ["sweep"]


def test_generalising_is_monthly_and_a_failing_model_is_a_warning(kb, clock, tmp_path):
    kb.memoize("policies/agent-lessons.md", "## Lessons\n\n- One\n- Two\n")
    kb.config("model.command", str(tmp_path / "missing"), local=True)
    assert due(kb) == ["generalise"]
    assert [problem.code for problem in kb.status().problems] == ["model_failed"]
    clock.advance(days=29)
    assert "generalise" not in due(kb)
    clock.advance(days=1)
    assert "generalise" in due(kb)


def test_a_failing_job_shows_in_status_stops_no_other_and_is_retried(kb, clock):
    for number in range(5):
        kb.note(f"Note {number}.")
    save(kb, "notes.md", f"Held: {TOKEN}\n")
    clock.advance(days=1)
    assert [bool(run.error) for run in kb.jobs.run_due()] == [True, False, False, False]
    [problem] = [problem for problem in kb.status().problems if problem.code == "job_failed"]
    assert "notes.md is held" in problem.message and len(kb.inbox.ls().notes) == 5
    save(kb, "notes.md", "Mended.\n")
    assert due(kb) == []
    clock.advance(minutes=15)
    assert (due(kb), kb.status().problems, kb.inbox.ls().notes) == (["consolidate"], [], [])


def test_a_malformed_note_shows_in_status(kb):
    save(kb, "notes/inbox/empty.md", "---\nagent: ada\n---\n")
    kb.commit()
    assert [problem.path for problem in kb.status().problems] == ["notes/inbox/empty.md"]


def test_a_damaged_record_or_a_wrong_clock_does_not_silence_the_jobs(kb, clock):
    (kb.root / ".git/gitmem/jobs.json").write_text('{"fold": [')
    assert due(kb) == NIGHTLY
    clock.advance(days=-400)
    assert (due(kb), due(kb)) == (NIGHTLY, [])


def test_jobs_stay_off_in_an_adopted_folder_and_commands_work(tmp_path):
    (tmp_path / "notes/inbox").mkdir(parents=True)
    for number in range(5):
        (tmp_path / f"notes/inbox/{number}.md").write_text(f"Note {number}.")
    with KnowledgeBase.init(tmp_path) as kb:
        assert (due(kb), kb.jobs.ls().enabled) == ([], False)
        assert len(kb.consolidate().filed) == 5
