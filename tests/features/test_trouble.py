"""Trouble reaches a user who did not ask: at the start of a conversation, and after a write."""

import json

from gitmem import Code
from gitmem.mcp.server import server_for
from tests.bases import refused
from tests.mcp.clients import connected


def message(cli, root, hook="SessionStart", **fields):
    given = json.dumps({"session_id": "c", "prompt": "hello", **fields}).encode()
    done = cli("-C", root, "hook", hook, stdin=given)
    assert done.code == 0
    return json.loads(done.out or "{}").get("systemMessage", "")


def test_a_missing_base_is_said_at_the_start_alone(cli, tmp_path):
    said = message(cli, tmp_path / "gone\nfor good")
    assert "is not a knowledge base" in said and "gitmem init" in said and "\n" not in said
    assert message(cli, tmp_path / "gone", "UserPromptSubmit") == ""
    assert message(cli, tmp_path / "gone", "SubagentStart", agent_id="a") == ""


def test_waiting_proposals_are_said(kb, cli):
    assert message(cli, kb.root) == ""
    waiting = kb.acting_as("agent:ada").pinned.add("Freeze", "No releases.").proposal
    assert "1 proposal waits" in message(cli, kb.root)
    kb.proposal.reject(waiting)
    assert message(cli, kb.root) == ""


def test_a_failing_sync_is_said_until_it_works(machines, hub, cli):
    [kb] = machines(1)
    away = hub.rename(hub.with_name("away"))
    refused(Code.REMOTE_UNREACHABLE, kb.sync)
    assert "Sync is failing" in message(cli, kb.root)
    assert "Sync is failing" in cli("-C", kb.root, "memoize", "a", "--text", "A.").err
    with connected(server_for(kb.acting_as("agent:ada"))) as agent:
        reply = agent.memoize("b", "B.")
    assert reply.startswith("Stored") and "Sync is failing" in reply and str(hub) not in reply
    away.rename(hub)
    kb.sync()
    assert message(cli, kb.root) == "" and kb.memoize("c", "C.").notices == []
