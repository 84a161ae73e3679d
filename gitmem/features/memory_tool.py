"""The commands of Anthropic's memory tool, as plans over an agent's own folder."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from gitmem.core.session import Session, Written
from gitmem.errors import Code, GitmemError
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.comments import shown
from gitmem.model.paths import ancestors, clean_path, is_hidden, is_under, join, nfc, printable
from gitmem.model.text import decode, to_utf8

T = TypeVar("T")

ROOT = "/memories"
_LISTED_LEVELS = 2


@dataclass(frozen=True)
class ToolFiles:
    """`folder` is what the model knows as `/memories`. Paths come as the model gave them."""

    tree: Tree
    folder: str

    def is_folder(self, given: str) -> bool:
        path = self._path(given)
        return path == self.folder or self._files(path) not in ([], [path])

    def sizes(self, given: str) -> dict[str, int]:
        """A folder as given, then what is in it. A folder's size is that of its files."""
        top, sizes = self._path(given), Counter({given: 0})
        for path in sorted(self._files(top), key=lambda path: path.split("/")):
            inner, size = path[len(top) + 1 :], len(self.tree.read(path) or b"")
            sizes[given] += size
            for name in [*(f"{folder}/" for folder in ancestors(inner)), inner][:_LISTED_LEVELS]:
                if not is_hidden(name):
                    sizes[f"{ROOT}{top[len(self.folder) :]}/{name}"] += size
        return sizes

    def text(self, given: str) -> str:
        data = self._data(given)
        try:
            return data.decode()
        except UnicodeDecodeError:
            text = decode(data)
        if "\0" in text.raw:
            raise _refusal(f"The file {given} is not text.")
        return text.raw

    def plan_create(self, given: str, text: str) -> ChangeSet:
        path = self._unused(given)
        return ChangeSet("memoize", f"Memoize {path}", {path: to_utf8(text)})

    def plan_edit(self, given: str, text: str) -> ChangeSet:
        path, data, old = self._path(given), to_utf8(text), decode(self._data(given))
        if old.mark and old.encoding != "utf-8":
            data = old.mark + text.encode(old.encoding)
        return ChangeSet("edit", f"Edit {path}", {path: data})

    def plan_delete(self, given: str) -> ChangeSet:
        path = self._below_root(given, "deleted")
        return ChangeSet("rm", f"Delete {path}", dict.fromkeys(self._files(path)))

    def plan_clear(self) -> ChangeSet:
        return ChangeSet("rm", f"Clear {self.folder}", dict.fromkeys(self._files(self.folder)))

    def plan_rename(self, given: str, to: str) -> ChangeSet:
        old, new = self._below_root(given, "renamed"), self._unused(to)
        if is_under(new, old):
            raise _refusal(f"{given} cannot be moved into itself.")
        moves = {path: clean_path(new + path[len(old) :]) for path in self._files(old)}
        files = {target: self.tree.read(path) for path, target in moves.items()}
        return ChangeSet("mv", f"Move {old} to {new}", dict.fromkeys(moves) | files, moves)

    def _path(self, given: str) -> str:
        if not is_under(given, ROOT):
            raise _refusal(f"Path must start with {ROOT}, got: {given}")
        try:
            inner = clean_path(given.removeprefix(ROOT).lstrip("/"))
            return self._respelt(clean_path(join(self.folder, inner)))
        except GitmemError as error:
            raise _refusal(f"{error.message}. Give a plain path below {ROOT}.") from None

    def _respelt(self, path: str) -> str:
        """In the Unicode form that the tree already has it in."""
        files = [] if path.isascii() else self._files(self.folder)
        known = {nfc(name): name for file in files for name in (*ancestors(file), file)}
        start = next((p for p in (path, *reversed(ancestors(path))) if nfc(p) in known), "")
        return known[nfc(start)] + path[len(start) :] if start else path

    def _files(self, path: str) -> list[str]:
        return [path] if self.tree.read(path) is not None else self.tree.paths(path)

    def _data(self, given: str) -> bytes:
        path = self._path(given)
        if (data := self.tree.read(path)) is not None:
            return shown(path, data)
        if self.is_folder(given):
            raise _refusal(f"The path {given} is a directory, not a file.")
        raise _refusal(f"The path {given} does not exist. Please provide a valid path.")

    def _unused(self, given: str) -> str:
        path = self._path(given)
        if path == self.folder or self._files(path):
            raise _refusal(f"The path {given} already exists.")
        return path

    def _below_root(self, given: str, verb: str) -> str:
        path = self._path(given)
        if path == self.folder:
            raise _refusal(f"The {ROOT} directory itself cannot be {verb}.")
        if not self._files(path):
            raise _refusal(f"The path {given} does not exist")
        return path


class ToolFolder:
    """The folder of the session's agent, in its private source if it is in private."""

    def __init__(self, session: Session) -> None:
        caller = session.caller
        if not caller.is_agent:
            message = f"{caller.actor} has no agent's memory"
            raise GitmemError(Code.FORBIDDEN, message, 'open it with actor="agent:ID"')
        self._session = session
        self._home = caller.home
        self._folder = join(layout.AGENTS, caller.name)

    def saved(self) -> ToolFiles:
        return ToolFiles(self._session.tree(self._home), self._folder)

    def write(self, plan: Callable[[ToolFiles], tuple[ChangeSet, T]]) -> tuple[Written, T]:
        """The plan reads under the writer's lock, so that no other edit slips in between."""
        return self._session.write_reporting(
            lambda tree: plan(ToolFiles(tree, self._folder)), self._home
        )


def _refusal(message: str) -> GitmemError:
    return GitmemError(Code.INVALID_PATH, printable(message[:2000]))
