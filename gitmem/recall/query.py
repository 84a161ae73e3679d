"""Reading a query. Nothing in one is a syntax error."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass

from gitmem.errors import Code, GitmemError
from gitmem.index.languages import stop_words
from gitmem.index.terms import WRITTEN, chunks_of, query_terms, stem, words_of
from gitmem.model.languages import ENGLISH
from gitmem.model.limits import QUERY_BYTES, human_size

# One letter after a dash is a command's option, as in `ls -l`.
_OPERATOR = re.compile(
    r'(?:(?<!\S)(?P<minus>-))?["“„](?P<phrase>[^"“”„]++)["”“]'
    r'|(?<!\S)-(?![A-Za-z]\b)(?P<word>[^\W\d_][^\s"]*+)'
)
_HYPHENATED = re.compile(rb"[A-Za-z][a-z]*+(?>-[a-z]++)++\.?")
_NUMBER = re.compile(r"\b[^\W\d]*+\d\w*+")
# A longer query has been pasted, and its quotes and dashes are not meant for us.
_LONGEST_TYPED = 2000
# So has one with more words than this outside its quotes.
_MOST_TYPED_WORDS = 40
_MOST_OPERATORS = 32
STOP_WORDS = stop_words(ENGLISH)


@dataclass(frozen=True)
class Query:
    text: str
    """Without what it excludes."""
    words: dict[str, str]
    """Each term to look for, and the word as it was written. English stop words are left out."""
    parts: dict[str, list[str]]
    """For each identifier, the terms that are in the query only as its parts."""
    phrases: list[str]
    excluded: list[str]
    unfinished: str
    """The last word, if it may still be being typed."""
    repeats: Mapping[str, float]
    """How often each term occurs. Lines that differ only in their numbers count as one."""
    respell: bool = True
    """Whether a word that no page has may be taken for a misspelling."""


def read_query(
    text: str,
    *,
    operators: bool = True,
    prefix: bool = False,
    respell: bool = True,
    is_option: Callable[[str], bool] = lambda word: False,
) -> Query:
    """With `operators` off, as for a prompt, quotes and dashes are only punctuation.

    `is_option` says whether a word with a dash before it is to be searched for, and not excluded.
    """
    if len(text) > QUERY_BYTES or len(text.encode(errors="replace")) > QUERY_BYTES:
        raise GitmemError(
            Code.TOO_LARGE,
            f"the query is over the limit of {human_size(QUERY_BYTES)}",
            "search for its key words",
        )
    phrases: list[str] = []
    excluded: list[str] = []

    def take(match: re.Match[str]) -> str:
        if match["word"] and is_option(match[0]):
            return match[0]
        inner = match["phrase"] or match["word"]
        wanted = not (match["minus"] or match["word"])
        if words_of(inner):
            (phrases if wanted else excluded).append(inner)
        return f" {inner} " if wanted else " "

    text = text.encode(errors="replace").decode()
    if operators and is_typed(text):
        text = _OPERATOR.sub(take, text, _MOST_OPERATORS)
    unfinished = "".join(words_of(text)[-1:]) if prefix and text[-1:].isalpha() else ""
    words = distil(text)
    return Query(text, words, _parts(text), phrases, excluded, unfinished, _repeats(text), respell)


def line_families(text: str) -> list[list[str]]:
    """A text's lines, with those together that differ only in their numbers, as a log's do."""
    if "\n" not in text:
        return [[text]]
    families: dict[str, list[str]] = {}
    for line in text.split("\n"):
        families.setdefault(_NUMBER.sub("0", line), []).append(line)
    return list(families.values())


def distil(text: str, stop: Set[str] = STOP_WORDS) -> dict[str, str]:
    """The terms of all but the stop words; of those too, if there is nothing else."""
    every: dict[str, str] = {}
    telling: dict[str, str] = {}
    for chunk in dict.fromkeys(chunks_of(text)):
        # `WHO` and `US` are names, unless the whole query is in capitals.
        is_name = len(chunk) > 1 and chunk.isupper() and chunk not in (b"AND", b"OR", b"NOT")
        for term, word in _terms_and_words(chunk).items():
            every.setdefault(term, word)
            if word not in stop or (is_name and not text.isupper()):
                telling.setdefault(term, word)
    return telling or every


def is_typed(text: str) -> bool:
    """Whether a text is short enough to have been typed as a query."""
    return len(text) <= _LONGEST_TYPED and len(_OPERATOR.sub("", text).split()) <= _MOST_TYPED_WORDS


def _parts(text: str) -> dict[str, list[str]]:
    parts: dict[str, list[str]] = {}
    alone: set[str] = set()
    for chunk in dict.fromkeys(chunks_of(text)):
        terms = list(_terms_and_words(chunk))
        if len(terms) > 1 and chunk.isascii() and not _HYPHENATED.fullmatch(chunk):
            parts[terms[0]] = terms[1:]
        alone.update(terms[:1] if terms[:1] and terms[0] in parts else terms)
    return {whole: [term for term in terms if term not in alone] for whole, terms in parts.items()}


def _repeats(text: str) -> dict[str, float]:
    repeats: dict[str, float] = {}
    for lines in line_families(text):
        for chunk, count in Counter(chunks_of("\n".join(lines))).items():
            for term in _terms_and_words(chunk):
                repeats[term] = repeats.get(term, 0) + count / len(lines)
    return repeats


@functools.lru_cache(maxsize=1 << 14)
def _terms_and_words(chunk: bytes) -> Mapping[str, str]:
    found = {}
    for term in query_terms(chunk):
        word = term.removeprefix(WRITTEN)
        found[term if word == term else stem(word)] = word
    return found
