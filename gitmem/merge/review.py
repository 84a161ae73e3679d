"""Reading a merged body again, for what a person should be told about it.

Lines are known by their text here, so only those that each version has at most once are judged.
"""

from __future__ import annotations

from collections import Counter

from gitmem.merge.likeness import WORD, is_rewording, likeness, unmarked, word_counts
from gitmem.merge.lineage import lineage
from gitmem.merge.structure import TOP, Reader, Structure
from gitmem.merge.versions import Versions

_Places = dict[str, tuple[str, str, str]]
"""For each line, in order: the texts of its parent and its heading, and its kind."""
_MOST_HOLDERS = 50
_LEAST_LIKENESS = 0.5


def has_removed_line(versions: Versions, merged: str) -> bool:
    """Whether a line that a side removed stands again, as the other moved, edited or used it."""
    old, first, second, now = (_counts(text) for text in (*versions, merged))
    for line in filter(WORD.search, old):
        fewer, more = sorted((first[line], second[line]))
        if now[line] and not fewer and more <= old[line]:
            return True
    gone = {line for line in filter(WORD.search, old) if not first[line] and not second[line]}
    ours, theirs = (_reworded(gone, side.keys() - old.keys()) for side in (first, second))
    return ours != theirs


def has_removed_word(versions: Versions, merged: str) -> bool:
    """The same for a rare word, which shows a line that was joined to another or rewrapped."""
    old, first, second, now = map(word_counts, (*versions, merged))
    return any(old[word] == 1 and first[word] + second[word] == 1 for word in now)


def has_misplaced_line(versions: Versions, merged: str, read: Reader) -> bool:
    """Whether a line is out of order, or not under the heading and parent that it was given."""
    base, first, second = map(read, versions)
    renamed = _renamed(base, first) | _renamed(base, second)
    structures = base, first, second, read(merged)
    names = [[renamed.get(t, t) for t in map(unmarked, each.lines)] for each in structures]
    counts = [Counter(each) for each in names]
    repeated = {line for count in counts for line, times in count.items() if times > 1}
    if _is_doubled(versions, merged):
        return True
    old, ours, theirs, now = map(_places, structures, names, [repeated] * 4)
    for line, place in now.items():
        for part, found in enumerate(place):
            given = {side[line][part] for side in (ours, theirs) if line in side}
            changed = given - {old[line][part]} if line in old else given
            if line not in old and found in given:
                continue  # Both may have added it, as a retry does.
            if given and {found} != (changed or given):
                return True
    leaders = _order_givers(old, ours, theirs)
    return any(_by_place(side, side, now) != _by_place(now, side, now) for side in leaders)


def has_no_more_lines(one: str, other: str) -> bool:
    """Whether each line of the one is in the other at least as often."""
    return not any(map(WORD.search, _counts(one) - _counts(other)))


def _is_doubled(versions: Versions, merged: str) -> bool:
    once = [{line for line, times in _counts(text).items() if times == 1} for text in versions]
    now = _counts(merged)
    return any(now[line] > 1 and WORD.search(line) for line in set.intersection(*once))


def _order_givers(old: _Places, ours: _Places, theirs: _Places) -> list[_Places]:
    """The sides whose order must hold: both, or the one that changed it."""
    if [line for line in ours if line in theirs] == [line for line in theirs if line in ours]:
        return [ours, theirs]
    shared = old.keys() & ours.keys() & theirs.keys()
    before = [line for line in old if line in shared]
    movers = [side for side in (ours, theirs) if [x for x in side if x in shared] != before]
    return movers if len(movers) == 1 else []


def _reworded(gone: set[str], new: set[str]) -> set[str]:
    """The lines that are gone and of which a new line is a rewording."""
    holders: dict[str, list[str]] = {}
    for line in sorted(new) if gone else ():
        for word in set(WORD.findall(line)):
            holders.setdefault(word, []).append(line)
    found = set()
    for line in gone:
        groups = (holders.get(word, [])[:_MOST_HOLDERS] for word in WORD.findall(line))
        votes = Counter(holder for group in groups for holder in group)
        if any(_says_the_same(line, likest) for likest, _ in votes.most_common(1)):
            found.add(line)
    return found


def _says_the_same(old: str, new: str) -> bool:
    return likeness(old, new) >= _LEAST_LIKENESS and is_rewording(old, new)


def _counts(text: str) -> Counter[str]:
    return Counter(map(unmarked, text.split("\n")))


def _renamed(base: Structure, side: Structure) -> dict[str, str]:
    """What each reworded line said before."""
    pairs = (pair for pair in lineage(base, side).items() if pair[0] != TOP)
    texts = {unmarked(side.lines[new]): unmarked(base.lines[old]) for new, old in pairs}
    known = set(map(unmarked, base.lines))
    return {new: old for new, old in texts.items() if new not in known}


def _places(structure: Structure, texts: list[str], repeated: set[str]) -> _Places:
    def name(number: int) -> str:
        return "" if number == TOP or structure.is_title(number) else texts[number]

    return {
        text: (name(structure.parents[n]), name(structure.heading_of(n)), structure.kinds[n].name)
        for n, text in enumerate(texts)
        if text not in repeated and WORD.search(text)
    }


def _by_place(lines: _Places, side: _Places, now: _Places) -> dict[str, list[str]]:
    """The side's surviving lines in the order of `lines`, by their parent."""
    groups: dict[str, list[str]] = {}
    for line in lines:
        if line in side and line in now:
            groups.setdefault(now[line][0], []).append(line)
    return groups
