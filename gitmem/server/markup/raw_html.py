"""Telling the HTML that an author meant from text that only looks like it, as `List<String>`."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_core import StateCore

from gitmem.server.markup.sanitising import TAGS

_REMOVED = {
    *("animate", "audio", "bdi", "bdo", "big", "button", "canvas", "circle", "embed", "font", "g"),
    *("label", "meta", "noscript", "object", "path", "picture", "rect", "rp", "rt", "ruby"),
    *("script", "select", "source", "strike", "style", "svg", "template", "textarea", "time", "tt"),
    *("untrusted-input", "video", "wbr"),
}
_KNOWN = {*TAGS, *block_names, *_REMOVED}
_TAG_START = re.compile(r"</?([A-Za-z][\w-]*)")


def raw_html_plugin(parser: MarkdownIt) -> None:
    interrupts = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.at("html_block", _closed_html_block, {"alt": interrupts})
    parser.core.ruler.after("inline", "raw_html", _escape_what_is_text)


def _closed_html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A `<!--` that nothing closes would hide the rest of the page."""
    at = state.bMarks[start] + state.tShift[start]
    if state.src.startswith("<!--", at):
        if "last_comment_end" not in state.env:
            state.env["last_comment_end"] = state.src.rfind("-->")
        if at > state.env["last_comment_end"]:
            return False
    return html_block(state, start, end, silent)


def _escape_what_is_text(state: StateCore) -> None:
    for block in state.tokens:
        for token in (block, *(block.children or ())):
            if token.type in ("html_block", "html_inline"):
                closed, end, rest = _TAG_START.sub(_unless_known, token.content).rpartition("-->")
                token.content = closed + end + rest.replace("<!--", "&lt;!--")


def _unless_known(tag: re.Match[str]) -> str:
    """Nobody capitalises a tag as they do a type, so `List<Object>` is text too."""
    name = tag[1]
    if name.lower() in _KNOWN and (name.islower() or name.isupper()):
        return tag[0]
    return f"&lt;{tag[0][1:]}"
