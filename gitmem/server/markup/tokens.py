"""Tokens that the plugins add to a parsed page."""

from __future__ import annotations

from markdown_it.token import Token


def text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def html(content: str) -> Token:
    return Token("html_inline", "", 0, content=content)
