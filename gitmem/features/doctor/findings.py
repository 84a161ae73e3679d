"""What the doctor reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    """One of settings, repository, files, locks, index, storage, remote, copies, hooks and
    daemon; the command adds clients."""
    status: Literal["ok", "repaired", "warning", "error"]
    message: str
    hint: str = ""
    folder: str = ""
    """The folder of a private source or a mount; empty for the shared repository."""


@dataclass(frozen=True)
class Diagnosis:
    healthy: bool
    """No finding is an error."""
    checks: list[Finding]
