"""Joining index segments in a child process.

On a thread it would slow every write beside it tenfold: each of a write's many system calls gives
up the interpreter lock, and has to wait to get it back.
"""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from gitmem import system
from gitmem.git.repository import Repository


def join_in_child(root: Path, index: Path, language: str) -> bool:
    """Wait for the child, and say whether it could do the work."""
    command = [sys.executable, "-P", "-m", __name__, str(root), str(index), language]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError:
        return False
    return done.returncode == 0


if __name__ == "__main__":
    from gitmem.index.index import Index
    from gitmem.index.reader import Reader

    system.lower_priority()
    repository = Repository(Path(sys.argv[1]))
    Index(Path(sys.argv[2]), repository, Reader(repository.blob, sys.argv[3])).join_segments()
