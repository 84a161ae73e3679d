"""Episodes: how a task ended, kept so that the next attempt can recall it."""

from __future__ import annotations

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from gitmem.checks.secrets import redact
from gitmem.config.memory import EpisodeSettings
from gitmem.core.arguments import PagePath, names
from gitmem.core.session import Feature
from gitmem.errors import Code, GitmemError
from gitmem.model import frontmatter, layout
from gitmem.model.changes import ChangeSet
from gitmem.model.entries import short_hash
from gitmem.model.paths import slugify
from gitmem.model.quoting import chosen, inert, inline, required

OUTCOMES = ("success", "partial", "failed")


@dataclass(frozen=True)
class Report:
    """What a task's runner says about it."""

    outcome: str
    summary: str
    work_item: str = ""
    agent: str = ""
    project: str = ""
    pr: str = ""
    failure_class: str = ""
    files: Sequence[str] = ()
    tests: Sequence[str] = ()


@dataclass(frozen=True)
class Recorded:
    path: str | None
    commit: str | None
    changed: bool
    skipped: str | None = None
    """Why the report was not stored."""


class Episodes(Feature):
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
        session = self._session
        caller = self._session.caller
        session.refuse_guest("record an episode")
        settings = session.settings.of(EpisodeSettings)
        if not settings.enabled:
            message = "the capture of episodes is off; nothing was written"
            hint = "turn it on with `gitmem config episodes.enabled true`"
            raise GitmemError(Code.DISABLED, message, hint)
        if reason := distrusted(injected, nonce, expected_nonce):
            return Recorded(None, None, False, reason)
        project = project or session.project
        about = (work_item, caller.agent or agent, project, pr, failure_class)
        work_item, agent, project, pr, failure_class = (str(text or "") for text in about)
        lists = names(files), names(tests)
        report = Report(outcome, summary, work_item, agent, project, pr, failure_class, *lists)
        trust = "agent" if caller.is_agent else "system"
        change = plan_episode(report, trust, settings, session.now())
        written = session.write(lambda _: change, caller.home, path=next(iter(change.files)))
        return Recorded(written.path, written.commit, written.changed)


def distrusted(injected: bool, nonce: str | None, expected_nonce: str | None) -> str | None:
    """Why a report is skipped, or `None` if it is not."""
    if injected:
        return "the report is flagged as injected"
    given, expected = (
        text.encode(errors="replace") for text in (nonce or "", expected_nonce or "")
    )
    if expected and not hmac.compare_digest(given, expected):
        return "the report's nonce is not the one that its task was given"
    return None


def plan_episode(report: Report, trust: str, limits: EpisodeSettings, now: datetime) -> ChangeSet:
    """One new page, named by its content: the same report again that day changes nothing."""
    outcome = chosen(report.outcome, OUTCOMES, "the outcome")
    # Redacted before it is cut, or half a secret would no longer be recognised.
    summary = redact(required(report.summary, "the summary"))[: limits.summary_chars]
    subject = _field(report.work_item) or inline(summary, 60)
    meta = {
        "type": "episode",
        "memory_type": "episodic",
        "date": f"{now:%Y-%m-%d}",
        "outcome": outcome,
        "work_item": _field(report.work_item),
        "agent": _field(report.agent),
        "project": _field(report.project),
        "pr": _field(report.pr),
        "failure_class": _field(report.failure_class),
        "trust": trust,
        "importance": getattr(limits, f"{outcome}_importance"),
    }
    blocks = [f"# {subject}: {outcome}", inert(summary, 2)]
    blocks += _listed("Files", report.files, limits.max_files)
    blocks += _listed("Tests", report.tests, limits.max_tests)
    text = frontmatter.compose(meta, "\n\n".join(blocks) + "\n")
    words = slugify(f"{meta['agent'] or ''} {subject}")
    name = "-".join(filter(None, [f"{now:%Y-%m-%d}", words, short_hash(text)]))
    path = f"{layout.EPISODES}/{now:%Y-%m}/{name}.md"
    return ChangeSet("episode-add", f"Record the episode {subject}", {path: text.encode()})


def _field(text: str) -> str | None:
    return inline(redact(text), 300) or None


def _listed(heading: str, items: Sequence[str], limit: int) -> list[str]:
    kept = list(dict.fromkeys(filter(None, map(_field, items))))[:limit]
    lines = "\n".join(f"- `{item.replace('`', '')}`" for item in kept)
    return [f"## {heading}", lines] if kept else []
