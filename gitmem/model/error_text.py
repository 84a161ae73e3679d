"""Telling the errors in a command's output, and whether a page quotes one. A hook imports this."""

from __future__ import annotations

import re

_MOST_LINES = 8
_LINE_CHARS = 300
_FEWEST_WORDS = 3
_TROUBLE = (
    r"(?i)error|exception|fatal|panic|\berr\b|fail|cannot|can't|could not|couldn't|unable|denied"
    r"|refused|not found|no such|timed out|invalid|undefined|unknown|missing|already|locked|fault"
    r"|(?-i:\bE[A-Z]{5,}\b)"
)
_LABEL = r"(?i)\A(?:e |npm err!? |(?:npm |uncaught )?(?:error|fatal|panic)\S*:? )+"
_QUOTED = r"`([^`\n]{4,300})`|\"([^\"\n]{4,300})\"|“([^”\n]{4,300})”|(?<!\w)'([^'\n]{4,300})'(?!\w)"
_ERROR_CODE = r"[A-Z]{1,4}-?\d{3,5}|E[A-Z_]{5,}"
_EXIT = r"(?i)(?:process |command )?exit(?:ed with)? (?:code|status):? \d+\.?"


def error_lines(output: str) -> list[str]:
    """The first and last lines that tell of trouble, or else the last lines of all."""
    every = (" ".join(line[:_LINE_CHARS].split()) for line in output.splitlines())
    lines = [line for line in dict.fromkeys(every) if line and not re.fullmatch(_EXIT, line)]
    found = list(filter(tells_of_trouble, lines)) or lines[-2:]
    half = _MOST_LINES // 2
    return list(dict.fromkeys(found[:half] + found[-half:]))


def tells_of_trouble(text: str) -> bool:
    return re.search(_TROUBLE, text) is not None


def quotes_error(page: str, line: str) -> bool:
    """Whether the page has the whole line, or a telling part of it within quotation marks.

    `TypeError` alone tells nothing, and nor does the same message about another name.
    """
    message = _plain(re.sub(_LABEL, "", line))
    if len(message.split()) >= _FEWEST_WORDS and message in _plain(page):
        return True
    quotes = ("".join(groups) for groups in re.findall(_QUOTED, page))
    return any(_is_telling(quote, message) and _plain(quote) in _plain(line) for quote in quotes)


def _is_telling(quote: str, message: str) -> bool:
    if re.fullmatch(_ERROR_CODE, quote):
        return True
    words = len(_plain(quote).split())
    is_most = 2 * words > len(message.split())
    return words >= _FEWEST_WORDS and (is_most or tells_of_trouble(quote))


def _plain(text: str) -> str:
    """Its words, between spaces so that a part of a word matches nothing."""
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "
