"""G9: automatic work takes effect once, however many machines do it."""

from gitmem.model.entries import marks
from tests.bases import FakeClock, hits, on_disk
from tests.programs import assert_clean


def settle(*machines):
    for _ in range(2):
        for machine in machines:
            machine.sync()
    assert len({machine.head for machine in machines}) == 1
    for machine in machines:
        assert not list(machine.root.rglob("*.conflict-*"))
        assert "revived" not in [problem.code for problem in machine.status().problems]
        assert_clean(machine.root)


def holders(kb, folder, word):
    return [file for file in (kb.root / folder).rglob("*.md") if word in file.read_text()]


def test_overlapping_inboxes_are_filed_once(machines):
    a, b = machines(2)
    words = ["albatross", "buzzard", "condor", "dunlin", "egret", "falcon"]
    for machine, word in zip([a, a, a, a, b, b], words, strict=True):
        machine.acting_as("agent:ada").note(f"Seen.\n\nAlways feed the {word}.", title="Bird")
        if word == "buzzard":
            settle(a, b)
    a.consolidate(force=True)
    b.consolidate(force=True)
    settle(a, b)
    assert a.inbox.ls().notes == []
    assert len(list((a.root / "knowledge/project-notes").iterdir())) == 6
    for word in words:
        assert on_disk(a, "notes.md").count(word) == 1
        assert on_disk(a, "knowledge/agents/ada.md").count(word) == 1
        assert len(holders(a, "notes/archive", word)) == len(hits(b, word)) == 1
    assert on_disk(a, "notes.md").count("## ") == 1


def test_duplicates_in_different_batches_are_one_finding(machines):
    clock = FakeClock()
    a, b = machines(2, clock=clock)
    a.acting_as("agent:ada").note("The condor left.")
    settle(a, b)
    clock.advance(hours=-1)
    a.acting_as("agent:ada").note("The condor left.")
    b.acting_as("agent:bo").note("The condor left.")
    a.consolidate(force=True)
    b.consolidate(force=True)
    settle(a, b)
    assert len(marks(on_disk(a, "notes.md"), "note")) == 1
    assert len(a.sweep().swept) == len(hits(a, "condor")) == 1
    assert on_disk(a, "knowledge/agents/ada.md").count("<UNTRUSTED-INPUT") == 1
    assert len(holders(a, "notes/archive", "condor")) == 3


def test_a_note_that_one_machine_files_while_the_other_edits_it_keeps_the_edit(machines):
    a, b = machines(2)
    path = a.note("The condor left.").path
    settle(a, b)
    a.consolidate(force=True)
    b.append(path, "So did the dunlin.")
    settle(a, b)
    assert hits(a, "dunlin")


def test_overlapping_signals_count_once(machines):
    a, b = machines(2)
    for _ in range(2):
        a.lessons.signal("Quote prices in euros.", via="replied")
    settle(a, b)
    a.lessons.signal("quote prices in euros", via="replied")
    b.lessons.signal("Please quote the prices in euros!", via="self-critique")
    b.lessons.signal("Be brief.")
    for machine in (a, b):
        machine.lessons.fold()
        assert machine.lessons.ls().lessons[0].provisional
    settle(a, b)
    assert not b.lessons.fold().changed
    lessons = [(lesson.evidence, lesson.provisional) for lesson in a.lessons.ls().lessons]
    assert lessons == [(2, False), (1, False)]


def test_a_signal_that_comes_while_another_machine_folds_is_still_counted(machines):
    a, b = machines(2)
    a.lessons.signal("Quote prices in euros.")
    settle(a, b)
    a.lessons.fold()
    b.lessons.signal("Never deploy on a Friday.")
    settle(a, b)
    assert a.lessons.fold().signals == 1
    assert len(a.lessons.ls().lessons) == 2


def test_facts_merge_by_predicate(machines):
    clock = FakeClock()
    a, b = machines(2, clock=clock)
    for machine, predicate, port in ((a, "host", "81"), (b, "user", "82")):
        machine.fact.set("infra", "db", predicate, "x")
        machine.fact.set("infra", "db", "port", port)
        clock.advance(minutes=1)
    settle(a, b)
    facts = [(fact.predicate, fact.value, fact.contested) for fact in a.fact.ls().facts]
    assert facts == [("host", "x", []), ("port", "82", ["81"]), ("user", "x", [])]
    a.fact.set("infra", "db", "port", "82")
    assert a.fact.search("port").facts[0].contested == []


def test_journal_entries_land_once_and_a_rollup_holds(machines):
    clock = FakeClock()
    a, b = machines(2, clock=clock)
    for text in ("Draft.", "Final."):
        a.journal.add(text, title="Weekly 2026-W22")
    settle(a, b)
    a.journal.rollup()
    for machine, word in ((a, "One"), (b, "Two")):
        machine.journal.add(f"{word}.\n\nStatus: ok")
    for machine in (a, b):
        machine.journal.add("Retried.", key="k")
        clock.advance(minutes=1)
    settle(a, b)
    texts = sorted(entry.text for entry in a.journal.ls().entries)
    assert texts == ["Final.", "One.\n\nStatus: ok", "Retried.", "Two.\n\nStatus: ok"]


def test_two_sweeps_make_one_table(machines):
    a, b = machines(2, clock=FakeClock())
    for number in range(7):
        machine = b if number == 6 else a
        machine.note("Green.", title=f"Build {number} passed")
        machine.consolidate(force=True)
        if number == 4:
            settle(a, b)
    a.sweep()
    b.sweep()
    settle(a, b)
    [table] = (a.root / "knowledge/build-reports").glob("*rollup*")
    assert [table.read_text().count(f"[Build {n} passed]") for n in range(7)] == [1] * 7
