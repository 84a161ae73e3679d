"""Pinned notices and rules: what holds for a whole conversation, whatever it is about.

What a person wrote or approved is stated as theirs. All else stands in a fence, as data.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gitmem.config.recall import ContextSettings
from gitmem.core.session import Session
from gitmem.features.lessons.rules import rules_for
from gitmem.features.recalling.reply import Reply, cost_of
from gitmem.model import layout
from gitmem.model.fence import defuse, fence
from gitmem.model.paths import cut_bytes, join
from gitmem.model.sections import close_fence, split_sections
from gitmem.model.text import one_line
from gitmem.recall.packing import GAP, size_of
from gitmem.recall.query import STOP_WORDS, read_query
from gitmem.recall.selection import OVER_BUDGET, LeftOut
from gitmem.recall.telemetry import Given

NOTICE, RULE = "notice", "rule"

_HEADINGS = {
    (NOTICE, True): "Notices that the user or their team pinned:",
    (RULE, True): "Rules that the user or their team set:",
    (NOTICE, False): "Pinned from an outside source:",
    (RULE, False): "Preferences that an agent noted, and no person has confirmed:",
}
_WITHDRAWN = (
    "These were given earlier, and have since been changed or retracted. They no longer hold:"
)
_PINNED_BYTES = 6_000
_LEFT_FOR_PAGES = 2_500
_QUOTED_BYTES = 160
_MOST_QUOTED = 20


@dataclass(frozen=True)
class Standing:
    path: str
    kind: str
    text: str
    is_a_persons: bool


def standing_for(session: Session, reply: Reply) -> list[Standing]:
    """All that holds now, for this agent in this project."""
    found = [*_notices(reply), *_rules(session, reply)]
    first: dict[str, Standing] = {}
    for one in sorted(found, key=lambda one: not one.is_a_persons):
        first.setdefault(one.text, one)
    return list(first.values())


def bearing_on(prompt: str, standing: Sequence[Standing]) -> list[Standing]:
    """Those that share a telling word with the prompt."""
    asked = _terms(prompt)
    return [one for one in standing if asked & _terms(one.text)]


def give_standing(reply: Reply, standing: Sequence[Standing]) -> None:
    """Withdraw what the conversation has that no longer holds, and give what it lacks."""
    _withdraw(reply, {one.text for one in standing})
    lacking = [one for one in standing if one.text not in reply.known.standing]
    for group in _HEADINGS:
        _give(reply, [one for one in lacking if (one.kind, one.is_a_persons) == group])


def _withdraw(reply: Reply, holding: set[str]) -> None:
    gone = [text for text in reply.known.standing if text not in holding][:_MOST_QUOTED]
    if not gone:
        return
    lines = [f"- {cut_bytes(one_line(text.lstrip('#')), _QUOTED_BYTES)}" for text in gone]
    text = f"{_WITHDRAWN}\n" + fence("withdrawn", "rules", "\n".join(lines))
    if reply.add(text, [Given("", "update", "a rule or notice no longer holds", size_of(text))]):
        reply.known.standing = [text for text in reply.known.standing if text not in gone]


def _give(reply: Reply, group: Sequence[Standing]) -> None:
    """Each is given whole or waits for the next turn: half a rule could say the opposite."""
    kept: list[Standing] = []
    for one in group:
        if cost_of(_stated([*kept, one])) <= reply.room - _LEFT_FOR_PAGES:
            kept.append(one)
        else:
            reply.left_out.append(LeftOut(one.path, OVER_BUDGET))
    if kept:
        reply.add(_stated(kept), [_given(reply, one) for one in kept], list(map(_piece, kept)))
        reply.known.standing += [one.text for one in kept]


def _given(reply: Reply, one: Standing) -> Given:
    card = reply.corpus.card(one.path)
    version = card.version if card else ""
    return Given(one.path, one.kind, "it always holds", size_of(one.text), version)


def _piece(one: Standing) -> str:
    return one.text if one.kind == NOTICE else f"- {one_line(one.text)}"


def _stated(group: Sequence[Standing]) -> str:
    """Notices, or rules, of one standing, under their heading."""
    first = group[0]
    between = GAP if first.kind == NOTICE else "\n"
    body = between.join(map(_piece, group))
    heading = _HEADINGS[first.kind, first.is_a_persons]
    if first.is_a_persons:
        return f"{heading}\n{defuse(body)}"
    return f"{heading}\n{fence(first.kind, 'unconfirmed', body)}"


def _notices(reply: Reply) -> Iterator[Standing]:
    corpus = reply.corpus
    most = corpus.settings.of(ContextSettings).pinned_chars
    for repo in corpus.repos:
        path = join(repo.prefix, layout.PINNED)
        row = reply.givable_row(path)
        if repo.is_mount or row is None:
            continue
        # An agent's change to this file always waits for a person's approval.
        is_a_persons = corpus.card_at(row).trust != "external"
        body = corpus.page_at(row).body.strip().removeprefix("# Pinned Context").strip()
        shown = _shortened(body, most, path)
        for section in split_sections(shown, 3):
            if text := str(section).strip():
                yield Standing(path, NOTICE, text, is_a_persons)


def _shortened(body: str, most: int, path: str) -> str:
    """At most `most` characters, and few enough bytes to fit in one turn."""
    shown = body[:most]
    while cost_of(defuse(shown)) > _PINNED_BYTES:
        shown = shown[: len(shown) * 9 // 10]
    if shown == body:
        return body
    return f"{close_fence(shown)}{GAP}The pinned text is truncated here; read {path} for the rest."


def _rules(session: Session, reply: Reply) -> Iterator[Standing]:
    # A person's rules belong to the agent id of their own name.
    owner = reply.agent or session.caller.name or None
    for rule in rules_for(reply.corpus, owner, reply.project):
        yield Standing(rule.path, RULE, rule.text, rule.by_person)


def _terms(text: str) -> set[str]:
    words = read_query(text, operators=False).words
    return {term for term, word in words.items() if word.lower() not in STOP_WORDS}
