"""Telling which entries of two versions are the same entry."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import Enum, auto

from gitmem.merge.likeness import unmarked
from gitmem.model.entries import Node, render, short_hash
from gitmem.model.facts import read_fact
from gitmem.model.gist import gist
from gitmem.model.lessons import read_lesson

_TIME_OF_DAY = re.compile(r"\d:\d\d")
_MOST_CANDIDATES = 20


class Form(Enum):
    """What a file's entries are."""

    JOURNAL = auto()
    DAILY_NOTE = auto()
    LESSONS = auto()
    FACTS = auto()
    NOTES = auto()


def key_of(node: Node, form: Form) -> Hashable:
    """What stays the same when an entry's content changes."""
    if form is Form.LESSONS and not node.mark and (lesson := read_lesson(node)):
        return "lesson", gist(lesson.text)
    if form is Form.FACTS and (fact := read_fact(node)):
        return "fact", fact.predicate
    if node.line.startswith("<UNTRUSTED-INPUT "):
        return "<UNTRUSTED-INPUT>"
    if found := node.mark:
        return *found, node.level
    return f"{node.rank}- {unmarked(node.line)}" if node.is_bullet else node.line.rstrip()


def trace(base: list[Node], side: list[Node], form: Form) -> dict[int, int]:
    """For each entry of a side that was in the base, its place there."""
    pairs: dict[int, int] = {}
    base_texts, side_texts = [node.text for node in base], [node.text for node in side]
    base_keys, side_keys = ([key_of(node, form) for node in nodes] for nodes in (base, side))
    # A repeated entry is told from its twins by the one before it.
    _pair_equal(pairs, _after(base_keys, base_texts), _after(side_keys, side_texts))
    _pair_equal(pairs, enumerate(base_texts), enumerate(side_texts))
    _pair_similar(pairs, base, side, lambda node: key_of(node, form))
    _pair_equal(pairs, enumerate(base_keys), enumerate(side_keys))
    # A reworded heading or bullet is known by what it owns. An event is never another's rewording.
    _pair_similar(pairs, base, side, lambda node: id(node) if _is_event(node, form) else node.rank)
    return pairs


def twins(ours: dict[int, Node], theirs: dict[int, Node], form: Form) -> dict[int, int]:
    """For each entry that theirs added and ours added too, its place in ours."""
    pairs: dict[int, int] = {}
    _pair_equal(pairs, _identities(ours, form), _identities(theirs, form))
    taken = set(pairs.values())
    open_events: dict[str, list[int]] = {}
    for place, node in ours.items():
        if place not in taken and _is_event(node, form):
            open_events.setdefault(node.line, []).append(place)
    for place, node in theirs.items():
        candidates = [] if place in pairs else open_events.get(node.line, [])
        for other in candidates[:_MOST_CANDIDATES]:
            # Two copies of one event, of which one was added to.
            shorter, longer = sorted([node.text, ours[other].text], key=len)
            if longer.startswith(shorter) and not (node.mark or ours[other].mark):
                pairs[place] = other
                candidates.remove(other)
                break
    return pairs


def follow_pruning(base: list[Node], side: list[Node], other: list[Node], form: Form) -> None:
    """Remove from `side` what `other` has pruned, where `side` has put it under another heading."""
    was = {node.text: heading for heading, nodes in _lists(base, "", form) for node in nodes}
    old_lines, our_lines = Counter(_lines(base)), Counter(_lines(side))
    their_lines = set(map(unmarked, _lines(other)))

    def is_pruned(node: Node, now_under: str) -> bool:
        # An entry that `other` only changed may keep no more than its key, or its content.
        if node.level or not their_lines.isdisjoint(map(unmarked, _lines([node]))):
            return False
        if not isinstance(key_of(node, form), str):
            return False
        heading = was.get(node.text)
        if heading == now_under:
            return False  # It goes when the lists are merged, and until then marks its place.
        # Where the old section has gone, the same words in a new one may be a new entry.
        is_same = heading == "" or heading in our_lines
        return is_same and old_lines[node.line] == our_lines[node.line] == 1

    unchanged = {render(nodes) for _, nodes in _lists(base, "", form)}
    for heading, nodes in _lists(side, "", form):
        if heading not in old_lines or render(nodes) not in unchanged:
            nodes[:] = [node for node in nodes if not is_pruned(node, heading)]


def _lists(nodes: list[Node], heading: str, form: Form) -> Iterator[tuple[str, list[Node]]]:
    yield heading, nodes
    for node in nodes:
        if node.level and not (node.mark or _is_event(node, form)):
            yield from _lists(node.children, node.line, form)


def _lines(nodes: list[Node]) -> Iterator[str]:
    return (node.line for top in nodes for node in (top, *top.walk()))


def _is_event(node: Node, form: Form) -> bool:
    """Whether another entry with the same first line is still another entry."""
    if node.level:
        return (form is Form.JOURNAL and node.level == 2) or bool(_TIME_OF_DAY.search(node.line))
    return node.opens_code


def _identities(added: dict[int, Node], form: Form) -> Iterable[tuple[int, Hashable]]:
    """A line that continues an addition is the same on both sides only if all before it is."""
    is_log = form in (Form.JOURNAL, Form.DAILY_NOTE)
    run = ""
    in_new_block = False
    for place, node in added.items():
        key = key_of(node, form)
        follows = place - 1 in added
        opens_block = bool(node.gap) or node.is_bullet
        continues = follows and (is_log or (in_new_block and not opens_block))
        in_new_block = opens_block or (follows and in_new_block)
        own = node.text if _is_event(node, form) else str(key)
        run = short_hash(run if continues and not node.level else "", own, size=32)
        yield place, run if isinstance(key, str) else key


def _after(keys: list[Hashable], texts: list[str]) -> Iterable[tuple[int, Hashable]]:
    return enumerate(zip([None, *keys], texts, strict=False))


def _pair_equal(
    pairs: dict[int, int],
    old: Iterable[tuple[int, Hashable]],
    new: Iterable[tuple[int, Hashable]],
) -> None:
    taken = set(pairs.values())
    waiting: dict[Hashable, deque[int]] = {}
    for place, value in old:
        if place not in taken:
            waiting.setdefault(value, deque()).append(place)
    for place, value in new:
        if place not in pairs and waiting.get(value):
            pairs[place] = waiting[value].popleft()


def _pair_similar(
    pairs: dict[int, int], old: list[Node], new: list[Node], group: Callable[[Node], Hashable]
) -> None:
    """Pair entries of one group where the new one still has half of what the old one owned."""
    taken = set(pairs.values())
    contents = {place: _content(node) for place, node in enumerate(old) if place not in taken}
    holders: dict[Hashable, list[int]] = {}
    for place, content in contents.items():
        name = group(old[place])
        for line in content:
            holders.setdefault((name, line), []).append(place)
    scored = []
    for place, node in enumerate(new):
        if holders and place not in pairs:
            name = group(node)
            found = (holders.get((name, line), [])[:_MOST_CANDIDATES] for line in _content(node))
            shared = Counter(other for others in found for other in others)
            scored += [(-n, place, i) for i, n in shared.items() if 2 * n >= len(contents[i])]
    for _, place, other in sorted(scored):
        if place not in pairs and other not in taken:
            pairs[place] = other
            taken.add(other)


def _content(node: Node) -> set[str]:
    if "signals=" in node.line and (lesson := read_lesson(node)):
        return {unit.id for unit in lesson.units}
    return set() if node.mark else {below.line for below in node.walk()}
