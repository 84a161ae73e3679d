"""Settings of what is captured from conversations. None arrives by sync: each is a person's own."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.config.schema import CENTURY_DAYS, Section, setting
from gitmem.model import projects


@dataclass(frozen=True)
class CaptureSettings(Section):
    section = "capture"
    enabled: bool = setting(True, "Let the hooks that `setup` installs capture.", machine=True)
    off_in: tuple[str, ...] = setting((), "Projects in which nothing is captured.", machine=True)
    days: int = setting(
        90,
        "Days until a conversation's record expires; 0 is never.",
        low=0,
        ceiling=CENTURY_DAYS,
        machine=True,
    )
    distil: bool = setting(
        False, "Let the model turn finished conversations into shared findings.", machine=True
    )

    def is_on_in(self, project: str) -> bool:
        return self.enabled and not any(projects.is_of(name, project) for name in self.off_in)


SECTIONS: tuple[type[Section], ...] = (CaptureSettings,)
