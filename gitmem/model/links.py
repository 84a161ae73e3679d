"""Links between files: finding them, and resolving them as Obsidian and GitHub do."""

from __future__ import annotations

import functools
import html
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple
from urllib.parse import unquote

from gitmem.model import layout, markdown
from gitmem.model.layout import root_of
from gitmem.model.markdown import Markup, Reference, Span, covers, is_escaped
from gitmem.model.page import Page
from gitmem.model.paths import fold, folder_of, is_under, join, name_of, nfc, slug_of, slugify
from gitmem.model.yaml_read import YamlError, load_mapping, load_nodes
from gitmem.model.yaml_write import split_blocks

Kind = Literal["wiki", "markdown", "related", "supersedes"]
LABEL = "label"
"""Stands for a kind in the index's keys, where a wikilink's label may be its target."""
Find = Callable[[str], Sequence[str]]
"""Gives the paths that have one of `keys_of`."""

# The target, perhaps a heading, and perhaps a label with a heading of its own.
_WIKI_FORM = (
    r"\[\[ *+([^\[\]|#{0}]{{1,1000}}+)(?:#[^\[\]|{0}]{{0,1000}}+)?"
    r"(?:\| *+([^\[\]|#{0}]{{0,1000}}+)[^\[\]{0}]{{0,1000}}+)?\]\]"
)
_WIKI = re.compile(_WIKI_FORM.format(r"\n"))
_WRAPPED_WIKI = re.compile(_WIKI_FORM.format(""))
# A wikilink has no way to hold these characters, which a file name may.
_WIKI_ESCAPE = re.compile(r"%(?:23|5B|5D|7C)")
# These only place an address that the parser has already read.
_ADDRESS = r"[ \t]*+(?:\n[ \t>]*+)?(?:<((?>\\.|[^<>\\\n])*+)>|([^ \t\n]++))"
_DEFINED = re.compile(rf"\[(?>\\.|[^\]\\])*+\]:{_ADDRESS}", re.DOTALL)
_ENCLOSED = re.compile(rf"\]\({_ADDRESS}")
_MOST_PLACES_TRIED = 20
_PATH_PART = re.compile(r"(?:&#\w+;|\\[^#?]|[^#?\\])*")
_INERT_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE
)
_HTML_ADDRESS = re.compile(
    r"""<(?:a|img|source|video|audio|embed|iframe)\b(?:"[^"<]*+"|'[^'<]*+'|[^<>"'])*?"""
    r"""\s(?:href|src)\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)'|([^\s"'<>]++))""",
    re.IGNORECASE,
)
_EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_FOLDER_PAGES = ("readme", "index")


class Link(NamedTuple):
    """A reference to another file, with its heading left off. HTML's count as `markdown`."""

    kind: Kind
    target: str
    start: int = 0
    end: int = 0
    """Where the target is written in the page's content. Both are 0 if it cannot be located."""
    label: str = ""
    """What follows the bar in a wikilink. Dendron writes the target there."""
    label_start: int = 0
    label_end: int = 0

    def reversed(self) -> Link:
        """The link as Dendron reads it."""
        return Link(self.kind, self.label, self.label_start, self.label_end)


def links_of(page: Page) -> list[Link]:
    """The page's links outside code, maths and HTML comments, in order. None is to another site."""
    found = _all_but_inline(page)
    if "](" in page.body:
        found += _inline_links(markdown.parse(page.body), _body_start(page))
    return sorted(found, key=lambda link: link.start)


def distinct(page: Page) -> list[Link]:
    """Each of `links_of` once, with no position, and with a label only if that may be a target."""
    found = []
    for link in _all_but_inline(page):
        label = "" if link.label == name_of(link.target) else link.label
        found.append(Link(link.kind, link.target, label=label))
    if "](" in page.body:
        targets = dict.fromkeys(map(_local_path, markdown.parse(page.body).addresses))
        found += [Link("markdown", target) for target in targets if target]
    return list(dict.fromkeys(found))


def _all_but_inline(page: Page) -> list[Link]:
    found = list(_frontmatter_links(page))
    body, offset = page.body, _body_start(page)
    if "]:" in body:
        found += _defined_links(markdown.parse(body), offset)
    if "<" in body:
        found += _html_links(markdown.parse(body), offset)
    if "[[" in body:
        found += _body_wikilinks(markdown.parse(body), offset)
    # Dendron gives each of its notes these two keys.
    if "desc" in page.meta and "id" in page.meta:
        return [link.reversed() if link.label else link for link in found]
    return found


def _body_start(page: Page) -> int:
    return len(page.text.content) - len(page.body)


def _inline_links(markup: Markup, offset: int) -> Iterator[Link]:
    for reference in markup.links:
        if target := _local_path(reference.address):
            yield _placed(target, markup.text, _inline_address(markup.text, reference), offset)


def _inline_address(text: str, link: Reference) -> Span | None:
    """Where the address of `[text](address "title")` is written."""
    if text.endswith(f"]({link.address})", link.start, link.end):
        return link.end - 1 - len(link.address), link.end - 1
    # Both its text and its title may hold something that looks like an address.
    at = link.end
    for _ in range(_MOST_PLACES_TRIED):
        at = text.rfind("](", link.start, at)
        if at < 0:
            break
        match = _ENCLOSED.match(text, at, link.end - 1)
        if not match:
            continue
        written = f"<{match[1]}>" if match[2] is None else match[2]
        if markdown.address_in(f"[]({written})") == link.address:
            return match.span(match.lastindex or 0)
    return None


def _defined_links(markup: Markup, offset: int) -> Iterator[Link]:
    for reference in markup.definitions:
        if target := _local_path(reference.address):
            match = _DEFINED.match(markup.text, reference.start, reference.end)
            span = match.span(match.lastindex or 0) if match else None
            yield _placed(target, markup.text, span, offset)


def _html_links(markup: Markup, offset: int) -> Iterator[Link]:
    tags = [tag for span in markup.html for tag in _HTML_ADDRESS.finditer(markup.text, *span)]
    inert = _inert_html(markup) if tags else []
    for tag in tags:
        group = tag.lastindex or 0
        target = _local_path(html.unescape(tag[group]))
        if target and not covers(inert, tag.start()):
            yield _placed(target, markup.text, tag.span(group), offset)


def _inert_html(markup: Markup) -> list[Span]:
    """Comments, scripts and the like, whose text a reader is not shown."""
    found = (_INERT_HTML.finditer(markup.text, start, end) for start, end in markup.html)
    return [match.span() for matches in found for match in matches]


@functools.lru_cache(maxsize=4096)
def _local_path(address: str) -> str:
    if _EXTERNAL.match(address):
        return ""
    return unquote(address.partition("#")[0].partition("?")[0])


def _placed(target: str, text: str, address: Span | None, offset: int) -> Link:
    path = _PATH_PART.match(text, *address) if address else None
    if not path:
        return Link("markdown", target)
    return Link("markdown", target, offset + path.start(), offset + path.end())


def _body_wikilinks(markup: Markup, offset: int) -> Iterator[Link]:
    text, inert = markup.text, _inert_html(markup)
    inline = {reference.start for reference in markup.links}
    for match in _WIKI.finditer(text):
        start = match.start()
        if covers(markup.literal, start) or covers(inert, start) or is_escaped(text, start):
            continue
        # `[[1]](url)` is an ordinary link whose text is in brackets.
        if text.startswith("(", match.end()) and (start in inline or start - 1 in inline):
            continue
        yield from _wikilink(match, offset, str)


def _wikilink(match: re.Match[str], offset: int, read: Callable[[str], str]) -> Iterator[Link]:
    """`read` gives what a piece of the link stands for, where it is written."""
    # In a table the bar before a label is escaped.
    written = match[1].rstrip(" \\\n")
    if not written:
        return
    start = offset + match.start(1)
    link = Link("wiki", _unescaped(read(written)), start, start + len(written))
    label = (match[2] or "").rstrip()
    if label:
        start = offset + match.start(2)
        link = link._replace(
            label=_unescaped(read(label)), label_start=start, label_end=start + len(label)
        )
    yield link


def _unescaped(target: str) -> str:
    return _WIKI_ESCAPE.sub(lambda match: unquote(match[0]), target) if "%" in target else target


def _frontmatter_links(page: Page) -> Iterator[Link]:
    data, offset = page.parts.data, len(page.parts.opening)
    if "[[" not in data and "related" not in page.meta and "supersedes" not in page.meta:
        return
    for key, start, text in _keys_as_written(page):
        if key in ("related", "supersedes"):
            kind: Kind = "related" if key == "related" else "supersedes"
            yield from _listed_links(kind, page.values(key), text, offset + start)
        else:
            for match in _WRAPPED_WIKI.finditer(text):
                yield from _wikilink(match, offset + start, _yaml_text)


def _keys_as_written(page: Page) -> Iterator[tuple[str, int, str]]:
    """Each key in lower case, where it starts in the frontmatter, and its text with its value."""
    data = page.parts.data
    if data.lstrip().startswith("{") and not page.error:
        for key, value in load_nodes(data).value:
            start = key.start_mark.index
            yield key.value.lower(), start, data[start : value.end_mark.index]
        return
    start = 0
    for block in split_blocks(data):
        yield (block.key or block.text.partition("=")[0]).strip().lower(), start, block.text
        start += len(block.text)


def _yaml_text(written: str) -> str:
    """A piece of a YAML value, without the line breaks and escapes that writing it added."""
    if "\\" in written:
        try:
            return str(load_mapping(f'text: "{written}"')["text"])
        except YamlError:
            pass
    return re.sub(r" *\n\s*", " ", written).replace("''", "'").strip()


def _listed_links(kind: Kind, values: list[str], text: str, offset: int) -> Iterator[Link]:
    done = len(kind)
    for value in values:
        if not (target := target_of(value)) or "://" in target:
            continue
        if span := _find_in_yaml(target, text, done):
            done = span[1]
            yield Link(kind, target, offset + span[0], offset + done)
        else:
            yield Link(kind, target)


def _find_in_yaml(target: str, text: str, start: int) -> Span | None:
    if (at := text.find(target, start)) >= 0:
        return at, at + len(target)
    forms = {" ": r"\s+", "'": "''?", '"': r'\\?"', "\\": r"\\\\?"}
    forms |= {sign: rf"(?:\{sign}|%{ord(sign):X})" for sign in "#[]|"}
    pattern = "".join(forms.get(sign) or re.escape(sign) for sign in target[:1000])
    found = re.compile(pattern).search(text, start)
    return found.span() if found else None


def target_of(value: str) -> str:
    """What a value of `related` or `supersedes` points to, be it a path or a wikilink."""
    match = _WIKI.fullmatch(value)
    return _unescaped(match[1] if match else value).strip()


def names_of(page: Page) -> list[str]:
    """What a page may be called in a link, besides its path."""
    names = (page.value("id"), *page.values("aliases"), page.title, *_permalinks(page))
    return [name for name in names if name]


def _permalinks(page: Page) -> list[str]:
    """basic-memory may begin one with the name of its own project, which a link leaves out."""
    permalink = page.value("permalink").strip("/")
    first, _, rest = permalink.partition("/")
    if rest and first not in map(slugify, folder_of(page.path).split("/")):
        return [permalink, rest]
    return [permalink]


def keys_of(path: str, names: Iterable[str] = ()) -> list[str]:
    """The keys under which a `Resolver` looks for this file."""
    slug = fold(slug_of(path))
    keys = [f"path={slug}", f"name={name_of(slug)}", *(f"alias={fold(name)}" for name in names)]
    if name_of(slug) in _FOLDER_PAGES:
        keys.append(f"folder={folder_of(slug)}")
    return keys


def plain_target(source: str, link: Link) -> str:
    """The target folded, with no suffix, and from the root (`/a/b`) if it starts with a dot."""
    target = link.target.removeprefix("memory://")
    if target.startswith(("./", "../")) or target in (".", ".."):
        target = f"/{folder_of(source)}/{target}"
    return _plain(target)


@functools.lru_cache(maxsize=4096)
def _plain(target: str) -> str:
    if target.startswith("/"):
        target = posixpath.normpath("/" + target.lstrip("/"))
    return fold(slug_of(target.rstrip("/") or "/"))


class Resolver:
    """Finds the file that a link means."""

    def __init__(self, find: Find) -> None:
        self.find = find

    @classmethod
    def of(cls, paths: Iterable[str], names: Mapping[str, Iterable[str]] | None = None) -> Resolver:
        """A resolver over these files. `names` holds `names_of` each page, where they are known."""
        table: dict[str, list[str]] = {}
        for path in paths:
            for key in keys_of(path, (names or {}).get(path, ())):
                table.setdefault(key, []).append(path)
        return cls(lambda key: table.get(key, ()))

    @classmethod
    def of_later(cls, paths: Callable[[], Iterable[str]]) -> Resolver:
        """Like `of`, but the files are listed only once there is a link to resolve."""
        resolver = functools.cache(lambda: cls.of(paths()))
        return cls(lambda key: resolver().find(key))

    def resolve(self, source: str, link: Link) -> str | None:
        """The path that `link` in the page `source` leads to, if there is one."""
        link = self.as_meant(source, link)
        found = self.by_file(source, link)
        if found is None:
            if link.kind == "markdown" or link.target.startswith(("/", "./", "../")):
                return None
            return self._nearest(
                source, link.kind, self.find(f"alias={plain_target(source, link)}")
            )
        if _is_spelt(found, link) or (link.kind == "markdown" and is_beside(source, link, found)):
            return found
        # A file whose name differs in case must not take the link from one whose name does not.
        return self._by_spelling(source, link) or found

    def as_meant(self, source: str, link: Link) -> Link:
        """`[[label|target]]` if only its second half is a file's name, letter for letter."""
        is_dendrons = link.label and not self.by_file(source, link)
        if is_dendrons and self._by_spelling(source, link.reversed()):
            return link.reversed()
        return link

    def by_file(self, source: str, link: Link) -> str | None:
        """As Obsidian resolves it: by path or file name in any letter case, and never by title."""
        target = plain_target(source, link)
        for place in _places(source, link.kind, target):
            found = self.find(f"path={place}")
            if not found and link.kind == "markdown":
                found = self.find(f"folder={place}")
            if found:
                written = name_of(link.target)
                return min(
                    found,
                    key=lambda path: (
                        not _is_spelt(path, link),
                        not name_of(path).startswith(written),
                        path,
                    ),
                )
        if target.startswith("/"):
            return None
        named = self.find(f"name={name_of(target)}")
        found = [path for path in named if fold(slug_of(path)).endswith("/" + target)]
        return self._nearest(source, link.kind, found)

    def _by_spelling(self, source: str, link: Link) -> str | None:
        exact = Resolver(lambda key: [path for path in self.find(key) if _is_spelt(path, link)])
        return exact.by_file(source, link)

    def _nearest(self, source: str, kind: Kind, found: Sequence[str]) -> str | None:
        if kind == "supersedes":
            # A guess here would hide a page, so the name has to be unambiguous.
            found = [path for path in found if path != source]
            return found[0] if len(set(found)) == 1 else None
        root, folder = root_of(source), folder_of(source)
        if root.startswith(layout.MOUNT_PREFIX):
            found = [path for path in found if root_of(path) == root]

        def distance(path: str) -> tuple[bool, bool, int, str]:
            return root_of(path) != root, not is_under(path, folder), path.count("/"), path

        return min(found, key=distance, default=None)


def _places(source: str, kind: Kind, target: str) -> Iterable[str]:
    """The exact paths that a target may mean, likeliest first."""
    root = fold(root_of(source))
    places = [join(root, target.lstrip("/")), target.lstrip("/")]
    if not target.startswith("/"):
        beside = posixpath.normpath(join(fold(folder_of(source)), target))
        places = [beside, *places] if kind == "markdown" else [*places, beside]
    return dict.fromkeys(places)


def is_beside(source: str, link: Link, path: str) -> bool:
    """Whether the link leads from its page's folder to `path`, or to the folder that holds it."""
    beside = posixpath.normpath(join(folder_of(source), link.target))
    return fold(slug_of(beside)) in (fold(slug_of(path)), fold(folder_of(path)) or ".")


def _is_spelt(path: str, link: Link) -> bool:
    """Whether the path ends as the link does, in the same letter case."""
    written = slug_of(link.target).rpartition("./")[2]
    return nfc("/" + slug_of(path)).endswith(nfc(written))
