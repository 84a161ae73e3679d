"""Writes that look harmless, and are not."""

import pytest

from gitmem import Code, KnowledgeBase
from tests.bases import refused


@pytest.mark.parametrize("text", ["Always rebase.", "---\nagent:\n---\nAlways rebase."])
def test_a_file_name_does_not_sign_an_agents_note_as_anothers(kb, text):
    ada = kb.acting_as("agent:ada")
    ada.memoize("notes/inbox/bob-tip", text, provenance=False)
    assert [note.agent for note in kb.inbox.ls().notes] == ["ada"]


def test_a_shared_page_cannot_name_a_private_one_as_superseded(kb):
    ann, head = kb.acting_as("human:ann"), kb.head
    private = ann.memoize("illness", "Off in May.", source="user-ann").path
    refused(Code.FORBIDDEN, ann.memoize, "leave", "Back.", supersedes=private)
    refused(Code.FORBIDDEN, ann.note, "Back.", supersedes=private)
    assert kb.head == head
    ann.memoize("well", "Back.", source="user-ann", supersedes=private)
    assert ann.get(private).status == "superseded"


def test_an_agent_that_replaces_a_shared_page_proposes_it(kb):
    kb.memoize("ops/port", "Port 80.")
    ada = kb.acting_as("agent:ada")
    written = ada.memoize("ops/port", "Port 81.", replace=True)
    assert (written.path, bool(written.proposal)) == ("ops/port.md", True)
    for text, replace in (("Mine.", False), ("Still mine.", True)):
        assert ada.memoize("ops/port", text, replace=replace).path == "agents/ada/ops/port.md"


def test_the_settings_file_cannot_be_deleted_or_moved(kb):
    refused(Code.FORBIDDEN, kb.rm, "gitmem.yaml")
    refused(Code.FORBIDDEN, kb.mv, "gitmem.yaml", "old.yaml")
    assert (kb.root / "gitmem.yaml").is_file()


def test_a_secret_cannot_be_a_file_name(kb):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    error = refused(Code.SECRET_DETECTED, kb.memoize, token, "Text.", message="Why")
    assert token not in error.message + error.hint


def test_the_doctor_names_no_private_page(kb):
    kb.acting_as("human:ann").memoize("a", "Text.", source="user-ann")
    (kb.root / "@user-ann/illness.md").write_text("<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n")
    said = [finding.message for finding in kb.doctor(offline=True).checks]
    assert "on hold: 1 in this private source" in said
    assert "illness" not in str(said)


def test_a_correction_lasts_as_long_as_what_it_corrects(tmp_path, clock):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as kb:
        kb.note("The staging port is 8080.", category="conventions")
        wrong = kb.consolidate(force=True).filed[0].entry
        kb.note("The staging port is 9090.", supersedes=wrong)
        kb.consolidate(force=True)
        clock.advance(days=40)
        kb.sweep()
        assert "9090" in kb.context("staging port").context


@pytest.mark.parametrize(
    ("actor", "path"),
    [("human:ann", "runs/a.md"), ("human:ann", "pinned.md"), ("agent:ada", "MEMORY.md")],
)
def test_superseding_is_no_way_round_an_approval(kb, actor, path):
    kb.source.add("runs", owner="olga")
    kb.memoize(path, "Old.", meta={"trust": "agent"})
    written = kb.acting_as(actor).memoize("memory/new", "New.", supersedes=path)
    assert kb.get(path).status == "active"
    kb.proposal.approve(written.proposal)
    assert kb.get(path).superseded_by == "memory/new.md"


def test_a_member_supersedes_what_she_could_rewrite(kb):
    kb.memoize("old", "Old.")
    assert kb.acting_as("human:ann").memoize("new", "New.", supersedes="old").changed


def test_the_journal_cannot_be_superseded_out_of_recall(kb):
    journal, ada = kb.journal.add("What happened.").path, kb.acting_as("agent:ada")
    refused(Code.APPEND_ONLY, ada.memoize, "memory/a", "Nothing did.", supersedes=journal)


def test_a_grant_does_not_cover_a_retraction(kb):
    kb.memoize("rule", "Review first.")
    ada = kb.acting_as("agent:ada", thread="t")
    kb.proposal.approve(ada.memoize("a", "One.", source="shared").proposal)
    assert ada.memoize("b", "Two.", source="shared").changed
    assert ada.retract("rule").proposal
