"""How another program starts this installation of gitmem."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from gitmem.errors import Code, GitmemError
from gitmem.model.paths import printable


def command_line(root: Path, arguments: Sequence[str]) -> list[str]:
    """It needs no PATH, and with `-P` no `gitmem` folder where it starts can stand in for ours."""
    words = [sys.executable, "-P", "-m", "gitmem", "-C", str(root), *arguments]
    for word in words:
        if printable(word) != word:
            message = f"'{printable(word)}' holds a control character or is not UTF-8"
            raise GitmemError(Code.INVALID_PATH, f"{message}; nothing was written", "rename it")
    return words
