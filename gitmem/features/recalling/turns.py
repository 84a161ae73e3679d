"""One turn of a conversation: what it is given, noted so that it is not given again."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from gitmem.config.capture import CaptureSettings
from gitmem.config.recall import ContextSettings
from gitmem.core.session import Session
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features import runs
from gitmem.features.cited.staleness import Stale, Staleness
from gitmem.features.context import agent_for, recently_changed
from gitmem.features.hybrid import semantic_for
from gitmem.features.recalling.after_tools import give_after_tool
from gitmem.features.recalling.brief import give_brief, give_newest
from gitmem.features.recalling.earlier import give_bearing, give_last
from gitmem.features.recalling.reply import Reply
from gitmem.features.recalling.standing import bearing_on, give_standing, standing_for
from gitmem.features.recalling.updates import give_updates
from gitmem.model import projects
from gitmem.model.dates import iso
from gitmem.model.events import both_ends, new_id
from gitmem.model.paths import printable
from gitmem.recall.conversations import Conversation, Known
from gitmem.recall.corpus import Corpus
from gitmem.recall.packing import size_of
from gitmem.recall.past import Past, without_records
from gitmem.recall.selection import BUDGET, LeftOut, Request, select
from gitmem.recall.semantic_score import Similarity
from gitmem.recall.telemetry import ContextRun, Given

_LONGEST_CONVERSATION = 200
_ATTEMPTS = 3
_RENAME_SECONDS = 1.0


@dataclass(frozen=True)
class Turn:
    prompt: str = ""
    """Empty at a conversation's start."""
    conversation: str = ""
    subagent: str = ""
    project: str | None = None
    """If `None`, the caller's; or else the one that the conversation was last in."""
    agent: str | None = None
    mode: str | None = None
    afresh: bool = False
    """The conversation has lost all that it was given."""
    is_nameless: bool = False
    """It is part of a conversation whose client gave no id, so what that has is unknown.

    Every turn then gets all notices and rules, and the start gets the newest pages too.
    """
    preview: bool = False
    person: str = ""
    """Whose conversation it is, where the caller does not say."""
    files: tuple[str, ...] = ()
    """Those that a tool has just read or edited."""
    error: str = ""
    """What a command that has just failed printed."""
    id: str = field(default_factory=new_id)

    @property
    def follows_a_tool(self) -> bool:
        return bool(self.files or self.error)

    @property
    def occasion(self) -> str:
        if self.follows_a_tool:
            return "tool"
        return "prompt" if self.prompt.strip() else "start"


@dataclass(frozen=True)
class Recalled:
    context: str
    """The text for the model. It is usually empty."""
    paths: list[str]
    """The pages whose text is in it, apart from notices and rules."""
    left_out: list[LeftOut]
    given: list[Given]
    """Each part of the text, with its reason and size."""
    project: str
    size: int
    notices: list[str]
    stale: list[Stale]
    """Those of `paths` whose cited files have moved on. `context` says so too."""


@os_errors()
def recall(session: Session, turn: Turn) -> Recalled:
    started = time.perf_counter()
    composer, notices = _composer(session, turn)
    reply = composer.once() if turn.conversation else composer.reply(Known())
    # Tools are called far too often to record each silence.
    if not turn.preview and (reply.text or not turn.follows_a_tool):
        run = ContextRun(
            time=iso(session.now()),
            mode=turn.occasion,
            agent=composer.agent,
            project=reply.project,
            retrieved=reply.paths,
            paths=reply.paths,
            size=size_of(reply.text),
            milliseconds=round((time.perf_counter() - started) * 1000, 1),
            conversation=printable(turn.conversation),
            subagent=printable(turn.subagent),
            person=runs.person_of(session) or turn.person,
            prompt=both_ends(turn.prompt),
            given=reply.given,
            left_out=reply.left_out,
            client=session.client,
        )
        runs.record(session, run, turn.id)
    return as_recalled(reply, notices)


def rehearse(session: Session, turns: Sequence[Turn]) -> tuple[list[Reply], list[str]]:
    """What a new conversation would get in these turns, and any notices. Nothing is noted."""
    replies, notices, known = [], [], Known()
    for turn in turns:
        composer, said = _composer(session, turn)
        replies.append(composer.reply(known))
        known = replies[-1].known
        notices += said
    return replies, notices


def as_recalled(reply: Reply, notices: list[str]) -> Recalled:
    return Recalled(
        reply.text,
        reply.paths,
        reply.left_out,
        reply.given,
        reply.project,
        size_of(reply.text),
        notices,
        reply.stale,
    )


def forget_given(session: Session, turn: Turn) -> None:
    """Have the conversation's next turn start afresh."""
    conversation = _conversation(session, turn, agent_for(session, turn.agent))
    _, token = conversation.load()
    conversation.save(Known(), Known(), token, session.now())


def _composer(session: Session, turn: Turn) -> tuple[_Composer, list[str]]:
    agent = agent_for(session, turn.agent)
    prompt = both_ends(turn.prompt).strip()
    similarity, notices = semantic_for(session, turn.mode) if prompt else (None, [])
    whole = session.corpus()
    corpus = without_records(whole)
    return _Composer(session, corpus, whole, turn, prompt, agent, similarity), notices


@dataclass(frozen=True)
class _Composer:
    session: Session
    corpus: Corpus
    with_records: Corpus
    turn: Turn
    prompt: str
    agent: str
    similarity: Similarity | None

    def once(self) -> Reply:
        """Give what the conversation lacks, and note that. Two turns at once share nothing."""
        conversation = _conversation(self.session, self.turn, self.agent)
        for _ in range(_ATTEMPTS):
            known, token = conversation.load()
            reply = self.reply(known)
            if self.turn.preview or conversation.save(known, reply.known, token, self.corpus.now):
                break
        return reply

    def reply(self, known: Known) -> Reply:
        turn = self.turn
        project = self.session.project or known.project or ""
        if turn.project is not None:
            project = projects.checked(turn.project)
        staleness = Staleness(self.session, _RENAME_SECONDS)
        reply = Reply(
            self.corpus, Known() if turn.afresh else known, project, self.agent, staleness
        )
        if turn.follows_a_tool:
            give_after_tool(self.session, reply, turn.files, turn.error)
            return reply
        standing = standing_for(self.session, reply)
        is_lone_prompt = bool(self.prompt) and not turn.conversation
        if is_lone_prompt and not turn.is_nameless:
            standing = bearing_on(self.prompt, standing)
        give_standing(reply, standing)
        give_updates(reply)
        past = self._past(project)
        if not is_lone_prompt and reply.known.project != project:
            recent = recently_changed(self.session, self.corpus)
            give_brief(reply, recent, [one.path for one in standing])
            if past and not turn.subagent:
                give_last(reply, past)
        if self.prompt:
            self._give_pages(reply, past)
        elif turn.is_nameless:
            give_newest(reply, recently_changed(self.session, self.corpus))
        return reply

    def _past(self, project: str) -> Past | None:
        # The model that distils runs with capture off, and must read no other conversation.
        is_on = self.corpus.settings.of(CaptureSettings).is_on_in(project)
        if not is_on or not self.with_records.records.any():
            return None
        return Past(self.with_records, project, self.agent, self.turn.conversation)

    def _give_pages(self, reply: Reply, past: Past | None) -> None:
        settings = self.corpus.settings.of(ContextSettings)
        if not settings.retrieval:
            return
        budget = min(BUDGET, settings.max_bytes)
        request = Request(self.prompt, reply.project, self.agent, reply.known.pages, budget)
        selection = select(self.corpus, request, self.similarity)
        reply.left_out += [one for one in selection.left_out if one.path not in reply.paths]
        if settings.shadow:
            reply.left_out += [LeftOut(path, "context.shadow is on") for path in selection.paths]
        else:
            reply.add_pages(selection.items, "page")
            if past:
                give_bearing(reply, past, self.prompt, selection, budget)


def _conversation(session: Session, turn: Turn, agent: str) -> Conversation:
    """Each caller has its own, so that nobody can use up or look into another's by its id."""
    if len(turn.conversation) > _LONGEST_CONVERSATION:
        hint = f"give at most {_LONGEST_CONVERSATION} characters"
        raise GitmemError(Code.INVALID_ARGUMENT, "the conversation's id is too long", hint)
    caller = session.caller
    key = json.dumps([turn.conversation, turn.subagent, caller.actor, caller.user, agent])
    return Conversation(
        session.base.shared.working_copy.cache / "conversations.sqlite", key, turn.id
    )
