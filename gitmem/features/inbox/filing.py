"""Filing a note: its entry under `knowledge/`, and its original in the archive.

Every path and byte here follows from the note alone, so two machines that file it agree.
"""

from __future__ import annotations

import re

from gitmem.checks.secrets import redact
from gitmem.errors import GitmemError
from gitmem.features.inbox.categories import is_reusable
from gitmem.features.inbox.notes import Note
from gitmem.model import frontmatter, layout
from gitmem.model.changes import Tree, blob_id
from gitmem.model.citations import CITED, CITES
from gitmem.model.comments import without_comments
from gitmem.model.draft import Draft
from gitmem.model.links import Resolver, target_of
from gitmem.model.markdown import mask_fences
from gitmem.model.page import parse_page
from gitmem.model.paths import cut_bytes, name_of, slug_of, slugify
from gitmem.model.quoting import link, shorten, unmarked
from gitmem.model.relinking import copied
from gitmem.model.sections import close_fence

FULL_NOTE = "Full note"
_IN_INBOX = re.compile(rf"(?:@[^/]+/)?{layout.INBOX}/")
_PARAGRAPH_CHARS = 600
_CARRIED = ("memory_type", "confidence", "importance", "valid_from", "valid_to", "origin")
_CARRIED_LISTS = ("tags", "keywords", "ask_examples", "related")


def entry_path(note: Note, category: str) -> str:
    words = [note.day, slugify(note.author, 40), slugify(note.title), note.key]
    return f"{layout.KNOWLEDGE}/{category}/{'-'.join(filter(None, words))}.md"


def entry_text(note: Note, category: str, archived: str, *, whole: bool = False) -> str:
    """A reusable note keeps its body. Any other becomes a pointer to its archived original."""
    page = note.page
    reusable = whole or is_reusable(note, category)
    meta = {
        "title": note.title,
        "category": category,
        "agent": note.author,
        "date": note.day if note.date else None,
        "project": page.value("project") or None,
        **{key: page.meta.get(key) or None for key in (*_CARRIED, CITES, CITED)},
        **{key: page.values(key) or None for key in _CARRIED_LISTS},
        "supersedes": _one_or_many(_lasting_targets(note)),
        "trust": note.trust,
        "reusable": reusable or None,
        "note": note.key,
    }
    blocks = [close_fence(unmarked(note.text)).rstrip("\n")]
    if not reusable:
        pointer = link(FULL_NOTE, entry_path(note, category), archived)
        blocks = [first_paragraph(note.text), pointer]
    return frontmatter.compose(meta, "\n\n".join(filter(None, [f"# {note.title}", *blocks])) + "\n")


def quoted_in(path: str, note: Note, resolver: Resolver) -> Note:
    """The note as the page at `path` repeats it: with no comments, and links right from there."""
    content = without_comments(note.page.text.content)
    page = parse_page(note.page.path, content.encode(errors="replace"))
    return Note(copied(page, path, resolver), note.data, note.date, note)


def archive(draft: Draft, note: Note) -> str:
    """Move the note to its month of the archive, marked with its finding, and say where."""
    keys: dict[str, str | list[str] | None] = {"note": note.key}
    if (targets := _lasting_targets(note)) != note.page.values("supersedes"):
        keys["supersedes"] = _one_or_many(targets)
    try:
        data = frontmatter.update(note.data, keys)
    except GitmemError:
        data = note.data
    path = _archive_path(draft, note, data)
    draft.move(note.page.path, path, data)
    return path


def first_paragraph(text: str) -> str:
    for block in re.split(r"\n[ \t]*\n", mask_fences(without_comments(text)[:20_000])):
        lines = [
            line for line in block.split("\n") if not re.match(r" {0,3}#{1,6}\s|[\s=-]*$", line)
        ]
        if lines:
            return redact(shorten(unmarked("\n".join(lines).strip()), _PARAGRAPH_CHARS))
    return ""


def _archive_path(tree: Tree, note: Note, data: bytes) -> str:
    folder = f"{layout.ARCHIVE}/{note.day[:7]}"
    if tree.read(f"{folder}/{note.name}") in (None, data):
        return f"{folder}/{note.name}"
    return f"{folder}/{cut_bytes(slug_of(note.name), 200)}-{blob_id(data)[:8]}.md"


def _lasting_targets(note: Note) -> list[str]:
    """A note in the inbox is named by its file alone, which finds it in the archive too."""
    return [
        name_of(target_of(value)) if _IN_INBOX.match(target_of(value)) else value
        for value in note.page.values("supersedes")
    ]


def _one_or_many(values: list[str]) -> str | list[str] | None:
    return values[0] if len(values) == 1 else values or None
