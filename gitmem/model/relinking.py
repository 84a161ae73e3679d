"""Rewriting a page's links so that they lead where they did, after files have moved."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from gitmem.model.links import Link, Resolver, is_beside, links_of
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import ancestors, fold, folder_of, is_page, join, name_of, nfc, slug_of

_NEEDS_ESCAPE = re.compile(r"""[ ()<>%#?:|"'`\\]|&(?=\w+;)|\$(?=.*\$)""")


@dataclass(frozen=True)
class Move:
    """Files going to new paths, and how links are resolved on either side of that."""

    files: Mapping[str, str]
    """Old path to new."""
    before: Resolver
    after: Resolver
    folders: Mapping[str, str] = field(default_factory=dict)
    """Old path to new, for the folders that go whole."""


def changed(
    resolver: Resolver, moves: Mapping[str, str], added: Iterable[str], removed: Collection[str]
) -> Resolver:
    """`resolver`, once these files have moved, come and gone. A moved page keeps its aliases."""
    arrived = Resolver.of({*moves.values(), *added})

    def find(key: str) -> list[str]:
        staying = [path for path in resolver.find(key) if path not in removed or path in moves]
        if key.startswith("alias="):
            return [moves.get(path, path) for path in staying]
        return sorted({path for path in staying if path not in moves} | {*arrived.find(key)})

    return Resolver(find)


def moved_folders(moves: Mapping[str, str], remaining: Iterable[str]) -> dict[str, str]:
    """The folders that are left empty, and whose files all went to one other folder.

    `remaining` are the files that there are after the moves.
    """
    destinations: dict[str, set[str]] = {}
    for old, new in moves.items():
        for folder in ancestors(old):
            inner = old[len(folder) :]
            # A file that was renamed on the way says nothing of its folder.
            if new.endswith(inner):
                destinations.setdefault(folder, set()).add(new.removesuffix(inner))
    if not destinations:
        return {}
    occupied = {folder for path in remaining for folder in ancestors(path)}
    return {
        folder: min(places)
        for folder, places in destinations.items()
        if len(places) == 1 and folder not in occupied
    }


def relinked(
    page: Page, move: Move, *, to: str | None = None, leave: Collection[tuple[str, str]] = ()
) -> bytes | None:
    """The page with its links leading where they did before the move; `None` if they all still do.

    `page.path` is its path before the move, and `to` is where the text goes, if not where the move
    takes the page. Each link keeps its style, heading and label. `leave` holds the kind and target
    of links that are to stay as they are.
    """
    source = to or move.files.get(page.path, page.path)
    content = page.text.content
    pieces, done = [], 0
    for written in links_of(page):
        link = move.before.as_meant(page.path, written)
        if not link.end or link.start < done or written[:2] in leave:
            continue
        if target := _Mender(move, page.path, source, link).target():
            pieces += [content[done : link.start], _as_written(target, link, page)]
            done = link.end
    return page.text.encode("".join([*pieces, content[done:]])) if pieces else None


def copied(page: Page, to: str, resolver: Resolver) -> Page:
    """The page with its links written as a page at `to` must write them, which quotes it."""
    mended = relinked(page, Move({}, resolver, resolver), to=to)
    return parse_page(page.path, mended) if mended else page


def has_stale_links(page: Page, move: Move) -> bool:
    """Whether the move changes where one of the page's links leads."""
    source = move.files.get(page.path, page.path)
    links = (move.before.as_meant(page.path, link) for link in links_of(page))
    return any(_Mender(move, page.path, source, link).target() for link in links)


@dataclass(frozen=True)
class _Mender:
    """For one link, in a page that was at `was` and is now at `source`."""

    move: Move
    was: str
    source: str
    link: Link

    def target(self) -> str | None:
        """What the link must now say; `None` if it can stay."""
        old = None if self._leaves_the_base() else self.move.before.resolve(self.was, self.link)
        if old is None:
            return self._to_the_same_place()
        new = self.move.files.get(old, old)
        if new not in self.move.after.find(f"path={fold(slug_of(new))}"):
            return None  # It is deleted.
        if self._leads_as_well(self.link._replace(label=""), old, new):
            return None
        for style in self._styles(old, new):
            link = Link(self.link.kind, style)
            if self.move.after.resolve(self.source, link) == new == self._by_file(link):
                return style
        return "/" + new

    def _leads_as_well(self, link: Link, old: str, new: str) -> bool:
        """For gitmem, and for Obsidian and GitHub where it was right for them."""
        if self.move.after.resolve(self.source, link) != new:
            return False
        if self.move.before.by_file(self.was, link) == old and self._by_file(link) != new:
            return False
        if link.kind != "markdown":
            return True
        if is_beside(self.was, link, old) and not is_beside(self.source, link, new):
            return False
        return _on_github(self.source, link, new) or not _on_github(self.was, link, old)

    def _by_file(self, link: Link) -> str | None:
        return self.move.after.by_file(self.source, link)

    def _styles(self, old: str, new: str) -> list[str]:
        """Ways to write the new path, the closest to how the old one was written first."""
        kind, target = self.link.kind, self.link.target
        whole, ending = self._whole(old, new)
        relative = self._relative(whole) + ending
        whole += ending
        from_root = fold(slug_of(target)) == fold(slug_of(old))
        if target.startswith("/"):
            return ["/" + whole]
        if kind == "markdown":
            is_rooted = from_root and folder_of(self.was)
            return [whole, relative] if is_rooted else [relative]
        if target.startswith(("./", "../")):
            return [relative if relative.startswith(("./", "../")) else "./" + relative]
        has_namesake = len(self.move.after.find(f"name={fold(slug_of(name_of(new)))}")) > 1
        if "/" in target or has_namesake or (from_root and kind != "wiki"):
            return [whole]
        return [name_of(whole), whole]

    def _whole(self, old: str, new: str) -> tuple[str, str]:
        """The new path with or without its suffix, or its folder and that folder's final slash."""
        target = self.link.target
        if is_page(target):
            return new, ""
        names_the_file = fold(name_of(target)) == fold(slug_of(name_of(old)))
        if self.link.kind != "markdown" or names_the_file:
            return slug_of(new), ""
        # It names a folder, and so that folder's README.
        if name_of(old) == name_of(new) and folder_of(new):
            return folder_of(new), "/" if target.endswith("/") else ""
        return new, ""

    def _to_the_same_place(self) -> str | None:
        """For a link to a folder, to a file that git does not track, or to nothing yet."""
        link = self.link
        if link.kind != "markdown" and not link.target.startswith(("./", "../")):
            return None
        place = _place(self.was, link.target)
        new = self._moved(place)
        if _place(self.source, link.target) == new:
            return None
        ending = "/" if link.target.endswith("/") else ""
        if link.target.startswith("/"):
            return f"/{new}{ending}" if place in self.move.folders else None
        # A bare name may as well be meant from the root, or be a page that is yet to be written.
        is_real = link.target.startswith(".") or ending or place in self.move.folders
        # A link that led nowhere must not start to lead to a stranger.
        if is_real or self.move.after.resolve(self.source, link):
            relative = self._relative(new) + ending
            return relative if link.kind == "markdown" or relative[0] == "." else "./" + relative
        return None

    def _moved(self, place: str) -> str:
        """A page that is yet to be written goes with its folder. An untracked file stays behind."""
        is_a_page = is_page(place) or self.link.kind != "markdown"
        for folder in (place, *(reversed(ancestors(place)) if is_a_page else ())):
            if folder in self.move.folders:
                return self.move.folders[folder] + place[len(folder) :]
        return place

    def _leaves_the_base(self) -> bool:
        return self.link.kind == "markdown" and _place(self.was, self.link.target)[:3] == "../"

    def _relative(self, path: str) -> str:
        if path.startswith("../"):
            return "../" * self.source.count("/") + path
        relative = posixpath.relpath("/" + path, "/" + folder_of(self.source))
        if self.link.target.startswith("./") and not relative.startswith(("../", "./")):
            return "./" + relative
        return relative


def _place(source: str, target: str) -> str:
    """The path that a browser takes a target for."""
    start = "" if target.startswith("/") else folder_of(source)
    return posixpath.normpath(join(start, target.lstrip("/")))


def _on_github(source: str, link: Link, path: str) -> bool:
    place = nfc(_place(source, link.target))
    return place in (nfc(path), nfc(slug_of(path)), nfc(folder_of(path)) or ".")


def _as_written(target: str, link: Link, page: Page) -> str:
    """The target escaped for the place where it stands."""
    content = page.text.content
    preceding = content[link.start - 1]
    if link.kind == "markdown":
        if preceding == "<" and not re.search(r"[<>%#?:|`\\$]|&\w+;", target):
            return target
        return _NEEDS_ESCAPE.sub(_escape, target)
    in_brackets = content[max(link.start - 20, 0) : link.start].rstrip().endswith("[[")
    in_wikilink = link.kind == "wiki" or in_brackets
    if in_wikilink:
        target = re.sub(r"[#\[\]|]", _escape, target)
    if link.start >= len(content) - len(page.body):
        return target
    quote = _quote_around(content, link.start) if in_wikilink else preceding
    if quote == "'":
        return target.replace("'", "''")
    if quote != '"' and (in_wikilink or re.fullmatch(r"[\w./][\w ./()+-]*", target)):
        return target
    escaped = target.replace("\\", "\\\\").replace('"', '\\"')
    return escaped if quote == '"' else f'"{escaped}"'


def _quote_around(content: str, at: int) -> str:
    """The quotation mark that opens the value in which a wikilink stands, else `""`."""
    opening = content.rfind("[[", 0, at)
    if content[opening - 1] in "\"'":
        return content[opening - 1]
    line = content[content.rfind("\n", 0, opening) + 1 : opening]
    quoted = re.search(r"""[:=-] +(["'])""", line)
    return quoted[1] if quoted else ""


def _escape(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"
