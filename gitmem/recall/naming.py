"""The pages that a prompt names: by title, alias, `id` or path, or by an identifier of theirs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.index.document import Field, title_key
from gitmem.index.segment import Array
from gitmem.index.terms import stem, words_of
from gitmem.model.paths import fold
from gitmem.recall.boosts import mentioned_rows
from gitmem.recall.corpus import Corpus
from gitmem.recall.coverage import namesakes_in
from gitmem.recall.everyday_words import FAMILIAR, RARE, TECHNICAL, weight_of, weight_of_text
from gitmem.recall.findings import units_said_elsewhere
from gitmem.recall.scoring import look_up
from gitmem.recall.topics import names_in

_LONGEST_NAME = 10
_MOST_BEARERS = 3
# A word that more pages have is part of the base's vocabulary, whatever page it is the title of.
_MOST_USERS = 30
_MOST_LOOK_UPS = 60
_MOST_PASSAGES_OF_A_NOTE = 3
_DISTINCTIVE = RARE + FAMILIAR

_TOKEN = re.compile(r"\w+(?:[./]\w+)*")
_IDENTIFIER = re.compile(r"(?<![\w.-])[A-Za-z_][\w.-]*\w")
_NUMBERED = re.compile(r"[A-Za-z]-?\d\d")
_CODE_NAME = re.compile(r"[^\W_]_+[^\W_]|^[a-z]{2,}[A-Z]")
_FILE_NAME = re.compile(r"\w\w\.[a-z]{2,4}$")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SLUG = re.compile(r"(?<![\w./-])\w+(?:[-_]\w+)+")


class Naming(NamedTuple):
    row: int
    name: str
    unit: int | None = None
    """The passage that has the name, if that is where it stands."""
    is_ambiguous: bool = False
    """Other pages go by the name too, so it does not say which is meant."""


def named_in_typed(corpus: Corpus, text: str, wanted: Array) -> list[Naming]:
    """`wanted` are the pages that may be given. Only they can make a name ambiguous."""
    found = [*_by_path(corpus, text, wanted), *_by_title(corpus, text, wanted, TECHNICAL)]
    taken = set(words_of(" ".join(naming.name for naming in found)))
    for name in _identifiers(text, _NUMBERED, _CODE_NAME, _FILE_NAME):
        is_telling = _NUMBERED.search(name) or _weight_of_parts(name) >= RARE
        if is_telling and not taken.issuperset(words_of(name)):
            found += _by_identifier(corpus, name, wanted)
    found += _by_surname(corpus, text, wanted, taken)
    return [naming for naming in found if not _is_namesake(corpus, text, naming)]


def named_in_pasted(corpus: Corpus, text: str, wanted: Array) -> list[Naming]:
    """A log or a listing holds so many words that it takes more to name a page.

    One word never does, and an identifier only if it is in a title or in a short note.
    """
    found = list(_by_title(corpus, text, wanted, _DISTINCTIVE))
    for name in _identifiers(text, _NUMBERED, _CODE_NAME):
        if _weight_of_parts(name) >= _DISTINCTIVE:
            namings = _by_identifier(corpus, name, wanted)
            found += (each for each in namings if each.unit is None or _is_note(corpus, each.row))
    return found


def _by_path(corpus: Corpus, text: str, wanted: Array) -> Iterator[Naming]:
    """A bare `README.md` is more likely the project's own file than a page."""
    paths = [word for word in text.split() if "/" in word or _weight_of_file(word) >= RARE]
    for row in mentioned_rows(corpus, " ".join(paths))[:_LONGEST_NAME]:
        yield Naming(row, corpus.path(row))
    for name in list(dict.fromkeys(_SLUG.findall(text)))[:_MOST_LOOK_UPS]:
        rows = corpus.having(f"name={fold(name)}") if weight_of_text(name) >= TECHNICAL else []
        if wanted[rows].sum() <= 1:
            yield from (Naming(row, name) for row in rows)


def _by_title(corpus: Corpus, text: str, wanted: Array, least: float) -> Iterator[Naming]:
    """Whole titles and aliases that no prompt would hold by chance. The longest one wins."""
    # An identifier stays in one piece, as `abs_path` does not name a page called "abs".
    pieces = [piece for token in _TOKEN.findall(text) for piece in _pieces(token)]
    spans = [
        range(start, start + size)
        for size in range(_LONGEST_NAME, 0, -1)
        for start in range(len(pieces) - size + 1)
    ]
    names = [" ".join(pieces[span.start : span.stop]) for span in spans]
    prefix = title_key("")
    used: set[int] = set()
    for at in corpus.view.may_have([prefix], names).nonzero()[0].tolist():
        name = names[at]
        rows = [row for row in corpus.having(prefix + name) if corpus.recalled[row]]
        if not rows or used.issuperset(spans[at]) or not _is_telling(corpus, name, text, least):
            continue
        ours = [row for row in rows if wanted[row]]
        if ours:
            used.update(spans[at])
        if len(ours) <= _MOST_BEARERS:
            # Pages of one title are on one subject. Pages that only share an alias are not.
            titles = {title_key(corpus.view.record(row).title) for row in ours}
            others = sorted(set(rows) - set(ours), key=corpus.path)[:_MOST_BEARERS]
            for row in (*sorted(ours, key=corpus.path), *others):
                yield Naming(row, name, is_ambiguous=len(titles) > 1)


def _pieces(token: str) -> list[str]:
    """A script without spaces has a word for each character, and a name may start at any."""
    words = words_of(token)
    return [" ".join(words)] if token.isascii() else words


def _is_telling(corpus: Corpus, name: str, text: str, least: float) -> bool:
    """Capitals make a name of ordinary words, as in "the Road Map"."""
    if " " in name:
        return weight_of_text(name) + FAMILIAR * (name.title() in text) >= least
    if weight_of(name) < least:
        return False
    return name in names_in(text) or look_up(corpus, stem(name)).pages <= _MOST_USERS


def _by_identifier(corpus: Corpus, name: str, wanted: Array) -> list[Naming]:
    """The pages that have it as their `id` or in their title, or else the few that have it."""
    key = name.casefold()
    term = look_up(corpus, stem(key) if key.isalnum() else key)
    rows = corpus.having(f"alias={fold(name)}") or _titled(corpus, term.text)
    found = [Naming(row, name) for row in rows]
    if not wanted[rows].any() and wanted[term.rows[term.starts]].sum() <= _MOST_BEARERS:
        is_shown = wanted[term.rows] | (term.pages <= _MOST_BEARERS)
        is_shown &= corpus.view.unit_fields[term.units] == Field.BODY
        places = zip(term.rows[is_shown].tolist(), term.units[is_shown].tolist(), strict=True)
        units = dict(reversed(list(places)))
        for row, unit in units.items():
            if unit not in units_said_elsewhere(corpus, row):
                found.append(Naming(row, name, unit))
    if sum(wanted[naming.row] for naming in found) > _MOST_BEARERS:
        return []
    return sorted(found, key=lambda naming: corpus.path(naming.row))


def _by_surname(corpus: Corpus, text: str, wanted: Array, taken: set[str]) -> Iterator[Naming]:
    """One word of a title that is a proper name, where no other title has that word."""
    names = sorted(name for name in names_in(text) - taken if weight_of(name) == RARE)
    for name in names[:_MOST_LOOK_UPS]:
        rows = [row for row in _titled(corpus, stem(name)) if wanted[row]]
        title = corpus.view.record(rows[0]).title if len(rows) == 1 else ""
        if title.istitle() and name in words_of(title) and len(words_of(title)) <= 3:
            yield Naming(rows[0], name)


def _identifiers(text: str, *kinds: re.Pattern[str]) -> list[str]:
    """Of `self.reserve_stock`, the whole and each part."""
    wholes = _IDENTIFIER.findall(text)
    names = dict.fromkeys(name for whole in wholes for name in (whole, *whole.split(".")))
    return [name for name in names if any(kind.search(name) for kind in kinds)][:_MOST_LOOK_UPS]


def _titled(corpus: Corpus, key: str) -> list[int]:
    """The pages that have a term in their title or an alias."""
    term = look_up(corpus, key)
    rows: list[int] = term.rows[corpus.view.unit_fields[term.units] == Field.NAME].tolist()
    return rows


def _is_namesake(corpus: Corpus, text: str, naming: Naming) -> bool:
    return naming.name.lower() in namesakes_in(text, corpus.view.record(naming.row).title)


def _is_note(corpus: Corpus, row: int) -> bool:
    return len(corpus.view.units(row)[Field.BODY :]) <= _MOST_PASSAGES_OF_A_NOTE


def _weight_of_parts(identifier: str) -> float:
    return weight_of_text(_HUMP.sub(" ", identifier))


def _weight_of_file(name: str) -> float:
    return weight_of_text(name.rpartition(".")[0])
