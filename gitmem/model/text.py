"""Bytes to text and back, so that an edit keeps a file's encoding and line ends."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass

from gitmem.errors import Code, GitmemError

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_RAW_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Text:
    """A decoded file. Work on `content`, then `encode` the result."""

    content: str
    """With `\\n` line ends and no byte order mark."""
    raw: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def is_guessed(self) -> bool:
        """The bytes were not Unicode, and were read as Western European text."""
        return self.encoding in ("cp1252", "latin-1")

    @property
    def newline(self) -> str:
        """The line end that most lines have."""
        pairs = self.raw.count("\r\n")
        counts = {"\n": self.raw.count("\n") - pairs, "\r\n": pairs}
        counts["\r"] = self.raw.count("\r") - pairs
        return max(counts, key=counts.__getitem__)

    def encode(self, content: str) -> bytes:
        """`content` as this file would store it. Unchanged lines keep their own line ends."""
        try:
            return self.mark + self._with_line_ends(content).encode(self.encoding)
        except UnicodeEncodeError as error:
            raise GitmemError(
                Code.INVALID_ENCODING,
                f"the text holds {error.object[error.start]!a}, which {self.encoding} cannot store",
                "save the page and the new text as UTF-8, then try again",
            ) from None

    def _with_line_ends(self, content: str) -> str:
        if "\r" not in self.raw:
            return content
        newline = self.newline
        if self.content.replace("\n", newline) == self.raw:
            return content.replace("\n", newline)
        known: dict[str, list[str]] = {}
        for line in reversed(_RAW_LINE.findall(self.raw)):
            known.setdefault(unix_lines(line), []).append(line)
        return "".join(
            known[line].pop() if known.get(line) else line.replace("\n", newline)
            for line in split_lines(content)
        )


def decode(data: bytes) -> Text:
    """Read any bytes as text. Never fails, and `encode(content)` gives the same bytes back."""
    marked = [(mark, encoding) for mark, encoding in _MARKS if data.startswith(mark)]
    for mark, encoding in (*marked, *_unmarked_utf16(data), (b"", "utf-8"), (b"", "cp1252")):
        try:
            raw = data[len(mark) :].decode(encoding)
        except UnicodeDecodeError:
            continue
        return Text(unix_lines(raw), raw, encoding, mark)
    raw = data.decode("latin-1")
    return Text(unix_lines(raw), raw, "latin-1")


def _unmarked_utf16(data: bytes) -> list[tuple[bytes, str]]:
    start = data[:64]
    if b"\0" not in start:
        return []
    for zeros, rest, encoding in ((1, 0, "utf-16-le"), (0, 1, "utf-16-be")):
        if start[zeros::2].count(0) * 3 > len(start) and 0 not in start[rest::2]:
            return [(b"", encoding)]
    return []


def to_utf8(text: str, what: str = "the text") -> bytes:
    """A caller's text as bytes, refusing the stray bytes that a shell or JSON can smuggle in."""
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise GitmemError(
            Code.INVALID_ENCODING,
            f"{what} is not valid UTF-8 (at character {error.start + 1}); nothing was written",
            "convert it first, for example with `iconv -f cp1252 -t utf-8`",
        ) from None


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only `\\n` ends one."""
    lines = [line + "\n" for line in text.split("\n")]
    last = lines.pop()[:-1]
    return [*lines, last] if last else lines


def one_line(text: str) -> str:
    """Text fit for a heading, a commit subject or a header: no line ends or control characters."""
    line = " ".join(text.split())
    if line.isprintable():
        return line
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", line).split())
