"""What an agent would be given, made with that agent's rights and shown to a person.

The text is the agent's to the byte, except where a notice stands for a part that the person may
not read. Nothing is recorded.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from gitmem.config.people import DEFAULT_AGENT, PersonSettings
from gitmem.core.agents import known_agent
from gitmem.core.arguments import When
from gitmem.core.session import Session, in_one_view
from gitmem.features.context import agent_for, context
from gitmem.features.lessons.rules import rules_for
from gitmem.features.recalling.reply import Part, Reply
from gitmem.features.recalling.turns import Recalled, Turn, as_recalled, rehearse
from gitmem.features.runs import titles_of
from gitmem.model.fence import CLOSING, defuse, fence
from gitmem.model.layout import AGENTS, root_of
from gitmem.recall.context import Context
from gitmem.recall.corpus import Corpus
from gitmem.recall.packing import GAP
from gitmem.recall.past import without_records
from gitmem.recall.scope import givable
from gitmem.recall.selection import LeftOut, Request, select
from gitmem.recall.telemetry import Given

WITHHELD = "[A part that you may not read stands here.]"
_UNNAMED = "a page that you may not read"
_FENCED = re.compile(rf'(<UNTRUSTED-INPUT source="([a-z]+):[^"]*">\n).*?\n{CLOSING}', re.DOTALL)


@dataclass(frozen=True)
class PreviewTurn:
    mode: str
    """`start` or `prompt`; for a block, the mode of a `context`."""
    context: str
    size: int
    """The bytes that the agent gets, with those that are withheld here."""
    given: list[Given]
    left_out: list[LeftOut]


@dataclass(frozen=True)
class Preview:
    agent: str
    project: str
    turns: list[PreviewTurn]
    titles: dict[str, str]
    """As in `told`."""
    notices: list[str]


@in_one_view
def recall_of(session: Session, turn: Turn) -> Recalled:
    """One turn with no conversation, for the agent that it names."""
    view = _View(session, turn.agent)
    [reply], notices = rehearse(view.agent, [replace(turn, agent=None)])
    shown = view.turn_of(turn.occasion, reply, turn.prompt)
    return replace(
        as_recalled(reply, notices + view.notices),
        context=shown.context,
        given=shown.given,
        left_out=shown.left_out,
        paths=list(filter(view.may_see, reply.paths)),
        stale=[one for one in reply.stale if view.may_see(one.path)],
    )


@in_one_view
def context_of(
    session: Session,
    task: str | None,
    *,
    agent: str | None,
    project: str | None = None,
    max_bytes: int | None = None,
    top_k: int | None = None,
    total_bytes: int | None = None,
    at: When | None = None,
    mode: str | None = None,
) -> Context:
    view = _View(session.in_project(project or session.project), agent)
    whole = context(
        view.agent,
        task,
        max_bytes=max_bytes,
        top_k=top_k,
        total_bytes=total_bytes,
        at=at,
        mode=mode,
        preview=True,
    )
    rules = rules_for(view.agent.corpus(at), view.name, view.agent.project)
    text = view.without_fences(whole.context, [*whole.paths, *(rule.path for rule in rules)])
    return replace(
        whole,
        context=text,
        paths=list(filter(view.may_see, whole.paths)),
        retrieved=list(filter(view.may_see, whole.retrieved)),
        notices=whole.notices + view.notices,
    )


@in_one_view
def preview(
    session: Session, prompt: str, agent: str | None, *, as_block: bool, max_bytes: int | None
) -> Preview:
    """A new conversation's start and first prompt, as the hooks answer them; or one `context`."""
    view = _View(session, agent)
    if as_block:
        block = context_of(session, prompt, agent=view.name, max_bytes=max_bytes)
        given = [Given(path, "page", "", 0) for path in block.paths]
        absent = view.absences(prompt, block.paths)
        turns = [PreviewTurn(block.mode, block.context, block.size, given, absent)]
        notices = block.notices
    else:
        prompts = ["", prompt] if prompt.strip() else [""]
        asked = [Turn(text, conversation="preview") for text in prompts]
        replies, notices = rehearse(view.agent, asked)
        pairs = zip(asked, replies, strict=True)
        turns = [view.turn_of(turn.occasion, reply, turn.prompt) for turn, reply in pairs]
        notices += view.notices
    given = [one for turn in turns for one in turn.given]
    titles = titles_of(session, given, (one for turn in turns for one in turn.left_out))
    return Preview(view.name, session.project, turns, titles, notices)


class _View:
    """One caller's look at what one agent gets."""

    def __init__(self, viewer: Session, named: str | None) -> None:
        viewer.refuse_guest("preview an agent's context")
        self._viewer = viewer
        self.may_see = viewer.access.can_read
        self._withheld = 0
        self._hides_records = False
        if viewer.caller.is_agent:
            self.name = agent_for(viewer, named)
            self.agent = viewer
        else:
            actor = f"agent:{known_agent(viewer, named or DEFAULT_AGENT)}"
            self.name = viewer.settings.of(PersonSettings).acting_for(actor).removeprefix("agent:")
            self.agent = self._as_agent()

    def _as_agent(self) -> Session:
        viewer = self._viewer
        user = viewer.caller.user if viewer.caller.in_private else None
        agent = Session(viewer.base, f"agent:{self.name}", user, None, viewer.project)
        agent = agent.working_in(viewer.folder)
        records = agent.access.records
        has_records = viewer.base.store(records) is not None
        if has_records and records == viewer.access.records:
            return agent
        # Even whether a prompt finds something in a person's conversations is theirs alone.
        self._hides_records = has_records
        return agent.from_elsewhere("") if has_records or viewer.is_remote else agent

    @property
    def notices(self) -> list[str]:
        notices = []
        if count := self._withheld:
            parts = "1 part" if count == 1 else f"{count:,} parts"
            notices.append(f"{self.name} gets {parts} that you may not read, marked in the text.")
        if self._hides_records:
            notices.append(
                f"{self.name} may also get pieces of its person's earlier conversations. "
                "Only that person's preview has them."
            )
        return notices

    def turn_of(self, mode: str, reply: Reply, prompt: str) -> PreviewTurn:
        given = [one for one in reply.given if self.may_see(one.path)]
        left_out = [one for one in reply.left_out if self.may_see(one.path)]
        known = [*reply.known.pages, *(one.path for one in given), *(one.path for one in left_out)]
        return PreviewTurn(
            mode,
            GAP.join(map(self._shown, reply.parts)),
            len(reply.text.encode()),
            [replace(one, why=self._unnamed(one.why)) for one in given],
            [replace(one, reason=self._unnamed(one.reason)) for one in left_out]
            + self._closed_to_agent(prompt, reply.project, known),
        )

    def without_fences(self, text: str, paths: Iterable[str]) -> str:
        """A block of `context`, in which each page has a fence that names it."""
        hidden = [path for path in paths if not self.may_see(path)]

        def shown(fenced: re.Match[str]) -> str:
            if not any(fence(fenced[2], path, "").startswith(fenced[1]) for path in hidden):
                return fenced[0]
            self._withheld += 1
            return WITHHELD

        return _FENCED.sub(shown, text)

    def absences(self, prompt: str, given: list[str]) -> list[LeftOut]:
        """The pages that bear on a prompt, and that the agent cannot be given in this project."""
        if not prompt.strip():
            return []
        project = self.agent.project
        corpus = self._agents_pages
        allowed = givable(corpus, project, self.name)
        barred = [
            replace(one, reason=self._unnamed(one.reason))
            for one in select(corpus, Request(prompt, project, self.name)).left_out
            if self.may_see(one.path) and not allowed[corpus.row(one.path)]
        ]
        return barred + self._closed_to_agent(prompt, project, given)

    def _closed_to_agent(self, prompt: str, project: str, known: list[str]) -> list[LeftOut]:
        """What the viewer would expect, as they can read it."""
        if not prompt.strip() or self.agent is self._viewer:
            return []
        corpus = without_records(self._viewer.corpus())
        found = select(corpus, Request(prompt, project, self.name))
        allowed = givable(corpus, project, self.name)
        barred = [one.path for one in found.left_out if not allowed[corpus.row(one.path)]]
        return [
            LeftOut(path, "private to you" if root_of(path) else "another agent's")
            for path in (*found.paths, *barred)
            if path not in known and not self.agent.access.can_read(path)
        ]

    def _shown(self, part: Part) -> str:
        hidden = [not self.may_see(one.path) for one in part.given]
        self._withheld += sum(hidden)
        if not any(hidden):
            return part.text
        shown, rest = "", part.text
        for piece, is_hidden in zip(part.pieces, hidden, strict=False):
            before, found, rest = rest.partition(defuse(piece).rstrip("\n"))
            if not found:
                return WITHHELD
            shown += before + (WITHHELD if is_hidden else found)
        return shown + rest if part.pieces else WITHHELD

    def _unnamed(self, reason: str) -> str:
        """A reason may name another page."""
        for path in self._hidden_paths:
            reason = reason.replace(path, _UNNAMED)
        return reason

    @cached_property
    def _agents_pages(self) -> Corpus:
        return without_records(self.agent.corpus())

    @cached_property
    def _hidden_paths(self) -> list[str]:
        paths = self._agents_pages.paths(AGENTS)
        return [path for path in paths if not self.may_see(path)]
