"""Text to terms. Pages and queries go through the same steps.

One table holds three kinds of term: a stem or a whole identifier (`deploy`, `adr-0042`), a word
as it was written where that differs from its stem (`=deploying`), and a key for exact look-up
(`:tags=ops`).
"""

from __future__ import annotations

import functools
import hashlib
import re
import threading
import unicodedata
from collections.abc import Iterable

import Stemmer

WRITTEN = "="
_KEY = ":"
_LONGEST = 80

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
_EMOJI = "\U0001f300-\U0001faff"
# Compiled on first use, as that takes milliseconds and English never needs it.
_UNSPACED_RUN = f"([{_UNSPACED}]+|[{_EMOJI}])"
_LETTER = r"[^\x00-/:-@\[-`{-\x7f]"
_WORD = re.compile(f"{_LETTER}+")
_COMPOUND = re.compile(rf"{_LETTER}++(?:(?:[-./@]|_++){_LETTER}++)*+(?:(?:\+\+|#)(?!{_LETTER}))?")
_NUMBERED = re.compile(r"(?<!\d)\d++(?:\.\d++)++|\b[a-z]++-\d++\b(?!\.\d)")
_BASE64 = re.compile(rb"[A-Za-z0-9+/]++")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_JOINERS = b"-./@_+#"
_SEPARATORS = bytes(c for c in range(128) if not chr(c).isalnum() and c not in _JOINERS)
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_WORDS_ONLY = _TO_SPACES.translate(bytes.maketrans(_JOINERS, b" " * len(_JOINERS)))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{1,1000}")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f\xad\u200c\u200d\u2060]")
_UNDECOMPOSED = dict(zip("øØłŁđĐıæÆœŒ‐‑", [*"oOlLdDi", "ae", "Ae", "oe", "Oe", *"--"], strict=True))
_local = threading.local()


def chunks_of(text: str) -> list[bytes]:
    """The pieces between spaces and most punctuation. They repeat, so their terms are cached."""
    return text.encode(errors="replace").translate(_TO_SPACES).split()


def chunk_terms(chunk: bytes, *, query: bool = False) -> list[str]:
    """A chunk's terms. A query leaves out the single characters that its bigrams cover."""
    if len(chunk) > 200 and _BASE64.fullmatch(chunk):
        # An embedded image would add a million terms that nobody searches for.
        return []
    if (bare := chunk.strip(b"-./_")).isalnum():
        return list(_word_terms(bare.decode()))
    text = chunk.decode()
    terms: list[str] = []
    pieces = [text] if text.isascii() else re.split(_UNSPACED_RUN, _plain(text))
    for compound in _COMPOUND.findall(" ".join(pieces[::2])):
        words = _WORD.findall(compound)
        if words[0] != compound:
            terms += _wholes(compound.casefold())
        for word in words:
            terms += _word_terms(word)
    for run in pieces[1::2]:
        terms += [run[at : at + 2] for at in range(len(run) - 1)]
        if not query or len(run) == 1:
            terms += run
    return terms


@functools.lru_cache(maxsize=1 << 14)
def query_terms(chunk: bytes) -> tuple[str, ...]:
    return tuple(chunk_terms(chunk, query=True))


def words_of(text: str) -> list[str]:
    """The words in order, folded but not stemmed: what an exact phrase is compared by."""
    return spaced_words(text).decode().split()


def spaced_words(text: str) -> bytes:
    """`words_of`, each between spaces. It is quick enough to run over many whole pages."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _spaced_out(run[0]), text)
    return b" %s " % b" ".join(text.casefold().encode().translate(_WORDS_ONLY).split())


@functools.lru_cache(maxsize=1024)
def _spaced_out(run: str) -> str:
    return re.sub(_UNSPACED_RUN, lambda found: f" {' '.join(found[0])} ", _plain(run))


def stem(word: str) -> str:
    # A stemmer has state, so threads cannot share one.
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(word))


def key_term(key: str) -> str:
    """The term for an exact look-up, such as `tags=ops`."""
    data = key.encode(errors="replace")
    if len(data) > _LONGEST:
        return _KEY + hashlib.blake2b(data, digest_size=12).hexdigest()
    return _KEY + data.decode()


@functools.lru_cache(maxsize=1 << 15)
def _word_terms(word: str) -> tuple[str, ...]:
    parts = [] if word.islower() else _HUMP.split(word)
    terms = []
    for part in (word, *parts) if len(parts) > 1 else (word,):
        folded = part.casefold()[:_LONGEST]
        root = stem(folded)
        terms += [root] if root == folded else [root, WRITTEN + folded]
    return tuple(terms)


def _wholes(compound: str) -> Iterable[str]:
    """An identifier whole, the ends of a file's path, and a version or ticket number inside it."""
    names = compound.rsplit("/", 3)
    ends = ["/".join(names[at:]) for at in range(1, len(names))] if "." in names[-1] else []
    found = dict.fromkeys([compound, *ends, *_NUMBERED.findall(compound[: 4 * _LONGEST])])
    return [whole for whole in found if len(whole) <= _LONGEST]


def _plain(text: str) -> str:
    """Without accents and compatibility forms, and with a space for each non-ASCII separator."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text.replace("™", " ")))
    return unicodedata.normalize("NFC", bare).translate(_CHARACTERS)


class _Characters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        kept = code < 128 or unicodedata.category(char)[0] in "LNM" or 0x1F300 <= code <= 0x1FAFF
        self[code] = _UNDECOMPOSED.get(char, char if kept else " ")
        return self[code]


_CHARACTERS = _Characters()
