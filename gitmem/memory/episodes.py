"""Episodes: how a task ended, kept so that the next attempt can recall it."""

from __future__ import annotations

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from gitmem.checks.secrets import redact
from gitmem.config.memory import EpisodeSettings
from gitmem.memory.quoting import chosen, inert, inline, required
from gitmem.model import frontmatter, layout
from gitmem.model.changes import ChangeSet
from gitmem.model.entries import short_hash
from gitmem.model.paths import slugify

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
