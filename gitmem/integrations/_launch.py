"""How another program starts this installation of gitmem."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gitmem.errors import Code, GitmemError
from gitmem.model.paths import decode_path, printable


def command_line(root: Path, arguments: Sequence[str]) -> list[str]:
    """It needs no PATH, and with `-P` no `gitmem` folder where it starts can stand in for ours."""
    # Under an ASCII locale too, a path is written down as the UTF-8 that it is.
    program, folder = (decode_path(os.fsencode(path)) for path in (sys.executable, root))
    words = [program, "-P", "-m", "gitmem", "-C", folder, *arguments]
    for word in words:
        if printable(word) != word:
            message = f"'{printable(word)}' holds a control character or is not UTF-8"
            raise GitmemError(Code.INVALID_PATH, f"{message}; nothing was written", "rename it")
    return words
