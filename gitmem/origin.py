"""The process that a command came from: this one, or one that has relayed it to this daemon.

Code that a relayed command runs takes its folder, variables and streams from here, since those of
`os` and `sys` would be the daemon's. `cli/likeness.py` checks that all else is alike in the two.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple, TextIO


class Origin(NamedTuple):
    folder: str
    variables: Mapping[str, str]
    stdin: TextIO
    stdout: TextIO
    stderr: TextIO


relayed: ContextVar[Origin | None] = ContextVar("relayed", default=None)


def path(given: str | os.PathLike[str] = os.curdir) -> str:
    """The path by which this process finds what the origin calls so."""
    origin = relayed.get()
    return os.path.join(origin.folder, given) if origin else os.fspath(given)


def variable(name: str) -> str | None:
    origin = relayed.get()
    return (origin.variables if origin else os.environ).get(name)


def stdin() -> TextIO:
    return (relayed.get() or sys).stdin


def stdout() -> TextIO:
    return (relayed.get() or sys).stdout


def stderr() -> TextIO:
    return (relayed.get() or sys).stderr
