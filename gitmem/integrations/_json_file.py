"""Changing another program's JSON settings without losing any of them."""

from __future__ import annotations

import json
import math
import os
import re
import stat
from pathlib import Path
from typing import Any, TypeVar

from gitmem import disk
from gitmem.errors import Code, GitmemError
from gitmem.model.text import decode

T = TypeVar("T")


class JsonFile:
    """Change `data`, then `save`. The file keeps its indent, encoding, line ends and mode."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved = decode(disk.read(path) or b"")
        self.data = self.expect(self._parse(), dict, "the file")

    def expect(self, value: object, kind: type[T], what: str) -> T:
        if not isinstance(value, kind):
            raise self._refusal(f"{what} is not a JSON {'object' if kind is dict else 'list'}")
        return value

    def save(self) -> bool:
        """Returns whether there was anything to write."""
        if self.data == self._parse():
            return False
        indent = re.search(r"\n([ \t]+)\S", self._saved.content)
        text = json.dumps(self.data, indent=indent[1] if indent else 2, ensure_ascii=False)
        data = self._saved.encode(text.encode(errors="backslashreplace").decode() + "\n")
        # Settings are often a link into a repository of dot-files.
        file = Path(os.path.realpath(self.path))
        mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else None
        disk.replace(file, data, mode=0o666 if mode is None else mode)
        if mode is not None:
            file.chmod(mode)
        return True

    def _parse(self) -> object:
        text = self._saved.content if self._saved.content.strip() else "{}"
        try:
            return json.loads(
                text, object_pairs_hook=_each_once, parse_float=_finite, parse_constant=_finite
            )
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"it is not plain JSON: {error}") from None

    def _refusal(self, why: str) -> GitmemError:
        message = f"{self.path}: {why}; nothing was written"
        return GitmemError(Code.INVALID_SETTING, message, "mend that file, then run this again")


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is there twice")
        found[key] = value
    return found


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):
        raise ValueError(f"{written} is not a number")
    return number
