"""Bringing the letters of every script to one form, so that a word matches however it is typed."""

from __future__ import annotations

import functools
import re
import unicodedata

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
"""The scripts whose words are not set apart by spaces, as part of a character class."""
_EMOJI_RANGES = [(0x231A, 0x231B), (0x23E9, 0x23FA), (0x2600, 0x27BF), (0x2B05, 0x2B55)]
_EMOJI_RANGES += [(0x1F170, 0x1F1FF), (0x1F300, 0x1FAFF)]
EMOJI = "".join(f"{chr(first)}-{chr(last)}" for first, last in _EMOJI_RANGES)

# What stands inside a word and is no letter of it: the soft hyphen and joiners, Arabic's tatweel,
# Hangul's fillers, Armenian's marks of tone, Hebrew's marks of abbreviation, Catalan's middle dot,
# the stress mark of Cyrillic dictionaries, and variation selectors.
_FILLER = re.compile(
    "[\xad\u034f\u200d\u2060\ufeff\u0640\u115f\u1160\u3164\uffa0\u055b\u055c\u055e\u05f3\u05f4"
    "\u180b-\u180e\ufe00-\ufe0f]|(?<=[lL])\xb7(?=[lL])|(?<=[\u0400-\u04ff])\u0301"
)
# Accents, the vowel points of Hebrew and Arabic, and Devanagari's nukta.
_ACCENT = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u065f\u0670\u093c]"
)
# Compiled on first use, as that takes milliseconds.
_HAN, _NOT_HAN = "[\u4e00-\u9fa5]", "[^\u4e00-\u9fa5]+"
_UNDECOMPOSED = dict(zip("øØłŁđĐıæÆœŒ", [*"oOlLdDi", "ae", "Ae", "oe", "Oe"], strict=True))
# Arabic and Persian keyboards give different letters for the same ones.
_ARABIC_FORMS = dict(zip("\u06cc\u0649\u06a9\u0671", "\u064a\u064a\u0643\u0627", strict=True))
# Unicode's hyphens, Armenian's and Hebrew's, and the half space inside a Persian word.
_HYPHENS = dict.fromkeys("\u2010\u2011\u058a\u05be\u200c", "-")
_REPLACED = _UNDECOMPOSED | _ARABIC_FORMS | _HYPHENS


def plain(text: str) -> str:
    """Without accents and compatibility forms, and with a space for each non-ASCII separator."""
    if re.search(_HAN, text):
        # Nothing changes these or joins with them, so only the little between needs the work.
        return re.sub(_NOT_HAN, lambda between: _plain_again(between[0]), text)
    return _plain(text)


def _plain(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", _FILLER.sub("", text).replace("™", " "))
    return unicodedata.normalize("NFC", _ACCENT.sub("", decomposed)).translate(_PLAIN)


_plain_again = functools.lru_cache(maxsize=256)(_plain)


@functools.lru_cache(maxsize=1 << 12)
def folded(word: str) -> str:
    """A word without its accents and capitals."""
    return word.lower() if word.isascii() else plain(word).casefold()


def spelled_words(text: str) -> list[str]:
    """The words with their accents and capitals, which a stemmer needs."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _FILLER.sub("", text).replace("™", " "))
    return text.translate(_LETTERS).split()


class _Plain(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        category = unicodedata.category(char)
        is_emoji = any(first <= code <= last for first, last in _EMOJI_RANGES)
        if char in _REPLACED:
            char = _REPLACED[char]
        elif category == "Nd":
            char = str(unicodedata.decimal(char))
        elif code >= 128 and category[0] not in "LNM" and not is_emoji:
            char = " "
        self[code] = char
        return char


class _Letters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        self[code] = char if unicodedata.category(char)[0] in "LNM" else " "
        return self[code]


_PLAIN = _Plain()
_LETTERS = _Letters()
