"""Merging a body by line, and checking that each line still stands where its author put it.

The merged text is parsed again. Where a line has come under another heading or parent, into or out
of code, or out of order, the edits that did it together are a clash like any other.
"""

from __future__ import annotations

import bisect
import functools
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.merge import edits, insertions, tables
from gitmem.merge.edits import Edit, Placed
from gitmem.merge.likeness import WORD, unmarked, word_counts
from gitmem.merge.lineage import lineage
from gitmem.merge.structure import TOP, Kind, Reader, Structure
from gitmem.merge.versions import FIRST, SECOND, Versions, opposite

_OwnerOf = Callable[[Structure, int], int]
"""Gives a line's parent, or its heading."""
_SIDES = (FIRST, SECOND)
_MOST_ROUNDS = 6
"""Withholding edits can misplace other lines. After this many tries, nothing is carried over."""


def carry_placed_lines(versions: Versions, read: Reader) -> Versions:
    """Make in all versions the changes that neither overlap nor misplace a line."""
    merge = _Merge(versions, read)
    withheld = merge.clashing()
    for _ in range(_MOST_ROUNDS):
        withheld = merge.with_moves(withheld)
        drafts = [merge.draft(side, withheld) for side in (_SIDES if withheld else (FIRST,))]
        faults = [fault for draft in drafts for fault in draft.faults(strict=not withheld)]
        if not faults and not withheld:
            return Versions.of(drafts[0].text())
        if not faults:
            return Versions(merge.draft(0, withheld).text(), *(draft.text() for draft in drafts))
        withheld |= set().union(*(merge.blame(fault, withheld) for fault in faults))
    return versions


class _Fault(NamedTuple):
    """A misplaced line: the edits most likely to have done it, and the base's lines around it."""

    suspects: set[Edit]
    start: int
    end: int


class _Merge:
    """The three versions, each side's edits, and which lines are the same in them."""

    def __init__(self, versions: Versions, read: Reader) -> None:
        self.read = read
        self.versions = [read(text) for text in versions]
        self.base = self.versions[0]
        self.pasts = {side: lineage(self.base, self.versions[side]) for side in _SIDES}
        self.futures = {
            side: {old: new for new, old in self.pasts[side].items()} for side in _SIDES
        }
        self.counts = [Counter(map(unmarked, version.lines)) for version in self.versions]
        self.edits = sorted(
            edit
            for side in _SIDES
            for edit in edits.small_edits(self.base.lines, self.versions[side].lines, side)
        )
        self.removers = {
            (edit.side, number): edit
            for edit in self.edits
            for number in range(edit.start, edit.end)
        }
        self._moves = dict(self._find_moves())
        self._moved_words = dict(self._find_moved_words(versions))

    def clashing(self) -> set[Edit]:
        found = edits.clashing(self.base.lines, self.edits)
        for table in tables.clashing(self.versions):
            found.update(self._within(table.start, table.stop))
        for edit in self.edits:
            found.update(self._overtaken(edit))
        for (side, word), (_, insertion) in self._moved_words.items():
            _, rival = self._moved_words.get((opposite(side), word), (None, insertion))
            if (rival.start, rival.end) != (insertion.start, insertion.end):
                found.add(insertion)  # Both moved it, to different places.
        return found

    def with_moves(self, withheld: set[Edit]) -> set[Edit]:
        """A move is a deletion and an insertion, and a version must get both or neither."""
        partners: dict[Edit, set[Edit]] = {}
        moves = [(self.removers[origin], insertion) for origin, insertion in self._moves.items()]
        for deletion, insertion in (*moves, *self._moved_words.values()):
            partners.setdefault(insertion, set()).add(deletion)
            partners.setdefault(deletion, set()).add(insertion)
        found, waiting = set(withheld), list(withheld)
        while waiting:
            more = partners.get(waiting.pop(), set()) - found
            found |= more
            waiting += more
        return found

    def draft(self, side: int, withheld: set[Edit]) -> _Draft:
        weave = functools.partial(insertions.weave, self.versions)
        share = edits.shared_with(side, self.edits, withheld)
        return _Draft(self, edits.apply(self.base.lines, share, weave))

    def blame(self, fault: _Fault, withheld: set[Edit]) -> set[Edit]:
        """The fewest edits of both sides that are not yet withheld and may have made the fault."""
        for suspects in (fault.suspects, self._within(fault.start, fault.end)):
            if len({edit.side for edit in suspects}) > 1 and not suspects <= withheld:
                return suspects
        return self._within(0, fault.end) - withheld or set(self.edits)

    def is_unique(self, text: str, in_base: int) -> bool:
        """Whether each side has this line once, and the base as often as given."""
        return [count[text] for count in self.counts] == [in_base, 1, 1]

    def _within(self, start: int, end: int) -> set[Edit]:
        stop = bisect.bisect(self.edits, end, key=lambda edit: edit.start)
        begin = bisect.bisect_left(self.edits, start, key=lambda edit: edit.start)
        reaching_in = (self.removers.get((side, start)) for side in _SIDES)
        return {*self.edits[begin:stop], *filter(None, reaching_in)}

    def _find_moves(self) -> Iterator[tuple[tuple[int, int], Edit]]:
        """Each side and line of the base that it moved, with the edit that put it down."""
        places = {unmarked(line): number for number, line in enumerate(self.base.lines)}
        for edit in self.edits:
            for text in filter(WORD.search, map(unmarked, edit.lines)):
                if self.counts[0][text] == self.counts[edit.side][text] == 1:
                    origin = edit.side, places[text]
                    if self.removers.get(origin, edit) != edit:
                        yield origin, edit

    def _find_moved_words(
        self, versions: Versions
    ) -> Iterator[tuple[tuple[int, str], tuple[Edit, Edit]]]:
        """Each side and rare word that it moved, with the edits that took it and put it down."""
        counts = [word_counts(text) for text in versions]
        takers = {
            (edit.side, word): edit
            for edit in self.edits
            for word in word_counts(self.base.text(range(edit.start, edit.end)))
        }
        for edit in self.edits:
            for word in word_counts("".join(edit.lines)):
                taker = takers.get((edit.side, word), edit)
                if taker != edit and counts[0][word] == counts[edit.side][word] == 1:
                    yield (edit.side, word), (taker, edit)

    def _overtaken(self, edit: Edit) -> Iterator[Edit]:
        """The edit, if the other side moved the line above it down or the line below it up."""
        if not edit.lines or not self._moves:
            return
        other = opposite(edit.side)
        above = self._neighbour(range(edit.start - 1, -1, -1))
        below = self._neighbour(range(edit.end, len(self.base.lines)))
        for number, direction in ((above, 1), (below, -1)):
            move = self._moves.get((other, number))
            is_kept = (edit.side, number) not in self.removers
            if move and is_kept and (move.start - edit.start) * direction > 0:
                yield from (edit, move)

    def _neighbour(self, numbers: range) -> int:
        return next((number for number in numbers if self.base.lines[number].strip()), TOP)


class _Draft:
    """One merged text, whose lines know where they came from."""

    def __init__(self, merge: _Merge, placed: list[Placed]) -> None:
        self._merge = merge
        self._placed = placed
        self._origins = functools.cache(self._find_origins)

    @functools.cached_property
    def _result(self) -> Structure:
        return self._merge.read(edits.text_of(self._placed))

    def text(self) -> str:
        """The text, less the second of two equal items that the sides added to one list."""
        result = self._result
        owners = set(result.parents)
        repeated = {
            second
            for first, second in self._twins(in_base=0)
            if second not in owners and self._in_one_list(first, second)
        }
        return "".join(line for number, line in enumerate(result.lines) if number not in repeated)

    def faults(self, *, strict: bool) -> Iterator[_Fault]:
        """Unless `strict`, a line may stand where either side has it, as edits are withheld."""
        for number in self._result.filled():
            if fault := self._misplaced(number, strict):
                yield fault
        for pair in self._twins(in_base=1):
            suspects = {edit for number in pair for edit, _ in self._placed[number].sources}
            yield _Fault(suspects, *map(self._base_position, pair))

    def _find_origins(self, number: int) -> dict[int, int]:
        """The line's place in the base, under 0, and in each side that has it."""
        if number == TOP:
            return dict.fromkeys(range(3), TOP)
        line = self._placed[number]
        origins = {edit.side: at for edit, at in line.sources}
        pasts = [line.base, *(self._merge.pasts[side].get(at) for side, at in origins.items())]
        past = next((past for past in pasts if past is not None), None)
        if past is None:
            return origins
        for side, futures in self._merge.futures.items():
            if past in futures:
                origins.setdefault(side, futures[past])
        return origins | {0: past}

    def _misplaced(self, number: int, strict: bool) -> _Fault | None:
        origins = self._origins(number)
        sides = [side for side in _SIDES if side in origins]
        for owner_of in (_parent_of, Structure.heading_of):
            wronged = [side for side in sides if not self._is_honoured(number, side, owner_of)]
            if not wronged:
                continue
            side = wronged[0]
            if wronged == sides or (strict and not self._left_in_place(side, origins, owner_of)):
                return self._fault(number, side, owner_of)
        return None

    def _is_honoured(self, number: int, side: int, owner_of: _OwnerOf) -> bool:
        """Whether the line is what this side has it as, under what this side has it under."""
        version, result = self._merge.versions[side], self._result
        own = self._origins(number)[side]
        if version.kinds[own] is not result.kinds[number]:
            return False
        wanted, found = owner_of(version, own), owner_of(result, number)
        if wanted == TOP and result.is_title(found):
            return True
        return wanted == self._origins(found).get(side)

    def _left_in_place(self, side: int, origins: dict[int, int], owner_of: _OwnerOf) -> bool:
        if 0 not in origins:
            return False
        base, version = self._merge.base, self._merge.versions[side]
        owner = self._merge.pasts[side].get(owner_of(version, origins[side]))
        same_kind = version.kinds[origins[side]] is base.kinds[origins[0]]
        return same_kind and owner == owner_of(base, origins[0])

    def _fault(self, number: int, side: int, owner_of: _OwnerOf) -> _Fault:
        merge = self._merge
        version = merge.versions[side]
        wanted = owner_of(version, self._origins(number)[side])
        lost = merge.pasts[side].get(wanted)
        suspects = {edit for edit, _ in self._placed[number].sources}
        if (found := owner_of(self._result, number)) != TOP:
            suspects.update(edit for edit, _ in self._placed[found].sources)
        if lost is not None and (remover := merge.removers.get((opposite(side), lost))):
            suspects.add(remover)
        while lost is None:
            wanted = version.parents[wanted]
            lost = merge.pasts[side].get(wanted)
        return _Fault(suspects, max(lost, 0), self._base_position(number) + 1)

    def _base_position(self, number: int) -> int:
        line = self._placed[number]
        return line.sources[0][0].end if line.sources else line.base or 0

    def _twins(self, in_base: int) -> Iterator[tuple[int, int]]:
        """The places of each line that both sides have once, and the result once from each."""
        seen: dict[str, int] = {}
        for number, line in enumerate(self._placed):
            text = unmarked(line.text) if len(line.sources) == 1 else ""
            if WORD.search(text) and self._merge.is_unique(text, in_base):
                if text in seen:
                    yield seen[text], number
                seen[text] = number

    def _in_one_list(self, first: int, second: int) -> bool:
        result = self._result
        if result.parents[first] != result.parents[second]:
            return False
        if result.kinds[first] is Kind.ROW:
            return result.kinds[second] is Kind.ROW
        if first not in result.items or second not in result.items:
            return False
        if any(first in items for items in result.numbered):
            return False  # A step may well be taken twice.
        return all(result.depths[n] or not result.lines[n].strip() for n in range(first, second))


def _parent_of(structure: Structure, number: int) -> int:
    return structure.parents[number]
