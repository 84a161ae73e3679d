"""Writing the record of runs, and showing each reader only what is theirs to see."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from gitmem.checks.secrets import redact
from gitmem.config.recall import ContextSettings
from gitmem.core.session import Session
from gitmem.errors import Code, GitmemError
from gitmem.model.layout import USER_PREFIX
from gitmem.model.private_text import without_private
from gitmem.recall.telemetry import ContextRun, read_runs, record_run

MACHINE_USER = "operator"
"""The person at this machine, who has given no name."""

_PROMPT_CHARS = 500


@dataclass(frozen=True)
class ContextRuns:
    runs: list[ContextRun]


def person_of(session: Session) -> str:
    """Who the caller is or works for, as an actor. Empty for a guest, or an agent on its own."""
    caller = session.caller
    if caller.user:
        return f"human:{caller.user}"
    return MACHINE_USER if caller.is_operator else ""


def record(session: Session, run: ContextRun, turn: str | None = None) -> None:
    """A prompt is kept only if it has a person to show it to, and without its secrets."""
    prompt = None
    if run.person and run.prompt:
        # Cut last, as half a secret is no longer recognised.
        said = without_private(run.prompt)[: 16 * _PROMPT_CHARS]
        prompt = redact(said)[:_PROMPT_CHARS]
    keep = session.settings.of(ContextSettings).runs_kept
    record_run(_file(session), dataclasses.replace(run, prompt=prompt), keep, turn)


def context_runs(session: Session, limit: int) -> ContextRuns:
    session.require_operator("read the record of contexts")
    return ContextRuns([_discreet(run) for run in read_runs(_file(session), limit)])


def told(session: Session, conversation: str | None, limit: int) -> ContextRuns:
    caller = session.caller
    person = person_of(session)
    if caller.is_agent or not person:
        message = "only a person may read what conversations were told"
        raise GitmemError(Code.FORBIDDEN, message, "act as a member or an operator")
    only = None if caller.is_operator else person
    runs = read_runs(_file(session), limit, conversation=conversation, person=only)
    return ContextRuns([run if run.person == person else _discreet(run) for run in runs])


def _discreet(run: ContextRun) -> ContextRun:
    """Without the prompt, and without private pages, whose paths are private too."""

    def is_open(text: str) -> bool:
        return USER_PREFIX not in text

    return dataclasses.replace(
        run,
        prompt=None,
        retrieved=list(filter(is_open, run.retrieved)),
        paths=list(filter(is_open, run.paths)),
        given=[one for one in run.given if is_open(one.path + one.why)],
        left_out=[one for one in run.left_out if is_open(one.path + one.reason)],
    )


def _file(session: Session) -> Path:
    return session.base.shared.working_copy.cache / "context-runs.sqlite"
