"""Merging the files that many writers add to, entry by entry. It never clashes.

An entry is known by its text or its key, never by its line number. Two machines may therefore hold
the same entries in different orders, as criss-cross merges leave them, and still merge to one copy
of each.
"""

from __future__ import annotations

import heapq
import re
from dataclasses import replace

from gitmem.merge.entry_pairs import Form, follow_pruning, key_of, trace, twins
from gitmem.merge.entry_values import changed, relearned, settle_fact, settle_lesson
from gitmem.merge.likeness import unmarked
from gitmem.model import layout, rules
from gitmem.model.entries import Node, is_sealed, outline, render, short_hash
from gitmem.model.facts import read_fact
from gitmem.model.lessons import read_lesson
from gitmem.model.paths import conflict_original, is_page, slug_of

# An agent's own source, or any other folder, may hold a memory folder of its own.
_FORMS = (
    (re.compile(r"(.*/)?journal/agent"), Form.JOURNAL),
    (re.compile(r"(.*/)?memory/\d{4}-\d\d-\d\d"), Form.DAILY_NOTE),
    (re.compile(r"policies/(agent-lessons|agents/[^/]+/lessons)"), Form.LESSONS),
    (re.compile(rf"policies/(agents/[^/]+/)?{rules.PROJECT_LESSONS}/.+"), Form.LESSONS),
    (re.compile(rf"{layout.FACTS}/.+"), Form.FACTS),
    (re.compile(r"(.*/)?MEMORY|notes|pinned|notes/archive/notes-overflow"), Form.NOTES),
    (re.compile(rf"{layout.PERSONAL}/[^/]+"), Form.NOTES),
    # One signal that two machines took, as a retry. They differ only in their times.
    (re.compile(rf"{layout.SIGNALS}/.+/[0-9a-f]{{16}}"), Form.NOTES),
    # Filed notes and the sweep's tables, which two machines may build from different batches.
    (re.compile(rf"{layout.KNOWLEDGE}/[^/]+/\d{{4}}-\d\d-\d\d-[^/]+-[0-9a-f]{{8}}"), Form.NOTES),
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?")
# All that differs when two machines take one retried append, or two duplicates of one note.
_INCIDENTAL = re.compile(rf'{_DATE.pattern}|\]\([^()]*+\) \([^()]*+\)| source="[^"]*+"')

Place = tuple[str, int]
"""Names an entry within one merge: where it first stood, and at which position."""


def is_entry_file(path: str) -> bool:
    return _form(path) is not None


def has_keyed_values(path: str) -> bool:
    """Whether its entries are lessons or facts, whose values merge by rules of their own."""
    return _form(path) in (Form.LESSONS, Form.FACTS)


def merge_entries(path: str, base: str, ours: str, theirs: str) -> str:
    """Merge three bodies with `\\n` line ends. `base` is empty where both sides made the file."""
    results = changed(base, ours, theirs)
    if len(results) == 1:
        return results[0]
    # Sorted, so that nothing below can depend on which side is ours.
    bodies = [base, *sorted(results)]
    versions = [outline(body) for body in bodies]
    if versions[1] and versions[2] and versions[1][0].line != versions[2][0].line:
        for nodes in versions[1:]:
            if nodes[0].level and not nodes[0].gap:
                nodes[0].gap = "\n"  # It may no longer be first.
    title = _lift_title(versions)
    old, left, right = versions
    form = _form(path) or Form.NOTES
    follow_pruning(old, left, right, form)
    follow_pruning(old, right, left, form)
    merged = render([*title, *_merge_level(old, left, right, form)])
    start = min(changed(*(body[: len(body) - len(body.lstrip("\n"))] for body in bodies)))
    return start + merged.lstrip("\n")


def _form(path: str) -> Form | None:
    if not is_page(path) or conflict_original(path):
        return None
    return next((form for pattern, form in _FORMS if pattern.fullmatch(slug_of(path))), None)


def _lift_title(versions: list[list[Node]]) -> list[Node]:
    """Take the leading H1 out, so that adding or changing it does not move every entry."""
    lines = [nodes[0].line if nodes and nodes[0].level == 1 else "" for nodes in versions]
    titles = changed(*lines)
    if len(titles) > 1:
        return []
    for nodes, line in zip(versions, lines, strict=True):
        if line:
            nodes[:1] = nodes[0].children
    return outline(titles[0])


def _merge_level(base: list[Node], ours: list[Node], theirs: list[Node], form: Form) -> list[Node]:
    our_past, their_past = trace(base, ours, form), trace(base, theirs, form)
    both_added = twins(_added(ours, our_past), _added(theirs, their_past), form)
    old = {("base", i): node for i, node in enumerate(base)}
    left = {_place(i, our_past, {}, "ours"): node for i, node in enumerate(ours)}
    right = {_place(i, their_past, both_added, "theirs"): node for i, node in enumerate(theirs)}
    merged = [
        node
        for place in _order(old, left, right)
        for node in _merge_entry(old.get(place), left.get(place), right.get(place), form)
    ]
    # Or a line would fall under a heading or a bullet that the other side added before it.
    merged.sort(key=lambda node: -node.rank)
    return _close_lists(merged, ours, theirs) if ours and theirs else merged


def _close_lists(merged: list[Node], ours: list[Node], theirs: list[Node]) -> list[Node]:
    """The blank line above a list belongs to whichever bullet now comes first."""
    if not (merged and merged[0].is_bullet and ours[0].is_bullet and theirs[0].is_bullet):
        return merged
    firsts = {ours[0].line, theirs[0].line}
    if any(node.gap for node in ours[1:2] + theirs[1:2] if node.is_bullet):
        return merged
    rest = [replace(node, gap="") if node.line in firsts else node for node in merged[1:]]
    return [replace(merged[0], gap=max(ours[0].gap, theirs[0].gap)), *rest]


def _added(nodes: list[Node], past: dict[int, int]) -> dict[int, Node]:
    return {i: node for i, node in enumerate(nodes) if i not in past}


def _place(i: int, past: dict[int, int], both_added: dict[int, int], side: str) -> Place:
    if i in past:
        return "base", past[i]
    return ("ours", both_added[i]) if i in both_added else (side, i)


def _order(
    old: dict[Place, Node], left: dict[Place, Node], right: dict[Place, Node]
) -> list[Place]:
    """The shared entries in the order of the side that moved them, with the rest in between."""
    was = [place for place in old if place in left and place in right]
    unmoved = [place for place in left if place in old and place in right] == was
    moved = [place for place in right if place in old and place in left] != was
    lead, other = (right, left) if unmoved and moved else (left, right)
    left_runs, right_runs = _runs(left, right), _runs(right, left)
    positions = _positions(left) | _positions(right)
    order: list[Place] = []
    for anchor in (None, *(place for place in lead if place in other)):
        order += [anchor] if anchor else []
        order += _weave(left_runs.get(anchor, {}), right_runs.get(anchor, {}), positions)
    return order


def _runs(
    side: dict[Place, Node], other: dict[Place, Node]
) -> dict[Place | None, dict[Place, Node]]:
    """The entries that only `side` has, by the shared entry that they follow."""
    runs: dict[Place | None, dict[Place, Node]] = {}
    anchor = None
    for place, node in side.items():
        if place in other:
            anchor = place
        else:
            runs.setdefault(anchor, {})[place] = node
    return runs


def _positions(side: dict[Place, Node]) -> dict[Place, float]:
    """Where each entry stands among the base's. A new one is just after the one it follows."""
    positions: dict[Place, float] = {}
    last = -1
    for place in side:
        if place[0] == "base":
            last = place[1]
            positions[place] = last
        else:
            positions[place] = last + 0.5
    return positions


def _weave(
    left: dict[Place, Node], right: dict[Place, Node], positions: dict[Place, float]
) -> list[Place]:
    """Two runs at one place: dated sections go by date, and a rewording stands where it stood."""
    if not left or not right:
        return [*left, *right]
    nodes = left | right

    def order(place: Place) -> tuple[str, float]:
        found = _DATE.search(nodes[place].line) if nodes[place].level else None
        return found[0] if found else "", positions[place]

    return list(heapq.merge(left, right, key=order))


def _merge_entry(
    base: Node | None, ours: Node | None, theirs: Node | None, form: Form
) -> list[Node]:
    if ours and theirs:
        gap = max(changed(base.gap if base else None, ours.gap, theirs.gap))
        texts = changed(base.text if base else None, ours.text, theirs.text)
        if len(texts) == 1:
            return [replace(ours if texts[0] == ours.text else theirs, gap=gap)]
        return [replace(node, gap=gap) for node in _settle(base, ours, theirs, form)]
    kept = ours or theirs
    assert kept
    return _unpruned(base, kept, form) if base else [kept]


def _settle(base: Node | None, ours: Node, theirs: Node, form: Form) -> list[Node]:
    """One entry that the two sides changed in different ways."""
    if form is Form.LESSONS and (one := read_lesson(ours)) and (two := read_lesson(theirs)):
        return outline(str(settle_lesson(read_lesson(base) if base else None, one, two)))
    if form is Form.FACTS and (first := read_fact(ours)) and (second := read_fact(theirs)):
        return outline(str(settle_fact(read_fact(base) if base else None, first, second)))
    if ours.mark and (is_sealed(ours.text) or is_sealed(theirs.text)):
        # A model's untouched text can be had again; any other text may be a person's.
        return [min(ours, theirs, key=lambda node: (is_sealed(node.text), short_hash(node.text)))]
    lines = sorted(changed(base.line if base else None, ours.line, theirs.line))
    if len({_wording(line, base) for line in lines}) == 1:
        lines = lines[:1]
    children = _merge_level(base.children if base else [], ours.children, theirs.children, form)
    others = [replace(ours, line=line, children=[]) for line in lines[:-1]]
    return [*others, replace(ours, line=lines[-1], children=children)]


def _wording(line: str, base: Node | None) -> str:
    return unmarked(line if base else _INCIDENTAL.sub("", line))


def _unpruned(base: Node, kept: Node, form: Form) -> list[Node]:
    """What the other side added to an entry that one side removed, under the entry's first line."""
    if kept.text == base.text:
        return []
    if form is Form.LESSONS and (old := read_lesson(base)) and (new := read_lesson(kept)):
        lesson = relearned(old, new)
        return outline(kept.gap + str(lesson)) if lesson else []
    if kept.opens_code or not isinstance(key_of(kept, form), str):
        return [kept]  # A part of it would make no sense.
    children = _merge_level(base.children, kept.children, [], form)
    is_reworded = unmarked(kept.line) != unmarked(base.line)
    return [replace(kept, children=children)] if children or is_reworded else []
