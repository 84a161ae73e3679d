"""Making a caller's text safe to stand among a file's entries, so that it cannot pass for one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection

from gitmem.errors import Code, GitmemError
from gitmem.model.comments import defused
from gitmem.model.fence import defuse
from gitmem.model.markdown import fenced_spans
from gitmem.model.paths import folder_of
from gitmem.model.sections import close_fence
from gitmem.model.text import one_line, split_lines, to_utf8, unix_lines

_OUR_COMMENT = re.compile(
    r"<(?=!--\s*+(?:(?:note|key|summary|model|set|signals|ev)=|provisional))", re.IGNORECASE
)
_STRUCTURE = re.compile(r"( {0,3})(?:(#{1,6})(?:\s|$)|(?:=++|-{2,}+)[ \t]*$)")


def inert(text: str, level: int) -> str:
    """Text to go under a heading of that level. Its own headings move below that level."""
    text = close_fence(defused(unmarked(unix_lines(text)))).strip("\n")
    spans = dict(fenced_spans(text))
    lines: list[str] = []
    offset = code_end = margin = 0
    for line in split_lines(text):
        if offset in spans:
            code_end, margin = spans[offset], len(line) - len(line.lstrip(" \t>-*+.0123456789"))
        found = _STRUCTURE.match(line)
        # To a Markdown reader, a line left of its fence has left the code.
        is_code = found and offset < code_end and len(found[1]) >= margin
        underlines = bool(lines and lines[-1].strip())
        offset += len(line)
        if found and not is_code and (len(found[2]) <= level if found[2] else underlines):
            sign = "#" * (level + 1 - len(found[2])) if found[2] and level < 6 else "\\"
            line = found[1] + sign + line[len(found[1]) :]
        lines.append(line)
    return "".join(lines)


def unmarked(text: str) -> str:
    """The text without the comments and fence tags that gitmem gives a meaning."""
    return _OUR_COMMENT.sub("&lt;", defuse(text))


def inline(text: str, size: int = 200) -> str:
    """Text for a heading or a bullet: one line, with no comment, cut to `size` characters."""
    line = defuse(one_line(text)).replace("<!--", "&lt;!--").replace("-->", "--&gt;")
    line = re.sub(r"`{3,}|~{3,}", lambda found: found[0][0], line)
    return shorten(line, size)


def shorten(text: str, size: int) -> str:
    """At most `size` characters, cut between words where there are any."""
    if len(text) <= size:
        return text
    start = text[: size - 1]
    whole_words = start.rpartition(" ")[0]
    return (whole_words if 2 * len(whole_words) > size else start) + "…"


def link(label: str, source: str, target: str) -> str:
    """A Markdown link, as written in the page `source`."""
    relative = posixpath.relpath("/" + target, "/" + folder_of(source))
    address = re.sub(r"[ ()<>%#?\"'|]", lambda found: f"%{ord(found[0]):02X}", relative)
    escaped = re.sub(r"[\[\]\\|]", r"\\\g<0>", inline(label))
    return f"[{escaped}]({address})"


def required(text: str, what: str) -> str:
    """A caller's text with `\\n` line ends, or an error if there is none or it is not Unicode."""
    to_utf8(text, what)
    if not one_line(text.removeprefix("\ufeff")):
        raise GitmemError(
            Code.INVALID_ARGUMENT, f"{what} is empty; nothing was written", f"give {what}"
        )
    return unix_lines(text.removeprefix("\ufeff")).strip("\n")


def bounded(text: str, what: str, size: int) -> str:
    """A required line of at most `size` characters."""
    line = one_line(required(text, what))
    if len(line) > size:
        raise GitmemError(
            Code.TOO_LARGE,
            f"{what} is past the limit of {size:,} characters; nothing was written",
            "shorten it",
        )
    return line


def chosen(value: str, choices: Collection[str], what: str) -> str:
    """One of `choices`, however its case and dashes were typed."""
    choice = value.strip().lower().replace("_", "-")
    for known in choices:
        if known.replace("_", "-") == choice:
            return known
    raise GitmemError(
        Code.INVALID_ARGUMENT,
        f"{what} cannot be {value[:40]!r}; nothing was written",
        f"use one of {', '.join(choices)}",
    )


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
