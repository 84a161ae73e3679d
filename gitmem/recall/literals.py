"""Identifiers whose punctuation the index does not keep, such as `std::vector` and `O(n)`.

The index finds the passages that have the parts, and their text decides.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gitmem.index.document import Field
from gitmem.index.segment import Array
from gitmem.recall.combined_view import CombinedView
from gitmem.recall.query import distil, is_typed
from gitmem.recall.scoring import Term, look_up, term_in

# Punctuation between two words or before one, and the signs that end `A*`, `50%` and `save()`.
_PUNCTUATED = re.compile(
    r"\w[:=<>\\|*^~%!?+#$(\[{]+[\w$@#-]|\w->\w|^[!%~:\\^]+\w|^\w+(?:[*%]|\(\))$"
)
_BRACKETS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_LONGEST = 80
_MOST_LITERALS = 3
_MOST_PAGES_READ = 32


class Literal(NamedTuple):
    term: Term
    parts: list[str]


def literals_in(pages: CombinedView, text: str) -> Iterator[Literal]:
    """The first few such identifiers of a typed query, if some page has them."""
    if not is_typed(text):
        return
    tokens = (_trimmed(token) for token in text.split() if not token.isalnum())
    wanted = [token for token in tokens if len(token) <= _LONGEST and _PUNCTUATED.search(token)]
    for token in list(dict.fromkeys(wanted))[:_MOST_LITERALS]:
        parts = list(distil(token, frozenset()))
        token = token.casefold()
        # The index has `getuserbyid` whole, which is rare enough without its brackets.
        is_indexed = token in parts or (len(parts) > 1 and token.removesuffix("()").isalnum())
        if not is_indexed and (term := _find(pages, token, parts)).pages:
            yield Literal(term, parts)


def _trimmed(token: str) -> str:
    """Without the punctuation of the sentence around it."""
    token = token.rstrip(".,;:!?").strip("\"'`“”").removeprefix("(")
    for opening, closing in _BRACKETS.items():
        if token.count(closing) > token.count(opening):
            token = token.removesuffix(closing)
    return token


def _find(pages: CombinedView, literal: str, parts: list[str]) -> Term:
    view = pages.view
    having = [look_up(pages, part).units for part in parts] or [np.zeros(0, np.intp)]
    having.sort(key=len)
    units = functools.reduce(_common, having)
    kinds = view.unit_fields.take(units)
    units = units[(kinds == Field.NAME.value) | (kinds == Field.BODY.value)]
    rows, firsts, sizes = np.unique(view.unit_rows[units], return_index=True, return_counts=True)
    # Only the pages that may be among those read are put in order.
    least = np.sort(sizes)[-_MOST_PAGES_READ:][:1].sum()
    places = zip(
        *(column[sizes >= least].tolist() for column in (rows, firsts, sizes)), strict=True
    )
    likeliest = sorted(places, key=lambda place: (-place[2], pages.path(place[0])))
    pattern = re.compile(rf"(?<!\w){re.escape(literal)}(?!\w)", re.IGNORECASE)
    counts = np.zeros(len(units), np.float32)
    for row, first, size in likeliest[:_MOST_PAGES_READ]:
        for at, text in enumerate(_texts(pages, row, units[first : first + size].tolist()), first):
            # The pattern is slow, and can be spared where there is only ASCII's letter case.
            if not (text.isascii() and literal.isascii()) or literal in text.lower():
                counts[at] = len(pattern.findall(text))
    return term_in(pages, literal, units[counts > 0], counts[counts > 0])


def _common(few: Array, many: Array) -> Array:
    """The numbers that two sorted arrays share."""
    found: Array = few[many.take(np.searchsorted(many, few), mode="clip") == few]
    return found


def _texts(pages: CombinedView, row: int, units: list[int]) -> Iterator[str]:
    """Of a page's passages, or its title."""
    content = ""
    for unit in units:
        start, end, _ = pages.view.passage(unit)
        if start < 0:
            yield pages.view.record(row).title
        elif text := pages.view.passage_text(row, unit):
            yield text
        else:
            content = content or pages.content(row)
            yield content[start:end]
