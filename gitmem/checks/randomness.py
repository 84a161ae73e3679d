"""Telling a generated value from what a person writes in its place."""

from __future__ import annotations

import re

_WORDS = ("example", "placeholder", "redacted", "changeme", "sample", "dummy", "replace", "insert")
# Spelt as people spell them: matching in any case would let more real tokens through by chance.
_SPELLINGS = "|".join(f"{word}|{word.upper()}|{word.title()}" for word in _WORDS)
_PLACEHOLDER = re.compile(
    rf"{_SPELLINGS}|(?<![A-Za-z0-9])(?:your|YOUR|Your)|[_-](?:here|HERE)$|xxxxx|XXXXX"
    r"|\*\*\*|\.\.\.|^<.*>$|^\[.*\]$|\$\{|\$\(|\{\{|^\{\w+\}$|^\$[A-Z_][A-Z0-9_]*$|^%\w+%$|^%\(".encode()
)
_FILLER = re.compile(rb"(.)\1{3,}")
_PIECE = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w.-]")
_SEPARATOR = re.compile(rb"[_.-]+")
_VOWEL = re.compile(rb"[aeiouy]", re.IGNORECASE)
_UNSPEAKABLE = re.compile(rb"[b-df-hj-np-tv-xz]{5}|q[^u]|[jvx][b-df-hj-nq-sv-xz]", re.IGNORECASE)


def is_placeholder(value: bytes) -> bool:
    """Whether it is `YOUR_TOKEN`, `${PASSWORD}`, `ghp_0000...` or the like."""
    return bool(_PLACEHOLDER.search(value)) or len(_FILLER.sub(b"", value)) * 2 < len(value)


def looks_random(value: bytes) -> bool:
    """Whether it keeps changing between letters, digits and cases, and is not mostly words."""
    runs = [_PIECE.findall(run) for run in _SEPARATOR.split(value) if run]
    pieces = [piece for run in runs for piece in run]
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    if in_words >= 0.6 * sum(map(len, pieces)):
        return False
    changes = len(pieces) - len(runs)
    return changes >= 3 or any(len(piece) >= 10 and piece.isalpha() for piece in pieces)


def _is_word(piece: bytes) -> bool:
    vowels = len(_VOWEL.findall(piece))
    return len(piece) >= 3 and vowels * 5 >= len(piece) and not _UNSPEAKABLE.search(piece)
