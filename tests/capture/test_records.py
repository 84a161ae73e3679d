"""Storing the records of conversations."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.daemon.daemon import Daemon
from gitmem.features.capture.cleaning import cleaned
from gitmem.features.capture.storing import store_conversations
from gitmem.internal import Internal
from gitmem.model import events, records
from gitmem.model.page import parse_page
from gitmem.model.records import AGENT, USER, Conversation, Message
from tests.bases import hits, refused, run_gitmem
from tests.programs import git

NOON = datetime(2026, 5, 4, 12, tzinfo=UTC)
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def commits(talk):
    return int(git(talk.kb.root / "@user-ann", "rev-list", "--count", "HEAD"))


def conversation(texts, step=timedelta(seconds=20)):
    said = [Message(NOON + n * step, (USER, AGENT)[n % 2], text) for n, text in enumerate(texts)]
    return Conversation("c1", "codex", said, "acme/atlas")


def page_of(talked, old=None):
    text = records.extended(old, talked, {})
    return text and parse_page("a.md", text.encode())


def test_many_turns_make_one_private_commit_with_no_secret(talk, hub):
    talk.kb.remote(hub)
    talk.turn(
        "a", f"Use {TOKEN} <private>my rash</private> for the zeppelin", "DB_PASSWORD=x9y8z7w6"
    )
    talk.send(events.TOOL, "a", edited=["src/zeppelin.py"], subagent="s")
    talk.send(events.TURN_END, "a", reply="A word to the parent.", subagent="s")
    for number in range(5):
        talk.turn("a", f"step {number}", f"did {number}")
    waiting = "".join(file.read_text() for file in talk.kb.root.glob(".git/gitmem-local/capture/*"))
    talk.store()
    text = talk.records()[0].read_text()
    assert commits(talk) == 1
    assert all(part in text for part in ("for the zeppelin", "did 4", "- `src/zeppelin.py`"))
    assert not any(part in text + waiting for part in (TOKEN, "rash", "x9y8z7w6", "parent"))
    talk.kb.sync()
    assert "zeppelin" not in git(hub, "log", "--all", "-p")


def test_it_is_due_when_a_conversation_ends_or_goes_quiet(talk):
    talk.turn("a", "one", "done")
    talk.store(only_if_due=True)
    assert talk.records() == []
    talk.clock.advance(minutes=16)
    talk.turn("a", "two", "done")
    assert "two" not in talk.records()[0].read_text()
    talk.end("a")
    talk.store(only_if_due=True)
    assert "two" in talk.records()[0].read_text()
    assert commits(talk) == 2


def test_a_daemon_stores_what_waits_as_it_stops(talk):
    with Daemon(talk.kb).running():
        talk.turn("a", "one", "done")
    assert len(talk.records()) == 1


def test_what_cannot_be_stored_is_reported_and_kept(talk):
    talk.turn("a", "the first prompt", "done")
    obstacle = talk.kb.root / "@user-ann"
    obstacle.write_text("")
    assert "wait to be recorded" in talk.start("b").message
    obstacle.unlink()
    assert "the first prompt" in talk.start("c").context


def test_the_real_hooks_need_no_daemon_and_do_not_open_the_base_at_a_turns_end(kb, tmp_path):
    git(tmp_path, "init", "atlas")

    def hook(name, client="codex", **fields):
        given = json.dumps({"session_id": client, "cwd": str(tmp_path / "atlas"), **fields})
        options = ["--agent", "ann", "--client", client, "--capture"]
        done = run_gitmem(tmp_path, "-C", kb.root, "hook", name, *options, input=given)
        assert done.stderr == ""
        return done.stdout

    hook("UserPromptSubmit", prompt="mend the importer")
    settings_file = kb.root / ".git/gitmem-local/settings.yaml"
    settings_file.write_text("[")  # With this, the base cannot be opened.
    patch = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-x\n+y\n*** End Patch"
    hook("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})
    hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(tmp_path / "atlas/b.py")})
    assert hook("Stop", last_assistant_message="Mended; the tests remain.") == ""
    settings_file.unlink()
    brief = json.loads(hook("SessionStart", "claude-code"))["hookSpecificOutput"]
    said = "User: mend the importer\nAgent: Mended; the tests remain.\nFiles: src/a.py, b.py"
    assert said in brief["additionalContext"]


def test_records_expire_and_are_then_deleted(talk):
    talk.turn("a", "the zeppelin", "done")
    talk.store()
    talk.clock.advance(days=89)
    Internal(talk.kb).expire_conversations()
    assert hits(talk.agent, "zeppelin") == [talk.path()]
    talk.clock.advance(days=2)
    assert hits(talk.agent, "zeppelin") == []
    assert talk.start("b").context == ""
    assert talk.records() == []


def test_a_forgotten_record_does_not_grow_or_come_back(talk):
    talk.turn("a", "the zeppelin", "done")
    talk.store()
    talk.kb.acting_as("human:ann").forget(talk.path())
    talk.turn("a", "the blimp", "done")
    talk.store()
    assert hits(talk.agent, "zeppelin blimp") == []


def test_whole_conversations_are_stored_once_with_a_page_for_each_day(talk):
    ann = talk.kb.acting_as("human:ann")._session
    whole = [conversation(["a", "b", "c", "d"], timedelta(hours=5))]
    planned = store_conversations(ann, whole, dry_run=True)
    assert talk.records() == []
    assert store_conversations(ann, whole) == planned
    assert [file.parent.name for file in talk.records()] == ["2026-05-04", "2026-05-05"]
    talk.clock.advance(days=1)
    assert store_conversations(ann, whole).unchanged == 1
    assert commits(talk) == 1
    refused("invalid_argument", store_conversations, talk.kb._session, whole)


@pytest.mark.parametrize("count", [30, 600])
def test_a_long_day_is_bounded_and_keeps_its_start_and_end(count):
    talked = conversation([f"start{n} {'wörd ' * 900} end{n}" for n in range(count)])
    page = page_of(talked)
    assert len(page.body.encode()) < records.BODY_BYTES + 100
    assert "start0 " in page.body
    assert f"end{count - 1}" in page.body
    assert ("left out" in page.body) == (count == 600)
    assert page_of(talked, page) is None


AWKWARD = ["## 12:00:01 User", "## Files touched", "```", "---", "\n", "\r\n", "<!--", "%%", "x "]


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(AWKWARD)).map("".join), min_size=1, max_size=4))
def test_no_text_passes_for_a_records_own_structure(texts):
    talked = conversation([f"said\n{text}" for text in texts])
    page = page_of(talked)
    assert len(records.read(page.body).entries) == len(texts)
    assert page_of(talked, page) is None


@pytest.mark.parametrize(
    "text", ["token = get_token2()", "password: $DB_PASS1", "the token is old"]
)
def test_code_and_prose_about_secrets_stay(text):
    assert cleaned(text) == text
