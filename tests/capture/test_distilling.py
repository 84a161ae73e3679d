"""Findings that a model draws from finished conversations."""

import json
import shlex
import sys

import pytest

from gitmem.daemon.daemon import Daemon
from gitmem.features.llm.advice import prompt_for
from gitmem.internal import Internal
from tests.bases import eventually, hits, refused

FINDING = "The zeppelin importer deadlocks because it takes its mutex twice."
# As a coding agent would, it runs gitmem's prompt hook before it answers.
MODEL = """
import json, subprocess, sys
base, log, answer = sys.argv[1:]
open(log, "a").write(sys.stdin.read() + "\\0")
hook = [sys.executable, "-m", "gitmem", "-C", base, "hook", "UserPromptSubmit", "--capture"]
given = json.dumps({"session_id": "own", "prompt": "Always use tabs."})
assert "remembered" not in subprocess.run(hook, input=given, text=True, capture_output=True).stdout
print(answer)
"""


@pytest.fixture
def asked(talk, tmp_path):
    """Sets the model, and gives a function that distils and returns all its prompts so far."""
    log = tmp_path / "prompts"
    log.write_text("")
    answer = "Here: " + json.dumps([FINDING, "The password is hunter2!", 7])
    command = [sys.executable, "-c", MODEL, str(talk.kb.root), str(log), answer]
    talk.kb.config("model.command", shlex.join(command), local=True)

    def distil():
        talk.store()
        Internal(talk.kb).distil_conversations(lambda: False)
        return log.read_text().split("\0")[:-1]

    return distil


def test_a_finished_conversation_becomes_shared_findings_at_agent_trust_once(talk, asked):
    talk.kb.config("capture.distil", "true", local=True)
    talk.turn("a", "why the deadlock? <private>my rash</private>", "A mutex is taken twice.")
    assert asked() == []
    talk.end("a")
    (prompt,) = asked()
    assert "A mutex is taken twice." in prompt
    assert "rash" not in prompt
    (path,) = hits(talk.kb.acting_as("agent:bob"), "zeppelin hunter2")
    meta = talk.kb.get(path).meta
    assert (meta["trust"], meta["conversation"], meta["project"]) == ("agent", "a", "acme/atlas")
    assert len(asked()) == 1
    assert talk.records("default") == []


def test_the_daemon_does_it(talk, asked):
    talk.kb.config("capture.distil", "true")
    talk.turn("a", "why the deadlock?", "A mutex is taken twice.")
    talk.end("a")
    talk.store()
    with Daemon(talk.kb).running():
        eventually(lambda: "distil: pending" not in talk.records()[0].read_text())
    assert hits(talk.kb, "zeppelin")


def test_only_what_was_said_after_the_choice_and_not_in_private_is_read(talk, asked):
    talk.turn("before", "why?", "So.")
    talk.clock.advance(hours=1)
    assert asked() == []
    talk.kb.config("capture.distil", "true", local=True)
    talk.turn("private", "why?", "So.", user="ann")
    talk.clock.advance(hours=1)
    assert asked() == []


def test_a_record_waits_for_a_model_that_failed(talk, asked):
    talk.kb.config("capture.distil", "true", local=True)
    working = Internal(talk.kb).settings.machine["model"]["command"]
    talk.kb.config("model.command", "false", local=True)
    talk.turn("a", "why?", "So.")
    talk.clock.advance(hours=1)
    refused("model_failed", asked)
    talk.kb.config("model.command", working, local=True)
    assert len(asked()) == 1


def test_gitmems_own_prompt_is_not_captured_where_a_client_drops_the_environment(talk):
    talk.turn("a", prompt_for("Always use tabs."), "[]")
    talk.store()
    assert talk.records() == []
