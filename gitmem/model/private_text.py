"""Leaving out what a person marks as `<private>...</private>`. A hook imports this."""

from __future__ import annotations

import re

_TAG = re.compile(r"<(/?)private\s*>", re.IGNORECASE)


def without_private(text: str, instead: str = "") -> str:
    """The text with `instead` in the place of each private part.

    Tags may nest. With one of a pair missing, the part runs to that end of the text.
    """
    kept: list[str] = []
    depth = 0
    position = 0
    for tag in _TAG.finditer(text):
        is_closing = bool(tag[1])
        if depth == 0 and is_closing:
            kept = [instead]
        elif depth == 0:
            kept += [text[position : tag.start()], instead]
        depth = max(0, depth - 1) if is_closing else depth + 1
        position = tag.end()
    if depth == 0:
        kept.append(text[position:])
    return "".join(kept)
