"""Markdown as HTML that is safe to show. Pages are untrusted, so the sanitiser runs last."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from urllib.parse import quote, unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from gitmem.model.links import Link, target_of
from gitmem.model.paths import nfc

Address = Callable[[Link, str], str]
"""Where a link leads, given the anchor that it names. An empty target is the page itself."""

_ID_PREFIX = "user-content-"
_WIKI = re.compile(r"(!?)\[\[([^\[\]|#\n]{0,1000}+)(?:#([^\[\]|\n]*+))?(?:\|([^\[\]\n]*+))?\]\]")
_LONGEST_WIKILINK = 2000
_IMAGE_NAME = re.compile(r"\.(?:avif|bmp|gif|jpe?g|png|svg|webp)$", re.IGNORECASE)
_BARE_URL = re.compile(r"(https?://[^\s<>]{0,2000}[^\s<>.,:;!?'\")\]])")
# Pasted text has no-break spaces, and the index takes these lines for headings too.
_PASTED_HEADING = re.compile(r"^(#{1,6})\xa0", re.MULTILINE)
_TASK = re.compile(r"\[([ xX])\] ")
_CALLOUT = re.compile(r"\[!(\w{1,20})\][+-]? *")
_ALARMS = {"warning": "warning", "important": "warning", "caution": "danger", "danger": "danger"}
_RAW_SOURCE = re.compile(r"(<img\b[^<>]{0,500}?\s)src(?=\s*=)", re.IGNORECASE)
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_WEB = re.compile(r"https?://|//", re.IGNORECASE)
_INLINE_IMAGE = re.compile(r"data:image/(?:gif|png|jpeg|webp);")

_TAGS = {
    *("a", "abbr", "b", "blockquote", "br", "caption", "cite", "code", "dd", "del", "details"),
    *("div", "dl", "dt", "em", "figcaption", "figure", "h1", "h2", "h3", "h4", "h5", "h6", "hr"),
    *("i", "img", "input", "ins", "kbd", "li", "mark", "ol", "p", "pre", "q", "s", "samp", "small"),
    *("span", "strong", "sub", "summary", "sup", "table", "tbody", "td", "tfoot", "th", "thead"),
    *("tr", "u", "ul", "var"),
}
_CELL = {"align", "colspan", "rowspan"}
_ATTRIBUTES = {
    "a": {"href", "title", "id"},
    "abbr": {"title"},
    "details": {"open"},
    "img": {"alt", "data-src", "title", "width"},
    "input": {"checked"},
    "ol": {"start"},
    "td": _CELL,
    "th": _CELL,
    **{f"h{level}": {"id"} for level in range(1, 7)},
}


def to_html(body: str, address: Address, image: Callable[[Link], str | None]) -> str:
    """No image has a `src`. Its `data-src` is `file:PATH`, a web address or inline data.

    `image` gives the path of the attachment that a link means.
    """

    def rewritten(tag: str, name: str, value: str) -> str | None:
        if name == "id":
            # Or a page could stand in for one of the dashboard's own elements.
            return _ID_PREFIX + value
        if name == "href":
            return _href(value.strip(), address)
        return _source(value.strip(), image) if name == "data-src" else value

    return nh3.clean(
        _PARSER.render(_PASTED_HEADING.sub(r"\1 ", body)),
        tags=_TAGS,
        attributes={"*": set(), **_ATTRIBUTES},
        allowed_classes={"blockquote": {"callout", "warning", "danger"}, "li": {"task"}},
        set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
        url_schemes={"http", "https", "mailto", "wiki"},
        link_rel="noopener noreferrer",
        attribute_filter=rewritten,
    )


def anchor_of(heading: str) -> str:
    """As GitHub spells it. An anchor is its own anchor."""
    return re.sub(r"[^\w -]", "", nfc(heading).strip().lower()).replace(" ", "-")


def _link(url: str) -> tuple[Link, str]:
    written, _, heading = url.partition("#")
    if written.startswith("wiki:"):
        target, _, label = written.removeprefix("wiki:").partition("?")
        link = Link("wiki", unquote(target), label=unquote(label))
    else:
        link = Link("markdown", unquote(written.partition("?")[0]))
    return link, anchor_of(unquote(heading))


def _is_local(url: str) -> bool:
    return url.startswith("wiki:") or not _SCHEME.match(url)


def _href(url: str, address: Address) -> str | None:
    if _is_local(url):
        return address(*_link(url))
    return url if _WEB.match(url) or url.lower().startswith("mailto:") else None


def _source(url: str, image: Callable[[Link], str | None]) -> str | None:
    if _is_local(url):
        path = image(_link(url)[0])
        return path and f"file:{path}"
    return url if _WEB.match(url) or _INLINE_IMAGE.match(url) else None


def _wikilink(state: StateInline, silent: bool) -> bool:
    end = min(state.posMax, state.pos + _LONGEST_WIKILINK)
    match = _WIKI.match(state.src, state.pos, end)
    if not match or not (match[2].strip() or match[3]):
        return False
    # `[[1]](url)` is an ordinary link whose text is in brackets.
    if state.src.startswith("(", match.end()):
        return False
    if not silent:
        target = match[2].strip() and target_of(f"[[{match[2]}]]")
        # Dendron's links have their target where Obsidian's have a label.
        second = (match[4] or "").partition("#")[0].strip()
        url = f"wiki:{quote(target)}?{quote(second)}#{quote(match[3] or '')}"
        if match[1] and _IMAGE_NAME.search(target):
            image = state.push("image", "img", 0)
            image.attrs, image.children = {"src": url}, [_text(target)]
        else:
            state.push("link_open", "a", 1).attrs = {"href": url}
            label = match[4] or " › ".join(filter(None, [target, match[3]]))
            state.push("text", "", 0).content = label.strip()
            state.push("link_close", "a", -1)
    state.pos = match.end()
    return True


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def _html(content: str) -> Token:
    return Token("html_inline", "", 0, content=content)


def _decorate(state: StateCore) -> None:
    """Add what GitHub and Obsidian show beyond CommonMark, and defer every image."""
    anchors: Counter[str] = Counter()
    for at, token in enumerate(state.tokens):
        if token.type in ("th_open", "td_open") and (style := token.attrs.pop("style", None)):
            token.attrs["align"] = str(style).removeprefix("text-align:")
        for each in (token, *(token.children or ())):
            _defer_image(each)
        if not token.children:
            continue
        if state.tokens[at - 1].type == "heading_open":
            words = (t.content for t in token.children if t.type in ("text", "code_inline"))
            anchor = anchor_of("".join(words))
            suffix = f"-{anchors[anchor]}" if anchors[anchor] else ""
            state.tokens[at - 1].attrs["id"] = anchor + suffix
            anchors[anchor] += 1
        if at >= 2 and token.children[0].type == "text":
            token.children[:1] = _opening(state.tokens[at - 2], token.children[0])
        token.children = _with_bare_urls(token.children)


def _defer_image(token: Token) -> None:
    if token.type == "image":
        token.attrs["data-src"] = token.attrs.pop("src")
    elif token.type in ("html_block", "html_inline"):
        token.content = _RAW_SOURCE.sub(r"\1data-src", token.content)


def _opening(container: Token, first: Token) -> list[Token]:
    """The first text of a list item or a quote, where it marks a task or a callout."""
    if container.type == "list_item_open" and (task := _TASK.match(first.content)):
        container.attrs["class"] = "task"
        box = "<input>" if task[1] == " " else "<input checked>"
        return [_html(box), _text(first.content[3:])]
    if container.type == "blockquote_open" and (callout := _CALLOUT.match(first.content)):
        container.attrs["class"] = f"callout {_ALARMS.get(callout[1].lower(), '')}"
        title = first.content[callout.end() :] or callout[1].capitalize()
        return [_html("<strong>"), _text(title), _html("</strong><br>")]
    return [first]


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
            linked += [opening, _text(piece), closing] if at % 2 else [_text(piece)]
    return linked


_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_PARSER.inline.ruler.before("link", "wikilink", _wikilink)
_PARSER.core.ruler.push("decorate", _decorate)
