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
    units = functools.reduce(functools.partial(np.intersect1d, assume_unique=True), having)
    units = units[np.isin(view.unit_fields[units], (Field.NAME, Field.BODY))]
    rows, sizes = np.unique(view.unit_rows[units], return_counts=True)
    by_size = dict(zip(rows.tolist(), sizes.tolist(), strict=True))
    likeliest = sorted(by_size, key=lambda row: (-by_size[row], pages.path(row)))
    pattern = re.compile(rf"(?<!\w){re.escape(literal)}(?!\w)", re.IGNORECASE)
    counts = np.zeros(len(units), np.float32)
    for row in likeliest[:_MOST_PAGES_READ]:
        content = pages.content(row)
        for at in np.flatnonzero(view.unit_rows[units] == row).tolist():
            start, end, _ = view.passage(int(units[at]))
            text = content[start:end] if start >= 0 else view.record(row).title
            counts[at] = len(pattern.findall(text))
    return term_in(pages, literal, units[counts > 0], counts[counts > 0])
