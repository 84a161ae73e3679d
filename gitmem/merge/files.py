"""Merging two versions of one file, whatever its kind and however it is saved."""

from __future__ import annotations

import json
import re
from dataclasses import replace

from gitmem.errors import GitmemError
from gitmem.merge.keys import merge_keys
from gitmem.merge.lines import common_lines, ended, merge_lines
from gitmem.merge.pages import merge_page
from gitmem.merge.sets import pick
from gitmem.model import layout
from gitmem.model.changes import blob_id
from gitmem.model.paths import is_page, name_of
from gitmem.model.text import Text, decode, unix_lines

_PATTERN_LISTS = (".gitignore", ".gitattributes")
_LINE_BY_LINE = (".txt", ".log", ".csv", ".tsv", ".jsonl", ".ndjson")
_JSON = (".json", ".canvas", ".excalidraw", ".ipynb")
_BINARY = re.compile(r"\A%PDF-|[\x00-\x08]")
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")


def merge_file(
    path: str, base: bytes | None, ours: bytes, theirs: bytes, *, settle: bool = False
) -> bytes | None:
    """Both sides' changes in one file, or `None` if they really clash.

    `base` is `None` where both sides created the file. Swapping the sides changes nothing.
    `settle` ends a clash between two settings in favour of the version with the lower blob id.
    """
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours
    # Every tie below goes to the first, so this order is what makes the merge symmetric.
    old, first, second = _decode(base or b"", *sorted((ours, theirs), key=blob_id))
    start, one, other = (ended(text.content) for text in (old, first, second))
    if path == layout.CONFIG:
        merged = merge_keys(start, one, other, settle=settle)
    elif is_page(path):
        merged = merge_page(path, None if base is None else start, one, other)
    elif any(text.is_guessed or _BINARY.search(text.content) for text in (old, first, second)):
        merged = None
    else:
        merged = _merge_attachment(path, None if base is None else start, one, other)
    return None if merged is None else _encode(merged, old, first, second)


def _merge_attachment(path: str, base: str | None, first: str, second: str) -> str | None:
    if name_of(path) in _PATTERN_LISTS:
        return merge_lines(common_lines(first, second) if base is None else base, first, second)
    if base is None:
        return first if first == second else None
    # In a format that gitmem does not know, changes that touch may not make sense together.
    merged = merge_lines(base, first, second, may_touch=path.lower().endswith(_LINE_BY_LINE))
    if merged is not None and path.lower().endswith(_JSON):
        try:
            json.loads(merged)
        except (ValueError, RecursionError):
            return None
    return merged


def _decode(*versions: bytes) -> list[Text]:
    texts = [decode(data) for data in versions]
    guessed = [data for data, text in zip(versions, texts, strict=True) if text.is_guessed]
    is_wide = any(text.encoding.startswith(("utf-16", "utf-32")) for text in texts)
    if is_wide or not any(map(_UTF8_LETTER.search, guessed)):
        return texts
    # Not Western text, but UTF-8 with a stray byte or some other encoding. Converting on a wrong
    # guess would garble it for good, so the bytes themselves are merged.
    raws = [data.decode("latin-1") for data in versions]
    return [Text(unix_lines(raw), raw, "latin-1") for raw in raws]


def _encode(content: str, base: Text, first: Text, second: Text) -> bytes:
    """Encoding, line ends and the final newline each follow the side that changed them."""
    texts = (base, first, second)
    if pick(*(ended(text.content) != text.content for text in texts)) and not content.endswith(
        "\n\n"
    ):
        content = content.removesuffix("\n")
    encoding, mark = pick(*((text.encoding, text.mark) for text in texts))
    keeps_ends = "\n" not in first.content or first.newline == base.newline
    model = second if keeps_ends and "\n" in second.content else first
    try:
        return replace(model, encoding=encoding, mark=mark).encode(content)
    except GitmemError:
        return replace(model, encoding="utf-8", mark=b"").encode(content)
