from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.errors import GitmemError
from gitmem.features.facts import (
    FactName,
    fact_details,
    find_facts,
    plan_fact_rm,
    plan_fact_set,
    read_facts,
)
from gitmem.model.text import one_line
from tests.plans.folder import NOW, Folder

PORT = FactName.of("infra", "db", "port")
TEXTS = st.lists(st.sampled_from([*'a é*:#"<>&;\\\n/.-`', "<!--", "-->", "- **x**: y", "---"])).map(
    "".join
)
NAMES = TEXTS.filter(one_line)


def put(folder, name, value, now=NOW, **details):
    return folder.apply(plan_fact_set(folder, name, value, details, now))


def test_a_fact_is_a_readable_line():
    folder = Folder()
    put(folder, PORT, "5432", **fact_details("runbook", "primary", 0.9, ["db", "ops"]))
    assert folder.page("facts/infra/db.md").body == (
        "# db (infra)\n\n- **port**: 5432 <!-- set=2026-06-07T10:00:00Z -->\n  - source: runbook\n"
        "  - note: primary\n  - confidence: 0.9\n  - tags: db, ops\n"
    )
    [fact] = read_facts(folder)
    assert (fact.source, fact.confidence, fact.tags) == ("runbook", 0.9, ["db", "ops"])


def test_setting_again_supersedes_and_the_same_again_changes_nothing():
    folder = Folder()
    put(folder, PORT, "80", note="old")
    assert put(folder, PORT, "80", NOW + timedelta(days=1)) == []
    put(folder, PORT, "81")
    assert [(fact.value, fact.note) for fact in read_facts(folder)] == [("81", None)]


@given(NAMES, NAMES, NAMES, TEXTS, TEXTS.filter(bool))
def test_any_text_round_trips_as_one_fact(namespace, subject, predicate, value, note):
    folder, name = Folder(), FactName.of(namespace, subject, predicate)
    put(folder, name, value, note=note)
    [fact] = read_facts(folder)
    assert FactName(fact.namespace, fact.subject, fact.predicate) == name
    assert (fact.value, fact.note) == (value, note)
    folder.apply(plan_fact_rm(folder, name))
    assert folder == {}


def test_subjects_with_one_slug_stay_apart():
    folder = Folder()
    for subject in ("C++", "C#", "c"):
        put(folder, FactName.of("lang", subject, "liked"), subject)
    assert len(folder) == len(read_facts(folder)) == 3


def test_a_page_written_by_hand_is_read_and_kept():
    path = "facts/people/Ada L.md"
    folder = Folder({path: "Prose.\n\n- city: Leeds\n  - since May\n- **Team:** ops\n\nMore.\n"})
    put(folder, FactName.of("people", "Ada L", "city"), "York")
    folder.apply(plan_fact_rm(folder, FactName.of("people", "Ada L", "Team")))
    stamp = "<!-- set=2026-06-07T10:00:00Z -->"
    assert folder == {
        path: f"Prose.\n\n- **city**: York {stamp}\n  - since May\n\nMore.\n".encode()
    }


def test_search_gives_the_facts_that_match_best():
    folder = Folder()
    put(folder, PORT, "5432")
    put(folder, FactName.of("infra", "db", "host"), "Oak")
    facts = read_facts(folder)
    assert [fact.value for fact in find_facts(facts, "what is the DB port?")] == ["5432"]
    assert (len(find_facts(facts, "infra")), find_facts(facts, "elm")) == (2, [])


def test_bad_input_is_refused():
    with pytest.raises(GitmemError, match="subject is empty"):
        FactName.of("a", " ", "c")
    with pytest.raises(GitmemError, match="confidence"):
        fact_details(None, None, float("nan"), [])
    with pytest.raises(GitmemError, match="no fact"):
        plan_fact_rm(Folder(), PORT)
