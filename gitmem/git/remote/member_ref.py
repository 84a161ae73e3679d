"""How `serve` tells a client that its token is a member's, and whose.

It lists one more ref, which every transport passes on with each fetch and which plain git ignores.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

_PREFIX = "refs/gitmem/member/"
_REF = re.compile(_PREFIX + "((?:[0-9a-f]{2}){1,256})")


def member_ref(name: str) -> str:
    """In hexadecimal, as a name may hold what a ref may not."""
    return _PREFIX + name.encode().hex()


def member_among(refs: Iterable[str]) -> str:
    found = next(filter(None, map(_REF.fullmatch, refs)), None)
    name = bytes.fromhex(found[1]).decode(errors="replace") if found else ""
    return name if name.isprintable() else ""
