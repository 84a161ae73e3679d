"""A correction sticks, whatever is written, pruned or merged after it."""

import pytest

from gitmem import GitmemError, KnowledgeBase
from tests.bases import FakeClock, hits, on_disk
from tests.features.test_memory_across_machines import settle

WRONG = "The zeppelin is moored at gate 4."


@pytest.fixture
def kb(tmp_path, clock):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as opened:
        yield opened


@pytest.fixture
def ada(kb):
    return kb.acting_as("agent:ada")


def lessons(kb):
    return [lesson.text for lesson in kb.lessons.ls().lessons]


def test_what_was_retracted_stays_out_and_the_agent_is_told_why(kb, ada):
    path = ada.memoize("d", WRONG).path
    kb.retract(path, message="It never was")
    head = kb.head
    for attempt in (
        lambda: ada.memoize("d", WRONG, replace=True),
        lambda: ada.memoize("d", "Gate 4 has it.", replace=True),
        lambda: ada.edit("d", WRONG),
        lambda: ada.revert("d", "HEAD~1"),
        lambda: ada.rm("d"),
        lambda: ada.memoize("e", WRONG),
        lambda: ada.memoize("memory/e", f"# Mooring\r\n\r\n{WRONG.lower()}\r\n"),
        lambda: ada.in_project("acme/atlas").memoize("d", WRONG),
        lambda: ada.note(WRONG),
        lambda: ada.remember(WRONG),
        lambda: ada.remember(WRONG, rule=True),
    ):
        with pytest.raises(GitmemError, match=rf"{path} was retracted by .*It never was"):
            attempt()
    assert (kb.head, hits(kb, "zeppelin")) == (head, [])
    assert ada.restore("d").proposal and ada.remember(WRONG, replaces=path).proposal
    assert ada.memoize("e", "The zeppelin is moored at gate 5.").changed
    assert kb.acting_as("agent:bo").memoize("d", WRONG).changed


def test_a_note_that_was_retracted_once_filed_stays_out(kb, ada):
    text = f"{WRONG}\n\nIt came in on Monday."
    ada.note(text)
    kb.consolidate(force=True)
    entry = kb.forget("zeppelin moored").path
    with pytest.raises(GitmemError, match=f"{entry} was retracted by"):
        ada.note(text)


def test_a_retraction_in_one_project_does_not_bind_another(kb, ada):
    kb.forget(ada.remember(WRONG, project="acme/atlas").path)
    assert ada.remember(WRONG, project="acme/birch").changed


def test_saying_it_again_on_purpose_brings_it_back(kb, ada):
    own = ada.forget(ada.remember(WRONG).path).path
    assert ada.remember(WRONG, replaces=own).changed and hits(ada, "zeppelin") == [own]
    ours = kb.forget(kb.remember("The logo is blue.").path).path
    assert kb.remember("The logo is blue.").path == ours and hits(kb, "logo") == [ours]


@pytest.mark.parametrize("texts", [("HTTP", "HTTPS"), ("https", "http")])
def test_a_correction_is_no_evidence_for_what_it_corrects(kb, ada, texts):
    old, new = (f"Call the API over {protocol}" for protocol in texts)
    ada.lessons.signal(old)
    ada.lessons.signal(new, via="corrected")
    assert kb.lessons.fold().replaced == [old]
    assert [(one.text, one.evidence) for one in kb.lessons.ls().lessons] == [(new, 1)]


def test_an_agents_lesson_does_not_displace_a_persons(kb, ada):
    kb.lessons.signal("Always use tabs", agent="ada")
    ada.lessons.signal("Never use tabs")
    assert kb.lessons.fold().replaced == []
    context = ada.context().context
    assert "Always use tabs" in context and "Never use tabs" not in context


def test_a_lesson_past_the_cap_is_kept_and_what_made_room_is_named(kb, ada):
    kb.config("lessons.agent_max_entries", 2)
    for text in ("Be brief", "Cite sources"):
        ada.lessons.signal(text, via="corrected")
    kb.lessons.fold()
    ada.lessons.signal("Ask first")
    assert kb.lessons.fold().pruned == ["Be brief"]
    assert lessons(kb) == ["Cite sources", "Ask first"]
    assert "Be brief" in kb.history().versions[0].message


def test_rules_outlast_caps_and_idleness_and_lessons_do_not(kb, ada, clock):
    kb.config("lessons.agent_max_entries", 1)
    ada.remember("Be brief", rule=True)
    ada.remember("Cite sources", rule=True)
    ada.lessons.signal("Ask first")
    kb.lessons.fold()
    clock.advance(days=61)
    assert kb.lessons.fold().pruned == ["Ask first"]
    assert lessons(kb) == ["Be brief", "Cite sources"]


@pytest.mark.parametrize("chain", ["ab", "abc"])
@pytest.mark.parametrize("actor", ["operator", "agent:ada"])
def test_going_back_to_an_earlier_decision(kb, chain, actor):
    writer = kb.acting_as(actor)
    last = None
    for name in chain:
        last = writer.memoize(name, f"The queue is {name}.", supersedes=last).path
    first = writer.memoize("a", "The queue is a.", supersedes=last, replace=True).path
    [hit] = kb.search("queue").hits
    assert (hit.path, hit.contested, kb.status().problems) == (first, False, [])


ACCEPTED = "---\r\nstatus: 'accepted'  # by Ada\r\ndate: 2020-01-01\r\n---\r\nUse SQS.\r\n"


@pytest.mark.parametrize("withdraw", ["retract", "forget", "sweep"])
def test_restore_brings_back_the_bytes(kb, withdraw):
    path = kb.memoize("knowledge/reviews/queue", ACCEPTED).path
    kb.sweep() if withdraw == "sweep" else getattr(kb, withdraw)(path)
    assert hits(kb, "sqs") == []
    kb.restore(path)
    assert (kb.root / path).read_bytes() == ACCEPTED.encode()
    assert kb.sweep().swept == []


def test_restore_keeps_what_was_added_meanwhile(kb):
    kb.retract(kb.memoize("queue", ACCEPTED).path)
    kb.append("queue", "Or SNS.")
    kb.restore("queue")
    assert kb.get("queue").meta["status"] == "accepted" and "Or SNS." in on_disk(kb, "queue.md")


def test_a_former_status_also_survives_pinning_and_supersession(kb, ada):
    kb.retract(kb.memoize("queue", ACCEPTED).path)
    kb.pin("queue")
    assert kb.get("queue").meta["status"] == "accepted"
    asked = ada.memoize("sns", "Use SNS.", supersedes="queue.md")
    kb.proposal.approve(asked.proposal)
    kb.restore("queue")
    assert kb.get("queue").meta["status"] == "accepted"


def test_a_lesson_from_a_fast_clock_can_be_corrected(kb, clock):
    clock.advance(days=365)
    kb.lessons.signal("Always use tabs")
    kb.lessons.fold()
    clock.advance(days=-365)
    kb.lessons.signal("Never use tabs")
    assert kb.lessons.fold().replaced == ["Always use tabs"]


def test_a_status_that_only_resembles_a_withdrawal_is_a_warning(kb):
    mistyped = ["retracted.", "retract", "[retracted]", "superceded", "Superseded by B", "expired!"]
    fine = ["accepted", "draft", "Retracted", "extracted", "retired", "experimental"]
    for number, status in enumerate(mistyped + fine):
        (kb.root / f"{number:02}.md").write_text(f"---\nstatus: {status}\n---\nText.\n")
    warned = [(problem.path, problem.severity) for problem in kb.check().problems]
    assert warned == [(f"{number:02}.md", "warning") for number in range(len(mistyped))]
    assert len({problem.path for problem in kb.status().problems}) == len(mistyped)


def skew_warnings(kb):
    return [problem.message for problem in kb.status().problems if problem.code == "clock_skew"]


def test_retention_waits_after_a_leap_of_the_clock(kb, clock):
    kb.lessons.signal("Be brief")
    kb.lessons.fold()
    kb.memoize("knowledge/reviews/a", f"---\ndate: {clock():%Y-%m-%d}\n---\nFine.")
    clock.advance(days=365)
    kb.memoize("new", "Written under the fast clock.")
    kb.jobs.run_due()
    assert (lessons(kb), kb.sweep().swept) == (["Be brief"], [])
    assert len(list((kb.root / "signals").rglob("*.md"))) == 1
    assert "365 days" in skew_warnings(kb)[0]
    clock.advance(days=31)
    assert (kb.lessons.fold().pruned, skew_warnings(kb)) == (["Be brief"], [])


def test_retention_waits_while_another_machine_disagrees(machines, clock):
    right, other = machines(2, clock=clock)
    right.lessons.signal("Be brief")
    right.lessons.fold()
    settle(right, other)
    ahead = FakeClock()
    ahead.advance(days=100)
    with KnowledgeBase.open(other.root, clock=ahead) as fast:
        fast.memoize("one", "From the future.")
        settle(fast, right)
        right.memoize("two", "From today.")
        settle(right, fast)
        assert fast.lessons.fold().pruned == []
        assert skew_warnings(fast) and not skew_warnings(right)


def test_two_machines_remember_at_once(machines, clock):
    a, b = machines(2, clock=clock)
    a.remember("Use npm", rule=True, agent="ada")
    settle(a, b)
    for machine, manager in ((a, "yarn"), (b, "pnpm")):
        clock.advance(hours=20)
        ada = machine.acting_as("agent:ada").in_project("acme/atlas")
        ada.remember(WRONG)
        ada.remember("Be brief", rule=True)
        ada.lessons.signal(f"Read the {manager} manual of {manager} first")
        machine.lessons.fold()
        machine.remember(f"Use {manager}", rule=True, agent="ada")
    settle(a, b)
    context = a.context(agent="ada", project="acme/atlas").context
    assert [context.count(text) for text in ("Use pnpm", "Use yarn", "Use npm")] == [1, 0, 0]
    assert (context.count("Be brief"), context.count(" manual ")) == (1, 2)
    assert len(hits(a, "zeppelin")) == 1
