"""Gathering a conversation's prompts and answers from another tool's account of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from gitmem.features.importing.files import as_list, as_record, as_text
from gitmem.features.importing.reading import EMPTY, Reading, time_of
from gitmem.model.entries import short_hash
from gitmem.model.records import AGENT, USER, Conversation, Message

UNDATED = "messages with no time"


class Turns:
    def __init__(self, reading: Reading, client: str) -> None:
        self.id = ""
        self.title = ""
        self.folder = ""
        """Where the agent was started."""
        self._reading = reading
        self._client = client
        self._messages: list[Message] = []
        self._time: datetime | None = None

    def at(self, time: Any) -> None:
        """Set the time of what follows. A message that has none keeps that of the one before."""
        self._time = time_of(time) or self._time

    def prompt(self, text: str) -> None:
        if text.strip():
            self._add(USER, text)

    def answer(self, text: str) -> None:
        if text.strip():
            self._add(AGENT, text)

    def report(self, text: str, files: list[str]) -> None:
        """A step of a coding agent's turn. Of what it says, only the last is the answer."""
        files = [self._shown(file) for file in files if file]
        if not text.strip() and not files:
            return
        if self._messages and self._messages[-1].role == AGENT:
            earlier = self._messages.pop()
            text = text.strip() or earlier.text
            files = list(dict.fromkeys([*earlier.files, *files]))
        self._add(AGENT, text, files)

    def end_turn(self) -> None:
        """Keep the answer so far, where the agent goes on with no prompt from its user."""
        if self._messages and self._messages[-1].role == AGENT:
            self._messages.append(replace(self._messages[-1], role=USER, text="", files=()))

    def finished(self) -> Iterator[Conversation]:
        """The conversation, unless nothing was said."""
        said = [message for message in self._messages if message.text or message.files]
        if not said:
            self._reading.passed_over[EMPTY] += 1
            return
        name = self.id or short_hash(said[0].time.isoformat(), said[0].text, size=16)
        project = self._reading.project_at(self.folder)
        yield Conversation(name, self._client, said, project, self.title)

    def _add(self, role: str, text: str, files: list[str] | None = None) -> None:
        if self._time is None:
            self._reading.passed_over[UNDATED] += 1
            return
        # A record is ordered by time, and an export may date an answer before its question.
        time = max(self._time, self._messages[-1].time) if self._messages else self._time
        self._messages.append(Message(time, role, text, files or ()))

    def _shown(self, file: str) -> str:
        if not self.folder:
            return file
        return file.removeprefix(self.folder + "/").removeprefix(self.folder + "\\")


def texts_in(content: Any) -> list[str]:
    """The text of a message whose content is a string, or blocks as the models' APIs have them."""
    if isinstance(content, str):
        return [as_text(content)]
    blocks = map(as_record, as_list(content))
    kinds = ("text", "input_text", "output_text")
    return [as_text(block.get("text")) for block in blocks if block.get("type") in kinds]
