"""Cursor's rules: the files in `.cursor/rules/`, and the older `.cursorrules`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitmem.features.importing.files import File
from gitmem.features.importing.instructions import Instructions, is_in_rules, pages_of
from gitmem.features.importing.pages import content_of
from gitmem.features.importing.reading import Found, Reading
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import is_page

LEGACY = ".cursorrules"

_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,\s\"'\[\]])+")


def recognises(file: File) -> bool:
    is_named = file.name.lower().endswith(".mdc") or file.path.name == LEGACY
    is_placed = is_page(file.name) and is_in_rules(file, ".cursor")
    return not file.members and (is_named or is_placed)


def read(file: File, reading: Reading) -> Iterator[Found]:
    page = parse_page(file.name, content_of(file, f"{file.name}.md"))
    always = file.path.name == LEGACY or page.flag("alwaysApply")
    globs = [glob for glob in _GLOB.findall(_written(page, "globs")) if glob != "-"]
    description = page.value("description") or _written(page, "description")
    written = Instructions(page.body, always, [] if always else globs, description.strip())
    return pages_of(written, file, reading)


def _written(page: Page, key: str) -> str:
    """A value as it stands. Cursor's frontmatter only looks like YAML: `globs: *.ts` is not."""
    found = re.search(rf"^{key}:(.*(?:\n[ -].*)*)", page.parts.data, re.MULTILINE)
    return found[1] if found else ""
