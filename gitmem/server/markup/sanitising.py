"""What of a page's HTML is let through, and where its links and images lead."""

from __future__ import annotations

import re
from collections.abc import Callable
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from gitmem.model.links import Link
from gitmem.server.markup import callouts, code
from gitmem.server.markup.github import anchor_of

Address = Callable[[Link, str], str]
"""Where a link leads, given the anchor that it names. An empty target is the page itself."""
Attachment = Callable[[Link], str | None]
"""The path of the file that a link means."""

_ID_PREFIX = "user-content-"
_RAW_SOURCE = re.compile(r"(<img\b[^<>]{0,500}?\s)src(?=\s*=)", re.IGNORECASE)
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_WEB = re.compile(r"https?://|//", re.IGNORECASE)
_INLINE_IMAGE = re.compile(r"data:image/(?:gif|png|jpeg|webp);")
_BLOCK_OR_FOOTNOTE = re.compile(r"\^[A-Za-z0-9-]+|fnref-note-\d+:\d+")
_MATHS_STYLE = re.compile(
    r"\s*(?:(?:color|width|text-align|justify-items|(?:padding|border)(?:-[a-z]+)?)"
    r":[\w .%#]{1,60}(?:;\s*|$))+"
)

_HTML_TAGS = {
    *("a", "abbr", "b", "blockquote", "br", "caption", "cite", "code", "dd", "del", "details"),
    *("div", "dl", "dt", "em", "figcaption", "figure", "h1", "h2", "h3", "h4", "h5", "h6", "hr"),
    *("i", "img", "input", "ins", "kbd", "li", "mark", "ol", "p", "pre", "q", "s", "samp", "small"),
    *("section", "span", "strong", "sub", "summary", "sup", "table", "tbody", "td", "tfoot", "th"),
    *("thead", "tr", "u", "ul", "var"),
}
_MATHS_TAGS = {
    *("math", "menclose", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded"),
    *("mphantom", "mprescripts", "mroot", "mrow", "ms", "mspace", "msqrt", "mstyle", "msub"),
    *("msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"),
    *("semantics", "annotation"),
}
TAGS = _HTML_TAGS | _MATHS_TAGS
_MATHS_ATTRIBUTES = {
    *("accent", "accentunder", "columnspan", "data-style", "display", "displaystyle", "form"),
    *("largeop", "linethickness", "lspace", "mathvariant", "maxsize", "minsize", "movablelimits"),
    *("notation", "rowspan", "rspace", "scriptlevel", "stretchy", "symmetric", "width"),
}
_CELL = {"align", "colspan", "rowspan"}
_ATTRIBUTES = {
    "*": set(),
    "a": {"href", "title", "id"},
    "abbr": {"title"},
    "details": {"open"},
    "img": {"alt", "data-src", "title", "width", "height"},
    "input": {"checked"},
    "ol": {"start", "id"},
    "td": _CELL,
    "th": _CELL,
    **{tag: {"id"} for tag in ("blockquote", "li", "p", "table", "ul")},
    **{f"h{level}": {"id"} for level in range(1, 7)},
    **dict.fromkeys(_MATHS_TAGS, _MATHS_ATTRIBUTES),
}
_CLASSES = {
    "a": {"embed", "footnote-backref"},
    "blockquote": {"callout", *callouts.TONES},
    "hr": {"footnotes-sep"},
    "li": {"task"},
    "p": {"callout-title"},
    "section": {"footnotes"},
    "span": {"formula", *code.CLASSES},
    "summary": {"callout-title"},
    "sup": {"footnote-ref"},
}


def image_plugin(parser: MarkdownIt) -> None:
    """Moves each image's `src` to `data-src`, so that nothing loads until a script has it load."""
    parser.core.ruler.push("defer_images", _defer_images)


def sanitised(html: str, address: Address, image: Attachment) -> str:
    def rewritten(tag: str, name: str, value: str) -> str | None:
        if name == "id":
            # Or a page could stand in for one of the dashboard's own elements.
            return _ID_PREFIX + value
        if name == "href":
            return _href(value.strip(), address)
        if name == "data-src":
            return _source(value.strip(), image)
        if name == "data-style" and not _MATHS_STYLE.fullmatch(value):
            return None
        return value

    return nh3.clean(
        html,
        tags=TAGS,
        attributes=_ATTRIBUTES,
        allowed_classes=_CLASSES,
        set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
        url_schemes={"http", "https", "mailto", "wiki"},
        link_rel="noopener noreferrer",
        attribute_filter=rewritten,
    )


def _defer_images(state: StateCore) -> None:
    for block in state.tokens:
        for token in (block, *(block.children or ())):
            if token.type == "image":
                token.attrs["data-src"] = token.attrs.pop("src")
            elif token.type in ("html_block", "html_inline"):
                token.content = _RAW_SOURCE.sub(r"\1data-src", token.content)


def _link(url: str) -> tuple[Link, str]:
    written, _, fragment = url.partition("#")
    if written.startswith("wiki:"):
        target, _, label = written.removeprefix("wiki:").partition("?")
        link = Link("wiki", unquote(target), label=unquote(label))
    else:
        link = Link("markdown", unquote(written.partition("?")[0]))
    # In `[[page#Part#Detail]]`, the last heading is the one meant.
    name = unquote(fragment).strip().rstrip("#").rpartition("#")[2]
    if _BLOCK_OR_FOOTNOTE.fullmatch(name):
        return link, name.lower()
    return link, anchor_of(name)


def _is_local(url: str) -> bool:
    return url.startswith("wiki:") or not _SCHEME.match(url)


def _href(url: str, address: Address) -> str | None:
    if _is_local(url):
        return address(*_link(url))
    return url if _WEB.match(url) or url.lower().startswith("mailto:") else None


def _source(url: str, image: Attachment) -> str | None:
    if _is_local(url):
        path = image(_link(url)[0])
        return path and f"file:{path}"
    return url if _WEB.match(url) or _INLINE_IMAGE.match(url) else None
