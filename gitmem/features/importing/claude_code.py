"""Claude Code's transcripts: `~/.claude/projects/<folder>/<session>.jsonl`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitmem.features.importing.files import File, Record, as_list, as_record, as_text
from gitmem.features.importing.reading import OTHER_LINES, SUBAGENTS, Found, Reading
from gitmem.features.importing.turns import Turns, texts_in

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage")
# The client writes these in the user's name.
_INSERTED = re.compile(
    r"<(system-reminder|local-command-\w+|bash-(?:input|stdout|stderr)|ide_\w+|task-notification"
    r"|user-prompt-submit-hook|command-message)>.*?(?:</\1>|\Z)|\[Request interrupted by user.*?\]",
    re.DOTALL,
)
_COMMAND = re.compile(r"\s*<command-name>([^<]*)</command-name>\s*(?:<command-args>(.*)</)?", re.S)


def recognises(file: File) -> bool:
    return any(
        "type" in line and ("sessionId" in line or "leafUuid" in line) for line in file.opening
    )


def read(file: File, reading: Reading) -> Iterator[Found]:
    turns = Turns(reading, "claude-code")
    has_side_chain = False
    for line in reading.records(file):
        if line.get("isSidechain"):
            has_side_chain = True
        elif _take(line, turns):
            continue
        reading.passed_over[OTHER_LINES] += 1
    if has_side_chain and not turns.id:
        reading.passed_over[SUBAGENTS] += 1
    else:
        yield from turns.finished()


def _take(line: Record, turns: Turns) -> bool:
    """Whether the line had anything for the record."""
    kind = as_text(line.get("type"))
    if kind in _TITLES:
        turns.title = as_text(line.get(_TITLES[kind])) or turns.title
        return True
    message = as_record(line.get("message"))
    attachment = as_record(line.get("attachment"))
    # What the user types while the agent works.
    if attachment.get("type") == "queued_command" and _is_typed(attachment):
        kind = "user"
        message = {"content": attachment.get("prompt")}
    if kind not in ("user", "assistant") or any(map(line.get, _NOT_SAID)):
        return False
    turns.id = as_text(line.get("sessionId")) or turns.id
    turns.folder = turns.folder or as_text(line.get("cwd"))
    turns.at(line.get("timestamp"))
    text = "\n\n".join(texts_in(message.get("content")))
    if kind == "user":
        prompt = _typed(text) if _is_typed(line) else ""
        if text and not prompt:
            turns.end_turn()
        turns.prompt(prompt)
        return bool(prompt)
    if message.get("model") == "<synthetic>":
        return False
    files = _edited(message)
    turns.report(text, files)
    return bool(text or files)


def _is_typed(entry: Record) -> bool:
    """Other sessions and finished background tasks also speak as the user."""
    origin = as_record(entry.get("origin")).get("kind", "human")
    mode = entry.get("commandMode", "prompt")
    return (origin, mode) == ("human", "prompt")


def _typed(text: str) -> str:
    text = _INSERTED.sub("", text).strip()
    if command := _COMMAND.match(text):
        # One with no arguments, such as /clear, tells nothing.
        return f"{command[1]} {command[2]}" if command[2] else ""
    return text


def _edited(message: Record) -> list[str]:
    blocks = map(as_record, as_list(message.get("content")))
    inputs = (as_record(block.get("input")) for block in blocks if block.get("name") in _EDITORS)
    return [as_text(given.get("file_path") or given.get("notebook_path")) for given in inputs]
