"""The lines of ignore and attribute files."""

from __future__ import annotations

import codecs
import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from gitmem.git.wildmatch import NEVER, translate

Setting = tuple[bytes, bytes | bool | None]
"""An attribute, and its value: set, unset, a text, or made unspecified again."""

_UP_TO_TRAILING_SPACES = re.compile(rb"(?> *+(?:\\.|[^ ]))*+", re.DOTALL)
_QUOTED = re.compile(rb'"((?>\\(?:[abfnrtv"\\]|[0-3][0-7]{2})|[^"\\])*+)"')
_MACRO = b"[attr]"


@dataclass(frozen=True)
class Pattern:
    regex: bytes
    folders_only: bool

    # The files are read afresh at every scan, and seldom have changed.
    @staticmethod
    @functools.lru_cache(maxsize=1024)
    def parse(text: bytes) -> Pattern:
        body = text.removesuffix(b"/")
        if b"/" in body:
            return Pattern(translate(body.removeprefix(b"/")), body != text)
        return Pattern(b"(?>.*/)?+" + translate(body), body != text)


class IgnoreFile:
    """One ignore file. Paths are relative to its folder."""

    def __init__(self, data: bytes, flags: int) -> None:
        lines = [_trim(line) for line in _lines(data) if not line.startswith(b"#")]
        # The last line that matches decides, and an alternation takes the first.
        lines = [line for line in reversed(lines) if line]
        self._excludes = [not line.startswith(b"!") for line in lines]
        patterns = [Pattern.parse(line.removeprefix(b"!")) for line in lines]
        self._folders = _any_of((each.regex for each in patterns), flags)
        self._files = _any_of((NEVER if p.folders_only else p.regex for p in patterns), flags)

    def verdict(self, path: bytes, is_dir: bool) -> bool | None:
        """True if excluded, False if included again, `None` if no line speaks of the path."""
        match = (self._folders if is_dir else self._files).match(path)
        return self._excludes[match.lastindex - 1] if match and match.lastindex else None


class AttributeFile:
    """One attributes file. Paths are relative to its folder."""

    def __init__(self, data: bytes, flags: int) -> None:
        self.macros: dict[bytes, list[Setting]] = {}
        self._lines: list[tuple[re.Pattern[bytes], list[Setting]]] = []
        for line in map(bytes.strip, _lines(data)):
            if not line or line.startswith((b"#", b"!")):
                continue
            text, words = _split(line)
            settings = [_setting(word) for word in words]
            if text.startswith(_MACRO) and text != _MACRO:
                self.macros[text.removeprefix(_MACRO)] = settings
            elif not (pattern := Pattern.parse(text)).folders_only:
                self._lines.append((re.compile(pattern.regex, flags | re.DOTALL), settings))

    def settings(self, path: bytes) -> list[Setting]:
        """What the file says of the path, weakest first."""
        return [each for regex, said in self._lines if regex.fullmatch(path) for each in said]


def _lines(data: bytes) -> list[bytes]:
    return [line.removesuffix(b"\r") for line in data.removeprefix(codecs.BOM_UTF8).split(b"\n")]


def _trim(line: bytes) -> bytes:
    match = _UP_TO_TRAILING_SPACES.match(line.partition(b"\0")[0])
    return match[0] if match else b""


def _any_of(regexes: Iterable[bytes], flags: int) -> re.Pattern[bytes]:
    return re.compile(b"|".join(regex + rb"\Z()" for regex in regexes), flags | re.DOTALL)


def _split(line: bytes) -> tuple[bytes, list[bytes]]:
    if quoted := _QUOTED.match(line):
        return quoted[1].decode("unicode_escape").encode("latin-1"), line[quoted.end() :].split()
    text, *words = line.split()
    return text, words


def _setting(word: bytes) -> Setting:
    name, equals, value = word.partition(b"=")
    if name.startswith((b"-", b"!")):
        return name[1:], False if name.startswith(b"-") else None
    return name, value if equals else True
