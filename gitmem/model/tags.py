"""Obsidian's `#tags`: in a page's body, and where YAML would take them for comments."""

from __future__ import annotations

import json
import re

from gitmem.model import fields, markdown
from gitmem.model.markdown import covers
from gitmem.model.yaml_write import split_blocks

# Anything but spaces and punctuation, so that emoji and the marks of every script are part of one.
_TAG = re.compile(
    r"#(?<!\S#)([^\s!-,.:-@\[-^`{-~\u2000-\u200b\u200e-\u206f\u3001-\u3020，：；！？（）«»]{1,200}+)"
)
_NUMBER = re.compile(r"[\d/-]+")
_WIKILINK = re.compile(r"\[\[[^\[\]\n]{1,2000}+\]\]")
_UNQUOTED = re.compile(
    r"^(?:tags?:|[ \t]*-)[ \t]+\[?(#[^\s#].*?)\]?$", re.MULTILINE | re.IGNORECASE
)


def in_body(body: str) -> list[str]:
    """The tags outside code, maths, HTML, links and comments. `#12` is a number, not a tag."""
    found = [match for match in _TAG.finditer(body) if not _NUMBER.fullmatch(match[1])]
    # Most are colours and selectors in code, which is quick to tell.
    fences = markdown.fenced_spans(body) if found else []
    found = [match for match in found if not covers(fences, match.start())]
    if not found:
        return []
    markup = markdown.parse(body)
    links = sorted((link.start, link.end) for link in markup.links + markup.definitions)
    wikilinks = [match.span() for match in _WIKILINK.finditer(body)]
    others = (markup.literal, markup.html, markup.comments, links, wikilinks)
    tags = (match for match in found if not any(covers(spans, match.start()) for spans in others))
    return [match[1].rstrip("/") for match in tags]


def unquoted(frontmatter: str) -> list[str]:
    """The tags of `tags: #a #b`, and of `- #a` below `tags:`."""
    tags = []
    for block in split_blocks(frontmatter):
        if (block.key or "").lower() in ("tags", "tag"):
            for match in _UNQUOTED.finditer(block.text):
                tags += fields.as_list("tags", match[1].partition(" # ")[0])
    return tags


def without_signs(lines: str) -> str:
    """The lines of a `tags` key as YAML reads them too: `- "a"` for `- #a`."""

    def plain(match: re.Match[str]) -> str:
        found = fields.as_list("tags", match[1].partition(" # ")[0])
        margin, dash, _ = match[0].partition("-")
        if not dash or margin.strip():
            return match[0]
        return "\n".join(f"{margin}- {json.dumps(tag, ensure_ascii=False)}" for tag in found)

    return _UNQUOTED.sub(plain, lines)
