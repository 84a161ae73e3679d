"""Settings that say whose machine this is."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.config.schema import Section, setting


@dataclass(frozen=True)
class PersonSettings(Section):
    section = ""
    person: str = setting("", "Your name in history; by default git's `user.name`.", machine=True)


SECTIONS: tuple[type[Section], ...] = (PersonSettings,)
