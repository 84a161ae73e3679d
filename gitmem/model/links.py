"""Links between pages: finding them, resolving them as Obsidian and GitHub do, and moving them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple
from urllib.parse import unquote

from gitmem.model import layout
from gitmem.model.layout import root_of
from gitmem.model.markdown import mask_code, mask_fences
from gitmem.model.page import Page
from gitmem.model.paths import fold, folder_of, is_page, is_under, join, name_of, slug_of
from gitmem.model.yaml_write import split_blocks

Kind = Literal["wiki", "markdown", "related", "supersedes"]

_WIKI = re.compile(r"\[\[ *([^\[\]|#\n]{1,1000}+)(?:[|#][^\[\]\n]{0,1000}+)?\]\]")
_DESTINATION = r"(?:<([^<>\n]{1,1000}+)>|((?:[^\s()<>]|\([^\s()]{0,200}+\)){1,1000}+))"
_INLINE = re.compile(rf"\]\( *+{_DESTINATION}(?: +[\"'][^\n)]{{0,500}}+)? *+\)")
_DEFINITION = re.compile(rf"\n {{0,3}}\[[^\]\n^][^\]\n]{{0,200}}+\]: *+{_DESTINATION}(?= *[\n\"'])")
_EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_FOLDER_PAGES = ("readme", "index")
# A wikilink has no way to hold these characters, which a file name may.
_WIKI_ESCAPE = re.compile(r"%(?:23|5B|5D|7C)")
_NEEDS_ESCAPE = re.compile(r"[ ()<>%#?:|\"']")


class Link(NamedTuple):
    """A reference to another file, with its heading and alias left off."""

    kind: Kind
    target: str
    start: int = 0
    end: int = 0
    """Where the target is written in the page's content. Both are 0 if it cannot be located."""


def links_of(page: Page) -> list[Link]:
    """The page's links outside code, in order. Those to other sites are left out."""
    offset = len(page.text.content) - len(page.body)
    found = list(_frontmatter_links(page))
    if "](" in page.body or "[[" in page.body or "]:" in page.body:
        prose = _prose(page.body)
        found += _wikilinks("wiki", prose, offset)
        found += _markdown_links(_INLINE, prose, offset)
        if "]:" in prose:
            found += _markdown_links(_DEFINITION, f"\n{prose}\n", offset - 1)
    return sorted(found, key=lambda link: link.start)


def _prose(body: str) -> str:
    """The body with code blanked out wherever a link might stand."""
    lines = mask_fences(body).split("\n")
    # Inline code ends with its line, and most lines have no link.
    return "\n".join([mask_code(line) if "]" in line and "`" in line else line for line in lines])


def _wikilinks(kind: Kind, text: str, offset: int) -> Iterator[Link]:
    for match in _WIKI.finditer(text):
        # In a table the bar before an alias is escaped.
        if target := match[1].rstrip(" \\"):
            start = offset + match.start(1)
            yield Link(kind, _unescaped(target), start, start + len(target))


def _unescaped(target: str) -> str:
    return _WIKI_ESCAPE.sub(lambda match: unquote(match[0]), target) if "%" in target else target


def _markdown_links(pattern: re.Pattern[str], text: str, offset: int) -> Iterator[Link]:
    for match in pattern.finditer(text):
        group = 1 if match[1] else 2
        written = match[group].partition("#")[0].partition("?")[0]
        if written and not _EXTERNAL.match(written):
            start = offset + match.start(group)
            yield Link("markdown", unquote(written), start, start + len(written))


def _frontmatter_links(page: Page) -> Iterator[Link]:
    data, offset = page.parts.data, len(page.parts.opening)
    if "[[" not in data and "related" not in page.meta and "supersedes" not in page.meta:
        return
    for block in split_blocks(data):
        key = (block.key or block.text.partition("=")[0]).strip().lower()
        if key in ("related", "supersedes"):
            kind: Kind = "related" if key == "related" else "supersedes"
            yield from _listed_links(kind, page.values(key), block.text, offset)
        else:
            yield from _wikilinks("wiki", block.text, offset)
        offset += len(block.text)


def _listed_links(kind: Kind, values: list[str], text: str, offset: int) -> Iterator[Link]:
    done = len(kind)
    for value in values:
        if not (target := target_of(value)) or "://" in target:
            continue
        start = text.find(target, done)
        done = max(done, start + len(target))
        yield Link(kind, target, *((offset + start, offset + done) if start >= 0 else (0, 0)))


def target_of(value: str) -> str:
    """What a value of `related` or `supersedes` points to, be it a path or a wikilink."""
    match = _WIKI.fullmatch(value)
    return _unescaped(match[1] if match else value).strip()


def names_of(page: Page) -> list[str]:
    """What a page may be called in a link, besides its path."""
    return [name for name in (page.value("id"), *page.values("aliases"), page.title) if name]


def keys_of(path: str, names: Iterable[str] = ()) -> list[str]:
    """The keys under which a `Resolver` looks for this file."""
    slug = fold(slug_of(path))
    keys = [f"path={slug}", f"name={name_of(slug)}", *(f"alias={fold(name)}" for name in names)]
    if name_of(slug) in _FOLDER_PAGES:
        keys.append(f"folder={folder_of(slug)}")
    return keys


def plain_target(source: str, link: Link) -> str:
    """The target folded, with no suffix, and from the root (`/a/b`) if it starts with a dot."""
    target = link.target
    if target.startswith(("./", "../")) or target in (".", ".."):
        target = f"/{folder_of(source)}/{target}"
    if target.startswith("/"):
        target = posixpath.normpath("/" + target.lstrip("/"))
    return fold(slug_of(target.rstrip("/") or "/"))


class Resolver:
    """Finds the file that a link means. `find` gives the paths that have one of `keys_of`."""

    def __init__(self, find: Callable[[str], Sequence[str]]) -> None:
        self._find = find

    @classmethod
    def of(cls, paths: Iterable[str], names: Mapping[str, Iterable[str]] | None = None) -> Resolver:
        """A resolver over these files. `names` holds `names_of` each page, where they are known."""
        table: dict[str, list[str]] = {}
        for path in paths:
            for key in keys_of(path, (names or {}).get(path, ())):
                table.setdefault(key, []).append(path)
        return cls(lambda key: table.get(key, ()))

    def resolve(self, source: str, link: Link) -> str | None:
        """The path that `link` in the page `source` leads to, if there is one."""
        target = plain_target(source, link)
        for place in _places(source, link.kind, target):
            found = self._find(f"path={place}")
            if not found and link.kind == "markdown":
                found = self._find(f"folder={place}")
            if found:
                written = name_of(link.target)
                return min(found, key=lambda path: (not name_of(path).startswith(written), path))
        return None if target.startswith("/") else self._by_name(source, link.kind, target)

    def _by_name(self, source: str, kind: Kind, target: str) -> str | None:
        named = self._find(f"name={name_of(target)}")
        found = [path for path in named if fold(slug_of(path)).endswith("/" + target)]
        if not found and kind != "markdown":
            found = list(self._find(f"alias={target}"))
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


def retarget(
    page: Page, moves: Mapping[str, str], before: Resolver, after: Resolver
) -> bytes | None:
    """The page with its links leading where they did before `moves`; `None` if they all still do.

    `page.path` is its path before the moves. Each link keeps its style, heading and alias.
    """
    source = moves.get(page.path, page.path)
    content = page.text.content
    pieces, done = [], 0
    for link in links_of(page):
        old = before.resolve(page.path, link)
        if old is None or not link.end or link.start < done:
            continue
        new = moves.get(old, old)
        # Obsidian would still find the page by its name, where GitHub would not.
        was_relative = link.kind == "markdown" and _is_relative(page.path, link, old)
        if after.resolve(source, link) != new or (
            was_relative and not _is_relative(source, link, new)
        ):
            target = _new_target(link, page.path, old, source, new, after)
            pieces += [content[done : link.start], _as_written(target, link, page)]
            done = link.end
    return page.text.encode("".join([*pieces, content[done:]])) if pieces else None


def _is_relative(source: str, link: Link, path: str) -> bool:
    beside = posixpath.normpath(join(folder_of(source), link.target))
    return fold(slug_of(beside)) in (fold(slug_of(path)), fold(folder_of(path)))


def _new_target(link: Link, was: str, old: str, source: str, new: str, after: Resolver) -> str:
    whole = new if is_page(link.target) else slug_of(new)
    relative = posixpath.relpath("/" + whole, "/" + folder_of(source))
    from_root = fold(slug_of(link.target)) == fold(slug_of(old))
    if link.target.startswith("/"):
        styles = ["/" + whole]
    elif link.target.startswith("./") or (link.kind != "markdown" and link.target[:3] == "../"):
        styles = [relative if relative.startswith("../") else "./" + relative]
    elif link.kind == "markdown":
        styles = [whole, relative] if from_root and folder_of(was) else [relative]
    elif "/" in link.target or (from_root and link.kind != "wiki"):
        styles = [whole]
    else:
        styles = [name_of(whole), whole]
    right = (style for style in styles if after.resolve(source, Link(link.kind, style)) == new)
    return next(right, "/" + whole)


def _as_written(target: str, link: Link, page: Page) -> str:
    """The target escaped for the place where it stands."""
    preceding = page.text.content[link.start - 1]
    if link.kind == "markdown":
        if preceding == "<" and not re.search(r"[<>%#?]", target):
            return target
        return _NEEDS_ESCAPE.sub(_escape, target)
    in_wikilink = page.text.content[max(link.start - 20, 0) : link.start].rstrip().endswith("[[")
    target = re.sub(r"[#\[\]|]", _escape, target) if in_wikilink else target
    if link.start >= len(page.text.content) - len(page.body):
        return target
    quote = page.text.content[link.start - 3] if in_wikilink else preceding
    if quote == "'":
        return target.replace("'", "''")
    if quote != '"' and (in_wikilink or re.fullmatch(r"[\w./][\w ./()+-]*", target)):
        return target
    escaped = target.replace("\\", "\\\\").replace('"', '\\"')
    return escaped if quote == '"' else f'"{escaped}"'


def _escape(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"
