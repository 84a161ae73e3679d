"""Plans for one page: writing, appending, and setting its keys."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from gitmem.errors import Code, GitmemError
from gitmem.model import comments, frontmatter, layout
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.entries import mark, marks, short_hash
from gitmem.model.limits import PAGE_BYTES, human_size
from gitmem.model.page import parse_page
from gitmem.model.paths import name_of, slug_of, slugify
from gitmem.model.text import decode, to_utf8, unix_lines
from gitmem.model.yaml_write import dump_mapping

_NAMING_WORDS = 8


def stored_form(text: str | bytes, keys: Mapping[str, Any]) -> bytes:
    """A caller's text as a page. With no keys to set, its bytes are exactly the caller's."""
    if len(text) > PAGE_BYTES:
        message = f"the text is past the limit of {human_size(PAGE_BYTES)} for a page"
        raise GitmemError(Code.TOO_LARGE, f"{message}; nothing was written", "split it up")
    data = to_utf8(text) if isinstance(text, str) else text
    if decode(data).is_guessed:
        to_utf8(data.decode(errors="surrogateescape"))
    to_utf8(dump_mapping(keys), "the metadata")
    return frontmatter.update(data, keys) if keys else data


def name_for(data: bytes) -> str:
    """A file name from a page's title, else from its first words."""
    page = parse_page("-.md", data)
    words = " ".join(page.body[:1000].split()[:_NAMING_WORDS])
    if name := slugify(page.title) or slugify(words):
        return name + ".md"
    raise GitmemError(Code.INVALID_ARGUMENT, "the page has no name", "give a path or a title")


def plan_memoize(
    tree: Tree, pages: Mapping[str, bytes], why: str, *, replace: bool, if_version: str | None
) -> ChangeSet:
    for path, data in pages.items():
        old = tree.read(path)
        require_version(path, old, if_version)
        if old not in (None, data) and not replace and not if_version:
            raise GitmemError(
                Code.ALREADY_EXISTS,
                f"{path} already exists; nothing was written",
                "pass --replace to supersede it, or use `gitmem append`",
            )
    what = next(iter(pages)) if len(pages) == 1 else f"{len(pages)} pages"
    return ChangeSet("memoize", why or f"Memoize {what}", pages)


def plan_edit(tree: Tree, path: str, text: str, why: str, if_version: str | None) -> ChangeSet:
    """Replace a page's text. The file keeps its encoding and line ends."""
    old = existing(tree, path)
    to_utf8(text)
    new = decode(old).encode(unix_lines(text.removeprefix("\ufeff")))
    require_version(path, old, if_version)
    return ChangeSet("edit", why or f"Edit {path}", {path: new})


def plan_append(tree: Tree, path: str, text: str, why: str, key: tuple[str, ...]) -> ChangeSet:
    """Add lines at the end. With a `key` that the page already has, nothing changes."""
    to_utf8(text)
    if not text.strip():
        raise GitmemError(Code.INVALID_ARGUMENT, "there is nothing to append", "give some text")
    start = first_lines(path) if tree.read(path) is None else None
    old = decode(start.encode() if start else existing(tree, path))
    content = old.content
    added = unix_lines(text).rstrip("\n") + "\n"
    if key and short_hash(*key) in marks(content, "key"):
        added = ""
    elif key:
        first, _, rest = added.partition("\n")
        label = mark("key", short_hash(*key))
        if first.startswith(("```", "~~~")):
            added = f"{label}\n{added}"
        else:
            added = f"{first} {label}\n{rest}"
    if added and content:
        if not content.endswith("\n"):
            content += "\n"
        content = comments.closed(content)
        # Under a line of text, `---` would turn that line into a heading.
        if re.match(r"#+ |---|=+ *\n", added) and not content.endswith("\n\n"):
            content += "\n"
    return ChangeSet("append", why or f"Append to {path}", {path: old.encode(content + added)})


def first_lines(path: str) -> str | None:
    """How a page starts that is made by the first append to it."""
    if layout.is_daily_note(path):
        return f"# {slug_of(name_of(path))}\n\n"
    return "# Journal\n\n" if path == layout.JOURNAL else None


def plan_keys(tree: Tree, path: str, action: str, keys: Mapping[str, Any], why: str) -> ChangeSet:
    data = frontmatter.update(existing(tree, path), keys)
    return ChangeSet(action, why or f"{action.capitalize()} {path}", {path: data})


def existing(tree: Tree, path: str) -> bytes:
    if (data := tree.read(path)) is None:
        raise GitmemError(Code.NOT_FOUND, f"there is no page {path}", "`gitmem ls` lists the pages")
    return data


def require_version(path: str, data: bytes | None, expected: str | None) -> None:
    """`expected` may be the start of a version, as commits are given. `""` expects no file.

    It counts even where the new text equals the present one: two writers who each add one to the
    same count must not both be told that they did.
    """
    actual = "" if data is None else blob_id(data)
    if expected is None or expected == actual:
        return
    if not (len(expected) >= 7 and actual.startswith(expected)):
        now = f"is now at version {actual}" if actual else "is not there"
        raise GitmemError(
            Code.VERSION_MISMATCH,
            f"{path} has changed since it was read, and {now}; nothing was written",
            "get the page again, and make the change on that",
        )
