"""A basic-memory folder. Its notes are pages as they stand, and any link may name a `permalink`."""

from __future__ import annotations

from gitmem.features.importing.files import File
from gitmem.model.paths import is_page

_KEYS = (b"\npermalink:", b"\ntype:")
_HEAD_BYTES = 1000


def recognises(file: File) -> bool:
    if not is_page(file.name) or file.members:
        return False
    with file.path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    return all(key in head for key in _KEYS)
