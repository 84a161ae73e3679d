"""Which folder of `knowledge/` a note belongs in, and whether its body is worth keeping there."""

from __future__ import annotations

import re

from gitmem.features.inbox.notes import Note
from gitmem.model.markdown import headings, mask_fences
from gitmem.model.paths import slug_of, slugify

CATEGORIES = ("architecture", "conventions", "project-notes", "build-reports", "reviews")

_RESERVED = ("agents", "swept")
_RESULT = r"(?:pass(?:ed|es|ing)?|fail(?:ed|s|ing|ures?)?|succeeded|green|red|broken?|errors?)"
# In order. The categories that never expire come first, so that doubt keeps a note longer.
_IN_TITLE = {
    "conventions": r"conventions?|patterns?|best practices?|guidelines?|style guide|gotchas?",
    "architecture": r"architectur(?:e|al)|design|adr|data flow|how it works",
    "reviews": r"reviews?|reviewed|pr feedback",
    "build-reports": rf"builds?|(?:ci|lint|tests?|pipeline)(?: run)? (?:{_RESULT}|results?|report)",
}
_IN_TEXT = {
    "conventions": r"conventions?|best practices?|(?:always|never) use|rule(?=:)",
    "architecture": r"architectur(?:e|al)|design docs?|system design|data flow|how it works",
    "reviews": r"code review|(?:pr|pull request) review|reviewed|review of|lgtm|requested changes",
    "build-reports": rf"(?:builds?|ci|lint|tests|pipeline)(?: #?\d+)?(?: is| was)? {_RESULT}"
    r"|build (?:report|results?|logs?)",
}
_REUSABLE_HEADING = re.compile(
    r"\b(?:patterns?|conventions?|gotchas?|dependencies|best practices?)\b", re.IGNORECASE
)
_READ_CHARS = 20_000


def category_named(given: str) -> str | None:
    """The folder for a category as someone wrote it. Any name will do but the reserved ones."""
    slug = slugify(given, 40)
    if slug + "s" in CATEGORIES:
        return slug + "s"
    return slug if slug and slug not in _RESERVED else None


def category_of(note: Note) -> str:
    """The note's own category; else by whole words in its title, its text, or its file name."""
    if own := category_named(note.page.value("category")):
        return own
    name = re.sub("[-_]", " ", slug_of(note.name)).removeprefix(note.author.replace("-", " "))
    text = mask_fences(note.text[:_READ_CHARS])
    # A title that is just the first sentence says less than one that somebody chose.
    is_chosen = not text.lstrip().startswith(note.title.rstrip("…"))
    titled = [(_IN_TITLE, note.title)]
    order = [*titled, (_IN_TEXT, text)] if is_chosen else [(_IN_TEXT, text), *titled]
    for words, where in [*order, (_IN_TITLE, "" if note.page.value("title") else name)]:
        for category, pattern in words.items():
            if re.search(rf"(?<![\w-])(?:{pattern})(?![\w-])", where, re.IGNORECASE):
                return category
    return "project-notes"


def is_reusable(note: Note, category: str) -> bool:
    titles = (heading.text for heading in headings(note.page.body))
    return category == "conventions" or any(map(_REUSABLE_HEADING.search, titles))
