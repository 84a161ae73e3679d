"""What GitHub shows beyond CommonMark: heading anchors, task lists and bare URLs."""

from __future__ import annotations

import re
from collections import Counter

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from gitmem.model.paths import nfc
from gitmem.server.markup.tokens import html, text

_BARE_URL = re.compile(r"(https?://[^\s<>]{0,2000}[^\s<>.,:;!?'\")\]])")
_TASK = re.compile(r"\[([ xX])\] ")


def github_plugin(parser: MarkdownIt) -> None:
    parser.core.ruler.push("github", _decorate)


def anchor_of(heading: str) -> str:
    """As GitHub spells it. An anchor is its own anchor."""
    return re.sub(r"[^\w -]", "", nfc(heading).strip().lower()).replace(" ", "-")


def _decorate(state: StateCore) -> None:
    anchors: Counter[str] = Counter()
    for at, token in enumerate(state.tokens):
        if token.type in ("th_open", "td_open") and (style := token.attrs.pop("style", None)):
            token.attrs["align"] = str(style).removeprefix("text-align:")
        if not token.children:
            continue
        if state.tokens[at - 1].type == "heading_open":
            kinds = ("text", "code_inline", "math_inline")
            anchor = anchor_of("".join(t.content for t in token.children if t.type in kinds))
            suffix = f"-{anchors[anchor]}" if anchors[anchor] else ""
            state.tokens[at - 1].attrs["id"] = anchor + suffix
            anchors[anchor] += 1
        if at >= 2 and state.tokens[at - 2].type == "list_item_open":
            token.children[:1] = _with_checkbox(state.tokens[at - 2], token.children[0])
        token.children = _with_bare_urls(token.children)


def _with_checkbox(item: Token, first: Token) -> list[Token]:
    task = _TASK.match(first.content)
    if first.type != "text" or not task:
        return [first]
    item.attrs["class"] = "task"
    box = "<input>" if task[1] == " " else "<input checked>"
    return [html(box), text(first.content[3:])]


def _with_bare_urls(tokens: list[Token]) -> list[Token]:
    linked, depth = [], 0
    for token in tokens:
        depth += token.nesting if token.tag == "a" else 0
        if depth or token.type != "text" or "://" not in token.content:
            linked.append(token)
            continue
        for at, piece in enumerate(_BARE_URL.split(token.content)):
            opening = Token("link_open", "a", 1, attrs={"href": piece})
            closing = Token("link_close", "a", -1)
            linked += [opening, text(piece), closing] if at % 2 else [text(piece)]
    return linked
