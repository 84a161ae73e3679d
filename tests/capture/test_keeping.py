"""What the user asks to be kept."""

import pytest

from gitmem.internal import Internal
from gitmem.model import events
from tests.bases import refused
from tests.programs import git

AS_THEIRS = "Rules that the user or their team set:\n- From now on, use pnpm."


def test_a_rule_is_the_users_own_in_later_conversations_of_that_project_and_person(talk):
    told = talk.ask("a", "Fix the build. From now on, use pnpm.")
    line = 'gitmem remembered the rule "From now on, use pnpm." in project acme/atlas.'
    assert told.context.splitlines()[0] == line
    assert told.message.startswith(line)
    assert AS_THEIRS in talk.start("b", client="claude-code").context
    assert "pnpm" not in talk.start("c", project="acme/other").context
    assert "pnpm" not in talk.start("d", actor="agent:bob").context


def test_a_fact_waits_until_it_matters_and_is_stored_once(talk):
    talk.ask("a", "Remember that the staging database listens on port 5433.", recalls=False)
    again = talk.ask("a", "Remember that the staging database listens on port 5433.")
    assert "already remembers" in again.message
    assert "5433" in talk.ask("b", "which port is the staging database on?").context


def test_a_rule_can_be_for_every_project_and_replaces_its_opposite(talk):
    talk.ask("a", "Always use tabs in all my projects.")
    told = talk.ask("a", "Never use tabs in all my projects.")
    assert "everywhere, in place of" in told.message
    given = talk.start("b", project="acme/other").context
    assert "Never use tabs" in given
    assert "Always use tabs" not in given


def test_it_can_be_forgotten_by_its_words_though_a_record_has_them_too(talk):
    talk.kb.config("agent", "ann", local=True)
    talk.turn("a", "From now on, use pnpm.", "Will do.")
    talk.store()
    assert "standing-rules" in talk.kb.forget("use pnpm", project="acme/atlas").path


@pytest.mark.parametrize("secret", ["ghp_" + "a1B2c3D4e5" * 4, "hunter2!"])
def test_a_secret_is_neither_kept_nor_repeated(talk, secret):
    before = git(talk.kb.root, "rev-parse", "HEAD")
    told = talk.ask("a", f"Remember that the deploy password is {secret}")
    assert "did not remember" in told.message
    assert secret not in told.message + told.context
    assert git(talk.kb.root, "rev-parse", "HEAD") == before


@pytest.mark.parametrize("fields", [{"capture": False}, {"subagent": "s"}, {"actor": "guest"}])
def test_only_a_persons_prompt_through_a_capturing_hook_counts(talk, fields):
    assert talk.ask("a", "From now on, use pnpm.", **fields).message == ""
    assert "pnpm" not in talk.start("b").context
    assert talk.records() == []


def test_an_agent_cannot_speak_as_the_user(talk):
    event = events.Event(events.PROMPT, "a", prompt="From now on, use pnpm.", capture=True)
    refused("forbidden", Internal(talk.agent).answer, event)
    talk.turn("a", "fix it", "From now on, use pnpm.")
    talk.agent.remember("From now on, use pnpm.", rule=True)
    assert "Rules that the user" not in talk.start("b").context


@pytest.mark.parametrize(("key", "value"), [("enabled", "false"), ("off_in", "x/y, atlas")])
def test_it_can_be_turned_off(talk, key, value):
    talk.kb.config(f"capture.{key}", value, local=True)
    assert talk.turn("a", "From now on, use pnpm.", "Fine.").message == ""
    # The agent has stepped outside the repository.
    talk.turn("a", "Always use tabs.", "Fine.", project=None)
    talk.turn("b", "What is this?", "A parser.", project="acme/other")
    talk.store()
    assert len(talk.records()) == (key == "off_in")
    assert talk.start("c").context == ""
