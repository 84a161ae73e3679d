"""Telling a page's languages, and the terms that it gains by them.

Every page has the terms of `terms.py`, whose stems are English. A page in another language also has
that language's stems, under its code: `de~haus` for "Häuser". So a wrong guess at the language
hides no word, and the English terms in a German page keep their inflections.
"""

from __future__ import annotations

import functools
import importlib.util
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from gitmem.index.letters import folded, spelled_words
from gitmem.index.terms import LONGEST, stem, stems
from gitmem.model.languages import ENGLISH, STEMMERS, language_named

MARK = "~"
HAS_DETECTOR = importlib.util.find_spec("pycld2") is not None
"""It is not installed on those versions of Windows and Python for which nobody has built it."""
BITS = {code: 1 << number for number, code in enumerate(STEMMERS)}
"""A set of languages is stored as the sum of these."""

# The letters of each script but Latin, and its languages with the commonest first.
_SCRIPTS = {
    "\u0370-\u03ff\u1f00-\u1fff": ("el",),
    "\u0400-\u04ff": ("ru", "sr"),
    "\u0531-\u0587": ("hy",),
    "\u05d0-\u05f2": ("yi",),
    "\u0620-\u06d3": ("ar", "fa"),
    "\u0900-\u097f": ("hi", "ne"),
    "\u0b80-\u0bff": ("ta",),
}
_WITHOUT_LATIN = {code for codes in _SCRIPTS.values() for code in codes} - {"sr"}
_SAMPLE = 400
# The detector often has no opinion, or a wrong one, on less than this many characters.
_SHORT = 200
_LEAST_PERCENT = 15
# English prose has "the" or "and" once in about 70 characters.
_CHARACTERS_PER_SIGN = 300


def languages_of(text: str) -> tuple[str, ...]:
    """The codes of the languages that a text is in. English is among them in case of doubt."""
    if _is_clearly_english(text):
        return (ENGLISH,)
    sample = _sample(text)
    found = detect(sample, best_effort=False)
    if not found:
        found = [ENGLISH, *detect(sample, best_effort=True)]
    if len(sample) < _SHORT:
        found += _by_stop_words(sample)
    if not sample.isascii():
        found += _by_script(sample, found)
    return tuple(dict.fromkeys(found))


def detect(text: str, *, best_effort: bool, least_score: int = 0) -> list[str]:
    """The languages with a stemmer that make up a fair part of a text, the largest first.

    Text that is typical of its language scores about 1,000.
    """
    if not HAS_DETECTOR:
        return _by_stop_words(text)
    import pycld2

    # The detector refuses control characters.
    letters = text.replace("\n", " ")
    if not letters.isprintable():
        letters = " ".join(spelled_words(text))
    _, _, guesses = pycld2.detect(letters, isPlainText=True, bestEffort=best_effort)
    codes = [
        language_named(code)
        for _, code, percent, score in guesses
        if percent >= _LEAST_PERCENT and score >= least_score
    ]
    return [code for code in codes if code]


@functools.cache
def stop_words(language: str) -> frozenset[str]:
    """In lower case, with their accents."""
    return frozenset(_stop_word_lists()[language].split())


def lower(word: str, language: str) -> str:
    if language == "tr":
        word = word.replace("I", "ı").replace("İ", "i")
    return word.lower()


def stem_term(word: str, language: str) -> str | None:
    """The term for a word as it is spelled. None for a stop word, or one of another script."""
    word = lower(word, language)
    is_foreign = word.isascii() and language in _WITHOUT_LATIN
    if is_foreign or word in stop_words(language) or word[0].isdigit() or len(word) > LONGEST:
        return None
    root = folded(stem(word, language))
    return f"{language}{MARK}{root}" if root else None


def stem_terms(text: str, languages: Iterable[str]) -> list[str]:
    """What a text gains by being in these languages."""
    words = spelled_words(text)
    terms = (stem_term(word, language) for language in languages for word in words)
    return [term for term in terms if term]


def plain_stems(lines: bytes, language: str) -> list[bytes]:
    """What `stem_term` has after the mark, or else `b""`, for lines of one ASCII word each."""
    if language in _WITHOUT_LATIN:
        return [b""] * lines.count(b"\n")
    barred = {word.encode() for word in stop_words(language)}
    wanted = lower(lines.decode(), language).encode().split()
    # A number sorts before every word.
    roots = stems([b"" if word < b"a" or word in barred else word for word in wanted], language)
    return [root.lower() if root.isascii() else folded(root.decode()).encode() for root in roots]


def _is_clearly_english(text: str) -> bool:
    """A test that spares most English pages the detector."""
    needed = max(len(text) / _CHARACTERS_PER_SIGN, 2)
    found = text.count(" the ")
    if found < needed and found + text.count(" and ") < needed:
        return False
    return text.isascii() or len(text.encode(errors="replace")) < 1.005 * len(text)


def _sample(text: str) -> str:
    """The start, the middle and the end."""
    if len(text) <= 3 * _SAMPLE:
        return text
    middle = (len(text) - _SAMPLE) // 2
    return " ".join([text[:_SAMPLE], text[middle : middle + _SAMPLE], text[-_SAMPLE:]])


def _by_stop_words(text: str) -> list[str]:
    """The languages that have the most stop words in a text, if that beats English."""
    words = {word for word in spelled_words(text.lower()) if len(word) > 1}
    counts = {language: len(words & stop_words(language)) for language in STEMMERS}
    most = max(counts.values())
    if most == counts[ENGLISH]:
        return []
    return [language for language, count in counts.items() if count == most]


def _by_script(text: str, known: Sequence[str]) -> list[str]:
    """The commonest language of each script that a text has and no known language explains."""
    return [
        codes[0]
        for letters, codes in _SCRIPTS.items()
        # Hebrew has no stemmer, and is far commoner than Yiddish.
        if codes != ("yi",)
        and set(codes).isdisjoint(known)
        and re.search(f"[{letters}]{{3}}", text)
    ]


@functools.cache
def _stop_word_lists() -> dict[str, str]:
    text = Path(__file__).with_name("stop_words.txt").read_text(encoding="utf-8")
    lines = text.replace("\n ", " ").splitlines()
    return {line[:2]: line[3:] for line in lines if not line.startswith("#")}
