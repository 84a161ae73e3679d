"""The three texts of a merge.

Each step of a merge takes them and gives them back with more of each side's changes made in all
three. The merge is done when the sides are equal. What still differs at the end is the clash.
"""

from __future__ import annotations

from typing import NamedTuple

FIRST, SECOND = 1, 2
"""The sides, as their places in `Versions`."""


class Versions(NamedTuple):
    base: str
    first: str
    second: str

    @classmethod
    def of(cls, merged: str) -> Versions:
        return cls(merged, merged, merged)

    @property
    def merged(self) -> str | None:
        """The result, once there is only one."""
        if self.first == self.base:
            return self.second
        if self.second in (self.base, self.first):
            return self.first
        return None


def opposite(side: int) -> int:
    return FIRST + SECOND - side
