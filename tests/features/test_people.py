from gitmem import KnowledgeBase
from gitmem.internal import Internal
from tests.bases import save
from tests.programs import git
from tests.serving import ok, served


def newest(kb):
    version = kb.history(limit=1).versions[0]
    return version.actor, version.person, version.client


def test_an_agents_commit_is_its_persons(kb):
    Internal(kb.acting_as("agent:ada")).through("Claude Code").memoize("memory/a", "One.\n")
    assert newest(kb) == ("agent:ada", "Test", "claude-code")
    blame = git(kb.root, "blame", "--porcelain", "memory/a.md")
    assert "author Test\nauthor-mail <test@example.invalid>" in blame


def test_a_hand_edit_is_by_the_machines_person(kb):
    kb.config("person", "ann")
    save(kb, "a.md", "One.\n")
    kb.commit()
    assert newest(kb) == ("operator", "ann", None)


def test_a_named_person_is_not_given_the_machines_address(kb):
    kb.acting_as("human:bo").memoize("a", "One.\n")
    assert git(kb.root, "log", "-1", "--format=%an <%ae>").strip() == "bo <human@gitmem.invalid>"


def test_a_token_does_not_write_as_the_servers_person(kb):
    with served(kb) as server:
        ada = server.client("agent", "ada", headers={"X-Gitmem-Client": "codex"})
        ok(ada.put("/api/pages/memory/a", json={"text": "One."}))
        assert newest(kb) == ("agent:ada", None, "codex")
        ok(server.client("member", "bo").put("/api/pages/b", json={"text": "Two."}))
        [found] = ok(server.http.get("/api/history?person=bo"))["versions"]
        assert found["path"] == "b.md"


def test_history_filters(tmp_path, clock, cli):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as kb:
        kb.acting_as("human:bo").memoize("a", "One.\n")
        clock.advance(days=2)
        kb.acting_as("agent:ada").memoize("memory/b", "Two.\n")
        kb.acting_as("human:bo").append("a", "Three.")
        clock.advance(hours=1)

    def actions(*options):
        versions = cli("-C", kb.root, "history", *options, "--json").json["versions"]
        return [version["action"] for version in versions]

    assert actions("--person", "Bo") == actions("a") == ["append", "memoize"]
    assert actions("--actor", "agent:ada") == actions("--actor", "agent") == ["memoize"]
    assert actions("--action", "append") == actions("a", "--since", "2026-06-02") == ["append"]
    assert actions("--since", "2026-06-03") == ["append", "memoize"]
    assert cli("-C", kb.root, "history", "--since", "whenever").code == 1


def test_a_conflict_names_both_people(machines, cli):
    a, b = machines(2)
    a.memoize("page", "The port is 1.\n")
    a.sync()
    b.sync()
    for kb, person, port in ((a, "ann", 2), (b, "bo", 3)):
        kb.config("person", person)
        kb.edit("page", f"The port is {port}.\n")
        kb.sync()
    [conflict] = b.conflicts("page").conflicts
    assert {conflict.current.person, conflict.copy.person} == {"ann", "bo"}
    shown = cli("-C", b.root, "conflicts", "page").out
    assert " ann " in shown and " bo " in shown
