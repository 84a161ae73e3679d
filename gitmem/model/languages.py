"""The languages that search knows, and the names that they go by."""

from __future__ import annotations

import re

ENGLISH = "en"
STEMMERS = {
    "en": "english",
    "ar": "arabic",
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fa": "persian",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "ne": "nepali",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sr": "serbian",
    "st": "sesotho",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
    "yi": "yiddish",
}
"""Each language's ISO 639-1 code, and Snowball's name for it."""

# Older codes, and near relatives whose endings the same stemmer knows. A detector also takes a
# short text for one in a near relative.
_RELATIVES = {
    "af": "nl",
    "be": "ru",
    "bg": "ru",
    "bs": "sr",
    "gl": "pt",
    "hr": "sr",
    "ji": "yi",
    "mk": "ru",
    "ms": "id",
    "nb": "no",
    "nn": "no",
    "sk": "cs",
    "uk": "ru",
}
_CODES = {code: code for code in STEMMERS} | {name: code for code, name in STEMMERS.items()}
_CODES |= _RELATIVES


def language_named(name: str) -> str | None:
    """The code for `de`, `de-AT`, `de_DE.UTF-8` or `German`; `None` if there is no stemmer."""
    return _CODES.get(re.split("[-_]", name.strip().lower())[0])
