"""Text to terms. Pages and queries go through the same steps.

One table holds four kinds of term: an English stem or a whole identifier (`deploy`, `adr-0042`), a
word as it was written where that differs from its stem (`=deploying`), a key for exact look-up
(`:tags=ops`), and a stem of another language (`de~haus`, from `languages.py`).
"""

from __future__ import annotations

import functools
import hashlib
import re
import threading

import Stemmer

from gitmem.index import particles
from gitmem.index.letters import EMOJI, UNSPACED, plain
from gitmem.model.languages import ENGLISH, STEMMERS

WRITTEN = "="
LONGEST = 80
_KEY = ":"
PLAIN_WORD = re.compile(
    rb"(?:[A-Za-z][a-z]{0,60}+|(?![0-9A-Fa-f]{8})[A-Za-z][a-z]{0,60}+\d{1,12}+|\d{1,31}+)\.?"
).fullmatch
"""Tells a word, a number, or a word with a number after it: chunks whose terms are simple."""

# Compiled on first use, as that takes milliseconds and English never needs it.
_UNSPACED_RUN = f"([{UNSPACED}]+|[{EMOJI}])"
_LETTER = r"[^\x00-/:-@\[-`{-\x7f]"
_WORD = re.compile(f"{_LETTER}+")
# Its groups are a sign that belongs to the name, as in `.env`, `--force` and `$HOME`, and the name.
_COMPOUND = re.compile(
    rf"((?<![^/ ])(?:--?|[.$#@]|_++))?"
    rf"({_LETTER}++(?>(?:[-./@&]|_++){_LETTER}++)*+(?:(?:\+\+|#)(?!{_LETTER}))?)"
)
_SIMPLE_COMPOUND = re.compile(r"/*+([A-Za-z0-9]++(?>[-./_][A-Za-z0-9]++)++)[./]?")
_NUMBERED = re.compile(r"(?<!\d)\d++(?>\.\d++)++|\b[a-z]++-\d++\b(?!\.\d)")
_SHORT_COMPOUND = re.compile(r"([^-_./@&]{1,12})[-_]0*([^-_./@&+#]{1,12})")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?>[._]\d{3})++")
_THOUSANDS_MARK = re.compile(r"[’\xa0\u2009\u202f](?<=\d.)(?=\d{3}(?!\d))")
_THOUSANDS_COMMA = re.compile(rb",(?<=\d,)(?=\d{3}(?!\d))")
_QUANTITY = re.compile(r"(\d++)([a-z]{2,5})")
_DIGITS = re.compile(r"(\d+)")
_HASH = re.compile(r"[0-9a-f]{8,64}")
_SHORT_HASH = 7
_BASE64 = re.compile(rb"[A-Za-z0-9+/]++")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_JOINERS = b"-./@_+#&$"
_SEPARATORS = bytes(c for c in range(128) if not chr(c).isalnum() and c not in _JOINERS)
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_WORDS_ONLY = _TO_SPACES.translate(bytes.maketrans(_JOINERS, b" " * len(_JOINERS)))
_LOWER_WORDS_ONLY = _WORDS_ONLY.lower()
# With its first character apart, as the search for a start is then far quicker.
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]{0,999}")


class _Stemmers(threading.local):
    """A stemmer has state, so threads cannot share one."""

    def __init__(self) -> None:
        self.of = functools.cache(lambda language: Stemmer.Stemmer(STEMMERS[language], 0))


_stemmers = _Stemmers()


def chunks_of(text: str) -> list[bytes]:
    """The pieces between spaces and most punctuation. They repeat, so their terms are cached."""
    return spaced(text.encode(errors="replace")).split()


def spaced(data: bytes) -> bytes:
    """A text with nothing but spaces between its chunks."""
    return _THOUSANDS_COMMA.sub(b"_", data).translate(_TO_SPACES)


def chunk_terms(chunk: bytes, *, query: bool = False) -> list[str]:
    """A chunk's terms, with a whole identifier before its parts.

    A page has more than a query: single characters beside their pairs, and the shorter forms that
    a reader may ask by, such as `3.12` for `3.12.4`.
    """
    terms, runs = terms_and_runs(chunk, query=query)
    for run in runs:
        terms += [run[at : at + 2] for at in range(len(run) - 1)]
        if not query or len(run) == 1:
            terms += run
        else:
            terms += particles.lone_characters(run)
    return terms


def word_terms(word: str) -> tuple[str, ...]:
    """`chunk_terms` for a short word of ASCII letters."""
    return _word_terms(word, False)


def terms_and_runs(chunk: bytes, *, query: bool = False) -> tuple[list[str], list[str]]:
    """A chunk's terms but for its runs of Chinese and other unspaced scripts; and those runs."""
    if len(chunk) > 200 and _BASE64.fullmatch(chunk):
        # An embedded image would add a million terms that nobody searches for.
        return [], []
    if (bare := chunk.rstrip(b"-./_").lstrip(b"/")).isalnum():
        return list(_word_terms(bare.decode(), query)), []
    text = chunk.decode()
    terms: list[str] = []
    if simple := _SIMPLE_COMPOUND.fullmatch(text):
        # The commonest kind by far, for which the steps below come to this.
        terms += _wholes(simple[1].lower(), query)
        for word in _WORD.findall(text):
            terms += _word_terms(word, query)
        return terms, []
    pieces = [text]
    if not text.isascii():
        pieces = re.split(_UNSPACED_RUN, plain(_THOUSANDS_MARK.sub("_", text)))
    for sign, compound in _COMPOUND.findall(" ".join(pieces[::2])):
        words = _WORD.findall(compound)
        if sign and len(compound) < LONGEST:
            terms.append(sign + compound.casefold())
        if sign in (".", "$") and words[0] != compound and not query:
            terms.append(sign + words[0].casefold()[:LONGEST])
        if words[0] != compound:
            terms += _wholes(compound.casefold(), query)
        for word in words:
            terms += _word_terms(word, query)
    return terms, pieces[1::2]


@functools.lru_cache(maxsize=1 << 14)
def query_terms(chunk: bytes) -> tuple[str, ...]:
    return tuple(chunk_terms(chunk, query=True))


def closed_up(compound: str) -> str | None:
    """The term that a short compound shares with its other spellings, if it has any.

    That is `wifi` for `wi-fi`, `adr42` for `adr-0042`, and `12500` for `12_500`.
    """
    if not compound[0].isdigit():
        match = _SHORT_COMPOUND.fullmatch(compound)
        return stem(match[1] + match[2]) if match else None
    if _THOUSANDS.fullmatch(compound):
        return compound.replace("_", "").replace(".", "")
    return None


def words_of(text: str) -> list[str]:
    """The words in order, folded but not stemmed: what an exact phrase is compared by."""
    return spaced_words(text).decode().split()


def spaced_words(text: str) -> bytes:
    """`words_of`, each between spaces. It is quick enough to run over many whole pages."""
    return b" %s " % b" ".join(words_apart(text).split())


def words_apart(text: str) -> bytes:
    """`words_of`, with any number of spaces around each."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _spaced_out(run[0]), text).casefold()
    return text.encode().translate(_LOWER_WORDS_ONLY)


@functools.lru_cache(maxsize=1024)
def _spaced_out(run: str) -> str:
    return re.sub(_UNSPACED_RUN, lambda found: f" {' '.join(found[0])} ", plain(run))


def stem(word: str, language: str = ENGLISH) -> str:
    return str(_stemmers.of(language).stemWord(word))


def stems(words: list[bytes], language: str = ENGLISH) -> list[bytes]:
    roots: list[bytes] = _stemmers.of(language).stemWords(words)
    return roots


def exact_term(word: str) -> str:
    """The term of the pages that have a folded word as it stands."""
    return word if stem(word) == word else WRITTEN + word


def key_term(key: str) -> str:
    """The term for an exact look-up, such as `tags=ops`."""
    data = key.encode(errors="replace")
    if len(data) > LONGEST:
        return _KEY + hashlib.blake2b(data, digest_size=12).hexdigest()
    return _KEY + data.decode()


@functools.lru_cache(maxsize=1 << 16)
def _word_terms(word: str, query: bool) -> tuple[str, ...]:
    has_humps = not word[1:].islower() and not word.isdigit()
    parts = _HUMP.split(word) if has_humps else []
    terms = list(_stem_and_written(word))
    for part in parts if len(parts) > 1 else ():
        terms += _stem_and_written(part)
    if not word.isalpha() and (len(word) >= 32 or not word.isdigit()):
        terms += [term for term in _shorter_names(word.casefold(), query) if term not in terms]
    if not word.isascii() and not query:
        terms += particles.without_prefixes(word)
    return tuple(terms)


@functools.lru_cache(maxsize=1 << 14)
def _stem_and_written(word: str) -> tuple[str, ...]:
    folded = word.casefold()[:LONGEST]
    root = stem(folded)
    return (root,) if root == folded else (root, WRITTEN + folded)


def _shorter_names(word: str, query: bool) -> list[str]:
    """Of a word with digits: a hash's short form, a quantity's number and unit, a name's starts."""
    if _HASH.fullmatch(word):
        return [word[:_SHORT_HASH]]
    if quantity := _QUANTITY.fullmatch(word):
        return [quantity[1], stem(quantity[2])]
    pieces = [piece for piece in _DIGITS.split(word) if piece]
    if query or not 1 < len(pieces) <= 4 or len(word) > LONGEST:
        return []
    starts = ["".join(pieces[:end]) for end in range(2, len(pieces))]
    names = [stem(piece) for piece in pieces if len(piece) > 2 and piece.isalpha()]
    return starts + names


def _wholes(compound: str, query: bool) -> list[str]:
    """An identifier whole, the ends of a file's path, and a version or ticket number inside it."""
    found = [compound]
    if "/" in compound:
        names = compound.rsplit("/", 3)
        if "." in names[-1]:
            found += ["/".join(names[at:]) for at in range(1, len(names))]
    elif not query and (closed := closed_up(compound)):
        found.append(closed)
    # Looking for a digit is far quicker than looking for what it may be part of.
    for numbered in _NUMBERED.findall(compound[: 4 * LONGEST]) if _DIGITS.search(compound) else ():
        found.append(numbered)
        if not query:
            numbers = numbered.split(".", 4)
            found.append(closed_up(numbered) or numbered)
            found += [".".join(numbers[:end]) for end in range(2, len(numbers))]
    if len(found) == 1:
        return found if len(compound) <= LONGEST else []
    return [whole for whole in dict.fromkeys(found) if len(whole) <= LONGEST]
