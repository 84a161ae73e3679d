"""The structure of a page's body, as CommonMark reads it, with tables, footnotes and maths.

Every position is an offset in characters into the text that was given, whose lines end in `\\n`.
"""

from __future__ import annotations

import bisect
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pyromark

Span = tuple[int, int]

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_MATH
)
_INLINE_TAGS = frozenset({"Emphasis", "Strong", "Link", "Image"})
_NO_BREAK_HEADING = re.compile(r"^( {0,3}#{1,6})\xa0", re.MULTILINE)
_OUR_TAG_LINE = re.compile(r"^</?UNTRUSTED-INPUT[^<>\n]{0,400}>$", re.MULTILINE)
_RAW_HTML = re.compile(r"<(?:(pre|script|style|textarea)\b|!--|\?|!\[CDATA\[|!)", re.IGNORECASE)
_RAW_HTML_ENDS = {"<!--": "-->", "<?": "?>", "<![CDATA[": "]]>"}


class Heading(NamedTuple):
    level: int
    text: str
    """As written, without the marks that make it a heading."""
    start: int
    """The start of its first line."""
    end: int
    """Just past its last line, which for an underlined heading is the underline."""


class Reference(NamedTuple):
    """An inline link, an image or a link definition. `address` has its escapes resolved."""

    address: str
    start: int
    end: int


@dataclass
class Block:
    """A block of text and the blocks within it. The text of a tight list's item is no block."""

    kind: str
    """Paragraph, Heading, List, Item, BlockQuote, CodeBlock, HtmlBlock, Rule, FootnoteDefinition,
    Table, TableHead, TableRow or TableCell."""
    start: int
    end: int
    children: list[Block] = field(default_factory=list)


class _Source:
    """A text as the parser is given it. The parser counts in bytes, and all else in characters."""

    def __init__(self, text: str) -> None:
        # Editors leave a no-break space after `#`, where the author typed a space.
        if "#\xa0" in text:
            text = _NO_BREAK_HEADING.sub(r"\1 ", text)
        # These would open a block of HTML, and what they enclose is Markdown.
        if "UNTRUSTED-INPUT" in text:
            text = _OUR_TAG_LINE.sub(lambda match: " " * len(match[0]), text)
        self._is_ascii = text.isascii()
        self.data = b"" if self._is_ascii else text.encode(errors="replace")
        self.text = text if self._is_ascii else self.data.decode()
        self._byte = 0
        self._character = 0

    def span(self, place: Any) -> Span:
        if self._is_ascii:
            return place["start"], place["end"]
        return self._offset(place["start"]), self._offset(place["end"])

    def _offset(self, byte: int) -> int:
        """Counts on from the last offset asked for, as they come nearly in order."""
        if byte >= self._byte:
            self._character += len(self.data[self._byte : byte].decode())
        else:
            self._character -= len(self.data[byte : self._byte].decode())
        self._byte = byte
        return self._character


class Markup:
    """What one pass of the parser finds. Get one from `parse`, and do not change it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._read(text)
        if prices := self._prices():
            self._read(blank(text, prices, fill="_"))

    def _read(self, text: str) -> None:
        """Indexing spends much of its time here, so positions are worked out only on demand."""
        self._source = _Source(text)
        self._found: dict[str, list[tuple[Any, Any]]] = defaultdict(list)
        found = self._found
        # What stands within an image only describes it, and a heading in a list divides nothing.
        image_end = container_end = 0
        event: Any
        for event, place in _PARSER.events_with_range(self._source.text, merge_text=True):
            if "Text" in event or "End" in event:
                continue
            if "Start" not in event:
                if "Code" in event:
                    found["Code"].append((None, place))
                elif "InlineHtml" in event or "InlineMath" in event or "DisplayMath" in event:
                    found[_name(event)].append((None, place))
                continue
            tag = event["Start"]
            if tag == "Paragraph":
                continue
            if tag == "Item" or "BlockQuote" in tag or "FootnoteDefinition" in tag:
                if place["end"] > container_end:
                    container_end = place["end"]
            elif "Heading" in tag:
                if place["start"] >= container_end:
                    found["Heading"].append((tag["Heading"], place))
            elif "Link" in tag or "Image" in tag:
                (link,) = tag.values()
                if link["link_type"] == "Inline" and place["start"] >= image_end:
                    found["Link"].append((link["dest_url"], place))
                if "Image" in tag:
                    image_end = max(image_end, place["end"])
            elif "CodeBlock" in tag:
                found["CodeBlock"].append((tag["CodeBlock"], place))
            elif tag == "HtmlBlock":
                found["InlineHtml"].append((None, place))

    def _spans(self, *names: str) -> list[Span]:
        return sorted(self._source.span(place) for name in names for _, place in self._found[name])

    def _prices(self) -> list[Span]:
        """The signs of `$5 at [the shop](shop.md), or US$6`, which is no formula to its author."""
        signs = []
        for start, end in self._spans("InlineMath"):
            if self.text[end : end + 1].isdigit():
                signs += [(start, start + 1), (end - 1, end)]
        return signs

    @cached_property
    def fences(self) -> list[Span]:
        """From the start of the opening line to the closing marks, or as far as the code goes."""
        fenced = (place for kind, place in self._found["CodeBlock"] if kind != "Indented")
        spans = map(self._source.span, fenced)
        return [(_line_start(self.text, start), end) for start, end in spans]

    @cached_property
    def code(self) -> list[Span]:
        """All code: fenced, indented and inline."""
        return self._spans("CodeBlock", "Code")

    @cached_property
    def html(self) -> list[Span]:
        """Each block of HTML, and each tag or comment within a line."""
        return self._spans("InlineHtml")

    @property
    def addresses(self) -> list[str]:
        """Those of `links`, which is quicker where positions do not matter."""
        return [address for address, _ in self._found["Link"]]

    @cached_property
    def links(self) -> list[Reference]:
        """Inline links and images. A link by label is found as its definition."""
        span = self._source.span
        return [Reference(address, *span(place)) for address, place in self._found["Link"]]

    @cached_property
    def definitions(self) -> list[Reference]:
        if "]:" not in self.text:
            return []
        found = _PARSER.reference_definitions(self._source.text).values()
        return [Reference(each["dest"], *self._source.span(each["span"])) for each in found]

    @cached_property
    def headings(self) -> list[Heading]:
        """The headings that divide the text: not those in a quotation, list or comment."""
        if not self.comments:
            return self._headings
        return [each for each in self._headings if not covers(self.comments, each.start)]

    @cached_property
    def _headings(self) -> list[Heading]:
        text, found = self.text, []
        for data, place in self._found["Heading"]:
            start, end = self._source.span(place)
            title = _heading_text(text[start:end].strip())
            found.append(Heading(int(data["level"][1]), title, _line_start(text, start), end))
        return found

    @cached_property
    def literal(self) -> list[Span]:
        """Code and maths, in which nothing has a meaning to Markdown."""
        return self._spans("CodeBlock", "Code", "InlineMath", "DisplayMath")

    @cached_property
    def comments(self) -> list[Span]:
        """Obsidian's `%% comments %%`. One that starts a line may run to the end of the text."""
        found: list[Span] = []
        start = self.text.find("%%")
        while start >= 0:
            end = start + 2
            if not covers(self.literal, start) and not is_escaped(self.text, start):
                closing = self._comment_end(start)
                if _starts_line(self.text, start):
                    end = closing or len(self.text)
                    found.append((start, end))
                elif closing and not self._are_strangers(start, closing):
                    end = closing
                    found.append((start, end))
            start = self.text.find("%%", end)
        return found

    def _are_strangers(self, start: int, end: int) -> bool:
        """Whether a `%%` within a line and the next one have nothing to do with each other."""
        if not self.text[start - 1].isspace():
            return self.text.find("\n", start, end) >= 0  # As in `50%%`.
        after = bisect.bisect_left(self._headings, start, key=lambda heading: heading.start)
        return after < len(self._headings) and self._headings[after].start < end

    def _comment_end(self, start: int) -> int | None:
        at = self.text.find("%%", start + 2)
        while at >= 0:
            # A diagram within the comment has comments of its own.
            fence = covering(self.fences, at)
            if not fence or fence[1] == len(self.text):
                return at + 2
            at = self.text.find("%%", fence[1])
        return None


@functools.lru_cache(maxsize=4)
def parse(text: str) -> Markup:
    """The last few are kept, since a page's title, links and tags each ask for the same one."""
    return Markup(text)


def blocks(text: str) -> list[Block]:
    """The text's outermost blocks. Link definitions and blank lines lie between them."""
    source = _Source(text)
    open_blocks = [Block("", 0, len(text))]
    event: Any
    for event, place in _PARSER.events_with_range(source.text, merge_text=True):
        if event == "Rule":
            open_blocks[-1].children.append(Block("Rule", *source.span(place)))
        elif "Start" in event and _name(event["Start"]) not in _INLINE_TAGS:
            block = Block(_name(event["Start"]), *source.span(place))
            open_blocks[-1].children.append(block)
            open_blocks.append(block)
        elif "End" in event and _name(event["End"]) not in _INLINE_TAGS:
            open_blocks.pop()
    return open_blocks[0].children


def address_in(link: str) -> str | None:
    """The address of the inline link that is the whole of `link`."""
    found = Markup(link).links
    return found[0].address if found else None


def headings(text: str) -> Iterator[Heading]:
    """The headings that divide the text, in order."""
    return iter(parse(text).headings)


def fenced_spans(text: str) -> list[Span]:
    """The start and end of each fenced code block."""
    if "```" not in text and "~~~" not in text:
        return []
    return parse(text).fences


def mask_fences(text: str) -> str:
    """The text with fenced code blanked out. Offsets stay the same; line numbers do not."""
    return blank(text, fenced_spans(text))


def mask_code(text: str) -> str:
    """Like `mask_fences`, for all code."""
    return blank(text, parse(text).code)


def closing_line(text: str) -> str:
    """The line that ends the code fence or raw HTML which `text` leaves open, else `""`.

    `text` ends with a line end.
    """
    fences = fenced_spans(text)
    if fences and fences[-1][1] == len(text):
        opening = re.match(r"(.*?)(`{3,}|~{3,})", text[fences[-1][0] :])
        assert opening
        return re.sub(r"[^>\t]", " ", opening[1]) + opening[2] + "\n"
    if "<" not in text:
        return ""
    probe = text + "\nx"
    html = parse(probe).html
    raw = _RAW_HTML.search(probe, html[-1][0]) if html and html[-1][1] == len(probe) else None
    if not raw:
        return ""
    if raw[1]:
        return f"</{raw[1]}>\n"
    return _RAW_HTML_ENDS.get(raw[0], ">") + "\n"


def blank(text: str, spans: Iterable[Span], fill: str = " ") -> str:
    """The text with these spans, which are in order and apart, overwritten."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], fill * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])


def covers(spans: list[Span], at: int) -> bool:
    """Whether one of these spans, which are in order and apart, holds the offset."""
    return covering(spans, at) is not None


def is_escaped(text: str, at: int) -> bool:
    """Whether a backslash takes the meaning from the character at this offset."""
    first = at
    while first and text[first - 1] == "\\":
        first -= 1
    return (at - first) % 2 == 1


def covering(spans: list[Span], at: int) -> Span | None:
    """The one of these spans, which are in order and apart, that holds the offset."""
    after = bisect.bisect_left(spans, (at + 1, 0))
    if after and at < spans[after - 1][1]:
        return spans[after - 1]
    return None


def _heading_text(written: str) -> str:
    if "\n" in written:
        return " ".join(line.strip() for line in written.split("\n")[:-1])
    title = written.lstrip("#")
    bare = title.rstrip("#")
    return (bare if bare.endswith((" ", "\t")) else title).strip()


def _name(tag: Any) -> str:
    name: str = tag if isinstance(tag, str) else next(iter(tag))
    return name


def _starts_line(text: str, at: int) -> bool:
    while at and text[at - 1] in " \t":
        at -= 1
    return at == 0 or text[at - 1] == "\n"


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1
