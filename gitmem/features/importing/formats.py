"""The formats that `import` knows. To add one, write its module and give it a row."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gitmem.features.importing import (
    basic_memory,
    chatgpt,
    claude_code,
    claude_export,
    claude_memory,
    codex,
    cursor_rules,
    instructions,
    mem0,
    pages,
)
from gitmem.features.importing.files import File
from gitmem.features.importing.reading import Found, Reading


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[File], bool]
    read: Callable[[File, Reading], Iterator[Found]]
    is_private: bool = False
    """It holds conversations."""


CLAUDE_MEMORY = Format("claude-code-memory", claude_memory.recognises, claude_memory.read)
INSTRUCTIONS = Format("instructions", instructions.recognises, instructions.read)
BASIC_MEMORY = Format("basic-memory", basic_memory.recognises, pages.read)
PAGES = Format("pages", pages.recognises, pages.read)

FORMATS = (
    CLAUDE_MEMORY,
    Format("cursor-rules", cursor_rules.recognises, cursor_rules.read),
    INSTRUCTIONS,
    BASIC_MEMORY,
    PAGES,
    Format("claude-code", claude_code.recognises, claude_code.read, is_private=True),
    Format("codex", codex.recognises, codex.read, is_private=True),
    Format("chatgpt", chatgpt.recognises, chatgpt.read, is_private=True),
    Format("claude", claude_export.recognises, claude_export.read, is_private=True),
    Format("mem0", mem0.recognises, mem0.read),
)
"""A file is of the first that recognises it."""


def format_of(file: File) -> Format | None:
    if not file.may_be_exported:
        return None
    return next((one for one in FORMATS if one.recognises(file)), None)
