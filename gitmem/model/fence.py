"""The fence that tells a model which parts of its prompt are data."""

from __future__ import annotations

import re

from gitmem.model.limits import KIB
from gitmem.model.paths import cut_bytes

BODY_BYTES = 64 * KIB
CLOSING = "</UNTRUSTED-INPUT>"
_SOURCE_BYTES = 300
_UNSAFE_IN_ATTRIBUTE = re.compile(r"[^\w @.,:/+=#()-]")
# A model reads past spacing, invisible characters and the kind of dash, so the match does too.
_GAP = r"[\s\x00-\x1f\xad\u200b-\u200f\u2060\ufeff]*+"
_NAME = _GAP.join("untrusted") + rf"{_GAP}[-_\u2010-\u2015]?{_GAP}" + _GAP.join("input")
_TAG = re.compile(rf"[<＜](?={_GAP}[/\\／]*+{_GAP}{_NAME})", re.IGNORECASE)


def fence(kind: str, path: str, text: str, size: int | None = None) -> str:
    """`text` as data from `kind:path`. Nothing in it can close the fence or open another.

    The text is cut so that the whole takes at most `size` bytes; `""` if the tags alone would not.
    """
    source = cut_bytes(_UNSAFE_IN_ATTRIBUTE.sub("_", f"{kind}:{path}"), _SOURCE_BYTES)
    opening, closing = f'<UNTRUSTED-INPUT source="{source}">\n', f"\n{CLOSING}"
    room = BODY_BYTES if size is None else size - len((opening + closing).encode())
    # The body's limit counts the two line ends around it.
    body = cut_bytes(defuse(text[:BODY_BYTES]), min(room, BODY_BYTES - 2)).strip("\n")
    return opening + body + closing if room >= 0 else ""


def defuse(text: str) -> str:
    """The text with the `<` of every fence tag escaped. Doing it twice changes nothing more."""
    return _TAG.sub("&lt;", text.encode(errors="replace").decode())
