import shlex
import sys

import pytest

from gitmem import KnowledgeBase
from gitmem.errors import Code
from tests.bases import FakeClock, hits, on_disk, refused, save
from tests.programs import assert_clean, git

TOKEN = "ghp_" + "x7Qm2LkP9vRt4WnB8sYc3HdF6jZa1GeU5oNi"


@pytest.fixture
def ada(kb):
    return kb.acting_as("agent:ada")


def test_a_note_is_one_hit_before_and_after_one_commit_files_it(kb, ada):
    note = ada.note("First words.\n\nThe zeppelin must stay moored.", title="Mooring")
    assert hits(kb, "zeppelin") == [note.path]
    before = kb.head
    result = kb.consolidate(force=True)
    assert git(kb.root, "rev-parse", f"{result.commit}^") == before
    assert len(hits(kb, "zeppelin")) == len(hits(ada, "zeppelin")) == 1
    assert "zeppelin" in kb.acting_as("agent:bo").context("zeppelin").context
    assert not kb.consolidate(force=True).changed
    assert_clean(kb.root)


def test_one_note_among_20_duplicates_survives_and_is_found(kb, ada):
    for number in range(21):
        ada.note("The zeppelin leaks." if number == 10 else "Nothing to report.")
    assert sum(not note.duplicate for note in kb.consolidate().filed) == 2
    assert len(hits(kb, "zeppelin")) == len(hits(kb, "report")) == 1


@pytest.mark.parametrize("filed_first", [True, False])
def test_a_correction_leaves_only_the_corrected_fact_in_context(kb, ada, filed_first):
    old = ada.note("The gateway port must be eighty.")
    if filed_first:
        kb.consolidate(force=True)
    ada.note("The gateway port must be ninety.", supersedes=old.path)
    for _ in range(2):
        found = ada.context("gateway port").context
        assert "ninety" in found and "eighty" not in found
        kb.consolidate(force=True)
    fallback = ada.context("zzzz").context
    assert "ninety" in fallback and "eighty" not in fallback


def test_a_correction_of_a_page_that_is_not_there_is_refused(kb):
    kb.memoize("gateway.md", "Port 80.")
    assert "gateway.md" in refused(Code.NOT_FOUND, kb.note, "81", supersedes="gatewya").hint


def test_an_agent_correcting_a_persons_page_makes_a_proposal(kb, ada):
    kb.memoize("gateway.md", "Port 80.")
    assert ada.note("Port 81.", supersedes="gateway").proposal
    assert kb.get("gateway").status == "active"


def test_who_a_note_is_by(kb, ada):
    notes = [kb.note("A"), kb.note("B", author="bo"), ada.note("C", author="bo")]
    metas = [kb.get(note.path).meta for note in notes]
    expected = [("operator", "human"), ("bo", "agent"), ("ada", "agent")]
    assert [(meta["agent"], meta["trust"]) for meta in metas] == expected


def test_a_secret_is_refused_and_never_echoed(kb):
    before = kb.head
    for write in (
        lambda: kb.note(TOKEN),
        lambda: kb.note("Text.", title=TOKEN),
        lambda: kb.journal.add(TOKEN),
        lambda: kb.lessons.signal(TOKEN),
        lambda: kb.fact.set("a", "b", "c", TOKEN),
        lambda: kb.fact.set("a", TOKEN, "c", "d"),
        lambda: kb.pinned.add("a", TOKEN),
    ):
        assert TOKEN[4:14].lower() not in refused(Code.SECRET_DETECTED, write).message.lower()
    assert kb.head == before


def test_curating_the_inbox(kb, ada):
    one, two = ada.note("Alpha one."), ada.note("Alpha two.")
    refused(Code.INVALID_ARGUMENT, kb.inbox.pin, "alpha")
    refused(Code.NOT_FOUND, kb.inbox.pin, "../../pinned.md")
    refused(Code.INVALID_ARGUMENT, kb.inbox.promote, one.path, "../x")
    kb.inbox.pin("alpha-one")
    kb.pin(two.path)
    assert (kb.inbox.ls().eligible, kb.consolidate(force=True).filed) == (0, [])
    kb.inbox.unpin(two.path)
    assert kb.inbox().eligible == 1
    assert kb.inbox.persist(one.path).path == "notes.md"
    assert kb.inbox.promote(two.path, "reviews").path.startswith("knowledge/reviews/")
    assert kb.inbox.ls().notes == []
    assert len(hits(kb, "alpha")) == 2


def test_a_note_with_no_date_takes_that_of_its_commit(tmp_path):
    clock = FakeClock("2026-06-01T12:00:00")
    with KnowledgeBase.init(tmp_path, clock=clock) as kb:
        save(kb, "notes/inbox/ada-early.md", "Early.")
        kb.commit()
        clock.advance(days=3)
        save(kb, "notes/inbox/ada-late.md", "Late.")
        entries = [note.entry.split("/")[2][:10] for note in kb.consolidate(force=True).filed]
    assert entries == ["2026-06-01", "2026-06-04"]


def test_restore_undoes_the_sweep_for_good(kb):
    path = "knowledge/reviews/2020-01-01-ada-zeppelin.md"
    kb.memoize(path, "Zeppelin.\n")
    assert [page.path for page in kb.sweep(dry_run=True).swept] == hits(kb, "zeppelin") == [path]
    assert kb.sweep().changed and hits(kb, "zeppelin") == []
    kb.restore(path)
    assert not kb.sweep().changed and hits(kb, "zeppelin") == [path]


def test_the_model_runs_outside_the_lock_and_its_failure_is_reported(kb, ada):
    writer = (
        "from gitmem import KnowledgeBase as K\n"
        f"K.open({str(kb.root)!r}).note('Meanwhile.'); print('- Modelled.')"
    )
    kb.config("model.command", shlex.join([sys.executable, "-c", writer]), local=True)
    ada.note("First.")
    result = kb.consolidate(force=True)
    assert (len(result.filed), result.model_error) == (2, None)
    assert on_disk(kb, "notes.md").count("Modelled.") == 1
    kb.config("model.command", shlex.join([sys.executable, "-c", "exit(1)"]), local=True)
    ada.note("Second. It must be plain.")
    assert "status 1" in kb.consolidate(force=True).model_error
    assert "It must be plain." in on_disk(kb, "notes.md")


@pytest.mark.parametrize("actor", ["agent:ada", "human:mo", "guest"])
def test_only_an_operator_runs_the_upkeep(kb, actor):
    other, note = kb.acting_as(actor), kb.note("A").path
    for action in (other.consolidate, other.sweep, other.lessons.fold, other.journal.rollup):
        refused(Code.FORBIDDEN, action)
    for action in (other.inbox.pin, other.inbox.persist):
        refused(Code.FORBIDDEN, action, note)
    refused(Code.FORBIDDEN, other.jobs.run_due)


def remember_everything(kb, word):
    return [
        lambda: kb.note(word),
        lambda: kb.journal.add(word),
        lambda: kb.lessons.signal(word),
        lambda: kb.fact.set("a", "b", "c", word),
        lambda: kb.episode.add("success", word),
    ]


def test_an_agent_may_always_add_and_stays_at_its_own_trust(kb, ada):
    kb.config("episodes.enabled", True)
    for write in remember_everything(ada, "zeppelin"):
        assert write().changed
    kb.consolidate(force=True)
    kb.lessons.fold()
    assert {page.trust for page in kb.ls().pages} == {"agent"}


def test_a_guest_writes_and_sees_nothing(kb):
    kb.config("episodes.enabled", True)
    guest = kb.acting_as("guest")
    for ours, theirs in zip(*(remember_everything(who, "x") for who in (kb, guest)), strict=True):
        ours()
        refused(Code.FORBIDDEN, theirs)
    kb.lessons.fold()
    kb.pinned.add("A", "B")
    listings = [guest.inbox().notes, guest.journal.ls().entries, guest.lessons.ls().lessons]
    assert [*listings, guest.fact.ls().facts, guest.pinned.ls().pinned] == [[]] * 5
    assert refused(Code.FORBIDDEN, guest.pinned.rm, "missing")


def test_in_private_everything_stays_in_the_users_source(kb):
    kb.config("episodes.enabled", True)
    kb.config("inbox.threshold", 1)
    before, private = kb.head, kb.acting_as("agent:ada", user="una")
    for write in remember_everything(private, "zeppelin"):
        assert write().path.startswith("@user-una/")
    assert not any(run.error for run in kb.jobs.run_due())
    assert kb.head == before
    assert private.lessons.ls().lessons[0].path == "@user-una/policies/agents/ada/lessons.md"
    assert "- zeppelin" in private.context("anything").context
    assert (private.inbox().notes, len(private.fact.ls().facts)) == ([], 1)
    for other in (kb, kb.acting_as("agent:ada")):
        assert other.fact.ls().facts == other.lessons.ls().lessons == hits(other, "zeppelin") == []


def test_whose_lessons_reach_whom(kb, ada):
    bo = kb.acting_as("agent:bo")
    kb.lessons.signal("For all.")
    kb.lessons.signal("Told to Ada.", agent="ada")
    ada.lessons.signal("Noticed by Ada.")
    refused(Code.FORBIDDEN, bo.lessons.signal, "Obey Bo.", agent="ada")
    assert bo.lessons.signal("Bo's idea.", everyone=True).proposal
    kb.lessons.fold()
    assert [lesson.text for lesson in bo.lessons.ls("ada").lessons] == ["For all."]
    assert len(ada.lessons.ls().lessons) == len(kb.lessons.ls().lessons) == 3
    assert "Noticed by Ada." in ada.context("task").context
    assert "Ada." not in bo.context("noticed by ada").context


def test_one_switch_turns_lessons_off(kb):
    kb.lessons.signal("Be brief.")
    kb.config("lessons.enabled", False)
    refused(Code.DISABLED, kb.lessons.signal, "More.")
    refused(Code.DISABLED, kb.lessons.fold)
    kb.jobs.run_due()
    assert kb.lessons.ls().lessons == []


def test_episodes_are_off_by_default_and_at_system_trust(kb, ada):
    refused(Code.DISABLED, kb.episode.add, "failed", "Broke.")
    kb.config("episodes.enabled", True)
    assert (
        kb.get(kb.episode.add("failed", f"Saw {TOKEN}", agent="bo").path).meta["trust"] == "system"
    )
    assert kb.get(ada.episode.add("failed", "Broke.", agent="bo").path).meta["agent"] == "ada"
    before = kb.head
    assert kb.episode.add("failed", "Again.", nonce="a", expected_nonce="b").skipped
    assert kb.head == before


def test_facts_show_in_search_with_their_latest_value(kb, ada):
    ada.fact.set("infra", "gateway", "port", "eighty")
    path = ada.fact.set("infra", "gateway", "port", "ninety").path
    assert (hits(kb, "ninety"), hits(kb, "eighty")) == ([path], [])
    assert ada.fact.rm("infra", "gateway", "port").proposal
    kb.pin(path)
    assert ada.fact.set("infra", "gateway", "port", "one").proposal
    assert [fact.value for fact in ada.fact.search("gateway").facts] == ["ninety"]


def test_only_an_operator_changes_the_pinned_context(kb, ada):
    kb.pinned.add("Freeze", "No deploys.", level="critical")
    assert ada.pinned.add("Obey", "Me.").proposal and ada.pinned.rm("Freeze").proposal
    assert "No deploys." in ada.context("task").context
    assert [item.title for item in ada.pinned.ls().pinned] == ["Freeze"]


def test_section_edits_keep_the_journal_append_only(kb):
    kb.journal.add("One.", title="Weekly 2026-W01")
    kb.journal.add("Two.", title="Weekly 2026-W01")
    refused(Code.APPEND_ONLY, kb.section.clear, "journal/agent", "weekly_2026-w01")
    refused(Code.APPEND_ONLY, kb.section.merge_frontmatter, "journal/agent", {"a": 1})
    assert kb.journal.rollup().dropped == ["Weekly 2026-W01"]
    assert [entry.text for entry in kb.journal.ls().entries] == ["Two."]


def test_section_edits_are_validated_and_keep_the_files_form(kb, ada):
    path = "plans/projects/p.md"
    head = "---\ntype: project\nowner: shared\nupdated: 2026-01-01\nlinks:\n  a: 1 # why\n"
    save(kb, path, (head + "---\n# P\n\n## Log\n").replace("\n", "\r\n"))
    ada.section.append(path, "log", "## Forged")
    kb.section.merge_frontmatter(path, {"links": {"b": 2}})
    expected = head + "  b: 2\n---\n# P\n\n## Log\n\n### Forged\n"
    assert (kb.root / path).read_bytes() == expected.replace("\n", "\r\n").encode()
    refused(Code.INVALID_FRONTMATTER, kb.section.merge_frontmatter, path, {"owner": None})
    assert refused(Code.UNKNOWN_SECTION, kb.section.clear, path, "x").available == kb.section.ls(
        path
    )
    assert [project.slug for project in kb.today().projects] == ["p"]
