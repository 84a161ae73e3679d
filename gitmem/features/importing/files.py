"""A file that is offered for import, whose JSON is read as a stream, so that size is no limit."""

from __future__ import annotations

import gzip
import io
import itertools
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import ijson
import zstandard

from gitmem.model.limits import KIB, MIB
from gitmem.model.paths import name_of

Record = dict[str, Any]

DAMAGE = (
    ijson.JSONError,
    zipfile.BadZipFile,
    zlib.error,
    zstandard.ZstdError,
    EOFError,
    UnicodeError,
    OSError,
)
"""What reading a broken file raises."""
# zipfile raises RuntimeError for a password, and for a compression that it does not know.
_CANNOT_OPEN = (*DAMAGE, RuntimeError, ValueError)

_JSON = re.compile(r"\.json(l?)(?:\.gz|\.zst)?$", re.IGNORECASE)
_IN_EXPORT = re.compile(r"(?:conversations|memories)[^/]*\.(?:json|zip)|[^.].*\.jsonl")
_WRAPPER = re.compile(r'"(results|memories|conversations)"\s*:\s*\[')
_HALF_A_PAIR = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_HEAD_CHARS = 64 * KIB
_LINE_CHARS = 64 * MIB
_LARGEST_LONE_OBJECT = 16 * MIB
_OPENING_LINES = 50
_OPENING_ITEMS = 5


@dataclass(frozen=True)
class File:
    name: str
    """From the folder that is imported. A member of an archive goes on from the archive's name."""
    path: Path
    size: int
    members: tuple[str, ...] = ()
    """The way to it within the archive at `path`, which may hold another archive."""

    @cached_property
    def opening(self) -> list[Record]:
        """Its first objects, by which its format is told. None if it is not JSON."""
        found: list[Record] = []
        if _JSON.search(self.name):
            most = _OPENING_LINES if self._has_lines else _OPENING_ITEMS
            with suppress(*_CANNOT_OPEN), closing(self.values()) as values:
                for value in itertools.islice(values, most):
                    found.append(as_record(value))
        return found

    def values(self, on_read: Callable[[int], object] = int) -> Generator[Any]:
        """Each line of JSON Lines, or each item of a JSON list. A broken line gives `None`.

        `on_read` is told how much of `size` has been read.
        """
        read = _lines if self._has_lines else self._items
        with self._opened() as stored, self._as_text(stored) as text:
            for value in read(text):
                on_read(stored.tell())
                yield value

    def unpacked(self) -> list[File]:
        """The files that may matter in an export's archive; none if this is no archive."""
        if not self.name.lower().endswith(".zip") or len(self.members) > 1:
            return []
        found = []
        with suppress(*_CANNOT_OPEN), self._opened() as stored, zipfile.ZipFile(stored) as archive:
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
                if not entry.is_dir():
                    name = f"{self.name}/{entry.filename}"
                    members = (*self.members, entry.filename)
                    found.append(File(name, self.path, entry.file_size, members))
        return found

    @property
    def may_be_exported(self) -> bool:
        """An archive also holds what was uploaded to the chats, which is not looked into."""
        return not self.members or _IN_EXPORT.fullmatch(name_of(self.name)) is not None

    @property
    def _has_lines(self) -> bool:
        suffix = _JSON.search(self.name)
        return bool(suffix and suffix[1])

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            for member in self.members:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(member))
            yield stream

    def _as_text(self, stored: IO[bytes]) -> IO[str]:
        plain: Any = stored
        if self.name.endswith(".gz"):
            plain = gzip.open(stored)  # noqa: SIM115 (the text closes it)
        elif self.name.endswith(".zst"):
            plain = zstandard.ZstdDecompressor().stream_reader(stored, read_across_frames=True)
        buffered = io.BufferedReader(plain)
        encoding = json.detect_encoding(buffered.peek(4))
        return io.TextIOWrapper(buffered, encoding, errors="replace")

    def _items(self, text: IO[str]) -> Iterator[Any]:
        head = text.read(_HEAD_CHARS)
        stream = _Escapes(head, text)
        if head.lstrip().startswith("["):
            yield from ijson.items(stream, "item")
        elif re.search(r'"(?:mapping|chat_messages)"', head.partition("[")[0]):
            yield from ijson.items(stream, "")
        elif wrapper := _WRAPPER.search(head):
            yield from ijson.items(stream, f"{wrapper[1]}.item")
        elif self.size <= _LARGEST_LONE_OBJECT:
            yield from ijson.items(stream, "")


class _Escapes:
    """JSON as ijson takes it: in UTF-8, and without the escape of half a character.

    Exports have those wherever JavaScript cut a text within an emoji, and ijson stops at them.
    """

    def __init__(self, head: str, text: IO[str]) -> None:
        self._head = head
        self._text = text

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        chunk = self._head or self._text.read(size)
        self._head = ""
        # So that no escape, and no pair of them, is parted.
        while "\\" in chunk[-12:] and (more := self._text.read(_HEAD_CHARS)):
            chunk += more
        if "\\ud" in chunk or "\\uD" in chunk:
            chunk = _HALF_A_PAIR.sub(lambda found: "\ufffd" if found[1] else found[0], chunk)
        return chunk.encode()


def _lines(text: IO[str]) -> Iterator[Any]:
    while line := text.readline(_LINE_CHARS):
        if line.isspace():
            continue
        try:
            yield json.loads(line)
        except (ValueError, RecursionError):
            yield None


def as_record(value: Any) -> Record:
    """Like the two below, it gives an empty value for one of another type: formats drift."""
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
