"""What validation reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Problem:
    """Something wrong in a file. The message names the cause and then the fix."""

    path: str
    line: int
    code: str
    message: str
    severity: Severity = "error"

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.code}: {self.message}"


def cause_and_fix(message: str) -> tuple[str, str]:
    """The two halves of a problem's message, which its first semicolon parts."""
    cause, _, fix = message.partition("; ")
    return cause, fix
