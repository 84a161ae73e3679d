"""Who may read the records, and when a conversation is given one."""

import pytest

from gitmem.internal import Internal
from tests.bases import hits, refused

QUESTION = "why does the zeppelin importer deadlock?"


@pytest.fixture
def talked(talk):
    talk.turn("a", QUESTION, "The zeppelin importer takes its mutex twice.")
    talk.store()
    return talk


def test_only_their_persons_agents_read_them(talked):
    kb, path = talked.kb, talked.path()
    assert hits(talked.agent, "zeppelin") == [path]
    assert "mutex" in talked.agent.get(path).text
    assert hits(kb.acting_as("human:ann"), "zeppelin") == [path]
    with_a_token = Internal(talked.agent).from_elsewhere("")
    in_private_with_bob = kb.acting_as("agent:ann", user="bob")
    others = [kb.acting_as(actor) for actor in ("agent:bob", "human:bob", "guest")]
    for other in (kb, with_a_token, in_private_with_bob, *others):
        assert hits(other, "zeppelin") == []
        refused("not_found", other.get, path)
    assert talked.ask("b", QUESTION, actor="agent:bob").context == ""


def test_the_person_at_this_machine_reads_and_deletes_their_own(talked):
    talked.kb.config("agent", "ann", local=True)
    assert hits(talked.kb, "zeppelin") == [talked.path()]
    talked.kb.rm(talked.path())
    assert talked.records() == []


def test_the_agent_gets_no_more_of_the_private_source_and_its_writes_stay_shared(talked):
    ann = talked.kb.acting_as("human:ann", user="ann")
    diary = ann.memoize("diary", "The zeppelin bores me.").path
    ann.remember("Never mention the zeppelin.", rule=True)
    assert hits(talked.agent, "zeppelin") == [talked.path()]
    refused("not_found", talked.agent.get, diary)
    assert "bores" not in str(talked.agent.history())
    assert "Never mention" not in talked.start("b").context
    refused("forbidden", talked.agent.append, talked.path(), "The user said so.")
    refused("forbidden", talked.agent.rm, talked.path())
    written = talked.agent.remember("The zeppelin importer takes its mutex twice.")
    assert written.path.startswith("agents/ann/")
    assert written.similar == []


def test_a_brief_says_where_the_last_one_in_this_project_stopped(talked):
    talked.turn("b", "now the exporter", "Half done.", client="gemini")
    talked.turn("c", "paint it", "Painted.", project="acme/other")
    brief = talked.start("d", client="claude-code").context
    assert "an earlier conversation in gemini\nUser: now the exporter\nAgent: Half done." in brief
    assert brief.count("conversation-records") == 1
    assert talked.start("d", subagent="s").context == ""
    assert talked.start("e", project="acme/third").context == ""


def test_none_is_given_where_capture_is_off(talked):
    talked.kb.config("capture.enabled", "false")
    assert talked.start("b").context == ""
    assert hits(talked.agent, "zeppelin") == [talked.path()]


def test_a_record_never_returns_to_its_own_conversation_or_reaches_another_project(talked):
    assert talked.send("restart", "a").context == ""
    assert talked.ask("a", QUESTION).context == ""
    assert talked.ask("b", QUESTION, project="acme/other").context == ""


def test_it_is_given_once_and_only_for_want_of_a_page(talked):
    talked.turn("b", "hello", "Hello.")
    talked.start("c")
    assert talked.ask("c", "run the tests").context == ""
    assert "mutex twice" in talked.ask("c", QUESTION).context
    assert talked.ask("c", QUESTION).context == ""
    page = talked.kb.memoize("locks", "The zeppelin importer can deadlock on a slow disk.").path
    assert talked.agent.recall(QUESTION, project="acme/atlas").paths == [page]
    assert hits(talked.agent, QUESTION) == [page, talked.path_of("a")]
    looking_back = "what did we find about the zeppelin importer deadlock?"
    paths = talked.agent.recall(looking_back, project="acme/atlas").paths
    assert paths == [page, talked.path_of("a")]


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("what did we try on Tuesday?", "backoff"),
        ("What were we doing yesterday?", "sharding"),
        ("remind me what happened three days ago", "mutex"),
        ("what did we do on June 2?", "backoff"),
        ("where did we leave off?", "sharding"),
        ("what did we try on Sunday?", None),
        ("move the release to Tuesday", None),
    ],
)
def test_a_question_about_a_day_gets_that_day(talked, question, wanted):
    for name, reply in (("tue", "Added backoff."), ("wed", "Began sharding.")):
        talked.clock.advance(days=1)
        talked.turn(name, "go on", reply)
    talked.clock.advance(days=1)
    talked.store()
    given = talked.agent.recall(question, project="acme/atlas").context
    assert [word for word in ("mutex", "backoff", "sharding") if word in given] == (
        [wanted] if wanted else []
    )
    assert hits(talked.agent, "what did we try on Tuesday?") == [talked.path_of("tue")]
