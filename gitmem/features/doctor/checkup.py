"""Running the doctor's checks, and those of the base as a whole."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from gitmem import disk
from gitmem.checks.settings import settings_problems
from gitmem.config.catalogue import SPECS
from gitmem.config.settings import convert, parse_settings, written_value
from gitmem.core.base import Base
from gitmem.core.session import Session
from gitmem.errors import GitmemError, os_errors
from gitmem.features.backup import backed_up
from gitmem.features.doctor.findings import Diagnosis, Finding
from gitmem.features.doctor.store_checkup import StoreCheckup
from gitmem.features.git_hooks import installing
from gitmem.features.settings import committed_problems
from gitmem.model import layout
from gitmem.model.changes import Progress
from gitmem.model.yaml_read import YamlError

Check = Callable[[], Iterator[Finding]]
_INTERPRETER = re.compile(rb"^# gitmem hook: .*?^python=([^\n]*)", re.MULTILINE | re.DOTALL)


def doctor(session: Session, progress: Progress, *, thorough: bool, offline: bool) -> Diagnosis:
    session.require_operator("run the doctor")
    base = session.base
    found = _findings("settings", partial(_settings, base))
    with os_errors():
        stores = [*base.writable_stores(), *base.mounted_stores()]
    for store in stores:
        checkup = StoreCheckup(store, progress, thorough=thorough, offline=offline)
        for name, check in checkup.checks():
            own = [replace(each, folder=store.prefix) for each in _findings(name, check)]
            # With many private sources, a line for each sound part would bury the rest.
            found += [each for each in own if each.status != "ok" or not store.prefix]
            if name == "repository" and any(each.status == "error" for each in own):
                # Repairs that trust the branch could make matters worse.
                break
    found += _findings("copies", partial(_copies, base))
    found += _findings("hooks", partial(_hooks, base))
    found += _findings("daemon", partial(_daemon, base))
    return Diagnosis(all(finding.status != "error" for finding in found), found)


def _findings(name: str, check: Check) -> list[Finding]:
    """A check that fails is a finding too, and the others still run."""
    found: list[Finding] = []
    try:
        with os_errors():
            found.extend(check())
    except GitmemError as error:
        found.append(Finding(name, "error", error.message, error.hint))
    return found


def _settings(base: Base) -> Iterator[Finding]:
    faults = [*_shared_settings(base), *_machine_settings(base)]
    yield from faults or [Finding("settings", "ok", "every setting is valid")]


def _shared_settings(base: Base) -> Iterator[Finding]:
    saved = disk.read(base.root / layout.CONFIG)
    if saved is None:
        hint = f"run `git restore {layout.CONFIG}`, or `gitmem init`"
        yield Finding("settings", "warning", f"{layout.CONFIG} is missing", hint)
        return
    try:
        parse_settings(saved)
    except YamlError as error:
        message = f"{layout.CONFIG}:{error.line + 1}: {error}"
        yield Finding(
            "settings", "error", message, "mend it; until then its last good commit counts"
        )
        return
    problems = settings_problems(saved) if parse_settings(saved) else committed_problems(base)
    for problem in problems:
        cause, _, fix = problem.message.rpartition("; ")
        message = f"{problem.path}:{problem.line}: {cause or fix}"
        yield Finding("settings", problem.severity, message, fix if cause else "")


def _machine_settings(base: Base) -> Iterator[Finding]:
    settings = base.settings()
    for key, spec in SPECS.items():
        try:
            settings.lookup(key, spec)
        except GitmemError as error:
            yield Finding("settings", "error", f"in the environment, {error.message}", error.hint)
        try:
            if (written := written_value(settings.machine, key)) is not None:
                convert(key, spec, written)
        except GitmemError as error:
            message = f"in {base.machine_settings}, {error.message}"
            yield Finding("settings", "warning", message, error.hint)


def _copies(base: Base) -> Iterator[Finding]:
    """A repository that has synced is left to the check of its remote."""
    stores = [store for store in base.writable_stores() if store.head()]
    alone = [store for store in stores if not store.syncer.upstream.fetched()]
    unsaved = [store for store in alone if backed_up(store) != store.head()]
    for store in unsaved:
        what = "what has changed since the last backup" if backed_up(store) else "these pages"
        remote = f"source remote {store.prefix[1:]}" if store.prefix else "remote"
        message = f"this machine has the only copy of {what}"
        hint = f"run `gitmem backup DIR`, or `gitmem {remote} URL` and `gitmem sync`"
        yield Finding("copies", "warning", message, hint, store.prefix)
    if not unsaved:
        yield Finding("copies", "ok", "each repository has a remote or a current backup")


def _hooks(base: Base) -> Iterator[Finding]:
    repository = base.shared.repository
    configured = repository.options.inherited("core.hooksPath")
    folder = base.root / os.path.expanduser(configured or repository.common_dir / "hooks")
    states = {}
    for name in ("pre-commit", "post-merge"):
        if ours := _INTERPRETER.search(disk.read(folder / name) or b""):
            programs = [str(folder / name), *shlex.split(os.fsdecode(ours[1]))]
            states[name] = all(os.access(program, os.X_OK) for program in programs)
    has_driver = bool(repository.options.get("merge.gitmem.driver"))
    if not states and not has_driver:
        hint = "if you commit here with plain git, run `gitmem hooks install`"
        yield Finding("hooks", "ok", "none is installed in git", hint)
    elif not all(states.values()):
        installing.install(base.root)
        yield Finding("hooks", "repaired", "they could not run, and were installed again")
    elif len(states) < 2 or not has_driver:
        # A person may have removed one on purpose.
        hint = "run `gitmem hooks install`"
        yield Finding("hooks", "warning", "some have been removed or replaced", hint)
    else:
        yield Finding("hooks", "ok", "installed")


def _daemon(base: Base) -> Iterator[Finding]:
    if daemon := base.daemon_lock.daemon():
        message = f"`gitmem {daemon.command}` has run since {daemon.since} (pid {daemon.pid})"
        yield Finding("daemon", "ok", message)
    else:
        hint = "`gitmem watch` commits hand edits and syncs without being asked"
        yield Finding("daemon", "ok", "not running", hint)
