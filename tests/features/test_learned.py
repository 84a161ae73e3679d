import pytest

from gitmem.errors import Code
from gitmem.internal import Internal
from tests.bases import on_disk, refused

SKIFF = "acme/skiff"
OWN = f"---\nproject: {SKIFF}\n---\n# Ramp\n\nIt opens at seven.\n"


def agent(kb, name="ada", client="codex", person="mara"):
    return Internal(Internal(kb.acting_as(f"agent:{name}")).from_elsewhere(person)).through(client)


def listed(kb, **filters):
    return Internal(kb).learned(**filters).items


def item(kb, word):
    [found] = [one for one in listed(kb) if word in one.summary]
    return found


def believed(kb):
    """All that reaches ada about the ramp, by every way in."""
    ada = kb.acting_as("agent:ada", project=SKIFF)
    parts = [ada.recall(preview=True), ada.recall("ramp opens", preview=True)]
    parts += [ada.context("ramp opens", preview=True), ada.context("xylophone", preview=True)]
    return " ".join([*(part.context for part in parts), *(f.value for f in ada.fact.ls().facts)])


def filed_note(ada, kb):
    ada.note("The ramp opens at seven.")
    kb.consolidate(force=True)


def lesson(ada, kb):
    ada.lessons.signal("The ramp opens at seven.")
    kb.lessons.fold()


WAYS = {
    "finding": lambda ada, kb: ada.remember("The ramp opens at seven."),
    "own page": lambda ada, kb: ada.memoize("agents/ada/r.md", OWN),
    "rule": lambda ada, kb: ada.remember("The ramp opens at seven.", rule=True),
    "fact": lambda ada, kb: ada.fact.set("pier", "ramp", "opens", "seven", note="From the sign"),
    "note": lambda ada, kb: ada.note("The ramp opens at seven."),
    "filed note": filed_note,
    "lesson": lesson,
}


@pytest.mark.parametrize("way", WAYS)
def test_each_kind_is_edited_replaced_and_forgotten_only_as_it_was_shown(kb, way):
    WAYS[way](agent(kb).in_project(SKIFF), kb)
    person = Internal(kb)
    [first] = listed(kb)
    assert (first.person, first.client, first.project) == ("mara", "codex", SKIFF)
    assert "seven" in believed(kb)

    person.edit_learned(first.path, first.version, first.text.replace("seven", "eight"))
    assert "eight" in believed(kb) and "seven" not in believed(kb)
    head = kb.history(limit=1).versions
    refused(Code.VERSION_MISMATCH, person.edit_learned, first.path, first.version, "ten")
    refused(Code.VERSION_MISMATCH, person.replace_learned, first.path, first.version, "ten")
    refused(Code.VERSION_MISMATCH, person.forget_learned, first.path, first.version)
    assert kb.history(limit=1).versions == head

    [second] = listed(kb)
    refused(Code.INVALID_ARGUMENT, person.edit_learned, second.path, second.version, " ")
    gone = person.forget_learned(second.path, second.version)
    assert "eight" not in believed(kb)
    kb.restore(gone.path, if_version=gone.version)

    second = item(kb, "eight")
    person.replace_learned(second.path, second.version, "The ramp opens at dawn.")
    assert "dawn" in believed(kb) and "eight" not in believed(kb)
    [third] = listed(kb)
    assert (third.project, third.agent, third.actor) == (SKIFF, first.agent, "operator")
    refused(Code.VERSION_MISMATCH, person.forget_learned, second.path, second.version)


def test_feedback_is_listed_in_its_words_before_it_is_folded(kb):
    for text in ("Name the sailing.", "Log in UTC.", "Be brief."):
        agent(kb).lessons.signal(text)
    brief, utc, sailing = listed(kb)
    assert (brief.kind, brief.summary, brief.is_provisional) == ("feedback", "Be brief.", True)
    Internal(kb).forget_learned(brief.path, brief.version)
    Internal(kb).edit_learned(utc.path, utc.version, "Log in local time.")
    Internal(kb).replace_learned(sailing.path, sailing.version, "Name the vessel.")
    kb.lessons.fold()
    assert [(one.kind, one.summary, one.agent) for one in listed(kb)] == [
        ("rule", "Name the vessel.", "ada"),
        ("lesson", "Log in local time.", "ada"),
    ]


def test_an_item_belongs_to_whoever_worded_it(kb):
    ada, bo = agent(kb), agent(kb, "bo", "gemini", "jon")
    (kb.root / "handbook.md").write_text("A person's page is no finding.\n")
    ropes = ada.in_project(SKIFF).remember("Ropes are checked weekly.").path
    ada.fact.set("pier", "ramp", "opens", "seven")
    bo.fact.set("pier", "ramp", "closes", "nine", note="In winter")
    bo.remember("Flares expire in May.")
    kb.pin(ropes)
    kb.mv(ropes, "safety/ropes.md")

    def summaries(**filters):
        return [one.summary.split()[0] for one in listed(kb, **filters)]

    assert summaries() == ["Flares", "nine", "seven", "Ropes"]
    assert summaries(person="Mara") == summaries(client="codex") == ["seven", "Ropes"]
    assert summaries(project=SKIFF) == ["Ropes"]
    assert summaries(person="jon", client="codex") == []
    page = Internal(kb).learned(limit=3)
    assert page.has_more and page.projects == [SKIFF] and page.clients == ["codex", "gemini"]

    opens, closes = item(kb, "seven"), item(kb, "nine")
    assert opens.title == "pier ramp opens"
    Internal(kb).forget_learned(opens.path, opens.version)
    Internal(kb).edit_learned(closes.path, closes.version, "ten")
    assert [(f.value, f.note) for f in kb.fact.ls().facts] == [("ten", "In winter")]


def test_a_caller_lists_and_corrects_only_what_is_open_to_them(kb):
    uma, bo = kb.acting_as("human:uma", user="uma"), kb.acting_as("human:bo")
    uma.remember("My locker is the third. %% ask Jon %%")
    agent(kb).remember("The ramp opens at seven.")
    own = item(kb, "seven")
    assert listed(bo) == [] and listed(kb) == [own]
    refused(Code.FORBIDDEN, Internal(bo).forget_learned, own.path, own.version)
    refused(Code.FORBIDDEN, Internal(agent(kb)).edit_learned, own.path, own.version, "x")

    uma = kb.acting_as("human:uma")
    [locker] = listed(uma)
    assert "ask Jon" in locker.text and "ask Jon" not in locker.summary
    new = Internal(uma).replace_learned(locker.path, locker.version, "My locker is the fifth.")
    assert new.path.startswith("@user-uma/") and "fifth" in on_disk(kb, new.path)
    assert [one.summary for one in listed(uma)] == ["My locker is the fifth."]
