"""Writing the record of runs, and showing each reader only what is theirs to see."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gitmem.checks.secrets import redact
from gitmem.config.people import PersonSettings
from gitmem.config.recall import ContextSettings
from gitmem.core.callers import Role
from gitmem.core.session import Session, in_one_view
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.model.comments import shown
from gitmem.model.layout import USER_PREFIX
from gitmem.model.page import parse_page
from gitmem.model.private_text import without_private
from gitmem.recall.selection import LeftOut
from gitmem.recall.telemetry import ContextRun, Given, read_runs, record_run
from gitmem.replica.messages import local_person

MACHINE_USER = "operator"
"""The person at this machine, who has given no name."""

_PROMPT_CHARS = 500
_QUOTED_PROMPT = re.compile(r"(?<=^named as )'.*|(?<=^quotes )'.*", re.DOTALL)
_COVERED_WORDS = re.compile(r"(covers \d+%): .*?(\)?)$", re.DOTALL)


@dataclass(frozen=True)
class ContextRuns:
    runs: list[ContextRun]


@dataclass(frozen=True)
class Told(ContextRuns):
    titles: dict[str, str]
    """For `PATH@VERSION`, the title that the page had then; for `PATH@`, the one that it has."""


def person_of(session: Session) -> str:
    """Who the caller is or works for, as an actor. Empty if it is not known to be anyone."""
    caller = session.caller
    if caller.user:
        return f"human:{caller.user}"
    if caller.is_agent and session.is_remote and session.person:
        return f"human:{session.person}"
    return MACHINE_USER if caller.is_operator and not session.is_remote else ""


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


@in_one_view
def told(session: Session, conversation: str | None, limit: int) -> Told:
    caller = session.caller
    if caller.role not in (Role.OPERATOR, Role.MEMBER):
        message = "only a person may read what conversations were told"
        raise GitmemError(Code.FORBIDDEN, message, "act as a member or an operator")
    own = _names_of(session)
    only = [] if caller.is_operator else own
    runs = read_runs(_file(session), limit, conversation=conversation, people=only)
    runs = [run if run.person in own else _discreet(run) for run in runs]
    given = [one for run in runs for one in run.given]
    left_out = [one for run in runs for one in run.left_out]
    return Told(runs, titles_of(session, given, left_out))


def titles_of(
    session: Session, given: Iterable[Given], left_out: Iterable[LeftOut]
) -> dict[str, str]:
    """By `PATH@VERSION`, of those that the caller may read. With no version, the present one."""
    corpus = session.corpus()
    titles = {}
    named = {(one.path, one.version) for one in given} | {(one.path, "") for one in left_out}
    for path, version in named:
        card = corpus.card(path)
        if card and version in ("", card.version):
            titles[f"{path}@{version}"] = card.title
        elif data := _earlier_version(session, path, version):
            titles[f"{path}@{version}"] = parse_page(path, shown(path, data)).title
    return titles


def _earlier_version(session: Session, path: str, version: str) -> bytes | None:
    """It may have been erased since, or never committed."""
    store = session.base.store(split(path)[0])
    if not (store and version and session.access.can_read(path)):
        return None
    found = store.repository.objects.find(version)
    return found[1] if found else None


def _names_of(session: Session) -> list[str]:
    """What the caller's own runs are recorded under.

    This machine's user is also known by their name, and by the id that their agents share.
    """
    names = list(filter(None, [person_of(session)]))
    person = local_person(session.base.shared.working_copy)
    agent = session.settings.of(PersonSettings).agent
    if session.caller.user and session.caller.user in (person, agent):
        names.append(MACHINE_USER)
    return names


def _discreet(run: ContextRun) -> ContextRun:
    """Without the prompt or its words, and without private pages, whose paths are private too."""

    def is_open(text: str) -> bool:
        return USER_PREFIX not in text

    given = [one for one in run.given if is_open(one.path + one.why)]
    left_out = [one for one in run.left_out if is_open(one.path + one.reason)]
    return dataclasses.replace(
        run,
        prompt=None,
        retrieved=list(filter(is_open, run.retrieved)),
        paths=list(filter(is_open, run.paths)),
        given=[dataclasses.replace(one, why=_wordless(one.why)) for one in given],
        left_out=[LeftOut(one.path, _wordless(one.reason)) for one in left_out],
    )


def _wordless(reason: str) -> str:
    """The reasons of `recall/relevance.py` repeat the words of the prompt that a page matched."""
    return _COVERED_WORDS.sub(r"\1\2", _QUOTED_PROMPT.sub("a part of the prompt", reason))


def _file(session: Session) -> Path:
    return session.base.shared.working_copy.cache / "context-runs.sqlite"
