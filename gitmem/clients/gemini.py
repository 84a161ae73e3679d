"""Gemini CLI."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gitmem.clients.client import HOOK_SECONDS, Client, Hook, Places, folder_from, value_at
from gitmem.clients.launch import NAME
from gitmem.model.events import Answer

_ENTITY = re.compile(r"&(?=(?:lt|gt|amp);)")
_START_CONTEXT = re.compile(r"\A<hook_context>[^<]*</hook_context>\s*")
"""`gemini -p` puts what the first hook gave before the prompt, as if the user had typed it."""
_LEGEND = (
    "The text below is escaped once, as in HTML: &lt; is a less-than sign, &gt; a greater-than "
    "sign and &amp; an ampersand."
)


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    mcp_name = "gemini-cli"
    hooks = (
        Hook("SessionStart"),
        Hook("BeforeAgent"),
        Hook("AfterTool", "^(read_file|write_file|replace|run_shell_command)$"),
        # The automatic one comes before every turn, whether or not anything is compressed.
        Hook("PreCompress", "manual"),
        Hook("AfterAgent", only_captures=True),
        Hook("SessionEnd", only_captures=True),
    )
    allows_comments = True
    variable_marks = ("$",)
    step_for_a_user = "`gemini` runs hooks and tools only in the folders that you trust"
    step_in_a_project = "start `gemini` in that project, and trust the folder if it asks"

    def home(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"

    def for_user(self) -> Places:
        file = self.home() / "settings.json"
        return Places(file, hooks=file)

    def for_project(self, folder: Path) -> Places:
        file = folder / ".gemini/settings.json"
        return Places(file, hooks=file)

    def server_entry(self, words: list[str], former: Mapping[str, Any]) -> dict[str, Any]:
        entry = super().server_entry(words, former)
        variables = former.get("env", {})
        if os.name != "nt" and isinstance(variables, dict):
            # It takes this for a secret, and strips it from a server unless it is named.
            entry["env"] = {"SSH_AUTH_SOCK": "${SSH_AUTH_SOCK:-}", **variables}
        return entry

    def hook_entry(self, hook: Hook, command: str) -> dict[str, Any]:
        return super().hook_entry(hook, command) | {"name": NAME, "timeout": HOOK_SECONDS * 1000}

    def translated(self, fields: dict[str, Any]) -> dict[str, Any]:
        prompt = fields.get("prompt")
        if isinstance(prompt, str):
            prompt = _START_CONTEXT.sub("", prompt)
        return fields | {"prompt": prompt, "last_assistant_message": fields.get("prompt_response")}

    def output_of(self, hook: str, answer: Answer) -> str:
        answer = dataclasses.replace(answer, context=_ready_for_escaping(answer.context))
        # If nothing is printed, it reads stderr as the answer.
        return super().output_of(hook, answer) or "{}\n"

    def obstacles(
        self, places: Places, settings: Mapping[Path, Mapping[str, Any]]
    ) -> Iterator[tuple[str, str]]:
        entry = value_at(settings[places.servers], *places.keys, NAME)
        if entry and "SSH_AUTH_SOCK" in os.environ and not value_at(entry, "env", "SSH_AUTH_SOCK"):
            why = "it keeps SSH_AUTH_SOCK from the server, so sync may fail unseen"
            yield why, f"add it to `env` in {places.servers}, as `gitmem setup` does"
        switches = value_at(settings[places.servers], "hooksConfig")
        disabled = value_at(switches, "disabled") or ()
        if value_at(switches, "enabled") is False or NAME in disabled:
            yield "its hooks are turned off", f"mend `hooksConfig` in {places.servers}"


def _ready_for_escaping(context: str) -> str:
    """Gemini CLI turns `<` and `>` into entities, but leaves `&`.

    A fence's tag in a page, which was made harmless by that very escape, would then look like the
    real one. Escaping the ampersands completes the job, and a line tells the model how to undo it.
    """
    if "<" not in context and ">" not in context:
        return context
    return f"{_LEGEND}\n\n{_ENTITY.sub('&amp;', context)}"
