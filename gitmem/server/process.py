"""Fitting the interpreter and its allocator to a server's many threads."""

from __future__ import annotations

import ctypes
import sys

_SWITCH_SECONDS = 0.001
_M_ARENA_MAX = -8


def tune_for_threads() -> None:
    """For a process that only serves, before it starts a thread."""
    # A writer asks for the interpreter's lock back after each of its hundreds of system calls. At
    # Python's default, a search may keep it waiting 5 ms each time.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc gives threads up to eight heaps a core, and each stays as large as it ever was.
    _ask_glibc("mallopt", _M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """glibc keeps large blocks that threads have freed, until it is asked to give them back."""
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
