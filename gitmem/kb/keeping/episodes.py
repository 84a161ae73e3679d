"""`kb.episode`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem.config.memory import EpisodeSettings
from gitmem.errors import Code, GitmemError
from gitmem.kb.core.arguments import PagePath, names
from gitmem.kb.core.session import Part
from gitmem.memory.episodes import Report, distrusted, plan_episode


@dataclass(frozen=True)
class Recorded:
    path: str | None
    commit: str | None
    changed: bool
    skipped: str | None = None
    """Why the report was not stored."""


class Episodes(Part):
    def add(
        self,
        outcome: str,
        summary: str,
        *,
        work_item: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        pr: str | int | None = None,
        failure_class: str | None = None,
        files: Sequence[PagePath] = (),
        tests: Sequence[PagePath] = (),
        injected: bool = False,
        nonce: str | None = None,
        expected_nonce: str | None = None,
    ) -> Recorded:
        """Record how a task ended: success, partial or failed.

        A runner that gave the task a nonce passes it as `expected_nonce`, and the one in the task's
        report as `nonce`.
        """
        session, caller = self._session, self._session.caller
        session.refuse_guest("record an episode")
        settings = session.settings.of(EpisodeSettings)
        if not settings.enabled:
            message = "the capture of episodes is off; nothing was written"
            hint = "turn it on with `gitmem config episodes.enabled true`"
            raise GitmemError(Code.DISABLED, message, hint)
        if reason := distrusted(injected, nonce, expected_nonce):
            return Recorded(None, None, False, reason)
        about = (work_item, caller.agent or agent, project, pr, failure_class)
        work_item, agent, project, pr, failure_class = (str(text or "") for text in about)
        lists = names(files), names(tests)
        report = Report(outcome, summary, work_item, agent, project, pr, failure_class, *lists)
        trust = "agent" if caller.is_agent else "system"
        change = plan_episode(report, trust, settings, session.now())
        written = session.write(lambda _: change, caller.home, path=next(iter(change.files)))
        return Recorded(written.path, written.commit, written.changed)
