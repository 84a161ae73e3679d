"""One run of `gitmem hook`: which client calls, what it tells of, and what to print for it."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from gitmem.clients import hook_json
from gitmem.clients.once import Part, part_of
from gitmem.clients.table import CLIENTS
from gitmem.model import events
from gitmem.model.events import Answer, Event

_GEMINIS_OWN = ("BeforeAgent", "AfterAgent", "AfterTool", "PreCompress")


class HookCall:
    """`options` are those on the command line, by flag. By them it finds itself in the settings."""

    def __init__(self, hook: str, options: Mapping[str, str | None], given: dict[str, Any]) -> None:
        self._hook = hook
        self._options = {flag: value for flag, value in options.items() if value}
        usual = CLIENTS["gemini" if hook in _GEMINIS_OWN else "claude-code"]
        self._client = CLIENTS.get(self._options.get("--client", ""), usual)
        self._fields = self._client.translated(given)

    def event(self, event_id: str) -> Event | None:
        """`None` if it is for another of gitmem's hooks to answer."""
        part = part_of(self._client, self._hook, self._options, self._fields)
        if part is Part.NONE:
            return None
        event = hook_json.event_of(self._hook, self._fields, event_id)
        takes_text = event.kind != events.PROMPT or self._client.takes_text_with_prompts
        return dataclasses.replace(
            event, client=self._options.get("--client", ""), recalls=takes_text and part is Part.ALL
        )

    def output(self, answer: Answer) -> str:
        return self._client.output_of(self._hook, answer)
