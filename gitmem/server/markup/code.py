"""Highlighting fenced code, with Pygments."""

from __future__ import annotations

import functools
import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import STANDARD_TYPES

_PREFIX = "code-"
CLASSES = {_PREFIX + name for name in STANDARD_TYPES.values() if name}

# Some lexers take time by the square of a block's length. Past these limits, code is plain.
_BLOCK_CHARS = 10_000
_PAGE_CHARS = 60_000
_LANGUAGE = re.compile(r"[\s{.]*([\w+#-]*)")
_LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
_FORMATTER = HtmlFormatter(nowrap=True, classprefix=_PREFIX)


def code_plugin(parser: MarkdownIt) -> None:
    parser.core.ruler.push("code", _highlight_fences)


def _highlight_fences(state: StateCore) -> None:
    room = _PAGE_CHARS
    for token in state.tokens:
        if token.type != "fence" or len(token.content) > min(room, _BLOCK_CHARS):
            continue
        if language := _language_of(token.info):
            room -= len(token.content)
            code = highlight(token.content, _lexer(language), _FORMATTER)
            token.type = "html_block"
            token.content = f"<pre><code>{code}</code></pre>\n"


def _language_of(info: str) -> str | None:
    """Of `py`, `py title=a`, `{.py}` or `py-nolint`."""
    found = _LANGUAGE.match(info.lower())
    name = found[1] if found else ""
    return next((each for each in (name, name.partition("-")[0]) if each in _LANGUAGES), None)


@functools.cache
def _lexer(language: str) -> Lexer:
    # `startinline` is for PHP, whose examples seldom open with `<?php`.
    return get_lexer_by_name(language, stripnl=False, startinline=True)
