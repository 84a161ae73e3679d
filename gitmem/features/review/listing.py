"""The list: what blocks others first, then what may mislead, then what is only spare."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from gitmem.core.session import Session, in_one_view
from gitmem.errors import Code, GitmemError
from gitmem.features import conflicts
from gitmem.features.cited.staleness import Staleness, citing_rows
from gitmem.features.conflicts import Conflict, ConflictSide
from gitmem.features.llm.client import model_for
from gitmem.features.proposals import Proposal, to_decide
from gitmem.features.review.contradictions import Pair, newer_first, pairs_among, sentences_of
from gitmem.features.review.duplicates import duplicates_among
from gitmem.features.review.items import Action, Review, ReviewItem, ReviewSide, Way, shortened
from gitmem.features.review.pages import Memory, body_of, memories_in, newest_first
from gitmem.features.review.second_opinion import alike_pages, verdicts_on
from gitmem.features.review.settling import accepted_ids, require_person
from gitmem.model.entries import short_hash
from gitmem.model.judgement import Verdict
from gitmem.model.quoting import inline
from gitmem.recall.corpus import Corpus

_QUOTED_CHARS = 120
_MOST_KEEPERS = 5
_RENAME_SECONDS = 20.0

Maker = Callable[[], ReviewItem]
"""An item is made only if it is within the limit, since that reads pages and their history."""


@in_one_view
def review(session: Session, limit: int) -> Review:
    require_person(session)
    if limit < 1:
        raise GitmemError(Code.INVALID_ARGUMENT, "the limit is below 1", "give 1 or more")
    corpus = session.corpus()
    accepted = accepted_ids(session)
    memories = memories_in(corpus)
    groups = duplicates_among(corpus, memories)
    spare = {memory for group in groups for memory in group[1:]}
    distinct = [memory for memory in memories if memory not in spare]
    opposed, same, notices = _judged_pairs(session, corpus, distinct, accepted)
    groups = [group for group in groups + same if _id_of(group) not in accepted]
    clashes = conflicts.listing(session, details=True).conflicts
    staleness = Staleness(session, _RENAME_SECONDS)
    reasons = {row: staleness.reason(corpus, row) for row in citing_rows(corpus)}
    makers: list[Maker] = [
        *(partial(_proposal, one) for one in to_decide(session)),
        *(partial(_conflict, one) for one in clashes),
        *(partial(_contradiction, corpus, pair) for pair in opposed),
        *(partial(_stale, corpus, row, why) for row, why in reasons.items() if why),
        *(partial(_duplicate, corpus, group) for group in groups),
    ]
    return Review([make() for make in makers[:limit]], len(makers), notices)


def _judged_pairs(
    session: Session, corpus: Corpus, memories: list[Memory], accepted: set[str]
) -> tuple[list[Pair], list[list[Memory]], list[str]]:
    """The pairs that disagree, those that a model takes for copies, and notices."""
    ask = model_for(session.settings)
    found = [pair for pair in pairs_among(corpus, memories) if ask or pair.is_opposed]
    if ask:
        found += alike_pages(corpus, memories)
    by_pages: dict[frozenset[int], Pair] = {}
    for pair in sorted(found, key=lambda one: not one.is_opposed):
        if pair.id not in accepted:
            by_pages.setdefault(frozenset((pair.one.memory.row, pair.other.memory.row)), pair)
    pairs = list(by_pages.values())
    verdicts, notices = verdicts_on(session, ask, pairs) if ask else ({}, [])
    opposed = []
    same = []
    for pair in pairs:
        verdict = verdicts.get(pair.id, Verdict.OPPOSED if pair.is_opposed else Verdict.UNRELATED)
        if verdict == Verdict.OPPOSED:
            opposed.append(pair)
        elif verdict == Verdict.SAME and (group := _as_copies(corpus, pair)):
            same.append(group)
    return _one_for_each_page(corpus, opposed), same, notices


def _as_copies(corpus: Corpus, pair: Pair) -> list[Memory]:
    """The page to keep and the spare one, if the pair stands for all that the spare one says."""
    sides = newer_first(corpus, pair)
    for kept, spare in (sides, sides[::-1]):
        if kept.memory.covers(spare.memory) and _is_all(corpus, spare.memory, spare.text):
            return [kept.memory, spare.memory]
    return []


def _one_for_each_page(corpus: Corpus, pairs: list[Pair]) -> list[Pair]:
    """Each page is set against the newest that contradicts it, so five values make four items."""
    pages = {side.memory for pair in pairs for side in (pair.one, pair.other)}
    ages = {memory: age for age, memory in enumerate(newest_first(corpus, list(pages)))}
    by_older: dict[int, Pair] = {}
    for pair in sorted(pairs, key=lambda one: min(ages[one.one.memory], ages[one.other.memory])):
        by_older.setdefault(max(ages[pair.one.memory], ages[pair.other.memory]), pair)
    return [by_older[age] for age in sorted(by_older)]


def _is_all(corpus: Corpus, memory: Memory, text: str) -> bool:
    body = body_of(corpus, memory.row)
    return memory.is_short and (text == body or sentences_of(body) == [text])


def _contradiction(corpus: Corpus, pair: Pair) -> ReviewItem:
    statements = newer_first(corpus, pair)
    sides = [ReviewSide.of_page(corpus, one.memory.row, one.text) for one in statements]
    ways = []
    for age, order in (("newer", sides), ("older", sides[::-1])):
        loser = statements[sides.index(order[1])]
        # Forgetting a long page for one sentence would lose the rest. It needs an edit.
        if loser.memory.is_short:
            loses_more = not _is_all(corpus, loser.memory, loser.text)
            label = f"The {age} is right: forget {order[1].path}"
            if loses_more:
                label += ", and all else in it"
            way = Way.of(pair.id, Action.PREFER, label, order)
            ways.append(replace(way, loses_more=loses_more))
    ways.append(Way.of(pair.id, Action.BOTH, "Both are right", sides))
    newer, older = (inline(side.text, _QUOTED_CHARS) for side in sides)
    reason = f'"{newer}" disagrees with the older "{older}"'
    return ReviewItem.of(pair.id, "contradiction", reason, sides, ways)


def _stale(corpus: Corpus, row: int, reason: str) -> ReviewItem:
    sides = [ReviewSide.of_page(corpus, row)]
    id = short_hash(sides[0].path, size=16)
    ways = [
        Way.of(id, Action.FORGET, "Forget it", sides),
        Way.of(id, Action.CONFIRM, "It is still true of the code as it is now", sides),
    ]
    return ReviewItem.of(id, "stale", reason, sides, ways)


def _duplicate(corpus: Corpus, group: list[Memory]) -> ReviewItem:
    id = _id_of(group)
    sides = [ReviewSide.of_page(corpus, memory.row) for memory in group]
    ways = [
        Way.of(id, Action.KEEP, f"Keep {memory.path}", [sides[at], *sides[:at], *sides[at + 1 :]])
        for at, memory in enumerate(group[:_MOST_KEEPERS])
        if all(map(memory.covers, group))
    ]
    ways.append(Way.of(id, Action.BOTH, "Keep them all", sides))
    reason = f'{len(group):,} pages say the same: "{inline(sides[0].text, _QUOTED_CHARS)}"'
    return ReviewItem.of(id, "duplicate", reason, sides, ways)


def _id_of(group: list[Memory]) -> str:
    return short_hash(*sorted(memory.path for memory in group), size=16)


def _conflict(conflict: Conflict) -> ReviewItem:
    id = short_hash(conflict.copy.path, size=16)
    sides = [
        ReviewSide(one.path, one.version, title, (one.time or "")[:10], shortened(one.text or ""))
        for title, one in (
            ("The current version", conflict.current or ConflictSide(conflict.path, "")),
            ("The conflict copy", conflict.copy),
        )
    ]
    ways = [
        Way.of(id, Action.JOIN, "Keep both versions", sides),
        Way.of(id, Action.CURRENT, "Keep the current version", sides),
        Way.of(id, Action.COPY, "Keep the copy", sides),
    ]
    return ReviewItem.of(id, "conflict", "sync kept two versions of it", sides, ways)


def _proposal(proposal: Proposal) -> ReviewItem:
    """Its id is a hash of what it would store, and it knows the versions that it was made on."""
    reason = f"{proposal.writer} proposes: {inline(proposal.message, _QUOTED_CHARS)}"
    ways = [Way.of(proposal.id, Action.REJECT, "Reject")]
    if proposal.stale:
        reason += "; the page has changed since"
    else:
        ways.insert(0, Way.of(proposal.id, Action.APPROVE, "Approve"))
    side = ReviewSide(proposal.path, "", proposal.message, proposal.created[:10], proposal.diff)
    return ReviewItem(
        proposal.id, "proposal", proposal.paths, reason, ways[0].command, [side], ways
    )
