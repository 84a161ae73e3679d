"""Reading and changing settings."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gitmem import disk
from gitmem.checks.settings import settings_problems, unusable_settings
from gitmem.config.catalogue import SPECS
from gitmem.config.schema import Spec
from gitmem.config.settings import FORMAT, convert, describe, is_usable, parse_settings
from gitmem.core.base import Base
from gitmem.core.session import Session, Written
from gitmem.core.shown import changed_since_shown
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.problems import Problem
from gitmem.model.text import decode
from gitmem.model.yaml_write import set_keys, set_nested
from gitmem.plain import plain
from gitmem.replica.committed_settings import last_usable_settings


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    origin: str
    """`environment`, `machine`, `shared` or `default`."""
    default: Any
    help: str
    takes: str
    """The values that it takes, in words."""
    choices: list[str]
    machine: bool
    """It is this machine's alone, and never read from `gitmem.yaml`."""


def settings(session: Session) -> list[Setting]:
    return [config(session, key) for key in sorted(SPECS)]


@os_errors()
def config(
    session: Session,
    key: str,
    value: Any = None,
    *,
    local: bool = False,
    unset: bool = False,
    if_value: Any = None,
) -> Setting:
    spec = _spec(key)
    session.require_operator("see or change settings")

    def require() -> None:
        if if_value is not None:
            session.base.reread_settings()
            if plain(session.settings.lookup(key, spec)[0]) != if_value:
                raise changed_since_shown(key)

    if value is not None or unset:
        typed = None if unset else convert(key, spec, value)
        if local or spec.machine:
            set_on_machine(session, key.split("."), typed, require)
        else:
            verb = "Unset" if unset else "Set"
            set_shared(session, key.split("."), typed, f"{verb} {key}", require)
    current, origin = session.settings.lookup(key, spec)
    shown = "(hidden)" if spec.secret and current else plain(current)
    default = plain(spec.default)
    choices = list(spec.choices)
    return Setting(key, shown, origin, default, spec.help, describe(spec), choices, spec.machine)


def set_shared(
    session: Session,
    keys: Sequence[str],
    value: Any,
    message: str,
    require: Callable[[], None] = lambda: None,
) -> Written:
    """Commit one change to `gitmem.yaml`. `None` removes the key. `require` runs under the lock."""

    def plan(tree: Tree) -> ChangeSet:
        require()
        data = _edited(shared_file(session, tree), keys, value)
        if not is_usable(data):
            data = _edited(data, ["format"], FORMAT)
        return ChangeSet("config", message, {layout.CONFIG: data})

    return session.write(plan, path=layout.CONFIG)


def shared_file(session: Session, tree: Tree) -> bytes | None:
    """The `gitmem.yaml` that a change starts from. Changing a broken one thereby mends it."""
    data = tree.read(layout.CONFIG)
    if data is None or is_usable(data):
        return data
    shared = session.base.shared
    return last_usable_settings(shared.repository, shared.head())


def committed_problems(base: Base) -> list[Problem]:
    """What in the committed `gitmem.yaml` has no effect, which may be all of it."""
    shared = base.shared
    data = shared.repository.read(shared.head(), layout.CONFIG)
    if data is None:
        return []
    if is_usable(data):
        return settings_problems(data)
    if data.strip() or last_usable_settings(shared.repository, shared.head()):
        return [unusable_settings(data)]
    return []


def set_on_machine(
    session: Session, keys: Sequence[str], value: Any, require: Callable[[], None] = lambda: None
) -> None:
    file = session.base.machine_settings
    with session.base.shared.replica.locked():
        session.require_operator("change this machine's settings")
        require()
        disk.replace(file, _edited(disk.read(file), keys, value), mode=0o600)


def _edited(data: bytes | None, keys: Sequence[str], value: Any) -> bytes:
    text = decode(data or b"")
    dotted = ".".join(keys)
    content = text.content
    if len(keys) > 1 and dotted in parse_settings(data):
        content = set_keys(content, {dotted: None})
    return text.encode(set_nested(content, keys, value))


def _spec(key: str) -> Spec:
    if key in SPECS:
        return SPECS[key]
    near = [name for name in SPECS if name.startswith(key + ".")]
    near = near or difflib.get_close_matches(key[:100], SPECS)
    hint = f"did you mean {' or '.join(near)}?" if near else "`gitmem config` lists them"
    raise GitmemError(Code.INVALID_SETTING, f"there is no setting {key[:80]!r}", hint)
