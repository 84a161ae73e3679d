"""Validation, hooks and conflicts. The work is in modules that load on first use."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitmem.config.core import SecretSettings
from gitmem.config.settings import Settings, parse_settings
from gitmem.core.arguments import PagePath
from gitmem.core.session import Feature, Written
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Progress, Tree, no_progress
from gitmem.model.paths import clean_path
from gitmem.model.text import decode
from gitmem.model.yaml_write import set_nested

if TYPE_CHECKING:
    from gitmem.features.check.validation import Checked
    from gitmem.features.conflicts import ConflictListing
    from gitmem.features.git_hooks.installing import Installed


class Secrets(Feature):
    def allow(self, fingerprint: str) -> Written:
        """Let one match through on every machine and at the hub, by noting it in `gitmem.yaml`."""
        from gitmem.checks.secrets import FINGERPRINT

        self._session.require_operator("allow a secret")
        if not FINGERPRINT.fullmatch(fingerprint := fingerprint.strip().lower()):
            # Not quoted: it may be the secret itself.
            message = "that is not a fingerprint, which is 16 hexadecimal digits"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "`gitmem check` prints it")

        def plan(tree: Tree) -> ChangeSet:
            data = tree.read(layout.CONFIG)
            allowed = Settings(parse_settings(data)).of(SecretSettings).allow
            if fingerprint not in allowed:
                text, longer = decode(data or b""), [*allowed, fingerprint]
                data = text.encode(set_nested(text.content, ("secrets", "allow"), longer))
            return ChangeSet("config", f"Allow the match {fingerprint}", {layout.CONFIG: data})

        return self._session.write_trusted(plan)


class Hooks(Feature):
    def install(self) -> Installed:
        """Set up pre-commit, post-merge and the merge driver. Hooks already there still run."""
        from gitmem.features.git_hooks import installing

        self._session.require_operator("install hooks")
        return installing.install(self._session.base.root)


class Checking(Feature):
    @property
    def secrets(self) -> Secrets:
        return Secrets(self._session)

    @property
    def hooks(self) -> Hooks:
        return Hooks(self._session)

    def check(
        self,
        paths: PagePath | Sequence[PagePath] = (),
        *,
        staged: bool = False,
        progress: Progress = no_progress,
    ) -> Checked:
        """Validate these files and folders, or all: as saved, or as `staged` in git."""
        from gitmem.features.check import validation

        # It reads the disk, where held files and every agent's source lie.
        self._session.require_operator("check files")
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        inside = [clean_path(self._session.path(path)) for path in given]
        return validation.check(self._session.base.root, inside, staged=staged, progress=progress)

    @os_errors()
    def conflicts(self, path: PagePath | None = None, *, details: bool = False) -> ConflictListing:
        """Every conflict copy, or those of one page.

        Texts and authors are given for one page, or with `details` for all.
        """
        from gitmem.features import conflicts

        return conflicts.listing(self._session, self._session.path(path) if path else None, details)

    @os_errors()
    def resolve(
        self,
        path: PagePath,
        keep: str | None = None,
        *,
        text: str | bytes | None = None,
        if_version: str | None = None,
    ) -> Written:
        """Settle a clash: `keep` the `current` page, the `copy` or `both`, or give the `text`.

        `path` names one copy, or the page and so all its copies. `if_version` is the page's
        version as it was shown.
        """
        from gitmem.features import conflicts

        return conflicts.resolve(self._session, self._session.path(path), keep, text, if_version)
