"""Merging one paragraph by sentence, however each version wraps its lines."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from gitmem.merge import edits
from gitmem.merge.diff import shared_lines
from gitmem.merge.edits import Edit
from gitmem.merge.likeness import likeness, marker_end
from gitmem.merge.lines import carry, shared_once
from gitmem.merge.versions import FIRST, SECOND, Versions

_GAP = re.compile(r"([ \t]*+\n[ \t>]*+|[ \t]++)")
# Code, a link or a remark in brackets is passed over whole, whatever full stops it holds.
_END = re.compile(
    r"`[^`]{1,500}+`|\[[^\[\]]{0,500}+\]|\([^()]{0,500}[^().!?]\)"
    r"|(?P<end>[.!?…।؟]++[\"'”’»)*_]*+(?>\[\^[^\]\s]++\])*+(?=\s)|[。！？]++[」』”）]*+)"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[^\W\d]|mrs?|ms|dr|prof|st|jr|sr|vs|cf|etc|no|nr|fig|approx|ca|inc|ltd|co|dept|est"
    r"|incl|excl|min|max|sec|vol|resp|bzw|ggf|usw|jan|feb|aug|sept?|oct|nov|dec)|\.)\Z",
    re.IGNORECASE,
)
_WRAPPED = re.compile(r"\S[ \t]*+\n[ \t>]*+[a-zß-ÿа-я].*[.!?:][\"'”’»)*_]*+\Z", re.DOTALL)
_SAME_SENTENCE = 0.6


def words_of(paragraph: str) -> list[str]:
    text = _cut(paragraph)[1]
    return _GAP.split(text)[::2] if ">" in text else text.split()


def carry_sentences(paragraphs: Versions, *, keep_both: bool) -> Versions:
    """Make in all versions the changes to sentences that only one side changed.

    With `keep_both`, a sentence of wrapped text that both changed is there twice, each time whole.
    """
    markers, texts = zip(*map(_cut, paragraphs), strict=True)
    marker = Versions(*markers).merged
    if marker is None:
        marker = markers[FIRST]
    written = [_sentences(" " + text) for text in texts]
    old, first, second = (_sentences(" " + text) for text in _same_wrapping(Versions(*texts)))
    # A sentence that differs only in its line breaks is not edited.
    unedited = {_GAP.sub(" ", text): text for text in old}
    first, second = ([unedited.get(_GAP.sub(" ", t), t) for t in side] for side in (first, second))
    found = edits.small_edits(old, first, FIRST) + edits.small_edits(old, second, SECOND)
    if _moves_a_sentence(old, found):
        return paragraphs
    clashes = edits.clashing(old, found) | set(_rivals(found))
    withheld = {_as_written(edit, written[edit.side]) for edit in clashes}
    found = [*(edit for edit in found if edit not in clashes), *withheld]
    if any(_runs_on(old, edits.shared_with(side, found, withheld)) for side in (FIRST, SECOND)):
        return paragraphs
    carried = carry(old, found, withheld, shared_once)
    if keep_both and withheld and any(map(_WRAPPED.search, old)):
        carried = Versions.of(_both(carried.first, carried.second))
    elif withheld:
        # On one line of the base, a sentence's two edits cannot be taken for edits of two lines.
        clashed = {number for edit in withheld for number in range(edit.start, edit.end)}
        for number in clashed:
            if _WRAPPED.search(old[number]):
                old[number] = _GAP.sub(" ", old[number])
        carried = carried._replace(base=carry(old, found, withheld, shared_once).base)
    if not all(text.strip() for text in carried):
        return paragraphs
    return Versions(*(marker + _without_gap(text) + "\n" for text in carried))


def _cut(paragraph: str) -> tuple[str, str]:
    """The markers that open a paragraph, and its text."""
    start = marker_end(paragraph)
    return paragraph[:start], paragraph[start:].removesuffix("\n")


def _moves_a_sentence(old: list[str], found: list[Edit]) -> bool:
    """Half of a move would lose the sentence or double it."""
    removed = {(edit.side, text) for edit in found for text in old[edit.start : edit.end]}
    return any((edit.side, text) in removed for edit in found for text in edit.lines)


def _runs_on(old: list[str], share: list[Edit]) -> bool:
    """Whether these edits would put a sentence after one that has no end."""
    pieces = [piece.text for piece in edits.apply(old, share, shared_once)]
    return any(len(_sentences(f"{piece} x")) < 2 for piece in pieces[:-1])


def _as_written(edit: Edit, sentences: list[str]) -> Edit:
    return edit._replace(lines=tuple(sentences[edit.at : edit.at + len(edit.lines)]))


def _without_gap(text: str) -> str:
    gap = _GAP.match(text)
    return text[gap.end() :] if gap else text


def _sentences(text: str) -> list[str]:
    """Each sentence with the space before it."""
    ends = [
        found.end()
        for found in _END.finditer(text)
        if found["end"] and not _is_abbreviation(text, found)
    ]
    pieces = (text[start:end] for start, end in itertools.pairwise([0, *ends, len(text)]))
    return [piece for piece in pieces if piece]


def _is_abbreviation(text: str, stop: re.Match[str]) -> bool:
    before = _ABBREVIATION.search(text, max(stop.start() - 8, 0), stop.start())
    return stop[0] == "." and before is not None


def _same_wrapping(texts: Versions) -> Versions:
    """The texts, with their lines broken where a side that rewrapped breaks them."""
    pieces = [_GAP.split(text) for text in texts]
    base = pieces[0]
    # For each version, where it has the gaps of the base: those between two words that it kept.
    gaps = [_kept_gaps(base, version) for version in pieces]
    rewrappers = [
        side
        for side in (FIRST, SECOND)
        if any(pieces[side][new] != base[old] for old, new in gaps[side].items())
    ]
    if rewrappers:
        chosen = {old: pieces[rewrappers[0]][new] for old, new in gaps[rewrappers[0]].items()}
        for version in {0, FIRST, SECOND}.difference(rewrappers):
            for old in chosen.keys() & gaps[version].keys():
                pieces[version][gaps[version][old]] = chosen[old]
    return Versions(*map("".join, pieces))


def _kept_gaps(base: list[str], version: list[str]) -> dict[int, int]:
    kept = set(shared_lines(base[::2], version[::2]))
    return {2 * i - 1: 2 * j - 1 for i, j in kept if (i - 1, j - 1) in kept}


def _rivals(found: list[Edit]) -> Iterator[Edit]:
    """Two wordings of one new sentence."""
    for one, other in itertools.pairwise(sorted(edit for edit in found if edit.is_insertion)):
        if one.start != other.start or not set(one.lines).isdisjoint(other.lines):
            continue
        if likeness("".join(one.lines), "".join(other.lines)) >= _SAME_SENTENCE:
            yield from (one, other)


def _both(first: str, second: str) -> str:
    one, other = _sentences(first), _sentences(second)
    insertions = Edit(0, 0, tuple(one), FIRST, 0), Edit(0, 0, tuple(other), SECOND, 0)
    return edits.text_of(shared_once(*insertions))
