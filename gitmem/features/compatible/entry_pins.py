"""The entries and notes that Minions pins to the top of its lists.

A pin is the page's `pinned` key, so it syncs, and the sweep and consolidation leave the page alone.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from gitmem.core.session import Feature, Written
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.model import frontmatter, layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft, page_paths
from gitmem.model.page import parse_page
from gitmem.model.paths import is_under, nfc
from gitmem.model.quoting import inline
from gitmem.model.text import decode

_KEY = "pinned"


@dataclass(frozen=True)
class PinsSet:
    written: Written
    ignored: list[str]
    """The keys that name no entry or note, or one whose frontmatter cannot be edited."""


class EntryPins(Feature):
    """A key is a page's path, below `knowledge/` or in the inbox."""

    @os_errors()
    def ls(self) -> list[str]:
        tree = self._session.tree()
        return [path for path in self._pinnable(tree).values() if _is_pinned(tree, path)]

    def set(self, keys: Iterable[str]) -> PinsSet:
        """Pin these and no others, in one commit."""
        wanted = dict.fromkeys(map(nfc, keys))

        def plan(tree: Tree) -> tuple[ChangeSet, list[str]]:
            paths = self._pinnable(tree)
            ignored = [key for key in wanted if key not in paths]
            draft = Draft(tree)
            for key, path in paths.items():
                if (key in wanted) == _is_pinned(tree, path):
                    continue
                self._require_may_pin(path)
                try:
                    draft.write(path, _with_pin(tree, path, key in wanted))
                except GitmemError:
                    ignored.append(key)
            return draft.changes("pins-set", "Change which entries are pinned"), ignored

        return PinsSet(*self._session.write_reporting(plan))

    def toggle(self, key: str) -> tuple[Written, bool]:
        """Also says whether the page is pinned now."""

        def plan(tree: Tree) -> tuple[ChangeSet, bool]:
            path = self._pinnable(tree).get(nfc(key))
            if not path:
                message = f"there is no entry or note {inline(key, 200)!r}; nothing was written"
                hint = "give its whole path, such as knowledge/reviews/login.md"
                raise GitmemError(Code.NOT_FOUND, message, hint)
            self._require_may_pin(path)
            pinned = not _is_pinned(tree, path)
            files = {path: _with_pin(tree, path, pinned)}
            return ChangeSet("pins-set", f"Change whether {path} is pinned", files), pinned

        return self._session.write_reporting(plan)

    def _pinnable(self, tree: Tree) -> dict[str, str]:
        """Each path by its key."""
        paths = [*page_paths(tree, layout.KNOWLEDGE), *page_paths(tree, layout.INBOX)]
        return {nfc(path): path for path in filter(self._session.access.can_read, paths)}

    def _require_may_pin(self, path: str) -> None:
        if is_under(path, layout.INBOX):
            self._session.require_operator("curate the inbox")


def _is_pinned(tree: Tree, path: str) -> bool:
    data = tree.read(path) or b""
    # Few pages hold the word, and the others need not be parsed.
    return _KEY in decode(data).content and parse_page(path, data).flag(_KEY)


def _with_pin(tree: Tree, path: str, pinned: bool) -> bytes:
    data = frontmatter.update(tree.read(path) or b"", {_KEY: pinned or None})
    if parse_page(path, data).flag(_KEY) != pinned:
        message = f"the frontmatter of {path} cannot be read; nothing was written"
        raise GitmemError(Code.INVALID_FRONTMATTER, message, "mend it first")
    return data
