"""ChatGPT's export: `conversations.json`, or `conversations-000.json` and on.

A conversation is a tree, as each edited prompt and each new answer starts a branch.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitmem.features.importing.files import File, Record, as_list, as_record, as_text
from gitmem.features.importing.reading import UNKNOWN_LINES, Found, Reading, time_of
from gitmem.features.importing.turns import Turns

NOT_SHOWN = "messages of tools, of the system or of abandoned branches"

# Citations and other widgets stand between characters of private use. An entity holds its name.
_WIDGET = re.compile('\ue200(?:entity\ue202\\["[^"]*", ?"([^"]*)")?[^\ue200\ue201]*\ue201')


def recognises(file: File) -> bool:
    return any(_is_tree(item.get("mapping")) for item in file.opening)


def read(file: File, reading: Reading) -> Iterator[Found]:
    for item in reading.records(file):
        if not isinstance(item.get("mapping"), dict):
            reading.passed_over[UNKNOWN_LINES] += 1
            continue
        nodes = {name: as_record(node) for name, node in item["mapping"].items()}
        turns = Turns(reading, "chatgpt")
        turns.id = as_text(item.get("conversation_id") or item.get("id"))
        turns.title = as_text(item.get("title"))
        turns.at(item.get("create_time") or item.get("update_time"))
        taken = sum(_take(message, turns) for message in _branch(nodes, item.get("current_node")))
        reading.passed_over[NOT_SHOWN] += sum(map(bool, map(_message, nodes.values()))) - taken
        yield from turns.finished()


def _is_tree(mapping: object) -> bool:
    return any("message" in as_record(node) for node in as_record(mapping).values())


def _message(node: Record) -> Record:
    return as_record(node.get("message"))


def _branch(nodes: dict[str, Record], last: object) -> list[Record]:
    """The messages that lead to the one last shown, or else to the newest."""

    def seconds(name: str) -> float:
        time = time_of(_message(nodes[name]).get("create_time"))
        return time.timestamp() if time else 0

    name = as_text(last)
    if name not in nodes:
        name = max(reversed(nodes), key=seconds, default="")
    way: dict[str, Record] = {}
    while name in nodes and name not in way:
        way[name] = _message(nodes[name])
        name = as_text(nodes[name].get("parent"))
    return list(reversed(way.values()))


def _take(message: Record, turns: Turns) -> bool:
    """Whether the user saw it as a prompt or an answer."""
    role = as_record(message.get("author")).get("role")
    is_hidden = as_record(message.get("metadata")).get("is_visually_hidden_from_conversation")
    is_for_tool = message.get("recipient") not in (None, "all")
    text = _text(as_record(message.get("content")))
    if role not in ("user", "assistant") or is_hidden or is_for_tool or not text.strip():
        return False
    turns.at(message.get("create_time"))
    if role == "user":
        turns.prompt(text)
    else:
        turns.answer(_WIDGET.sub(r"\1", text))
    return True


def _text(content: Record) -> str:
    if content.get("content_type") not in (None, "text", "multimodal_text"):
        return ""
    # A part is text, an image, or the transcription of speech.
    parts = as_list(content.get("parts"))
    texts = (as_text(part) or as_text(as_record(part).get("text")) for part in parts)
    return "\n\n".join(filter(None, texts))
