"""The page that `remember` makes of a text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from gitmem.checks.secrets import redact
from gitmem.core.session import Session
from gitmem.features.lessons.files import is_live
from gitmem.model import fields, frontmatter
from gitmem.model.changes import Tree
from gitmem.model.dates import iso
from gitmem.model.entries import short_hash
from gitmem.model.page import parse_page
from gitmem.model.paths import folder_of, join, name_of, slugify
from gitmem.model.quoting import inline
from gitmem.model.text import to_utf8

_TITLE_CHARS = 80
_NAME_BYTES = 40
_FIRST_SENTENCE = re.compile(r"[\s#>*-]*(.*?)(?:[.!?]?[ \t]*(?:\n|\Z)|[.!?]\s)")
_DESCRIBING = ("title", "summary", "description", "tags", "aliases", "keywords")


def without_header(text: str) -> tuple[str, dict[str, Any]]:
    """The text of a whole page, and the keys of its frontmatter that only describe it.

    Frontmatter that has anything else stays in the text: there it is not lost, and decides nothing.
    """
    page = parse_page("-.md", to_utf8(text))
    if not page.meta or page.error or not page.body.strip():
        return text, {}
    keys = {}
    for key in _DESCRIBING:
        read = page.values if key in fields.LISTS else page.value
        if value := read(key):
            keys[key] = value
    if keys.keys() == page.meta.keys() and "#" not in page.parts.data:
        return page.body.strip(), keys
    return text, keys


def title_of(text: str) -> str:
    text = frontmatter.split(text).body.strip() or text
    found = _FIRST_SENTENCE.match(text[: 10 * _TITLE_CHARS])
    return inline(found[1] if found and found[1] else text, _TITLE_CHARS)


def retitled(path: str, old: str, new: str) -> str:
    """The path with the words of a new title, if gitmem made its name from the old one."""
    opening = slugify(old, _NAME_BYTES // 2)
    name = re.fullmatch(rf"(.*?){re.escape(opening)}.*(-[0-9a-f]{{8}}\.md)", name_of(path))
    if old == new or not opening or not name:
        return path
    return join(folder_of(path), name[1] + (slugify(new, _NAME_BYTES) or "memory") + name[2])


def new_page(
    session: Session,
    tree: Tree,
    folder: str,
    text: str,
    keys: Mapping[str, Any],
    *,
    reuse: bool = False,
) -> tuple[str, bytes]:
    """A free path in the folder, and the page's bytes; with `reuse`, a live page just like it.

    The name ends in a hash of all but the time. So two machines write one path only if they write
    the same, and that merges: of two `created`, the earlier is kept.
    """
    title = title_of(redact(text))
    meta = {
        "title": title,
        **keys,
        "agent": session.caller.agent,
        "trust": "agent" if session.caller.is_agent else "human",
        "origin": "memoized",
    }
    timeless = frontmatter.compose(meta, text)
    words = slugify(title, _NAME_BYTES) or "memory"
    attempt = 0
    while True:
        path = join(folder, f"{words}-{short_hash(timeless, str(attempt))}.md")
        data = tree.read(path)
        if data is None:
            created = {"created": iso(session.now())}
            return path, frontmatter.compose(meta | created, text + "\n").encode()
        page = parse_page(path, data)
        if reuse and is_live(page) and page.body.strip() == text:
            return path, data
        attempt += 1
