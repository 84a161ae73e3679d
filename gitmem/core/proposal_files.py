"""Proposals and grants as files, so that they sync and can be settled from any clone."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from gitmem.model import frontmatter, layout
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.dates import iso
from gitmem.model.page import parse_page
from gitmem.model.paths import folder_of, unsafe_reason
from gitmem.model.text import decode, one_line

GRANTS = f"{layout.PROPOSALS}/grants"
_BLOCK = re.compile(r"^(`{3,})(markdown|base64)\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class ProposedChange:
    """A write that waits for approval. Its paths are from the base's root."""

    writer: str
    thread: str
    change: ChangeSet
    bases: Mapping[str, str]
    """The version of each file that the writer saw; empty for a new one."""
    created: str = ""

    @property
    def id(self) -> str:
        """Covers every byte, so that approving an id approves what was shown under it."""
        files = [
            (path, self.bases[path], data if data is None else blob_id(data))
            for path, data in sorted(self.change.files.items())
        ]
        facts = [self.writer, self.thread, files, sorted(self.change.moves.items())]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def path_of(proposal_id: str) -> str:
    return f"{layout.PROPOSALS}/{proposal_id}.md"


def render(proposed: ProposedChange) -> bytes:
    change = proposed.change
    origins = {new: old for old, new in change.moves.items()}
    files = [
        {"path": path, "base": proposed.bases[path], "from": origins.get(path, "")}
        | {"delete": data is None}
        for path, data in sorted(change.files.items())
    ]
    meta = {"title": one_line(change.message), "writer": proposed.writer, "thread": proposed.thread}
    keys = {**meta, "action": change.action, "created": proposed.created, "files": files}
    blocks = (_block(data) for _, data in sorted(change.files.items()) if data is not None)
    return frontmatter.compose(keys, "".join(blocks)).encode()


def parse(path: str, data: bytes) -> ProposedChange | None:
    """`None` unless the file is a proposal whose content is what its name says."""
    page = parse_page(path, data)
    blocks = iter(_BLOCK.findall(page.body))
    try:
        items = page.meta["files"]
        files = {
            i["path"]: None if i["delete"] == "true" else _content(next(blocks)) for i in items
        }
        moves = {item["from"]: item["path"] for item in items if item["from"]}
        change = ChangeSet(page.value("action"), page.title, files, moves)
        bases = {item["path"]: item["base"] for item in items}
        thread = page.meta["thread"]
        proposed = ProposedChange(
            page.value("writer"), thread, change, bases, page.value("created")
        )
        is_sound = files and path_of(proposed.id) == path and not any(map(unsafe_reason, files))
    except (KeyError, TypeError, ValueError, StopIteration):
        return None
    return proposed if is_sound else None


def waiting(tree: Tree) -> list[ProposedChange]:
    paths = (path for path in tree.paths(layout.PROPOSALS) if folder_of(path) == layout.PROPOSALS)
    drafts = filter(None, (parse(path, tree.read(path) or b"") for path in paths))
    return sorted(drafts, key=lambda proposed: (proposed.created, proposed.id))


def grant(writer: str, thread: str, scope: str, until: datetime) -> dict[str, bytes]:
    """The file that lets one writer, in one thread, write in `scope` without asking again."""
    keys = {"writer": writer, "thread": thread, "scope": scope, "valid_to": iso(until)}
    data = frontmatter.compose(keys, "").encode()
    # Named by its content, so that approvals on two machines never clash.
    return {f"{GRANTS}/{blob_id(data)[:16]}.md": data}


def granted(tree: Tree, writer: str, thread: str | None, now: datetime) -> set[str]:
    """The scopes that are open to this writer in this thread, or with `None` in any."""
    pages = (parse_page(path, tree.read(path) or b"") for path in tree.paths(GRANTS))
    return {
        page.value("scope")
        for page in pages
        if page.value("writer") == writer
        and thread in (None, page.meta.get("thread"))
        and (page.when("valid_to") or now) > now
    }


def lapsed_grants(tree: Tree, now: datetime) -> list[str]:
    pages = (parse_page(path, tree.read(path) or b"") for path in tree.paths(GRANTS))
    return [page.path for page in pages if (page.when("valid_to") or now) < now]


def _block(data: bytes) -> str:
    text = decode(data).content
    if text.encode() != data:
        return f"\n```base64\n{base64.encodebytes(data).decode().strip()}\n```\n"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"\n{fence}markdown\n{text}\n{fence}\n"


def _content(block: tuple[str, str, str]) -> bytes:
    _, kind, text = block
    return base64.b64decode(text) if kind == "base64" else text.encode()
