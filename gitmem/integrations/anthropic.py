"""A backend for Anthropic's `memory_20250818` tool. It needs the `anthropic` extra."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from gitmem.core.session import Written
from gitmem.errors import GitmemError, os_errors
from gitmem.features.memory_tool import ToolFiles
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.changes import ChangeSet

try:
    from anthropic.lib.tools import BetaAbstractMemoryTool, ToolError
    from anthropic.types import beta
except ImportError as error:
    raise ImportError(
        "MemoryTool needs a recent Anthropic SDK: install gitmem with its `anthropic` extra, "
        "or run `pip install --upgrade anthropic`",
        name="anthropic",
    ) from error

__all__ = ["MemoryTool"]

_MOST_LINES = 999_999
_VIEW_CHARS = 16_000
_MOST_MATCHES_NAMED = 100


@contextmanager
def _tool_errors() -> Iterator[None]:
    """The SDK's runner hands the model a `ToolError` as it is worded."""
    try:
        with os_errors():
            yield
    except GitmemError as error:
        raise ToolError("; ".join(filter(None, [error.message, error.hint]))) from error


class MemoryTool(BetaAbstractMemoryTool):
    """Keeps `/memories` in an agent's own source. Each call that changes it is one commit.

    An operator's `kb` acts as `agent:default`. Replies are worded as the SDK's own backend words
    them, since models know those.
    """

    def __init__(
        self, kb: KnowledgeBase, *, cache_control: beta.BetaCacheControlEphemeralParam | None = None
    ) -> None:
        super().__init__(cache_control=cache_control)
        caller = Internal(kb).caller
        if caller.is_operator:
            user = caller.user if caller.in_private else None
            kb = kb.acting_as("agent:default", user=user, thread=caller.thread)
        self._folder = Internal(kb).tool_folder

    @_tool_errors()
    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path, files = _text(command, "path"), self._folder.saved()
        if files.is_folder(path):
            heading = f"Here're the files and directories up to 2 levels deep in {path}"
            rows = (f"{_size(size)}\t{name}" for name, size in files.sizes(path).items())
            return "\n".join([f"{heading}, excluding hidden items:", *rows])
        lines = files.text(path).split("\n")
        if len(lines) > _MOST_LINES:
            raise ToolError(f"File {path} exceeds maximum line limit of {_MOST_LINES:,} lines.")
        numbered = _viewed(lines, *_span(command.view_range))
        return f"Here's the content of {path} with line numbers:\n{numbered}"

    @_tool_errors()
    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        path, text = _text(command, "path"), _text(command, "file_text")
        self._commit(lambda files: files.plan_create(path, text))
        return f"File created successfully at: {path}"

    @_tool_errors()
    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        path = _text(command, "path")
        old = _text(command, "old_str")
        is_deletion = getattr(command, "new_str", None) is None
        new = "" if is_deletion else _text(command, "new_str")

        def plan(files: ToolFiles) -> tuple[ChangeSet, str]:
            text = files.text(path)
            line = _only_line_with(old, text, path)
            edited = text.replace(old, new)
            snippet = _numbered(edited.split("\n"), max(line - 3, 0), line + 2)
            return files.plan_edit(path, edited), snippet

        written, snippet = self._folder.write(plan)
        _require_stored(written)
        heading = "Here is the snippet showing the change (with line numbers):"
        return f"The memory file has been edited. {heading}\n{snippet}"

    @_tool_errors()
    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        path, added = _text(command, "path"), _text(command, "insert_text")
        line = command.insert_line
        self._commit(lambda files: files.plan_edit(path, _inserted(files.text(path), line, added)))
        return f"The file {path} has been edited."

    @_tool_errors()
    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        path = _text(command, "path")
        self._commit(lambda files: files.plan_delete(path))
        return f"Successfully deleted {path}"

    @_tool_errors()
    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        old, new = _text(command, "old_path"), _text(command, "new_path")
        written = self._commit(lambda files: files.plan_rename(old, new))
        reply = f"Successfully renamed {old} to {new}"
        if written.unmended:
            reply += f". Links in these pages could not be updated: {', '.join(written.unmended)}"
        return reply

    @_tool_errors()
    def clear_all_memory(self) -> str:
        """Delete all of `/memories`. It stays in history."""
        self._commit(ToolFiles.plan_clear)
        return "All memory cleared"

    def _commit(self, plan: Callable[[ToolFiles], ChangeSet]) -> Written:
        written, _ = self._folder.write(lambda files: (plan(files), None))
        _require_stored(written)
        return written


def _require_stored(written: Written) -> None:
    if written.proposal:
        raise ToolError(
            f"This change is not yet stored: it awaits approval as proposal {written.proposal}."
        )


def _text(command: object, name: str) -> str:
    """The SDK builds a command from the model's input without checking it."""
    value = getattr(command, name, None)
    if not isinstance(value, str):
        raise ToolError(f"The `{name}` parameter is required, and must be a string.")
    return value


def _span(view_range: object) -> tuple[int, int | None]:
    match view_range:
        case None | []:
            return 0, None
        case [int(first), int(last)]:
            return max(first, 1) - 1, None if last == -1 else last
    raise ToolError("Invalid `view_range` parameter: give [first, last], with -1 for the end.")


def _numbered(lines: Sequence[str], start: int, end: int | None) -> str:
    return "\n".join(f"{at:6}\t{line}" for at, line in enumerate(lines[start:end], start + 1))


def _viewed(lines: Sequence[str], start: int, end: int | None) -> str:
    """The numbered lines, up to 16,000 characters of them, and then where to read on."""
    text = "\n".join(lines[start:end])
    if len(text) <= _VIEW_CHARS:
        return _numbered(lines, start, end)
    shown = text[: _VIEW_CHARS + 1].split("\n")[:-1]
    if shown:
        what = f"the view ends after line {start + len(shown)}"
    else:
        shown = [text[:_VIEW_CHARS]]
        what = f"line {start + 1} is cut short"
    last = start + len(shown)
    notice = f"[Truncated at {_VIEW_CHARS:,} characters: {what}, of {len(lines)} lines."
    if last < len(lines):
        notice += f" Use view_range [{last + 1}, -1] to read on."
    return _numbered([*lines[:start], *shown], start, None) + f"\n{notice}]"


def _only_line_with(old: str, text: str, path: str) -> int:
    if old not in text:
        raise ToolError(
            f"No replacement was performed, old_str `{old}` did not appear verbatim in {path}."
        )
    lines = list(itertools.islice(_lines_with(old, text), _MOST_MATCHES_NAMED))
    if text.count(old) > 1:
        raise ToolError(
            f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: "
            f"{', '.join(map(str, lines))}. Please ensure it is unique"
        )
    return lines[0]


def _lines_with(old: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(old, at + 1)) >= 0:
        yield text.count("\n", 0, at) + 1


def _inserted(text: str, line: object, added: str) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    if not isinstance(line, int) or not 0 <= line <= len(lines):
        raise ToolError(
            f"Invalid `insert_line` parameter: {line}. "
            f"It should be within the range [0, {len(lines)}]."
        )
    lines.insert(line, added.rstrip("\n"))
    return "\n".join(lines).removesuffix("\n") + "\n"


def _size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 3)
    amount = size / 1024**power
    return f"{amount:.{0 if amount.is_integer() else 1}f}{'BKMG'[power]}"
