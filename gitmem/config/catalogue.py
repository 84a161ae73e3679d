"""Every setting there is."""

from __future__ import annotations

from gitmem.config import capture, core, memory, people, recall, server
from gitmem.config.schema import Spec
from gitmem.config.settings import specs_of

SPECS: dict[str, Spec] = {
    key: spec
    for section in (
        *core.SECTIONS,
        *recall.SECTIONS,
        *memory.SECTIONS,
        *server.SECTIONS,
        *people.SECTIONS,
        *capture.SECTIONS,
    )
    for key, spec in specs_of(section).items()
}
