"""Codex's transcripts: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`, perhaps compressed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitmem.features.importing.files import File, Record, as_list, as_record, as_text
from gitmem.features.importing.reading import OTHER_LINES, SUBAGENTS, Found, Reading
from gitmem.features.importing.turns import Turns, texts_in

# The client writes these in the user's name. Newer versions say so of each block.
_INSERTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|</?image\b|<(?:environment_context|user_instructions|skill"
    r"|user_shell_command|turn_aborted|subagent_notification|user_action|hook_prompt)\b)"
)
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
# A patch may stand within JSON or JavaScript, where its line ends are escaped.
_PATCHED = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)(?=\\n|\n)")


def recognises(file: File) -> bool:
    return any(_is_header(line) or line.get("type") == "response_item" for line in file.opening)


def read(file: File, reading: Reading) -> Iterator[Found]:
    turns = Turns(reading, "codex")
    # The events repeat the messages, so they count only in a file that has nothing else.
    events = Turns(reading, "codex")
    has_messages = False
    for line in reading.records(file):
        # Early versions wrote each item bare, with no time of its own.
        item = as_record(line.get("payload", line))
        for each in (turns, events):
            each.at(line.get("timestamp"))
        if _is_header(line):
            if "subagent" in as_record(item.get("source")):
                reading.passed_over[SUBAGENTS] += 1
                return
            # A fork repeats its parent's header after its own.
            turns.id = events.id = turns.id or as_text(item.get("id"))
            turns.folder = events.folder = turns.folder or as_text(item.get("cwd"))
        elif _take(item, turns):
            has_messages = has_messages or item.get("type") == "message"
        elif not _take_event(item, events):
            reading.passed_over[OTHER_LINES] += 1
    yield from (turns if has_messages else events).finished()


def _is_header(line: Record) -> bool:
    is_early = line.keys() >= {"id", "timestamp", "instructions"}
    return is_early or line.get("type") == "session_meta"


def _take(item: Record, turns: Turns) -> bool:
    """Whether the item had anything for the record."""
    kind = item.get("type")
    if kind in ("custom_tool_call", "function_call"):
        files = _PATCHED.findall(as_text(item.get("input") or item.get("arguments")))
        turns.report("", files)
        return bool(files)
    if kind == "message" and item.get("role") == "assistant":
        turns.report("\n\n".join(texts_in(item.get("content"))), [])
        return True
    if kind == "message" and item.get("role") == "user":
        prompt = _typed(item)
        turns.prompt(prompt)
        return bool(prompt)
    return False


def _take_event(item: Record, turns: Turns) -> bool:
    kind = item.get("type")
    if kind == "user_message":
        turns.prompt(as_text(item.get("message")))
    elif kind == "agent_message":
        turns.report(as_text(item.get("message")), [])
    return kind in ("user_message", "agent_message")


def _typed(message: Record) -> str:
    about = as_record(message.get("internal_chat_message_metadata_passthrough"))
    kinds = map(as_text, as_list(about.get("content_item_kinds")))
    known = [kind for kind in kinds if kind != "unknown"]
    if known and not any(kind.startswith("user.") for kind in known):
        return ""
    texts = [text for text in texts_in(message.get("content")) if not _INSERTED.match(text)]
    return "\n\n".join(texts).rpartition(_AFTER_EDITOR_CONTEXT)[2].strip()
