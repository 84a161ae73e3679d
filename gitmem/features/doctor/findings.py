"""Diagnosis and repair. The checks are in modules that load on first use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gitmem.core.session import Feature
from gitmem.model.changes import Progress, no_progress


@dataclass(frozen=True)
class Finding:
    check: str
    """One of settings, repository, files, locks, index, storage, remote, hooks and daemon."""
    status: Literal["ok", "repaired", "warning", "error"]
    message: str
    hint: str = ""
    folder: str = ""
    """The folder of a private source or a mount; empty for the shared repository."""


@dataclass(frozen=True)
class Diagnosis:
    healthy: bool
    """No finding is an error."""
    checks: list[Finding]


class Doctoring(Feature):
    def doctor(
        self, *, thorough: bool = False, offline: bool = False, progress: Progress = no_progress
    ) -> Diagnosis:
        """Check the base, repair what is safe to, and name the next step for the rest.

        `thorough` also reads every old version of every file. `offline` leaves remotes alone.
        """
        from gitmem.features.doctor import checkup

        self._session.require_operator("run the doctor")
        found = checkup.run(self._session.base, progress, thorough=thorough, offline=offline)
        return Diagnosis(all(finding.status != "error" for finding in found), found)
