"""The gist of a text: what is left when the ways of saying one thing are taken out.

Two texts say the same only if their gists are equal. Equality is transitive, as a similarity score
is not, so machines that compare different batches still form the same groups. When in doubt a
difference is kept: a repeat costs a line, and a correction taken for a repeat is lost.
"""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Sequence

from gitmem.model.vocabulary import ARTICLES, MODALS, PREPOSITIONS, PROTOCOLS

PAUSE = ","
STOP = "."

_SHORT_CHUNK = 40
_QUOTES = str.maketrans("‘’“”。、", "''\"\".,")
_OPENING = "\"'`([*"
_CLOSING = "\"'`)]*.,;:!?"
_LINE_MARK = re.compile(r"^[ \t]*(?:[-*+>]|#{1,6})[ \t]+", re.MULTILINE)
_BREAK = re.compile(r"\n[ \t]*\n")
_PREAMBLE = re.compile(
    r"\A\s*(?:(?:please|(?:remember|note)(?: that|(?=[,:]))|remember to|from now on|going forward"
    r"|in (?:the )?future|make sure (?:to|that))[\s,:]+)+",
    re.IGNORECASE,
)
_NEGATED_VERB = re.compile(r"(do|does|should|must|is|are|was|were|did|has|have|ca|wo)n'?t")
_UNCONTRACTED = {"ca": "can", "wo": "will"}
_EMPHASIS = frozenset(("please", "pls", "really", "ever"))
_PLURAL = re.compile(r"(?=.*[aeiou])[a-z]{2,}[^siu\W\d]s")
_CASE_MATTERS = re.compile(r"-.*|.*[/_=].*|[a-z]+[A-Z].*")


def gist(text: str) -> str:
    """Order, numbers, negations, flags and identifiers count. Courtesy and articles do not."""
    words = [word for word in words_of(text) if word not in (PAUSE, STOP)]
    kept = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if following in PREPOSITIONS and _is_plural(word):
            word = word.removesuffix("s")  # "prices in euros" is "the price in euros".
        kept.append(word)
    return " ".join(kept) or " ".join(text.casefold().split())


def words_of(text: str) -> list[str]:
    """The words that carry meaning, with `PAUSE` after a clause and `STOP` after a sentence."""
    tokens = _tokens(text)
    words: list[str] = []
    for at, word in enumerate(tokens):
        previous = tokens[at - 1] if at else STOP
        following = tokens[at + 1] if at + 1 < len(tokens) else STOP
        if not _is_filler(word, previous, following):
            words.append("not" if word == "never" else word)
    return words


def _tokens(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text.removeprefix("\ufeff")).translate(_QUOTES)
    plain = _LINE_MARK.sub("\n", plain.replace("\r\n", "\n"))
    tokens: list[str] = []
    for paragraph in _BREAK.split(_PREAMBLE.sub("", plain.lstrip())):
        for chunk in paragraph.split():
            read = _read_short_chunk if len(chunk) <= _SHORT_CHUNK else _read_chunk
            tokens += read(chunk, not tokens or tokens[-1] == STOP)
        if tokens and tokens[-1] != STOP:
            tokens.append(STOP)
    return tokens


def _read_chunk(chunk: str, is_first: bool) -> Sequence[str]:
    """The words in what stands between two spaces, and the break that ends it."""
    if chunk in ("-", "–", "—", PAUSE):
        return [PAUSE]
    bare = chunk.rstrip(_CLOSING)
    word = bare.lstrip(_OPENING)
    if not word:
        # Punctuation by itself is what the text is about, as in: end lines with ";".
        return [f"'{chunk}'"]
    ending = chunk[len(bare) :]
    words = _spelt_out(word, is_first)
    if chunk.startswith("("):
        words.insert(0, PAUSE)
    if any(sign in ending for sign in ".;!?"):
        words.append(STOP)
    elif any(sign in ending for sign in ",:)"):
        words.append(PAUSE)
    return words


# Most words have been met before, and a page that `remember` compares has hundreds.
_read_short_chunk = functools.lru_cache(maxsize=16_384)(_read_chunk)


def _spelt_out(word: str, is_first: bool) -> list[str]:
    if _CASE_MATTERS.fullmatch(word) or (word == "A" and not is_first):
        return [word]
    folded = word.casefold()
    if folded == "cannot":
        return ["can", "not"]
    if negated := _NEGATED_VERB.fullmatch(folded):
        return [_UNCONTRACTED.get(negated[1], negated[1]), "not"]
    return [folded]


def _is_filler(word: str, previous: str, following: str) -> bool:
    if word == "always":
        return previous != "not"
    if word in ("do", "does"):
        return following == "not"
    if word == "you":
        return following in MODALS or following in ("always", "never")
    if word == "we":
        return previous == STOP
    return word in ARTICLES or word in MODALS or word in _EMPHASIS


def _is_plural(word: str) -> bool:
    return word not in PROTOCOLS and _PLURAL.fullmatch(word) is not None
