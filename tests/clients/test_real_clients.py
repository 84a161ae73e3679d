"""What one real coding agent is told, another is given, with a model that never calls a tool."""

import json

import pytest

from gitmem import KnowledgeBase
from tests.clients.homes import checkout, living_in, put
from tests.clients.sealed import ANSWER, GEMINI_SETTINGS, ask

QUESTION = "Which port does the staging database listen on?"


@pytest.mark.parametrize(
    ("teller", "asker"), [("claude-code", "codex"), ("codex", "gemini"), ("gemini", "claude-code")]
)
def test_what_one_client_is_told_reaches_another_on_a_second_base(
    tmp_path, hub, cli, teller, asker
):
    laptop, desktop = tmp_path / "laptop", tmp_path / "desktop"
    for home, client in ((laptop, teller), (desktop, asker)):
        put(home / ".gemini/settings.json", GEMINI_SETTINGS)
        with living_in(home, "Ada"):
            assert cli("setup", "--remote", hub, "--client", client).code == 0

    prompt = "Remember that the staging database listens on port 6543."
    ask(teller, prompt, home=laptop, folder=checkout(laptop / "atlas"))
    with living_in(laptop, "Ada"):
        # The next conversation's start stores what waits, and says where this one stopped.
        options = ["--client", "codex", "--capture"]
        given = json.dumps({"session_id": "next", "cwd": str(laptop / "atlas")}).encode()
        assert ANSWER in cli("hook", "SessionStart", *options, stdin=given).out
    for home in (laptop, desktop):
        with living_in(home, "Ada"):
            assert cli("sync").code == 0
    with KnowledgeBase.open(desktop / "memory") as kb:
        [hit] = kb.search("staging database port").hits
        [version] = kb.history(hit.path).versions
        assert (version.person, version.client) == ("Ada", teller)

    same = ask(asker, QUESTION, home=desktop, folder=checkout(desktop / "src/work"))
    assert "listens on port 6543" in same.sent and ANSWER not in same.sent
    other = ask(asker, QUESTION, home=desktop, folder=checkout(desktop / "web", "acme/web"))
    assert QUESTION in other.sent and "port 6543" not in other.sent
