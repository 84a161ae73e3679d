"""Which source a path belongs to, and which folder a source is."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

from gitmem.config.core import AccessSettings
from gitmem.config.settings import Settings
from gitmem.core.callers import checked_name
from gitmem.errors import Code, GitmemError
from gitmem.model import fields, layout
from gitmem.model.paths import clean_path, fold, is_under

SHARED = "shared"
PUBLIC = "public"
AGENT = "agent-"
USER = "user-"
MOUNT = "kb-"


@dataclass(frozen=True)
class Declared:
    """A source as `gitmem.yaml` gives it."""

    name: str
    folder: str = ""
    owner: str = ""
    approval: bool = True
    description: str = ""
    tags: tuple[str, ...] = ()
    url: str = ""
    ref: str = ""


@dataclass(frozen=True)
class SourceMap:
    declared: tuple[Declared, ...]
    """Deepest folder first, so that the first to hold a path is its source."""

    @classmethod
    def of(cls, settings: Settings) -> SourceMap:
        found = []
        for name, written in settings.of(AccessSettings).sources.items():
            # An entry that makes no sense is left out, and `check` names it.
            with contextlib.suppress(GitmemError):
                found.append(_declared(name, written))
        return cls(tuple(sorted(found, key=lambda source: (-len(source.folder), source.name))))

    @property
    def mounts(self) -> list[Declared]:
        return [source for source in self.declared if source.name.startswith(MOUNT)]

    def get(self, name: str) -> Declared:
        return next((source for source in self.declared if source.name == name), Declared(name))

    def source_of(self, path: str) -> str:
        top, _, rest = path.partition("/")
        if layout.is_nested_source(path):
            return top[1:]
        if top == layout.AGENTS and "/" in rest:
            return AGENT + rest.partition("/")[0]
        for source in self.declared:
            if source.folder and is_under(fold(path), fold(source.folder)):
                return source.name
        return PUBLIC if top == layout.PUBLIC and rest else SHARED

    def folder_of(self, name: str) -> str:
        if (folder := standard_folder(name)) is not None:
            return folder
        if source := next((source for source in self.declared if source.name == name), None):
            return source.folder
        raise GitmemError(
            Code.NOT_FOUND,
            f"there is no source named {name[:80]!r}",
            "`gitmem source ls` lists them, and `gitmem source add` makes one",
        )


def standard_folder(name: str) -> str | None:
    """The folder of a source whose name alone says where it is."""
    kind, _, rest = name.partition("-")
    if kind + "-" in (AGENT, USER, MOUNT) and rest:
        own = checked_name(rest, f"the source {name[:80]!r}")
        return f"{layout.AGENTS}/{own}" if kind + "-" == AGENT else f"@{kind}-{own}"
    return {SHARED: "", PUBLIC: layout.PUBLIC}.get(name)


def split(path: str) -> tuple[str, str]:
    """The folder of the repository that holds a path (`""` for the shared one), and the rest."""
    prefix = layout.root_of(path)
    return prefix, path[len(prefix) + 1 :] if prefix else path


def _declared(name: str, written: Any) -> Declared:
    keys = written if isinstance(written, dict) else {"path": written}
    text = {key: value.strip() for key, value in keys.items() if isinstance(value, str)}
    folder = standard_folder(name)
    if folder is None:
        folder = clean_path(text.get("path") or text.get("folder") or name)
    return Declared(
        name,
        folder,
        owner=text.get("owner", "").removeprefix("human:"),
        approval=text.get("approval", "").lower() not in ("false", "no", "off"),
        description=text.get("description", ""),
        tags=tuple(fields.as_list("tags", keys.get("tags"))),
        url=text.get("url", ""),
        ref=text.get("ref", ""),
    )
