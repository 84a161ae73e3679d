"""Merging two versions of one file, whatever its kind and however it is saved."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.merge.attachments import merge_attachment
from gitmem.merge.bodies import Outcome
from gitmem.merge.keys import Clash, merge_keys
from gitmem.merge.lines import ended
from gitmem.merge.pages import merge_page
from gitmem.merge.sets import pick
from gitmem.model import layout
from gitmem.model.changes import blob_id
from gitmem.model.paths import is_page
from gitmem.model.text import Text, decode, unix_lines

_BINARY = re.compile(r"\A%PDF-|[\x00-\x08]")
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")


class FileMerge(NamedTuple):
    """Each side's file with all the other's changes that do not clash. Equal, if none do."""

    ours: bytes
    theirs: bytes
    is_doubtful: bool = False
    """Something that a side removed is back, or a line could not be kept in its place."""

    @property
    def merged(self) -> bytes | None:
        return self.ours if self.ours == self.theirs else None


def merge_file(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' changes in one file, or `None` if they really clash."""
    return merge_versions(path, base, ours, theirs).merged


def merge_versions(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> FileMerge:
    """Merge all that can be merged. Swapping the sides only swaps the results.

    `base` is `None` where both sides created the file.
    """
    if base in (ours, theirs) or ours == theirs:
        changed = theirs if ours == base else ours
        return FileMerge(changed, changed)
    # Every tie below goes to the first, so this order is what makes the merge symmetric.
    if blob_id(theirs) < blob_id(ours):
        swapped = merge_versions(path, base, theirs, ours)
        return FileMerge(swapped.theirs, swapped.ours, swapped.is_doubtful)
    texts = _decode(base or b"", ours, theirs)
    start, one, other = (ended(text.content) for text in texts)
    if path == layout.CONFIG:
        kept = [merge_keys(start, one, other, way) or "" for way in (Clash.FIRST, Clash.SECOND)]
        outcome = Outcome(kept[0], kept[1])
    elif is_page(path):
        outcome = merge_page(path, None if base is None else start, one, other)
    elif any(text.is_guessed or _BINARY.search(text.content) for text in texts):
        return FileMerge(ours, theirs)
    else:
        outcome = Outcome(*merge_attachment(path, None if base is None else start, one, other))
    if one != other and (outcome.first, outcome.second) == (one, other):
        return FileMerge(ours, theirs)
    first, second = (_encode(content, *texts) for content in (outcome.first, outcome.second))
    return FileMerge(first, second, outcome.is_doubtful)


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
