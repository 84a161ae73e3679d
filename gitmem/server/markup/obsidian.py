"""Obsidian's additions: wikilinks and embeds, `==highlights==`, image sizes and `^block` ids."""

from __future__ import annotations

import re
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter
from markdown_it.token import Token

from gitmem.model.links import target_of
from gitmem.server.markup.tokens import text

_WIKI = re.compile(r"(!?)\[\[([^\[\]|#\n]{0,1000}+)(?:#([^\[\]|\n]*+))?(?:\|([^\[\]\n]*+))?\]\]")
_LONGEST_WIKILINK = 2000
_IMAGE_NAME = re.compile(r"\.(?:avif|bmp|gif|jpe?g|png|svg|webp)$", re.IGNORECASE)
_SIZE = re.compile(r"(?:^|\|) ?(\d{1,4})(?:x(\d{1,4}))? ?$")
_BLOCK_ID = re.compile(r"(?:^|\s|(?<=\]\]))(\^[A-Za-z0-9-]{1,100})$")
_MARK = "=="


def obsidian_plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    parser.inline.ruler.before("emphasis", "highlight", _highlight_mark)
    parser.inline.ruler2.before("emphasis", "highlight", _pair_highlight_marks)
    parser.core.ruler.before("inline", "block_ids", _name_blocks)
    parser.core.ruler.push("image_sizes", _size_images)


def _wikilink(state: StateInline, silent: bool) -> bool:
    end = min(state.posMax, state.pos + _LONGEST_WIKILINK)
    match = _WIKI.match(state.src, state.pos, end)
    if not match or not (match[2].strip() or match[3]):
        return False
    # `[[1]](url)` is an ordinary link whose text is in brackets.
    if state.src.startswith("(", match.end()):
        return False
    if not silent:
        _push_wikilink(state, *match.groups(""))
    state.pos = match.end()
    return True


def _push_wikilink(state: StateInline, embed: str, name: str, heading: str, label: str) -> None:
    target = name.strip() and target_of(f"[[{name}]]")
    # Dendron's links have their target where Obsidian's have a label.
    second = label.partition("#")[0].strip()
    url = f"wiki:{quote(target)}?{quote(second)}#{quote(heading)}"
    if embed and _IMAGE_NAME.search(target):
        image = state.push("image", "img", 0)
        image.attrs = {"src": url}
        is_size_alone = _SIZE.match(label)
        image.children = [text(f"{target}|{label}" if is_size_alone else label or target)]
        return
    link = state.push("link_open", "a", 1)
    link.attrs = {"href": url}
    if embed:
        link.attrs["class"] = "embed"
    words = label or " › ".join(filter(None, [target, heading]))
    state.push("text", "", 0).content = words.strip()
    state.push("link_close", "a", -1)


def _highlight_mark(state: StateInline, silent: bool) -> bool:
    """Each `==` is a delimiter, which the parser pairs as it does those of emphasis."""
    if silent or not state.src.startswith(_MARK, state.pos, state.posMax):
        return False
    run = state.scanDelims(state.pos, True)
    state.push("text", "", 0).content = "=" * run.length
    if run.length == len(_MARK):
        at = len(state.tokens) - 1
        state.delimiters.append(Delimiter(ord("="), 0, at, -1, run.can_open, run.can_close))
    state.pos += run.length
    return True


def _pair_highlight_marks(state: StateInline) -> None:
    within_links = (meta["delimiters"] for meta in state.tokens_meta if meta)
    for delimiters in (state.delimiters, *within_links):
        for opening in delimiters:
            if opening.marker == ord("=") and opening.end >= 0:
                state.tokens[opening.token] = Token("mark_open", "mark", 1)
                state.tokens[delimiters[opening.end].token] = Token("mark_close", "mark", -1)


def _name_blocks(state: StateCore) -> None:
    """`^id` ends the paragraph or list item that it names, or stands alone after another block."""
    tokens = state.tokens
    latest: dict[int, Token] = {}
    """At each depth, the last block that was opened before this paragraph."""
    for at, token in enumerate(tokens):
        if token.type == "paragraph_open" and (found := _BLOCK_ID.search(tokens[at + 1].content)):
            words = tokens[at + 1].content = tokens[at + 1].content[: found.start()]
            block = token
            if at and tokens[at - 1].type == "list_item_open":
                block = tokens[at - 1]
            elif not words and _can_take_id(latest.get(token.level)):
                block = latest[token.level]
                token.hidden = tokens[at + 2].hidden = True
            block.attrs["id"] = found[1].lower()
        if token.nesting >= 0:
            latest[token.level] = token
            latest.pop(token.level + 1, None)


def _can_take_id(block: Token | None) -> bool:
    return block is not None and block.nesting == 1 and block.type != "heading_open"


def _size_images(state: StateCore) -> None:
    """`![[a.png|100]]` and `![words|100x50](a.png)` give a size after the description."""
    images = (t for block in state.tokens for t in block.children or () if t.type == "image")
    for image in images:
        if not image.children:
            continue
        last = image.children[-1]
        if size := _SIZE.search(last.content):
            last.content = last.content[: size.start()]
            image.attrs["width"] = size[1]
            if size[2]:
                image.attrs["height"] = size[2]
