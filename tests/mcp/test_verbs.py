import json
import re

import pytest

from gitmem.mcp.server import server_for
from tests.mcp.clients import connected, outside_fences


@pytest.fixture
def ada(kb):
    with connected(server_for(kb.acting_as("agent:ada").in_project("acme/atlas"))) as agent:
        yield agent


def path_in(reply):
    return re.search(r"\S+\.md", reply)[0]


@pytest.mark.parametrize("project", [None, "acme/atlas"])
def test_the_core_tools_are_five_and_small(kb, project):
    with connected(server_for(kb.in_project(project), tools="core")) as agent:
        tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in agent.tools()]
        instructions = agent.client.instructions
        assert "there is no tool" in agent.refused("kb_note", content="x")
    names = [tool["name"] for tool in tools]
    assert names == ["kb_remember", "kb_forget", "kb_context", "kb_search", "kb_get_page"]
    assert len(json.dumps(tools) + instructions) < 3000
    assert "memoize" not in json.dumps(tools) + instructions


def test_a_model_is_shown_what_to_replace_and_how(ada):
    old = path_in(ada("kb_remember", text="Staging listens on port 8443."))
    assert "Nothing changed" in ada("kb_remember", text="staging listens on port 8443")
    reply = ada("kb_remember", text="Staging listens on port 9443.")
    assert old in reply and "`replaces`" in reply and "8443" not in outside_fences(reply)
    assert "It replaces" in ada("kb_remember", text="Staging listens on port 9443.", replaces=old)
    assert "8443" not in ada("kb_search", query="staging")
    assert "NOT stored" in ada("kb_remember", text="Staging listens on port 8443.")


def test_rules_are_replaced_and_forgotten(ada):
    assert "Scope: project acme/atlas" in ada("kb_remember", text="Always use tabs", rule=True)
    reply = ada("kb_remember", text="Never use tabs", rule=True, everywhere=True)
    assert "It replaces" in reply and "Always use tabs" in reply and "Scope: everywhere" in reply
    ada("kb_remember", text="Makefiles need tabs.")
    assert "NOTHING was forgotten" in ada("kb_forget", text="tabs")
    assert "did you mean" in ada.refused("kb_forget", path="makefiles-need-tabs.md")
    assert "Forgot" in ada("kb_forget", text="never use tabs", reason="The user said so")
    assert "use tabs" not in ada("kb_context")
    assert "The user said so" in ada.refused("kb_remember", text="Never use tabs", rule=True)


def test_memoize_says_what_it_repeats_and_what_it_overwrote(ada):
    first = ada.memoize("deploy", "Drain the queue first.")
    assert "overwrote" not in first and "resembles" not in first
    repeat = ada.memoize("release", "Drain the queue first.")
    assert re.search(r"deploy\.md \| [\d-]+ \| same", repeat) and "`supersedes`" in repeat
    assert "overwrote memory/projects/acme/atlas/deploy.md" in ada.memoize("deploy", "Just push.")


def test_feedback_says_what_it_replaced_or_pruned(kb, ada):
    kb.config("lessons.agent_max_entries", 1)
    ada("kb_feedback", text="Call the API over HTTP")
    assert "It replaces" in ada("kb_feedback", text="Call the API over HTTPS")
    reply = ada("kb_feedback", text="Be brief")
    assert "pruned" in reply and "over HTTPS" in reply
