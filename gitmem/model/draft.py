"""A tree with changes pending, in which a plan takes several steps that end as one change set."""

from __future__ import annotations

from gitmem.errors import GitmemError
from gitmem.model import frontmatter
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import is_hidden, is_page, is_under
from gitmem.model.sections import ended
from gitmem.model.text import decode, to_utf8


class Draft:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._files: dict[str, bytes | None] = {}
        self._moves: dict[str, str] = {}

    def read(self, path: str) -> bytes | None:
        return self._files[path] if path in self._files else self._tree.read(path)

    def paths(self, folder: str = "") -> list[str]:
        changed = {path for path in self._files if is_under(path, folder)}
        present = {path for path in changed if self._files[path] is not None}
        return sorted(set(self._tree.paths(folder)) - changed | present)

    def write(self, path: str, data: bytes | None) -> None:
        self._files[path] = data

    def move(self, old: str, new: str, data: bytes) -> None:
        self._files |= {old: None, new: data}
        self._moves[old] = new

    def set_body(self, path: str, body: str) -> None:
        """Replace a page's body, keeping its frontmatter, encoding and line ends."""
        text = decode(self.read(path) or b"")
        parts = frontmatter.split(text.content)
        if body == parts.body:
            return
        head = parts.opening + parts.data + ended(parts.closing) if parts.opening else ""
        content = head + body if head else frontmatter.compose({}, body)
        try:
            self._files[path] = text.encode(content)
        except GitmemError:
            # An old code page that cannot hold the new text must not stop a job for good.
            self._files[path] = to_utf8(content)

    def changes(self, action: str, message: str) -> ChangeSet:
        files = {path: data for path, data in self._files.items() if data != self._tree.read(path)}
        return ChangeSet(action, message, files, self._moves)


def page_at(tree: Tree, path: str) -> Page | None:
    data = tree.read(path)
    return None if data is None else parse_page(path, data)


def body_at(tree: Tree, path: str) -> str:
    """A page's body, or `""` if there is no such page."""
    return frontmatter.split(decode(tree.read(path) or b"").content).body


def page_paths(tree: Tree, folder: str) -> list[str]:
    return [path for path in tree.paths(folder) if is_page(path) and not is_hidden(path)]


def pages_in(tree: Tree, folder: str) -> list[Page]:
    return [page for path in page_paths(tree, folder) if (page := page_at(tree, path))]
