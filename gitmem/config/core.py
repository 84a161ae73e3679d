"""Settings of the repository, the daemon, validation and access."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gitmem.config.schema import (
    ANY_COUNT,
    CENTURY_DAYS,
    HOUR_SECONDS,
    MONTH_SECONDS,
    Section,
    setting,
)


@dataclass(frozen=True)
class SyncSettings(Section):
    section = "sync"
    interval: float = setting(
        30.0, "Seconds between the daemon's syncs.", low=0.1, ceiling=MONTH_SECONDS
    )
    timeout: float = setting(
        30.0, "Seconds of silence before a remote counts as away.", low=0.1, ceiling=HOUR_SECONDS
    )
    mounts: float = setting(
        600.0, "Seconds between the daemon's refreshes of mounts.", low=0.1, ceiling=MONTH_SECONDS
    )
    attempts: int = setting(
        8, "Tries at a push that other machines keep winning.", low=1, ceiling=1000
    )
    files: str = setting(
        "auto",
        "Which files gitmem commits. `auto` is `pages` in a repository of source code, else `all`.",
        choices=("auto", "all", "pages"),
    )


@dataclass(frozen=True)
class WatchSettings(Section):
    section = "watch"
    debounce: float = setting(
        0.08, "Seconds of quiet before edits are committed.", low=0, ceiling=HOUR_SECONDS
    )
    rescan: float = setting(
        300.0, "Seconds between full scans, in case events were lost.", low=1, ceiling=MONTH_SECONDS
    )
    poll: bool = setting(False, "Scan on a timer, for file systems that send no events.")


@dataclass(frozen=True)
class WriteSettings(Section):
    section = "write"
    lock_timeout: float = setting(
        30.0, "Seconds to wait for another gitmem writer.", low=0, ceiling=HOUR_SECONDS
    )
    git_lock_timeout: float = setting(
        3.0, "Seconds to wait for a lock of git's own.", low=0, ceiling=HOUR_SECONDS
    )


@dataclass(frozen=True)
class HoldSettings(Section):
    section = "hold"
    files: int = setting(
        10, "Hold when more pages than this vanish at once...", low=0, ceiling=ANY_COUNT
    )
    share: float = setting(0.2, "...and they are more than this share of all.", low=0, high=1)


@dataclass(frozen=True)
class ValidateSettings(Section):
    section = "validate"
    strict: bool = setting(False, "Refuse invalid frontmatter at the hub, and hold it on disk.")
    ignore: tuple[str, ...] = setting((), "Globs of pages whose frontmatter is not checked.")
    rules: dict[str, Any] = setting({}, "By glob: required keys, types and allowed values.")


@dataclass(frozen=True)
class SecretSettings(Section):
    section = "secrets"
    allow: tuple[str, ...] = setting((), "Fingerprints of matches that are not secrets.")


@dataclass(frozen=True)
class AccessSettings(Section):
    section = ""
    operators: tuple[str, ...] = setting((), "People who act as operators, by name.")
    agents: tuple[str, ...] = setting((), "If set, only these agents get personal files.")
    sources: dict[str, Any] = setting({}, "Named sources and mounts; see `gitmem source`.")


@dataclass(frozen=True)
class GrantSettings(Section):
    section = "grants"
    hours: float = setting(
        8.0, "How long an approval covers its thread and writer.", low=0, ceiling=24 * CENTURY_DAYS
    )


SECTIONS: tuple[type[Section], ...] = (
    AccessSettings,
    GrantSettings,
    SyncSettings,
    WatchSettings,
    WriteSettings,
    HoldSettings,
    ValidateSettings,
    SecretSettings,
)
