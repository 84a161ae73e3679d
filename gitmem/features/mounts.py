"""Which mounts this machine has agreed to, and keeping them fresh."""

from __future__ import annotations

import os
import re

from gitmem.core.base import Base
from gitmem.core.source_map import Declared
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.model.dates import iso
from gitmem.model.entries import short_hash
from gitmem.sync.upstream import Report, absolute_url


def refresh_all(base: Base) -> list[GitmemError]:
    """Refresh each accepted mount, and give the errors of those that failed."""
    failures = []
    for mount in base.source_map().mounts:
        try:
            if is_accepted(base, mount):
                refresh(base, mount)
        except GitmemError as error:
            error.message = f"{mount.name}: {error.message}"
            failures.append(error)
    return failures


def refresh(base: Base, mount: Declared) -> None:
    from gitmem.sync.wikis import snapshot_wiki

    store = base.make_store(mount.folder)
    upstream = store.syncer.upstream
    try:
        with os_errors():
            is_changed = snapshot_wiki(store.replica, mount.url, mount.ref or None)
    except GitmemError as error:
        upstream.keep(Report(upstream.report().synced_at, error.to_dict()))
        raise
    upstream.keep(Report(iso(base.clock())))
    if is_changed:
        store.keep_up()


def fingerprint(mount: Declared) -> str:
    return short_hash(mount.url, mount.ref, size=32)


def is_accepted(base: Base, mount: Declared) -> bool:
    """A URL that arrives by sync could point anywhere, so each machine has to agree to it."""
    accepted = base.settings().machine.get("mounts")
    return isinstance(accepted, dict) and accepted.get(mount.name) == fingerprint(mount)


def shareable(given: str | os.PathLike[str]) -> str:
    url = absolute_url(os.fspath(given))
    if re.match(r"https?://[^/]*@", url):
        raise GitmemError(
            Code.SECRET_DETECTED,
            "a mount's URL goes into gitmem.yaml, so it cannot hold credentials",
            "leave them out, and give them to a git credential helper",
        )
    return url
