"""Whether a page bears on a prompt: it is named, it covers enough, or it quotes a pasted line.

`docs/recall.md` gives the rules in words, and what they were measured on.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gitmem.index.segment import Array
from gitmem.index.terms import stem, words_of
from gitmem.recall.backlinks import neighbours
from gitmem.recall.candidates import Candidate, bar_of, best_matches, candidates_in
from gitmem.recall.corpus import Corpus
from gitmem.recall.coverage import Coverage
from gitmem.recall.everyday_words import FAMILIAR, weight_of
from gitmem.recall.findings import units_said_elsewhere
from gitmem.recall.naming import Naming, named_in_pasted, named_in_typed
from gitmem.recall.prompt_parts import Prompt, read_prompt
from gitmem.recall.quoting import PastedLines
from gitmem.recall.ranking import Match
from gitmem.recall.scope import is_given_elsewhere
from gitmem.recall.semantic_score import Similarity
from gitmem.recall.topics import rarest_topics_of, topics_of

# What a page needs beside one that has passed: of the bar, and of the best evidence and score.
_FOLLOWER_BAR = 0.7
_FOLLOWER_SHARE = 0.5
# Shares of a prompt's weight.
_NEAR_MISS = 0.2
_MOSTLY = 0.6
_MOST_QUOTING = 3
_MOST_NAMES_FOLLOWED = 4


@dataclass(frozen=True)
class Verdict:
    row: int
    is_relevant: bool
    why: str
    """Why it is relevant, or else why it is not."""
    unit: int | None = None
    """The passage to show, if one matched."""
    words: tuple[str, ...] = ()
    """Those of the prompt that it covers."""
    is_named: bool = False
    is_aside: bool = False
    """It is worth a line and its path, and no more."""


def judge(
    corpus: Corpus, text: str, pools: Sequence[Array], similarity: Similarity | None = None
) -> list[Verdict]:
    """The pages that bear on a prompt, best first, and then those that nearly do.

    `pools` are masks of the pages that may be given. Each is searched by itself, so that a large
    one cannot drown a small one. All other pages are judged last, for the record of near misses.
    """
    prompt = read_prompt(text)
    wanted = np.logical_or.reduce(pools)
    pools = [pool for pool in (*pools, corpus.recalled & ~wanted) if pool.any()]
    namings = named_in_typed(corpus, prompt.typed, wanted)
    namings += named_in_pasted(corpus, "\n".join(prompt.errors + prompt.pasted), wanted)
    namings = [each for each in namings if not is_given_elsewhere(corpus.view.path(each.row))]
    named = _Named(corpus, [naming for naming in namings if wanted[naming.row]])
    covering = list(_covering(corpus, prompt, pools, named, similarity))
    quoting = [*_quoting(corpus, prompt.errors, pools), *_quoting(corpus, prompt.pasted, pools)]
    by_name = [_as_named(naming, covering) for naming in namings if not naming.is_ambiguous]
    covering.sort(key=lambda verdict: verdict.row not in named.linked)
    verdicts = [*by_name, *quoting, *covering]
    best: dict[int, Verdict] = {}
    for verdict in sorted(verdicts, key=lambda each: (not each.is_relevant, each.is_aside)):
        best.setdefault(int(corpus.life.entry[verdict.row]), verdict)
    return list(best.values())


class _Named:
    """What the names in a prompt mean for the pages that it does not name."""

    def __init__(self, corpus: Corpus, namings: list[Naming]) -> None:
        sure = [naming for naming in namings if not naming.is_ambiguous]
        self._words = {word for naming in sure for word in words_of(naming.name)}
        self._unsure = {word for naming in namings for word in words_of(naming.name)} - self._words
        self.linked = {
            row: corpus.path(naming.row)
            for naming in sure[:_MOST_NAMES_FOLLOWED]
            for row in neighbours(corpus, naming.row)
        }

    def objection(self, row: int, coverage: Coverage) -> str:
        """Why a page that shares nothing with the prompt but a name is left out, if it is."""
        telling = {word for word in coverage.words if weight_of(word) >= FAMILIAR}
        if not telling or row in self.linked:
            return ""
        if telling <= self._unsure and coverage.share < _MOSTLY:
            return "the name fits several pages"
        if telling <= self._words and not coverage.in_title:
            return "only mentions what another page is about"
        return ""


def _covering(
    corpus: Corpus,
    prompt: Prompt,
    pools: Sequence[Array],
    named: _Named,
    similarity: Similarity | None,
) -> Iterator[Verdict]:
    asks = prompt.asks
    for ask in asks:
        topics = topics_of(corpus, ask)
        if not topics.topics:
            continue
        is_whole = ask == asks[0]
        # Each further sentence is a further chance to match by accident.
        handicap = 0 if is_whole else math.log(len(asks)) / 2
        meaning = similarity(corpus, ask, corpus.recalled) if similarity and is_whole else None
        for pool in pools:
            candidates = candidates_in(corpus, topics, pool, meaning)
            yield from _weigh(corpus, candidates, bar_of(corpus, pool) + handicap, named)


def _as_named(naming: Naming, covering: list[Verdict]) -> Verdict:
    covered = (verdict for verdict in covering if verdict.row == naming.row)
    verdict = next(covered, Verdict(naming.row, True, ""))
    why = f"named as '{naming.name}'"
    words = (*verdict.words, naming.name)
    return Verdict(naming.row, True, why, naming.unit or verdict.unit, words, is_named=True)


def _weigh(
    corpus: Corpus, candidates: list[Candidate], bar: float, named: _Named
) -> Iterator[Verdict]:
    """Once one page has passed the bar the prompt is about this pool, and its peers need less."""
    if not candidates:
        return
    most = max(candidate.evidence for candidate in candidates)
    least_score = _FOLLOWER_SHARE * candidates[0].match.score
    least = bar if most < bar else max(_FOLLOWER_BAR * bar, _FOLLOWER_SHARE * most)
    for candidate in candidates:
        row, score, unit = candidate.match
        coverage = candidate.coverage
        covers = _described(coverage)
        verdict = Verdict(row, True, covers, coverage.unit or unit, tuple(coverage.words))
        is_ranked = score >= least_score or candidate.evidence == most
        is_enough = candidate.evidence >= least and is_ranked
        if objection := named.objection(row, coverage):
            yield replace(verdict, is_relevant=False, why=objection)
        elif is_enough or _is_on_title(corpus, row, coverage):
            yield verdict
        elif row in named.linked and is_ranked:
            yield replace(verdict, why=f"linked with {named.linked[row]}", is_aside=True)
        elif coverage.share >= _NEAR_MISS:
            yield replace(verdict, is_relevant=False, why=f"too little coverage ({covers})")


def _is_on_title(corpus: Corpus, row: int, coverage: Coverage) -> bool:
    """Whether prompt and title say the same, as "how do I test?" and "Testing" do."""
    if coverage.share < _MOSTLY or sum(map(weight_of, coverage.in_title)) < FAMILIAR:
        return False
    title = {stem(word) for word in words_of(corpus.view.record(row).title) if weight_of(word)}
    return title <= set(map(stem, coverage.in_title))


def _described(coverage: Coverage) -> str:
    if not coverage.words:
        return "close in meaning"
    return f"covers {coverage.share:.0%}: {', '.join(coverage.words[:6])}"


def _quoting(corpus: Corpus, lines: list[str], pools: Sequence[Array]) -> Iterator[Verdict]:
    if not lines:
        return
    pasted = PastedLines(lines)
    topics = rarest_topics_of(corpus, "\n".join(lines))
    for pool in pools:
        matches = best_matches(corpus, topics, pool)
        quotes = [pasted.quoted_by(_passage(corpus, match)) for match in matches]
        counts = Counter(quotes)
        for match, quote in zip(matches, quotes, strict=True):
            # What many pages quote is boilerplate.
            if quote and counts[quote] <= _MOST_QUOTING:
                why = f"quotes '{quote[:80]}'"
                yield Verdict(match.row, True, why, match.unit, tuple(words_of(quote)))


def _passage(corpus: Corpus, match: Match) -> str:
    title = corpus.view.record(match.row).title
    if match.unit is None or match.unit in units_said_elsewhere(corpus, match.row):
        return title
    start, end, _ = corpus.view.passage(match.unit)
    return f"{title}\n{corpus.content(match.row)[start:end]}"
