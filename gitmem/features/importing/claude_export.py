"""The export of Claude's apps: `conversations.json`."""

from __future__ import annotations

from collections.abc import Iterator

from gitmem.features.importing.files import File, as_list, as_record, as_text
from gitmem.features.importing.reading import UNKNOWN_LINES, Found, Reading
from gitmem.features.importing.turns import Turns, texts_in

ATTACHMENTS = "files attached to messages"


def recognises(file: File) -> bool:
    return any("chat_messages" in item for item in file.opening)


def read(file: File, reading: Reading) -> Iterator[Found]:
    for item in reading.records(file):
        if "chat_messages" not in item:
            reading.passed_over[UNKNOWN_LINES] += 1
            continue
        turns = Turns(reading, "claude")
        turns.id = as_text(item.get("uuid"))
        turns.title = as_text(item.get("name"))
        turns.at(item.get("created_at"))
        for message in map(as_record, as_list(item["chat_messages"])):
            turns.at(message.get("created_at"))
            # `text` has the model's thinking too, so it serves only where there are no blocks.
            text = "\n\n".join(texts_in(message.get("content") or message.get("text")))
            reading.passed_over[ATTACHMENTS] += len(as_list(message.get("attachments")))
            if message.get("sender") in ("human", "user"):
                turns.prompt(text)
            elif message.get("sender") == "assistant":
                turns.answer(text)
            else:
                reading.passed_over[UNKNOWN_LINES] += 1
        yield from turns.finished()
