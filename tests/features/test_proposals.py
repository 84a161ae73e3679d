import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem import KnowledgeBase
from gitmem.core import proposal_files as proposals
from gitmem.model.changes import ChangeSet
from tests.bases import hits, on_disk, refused, save


@pytest.fixture
def kb(tmp_path, clock):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as base:
        base.source.add("runbooks", owner="olga")
        yield base


def propose(kb, path, actor="agent:ada", thread=None, source="shared", **options):
    return kb.acting_as(actor, thread=thread).memoize(path, "Walrus.\n", source=source, **options)


def test_a_proposal_is_shown_as_a_diff_and_approved_from_another_clone(machines):
    a, b = machines(2)
    waiting = propose(a, "tip")
    assert not waiting.changed
    assert propose(a, "tip") == waiting
    a.sync()
    b.sync()
    assert hits(b, "walrus") == []
    (shown,) = b.proposal.ls().proposals
    assert (shown.id, shown.path, shown.writer) == (waiting.proposal, "tip.md", "agent:ada")
    b.proposal.approve(shown.id)
    b.sync()
    a.sync()
    added = [line[1:] for line in shown.diff.splitlines(keepends=True)[3:]]
    assert on_disk(a, "tip.md") == "".join(added)
    assert (a.get("tip").trust, a.proposal.ls().proposals) == ("agent", [])


def test_only_the_owner_decides(kb):
    in_shared, in_runbooks = propose(kb, "a").proposal, propose(kb, "a", source="runbooks").proposal
    olga, ada = kb.acting_as("human:olga"), kb.acting_as("agent:ada")
    assert [(p.id, p.owner) for p in olga.proposal.ls().proposals] == [(in_runbooks, "olga")]
    assert kb.acting_as("agent:bob").proposal.ls().proposals == []
    refused("not_found", olga.proposal.approve, in_shared)
    refused("not_found", kb.acting_as("human:ann").proposal.reject, in_runbooks)
    refused("forbidden", ada.proposal.approve, in_shared)
    assert olga.proposal.approve(in_runbooks).path == "runbooks/a.md"
    ada.proposal.reject(in_shared)
    assert kb.proposal.ls().proposals == []
    assert not (kb.root / "a.md").exists()


def test_approval_refuses_a_target_that_has_changed(kb):
    kb.memoize("a", "One")
    waiting = propose(kb, "a", replace=True).proposal
    save(kb, "a.md", "Two")
    assert kb.proposal.ls().proposals[0].stale
    refused("version_mismatch", kb.proposal.approve, waiting)
    assert on_disk(kb, "a.md") == "Two"


def test_a_proposal_that_was_altered_after_it_was_shown_is_not_applied(kb):
    waiting = propose(kb, "a").proposal
    file = f"proposals/{waiting}.md"
    save(kb, file, on_disk(kb, file).replace("Walrus", "Something else"))
    refused("not_found", kb.proposal.approve, waiting)


def test_a_grant_covers_one_writer_in_one_thread_for_eight_hours(kb, clock):
    kb.proposal.approve(propose(kb, "first", thread="t1").proposal)
    assert propose(kb, "second", thread="t1").changed
    assert propose(kb, "a", thread="t1", actor="agent:bob").proposal
    assert propose(kb, "b", thread="t2").proposal
    assert propose(kb, "c").proposal
    assert propose(kb, "d", thread="t1", source="runbooks").proposal
    assert propose(kb, "pinned", thread="t1").proposal
    assert propose(kb, "knowledge/e", thread="t1").proposal
    ada = kb.acting_as("agent:ada", thread="t1")
    assert ada.rm("first").proposal
    assert ada.mv("first", "moved").proposal
    assert ada.edit("first", "").proposal
    clock.advance(hours=7, minutes=59)
    assert propose(kb, "third", thread="t1").changed
    clock.advance(minutes=2)
    assert propose(kb, "fourth", thread="t1").proposal


def test_a_proposal_made_in_private_stays_there_until_its_person_releases_it(kb):
    head = kb.head
    waiting = kb.acting_as("agent:ada", user="ann").memoize("a", "Walrus.", source="runbooks")
    assert (kb.head, kb.proposal.ls().proposals) == (head, [])
    released = kb.acting_as("human:ann").proposal.approve(waiting.proposal)
    assert [p.writer for p in kb.proposal.ls().proposals] == ["human:ann"]
    kb.acting_as("human:olga").proposal.approve(released.proposal)
    assert kb.get("runbooks/a").trust == "agent"


contents = st.none() | st.binary() | st.text("`\n\r-a é").map(str.encode)


@given(
    st.dictionaries(st.sampled_from(["a.md", "no: b.md", "é/c"]), contents, min_size=1), st.text()
)
def test_any_bytes_survive_being_a_proposal(files, message):
    change = ChangeSet("memoize", message, files)
    proposed = proposals.ProposedChange("agent:ada", "no", change, dict.fromkeys(files, ""))
    assert (
        proposals.parse(proposals.path_of(proposed.id), proposals.render(proposed)).change.files
        == files
    )
