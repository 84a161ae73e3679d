"""Reading a query. Nothing in one is a syntax error."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gitmem.errors import Code, GitmemError
from gitmem.index.terms import WRITTEN, chunks_of, query_terms, stem, words_of
from gitmem.model.limits import QUERY_BYTES, human_size

_OPERATOR = re.compile(
    r'(?:(?<!\S)(?P<minus>-))?["“„](?P<phrase>[^"“”„]++)["”“]'
    r'|(?<!\S)-(?P<word>[^\W\d_][^\s"]*+)'
)
_HYPHENATED = re.compile(rb"[A-Za-z][a-z]*+(?:-[a-z]++)++\.?")
# A longer query has been pasted, and its quotes and dashes are not meant for us.
_LONGEST_TYPED = 2000
_MOST_OPERATORS = 32
_STOP_WORDS = """
    a about above after again against all also am an and any are aren as at be because been before
    being below between both but by can could couldn d did didn do does doesn doing don during each
    for from further had hadn has hasn have haven having he her here hers herself him himself his
    how i if in into is isn it its itself just ll m me might more most much my myself no nor not of
    on once only or other our ours ourselves own please re s same shall she should shouldn so some
    such t than that the their theirs them themselves then there these they this those through to
    too until us ve very was wasn we were weren what when where which while who whom whose why will
    with would wouldn you your yours yourself
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


@dataclass(frozen=True)
class Query:
    text: str
    """Without what it excludes."""
    words: dict[str, str]
    """Each term to look for, and the word as it was written."""
    parts: dict[str, list[str]]
    """For each identifier, the terms that are in the query only as its parts."""
    phrases: list[str]
    excluded: list[str]
    unfinished: str
    """The last word, if it may still be being typed."""


def read_query(text: str, *, operators: bool = True, prefix: bool = False) -> Query:
    """With `operators` off, as for a prompt, quotes and dashes are only punctuation."""
    if len(text) > QUERY_BYTES or len(text.encode(errors="replace")) > QUERY_BYTES:
        raise GitmemError(
            Code.TOO_LARGE,
            f"the query is over the limit of {human_size(QUERY_BYTES)}",
            "search for its key words",
        )
    phrases: list[str] = []
    excluded: list[str] = []

    def take(match: re.Match[str]) -> str:
        inner = match["phrase"] or match["word"]
        wanted = not (match["minus"] or match["word"])
        if words_of(inner):
            (phrases if wanted else excluded).append(inner)
        return f" {inner} " if wanted else " "

    text = text.encode(errors="replace").decode()
    if operators and len(text) <= _LONGEST_TYPED:
        text = _OPERATOR.sub(take, text, _MOST_OPERATORS)
    unfinished = words_of(text)[-1:] if prefix and text[-1:].isalpha() else []
    return Query(text, distil(text), _parts(text), phrases, excluded, "".join(unfinished))


def distil(text: str) -> dict[str, str]:
    """The terms of all but the stop words; of those too, if there is nothing else."""
    every: dict[str, str] = {}
    telling: dict[str, str] = {}
    for chunk in dict.fromkeys(chunks_of(text)):
        # `WHO` and `US` are names, unless the whole query is in capitals.
        is_name = len(chunk) > 1 and chunk.isupper() and chunk not in (b"AND", b"OR", b"NOT")
        for term, word in _terms_and_words(chunk).items():
            every.setdefault(term, word)
            if word not in STOP_WORDS or (is_name and not text.isupper()):
                telling.setdefault(term, word)
    return telling or every


def _parts(text: str) -> dict[str, list[str]]:
    parts: dict[str, list[str]] = {}
    alone: set[str] = set()
    for chunk in dict.fromkeys(chunks_of(text)):
        terms = list(_terms_and_words(chunk))
        if len(terms) > 1 and chunk.isascii() and not _HYPHENATED.fullmatch(chunk):
            parts[terms[0]] = terms[1:]
        alone.update(terms[:1] if terms[:1] and terms[0] in parts else terms)
    return {whole: [term for term in terms if term not in alone] for whole, terms in parts.items()}


def _terms_and_words(chunk: bytes) -> dict[str, str]:
    found = {}
    for term in query_terms(chunk):
        word = term.removeprefix(WRITTEN)
        found[term if word == term else stem(word)] = word
    return found
