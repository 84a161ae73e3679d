"""`$x$`, `$$x$$` and fenced `math`, as the MathML that browsers draw with no script."""

from __future__ import annotations

import json
import subprocess
import sys
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.dollarmath.index import math_block_dollar

_CHILD = Path(__file__).with_name("maths_child.py")
_CHILD_SECONDS = 20
_FORMULA_CHARS = 5_000
_BLOCK_LINES = 100
_BLOCK = math_block_dollar(allow_labels=False)
_KINDS = ("math_inline", "math_inline_double", "math_block")


def maths_plugin(parser: MarkdownIt) -> None:
    # With no space inside the signs and no digit outside them, `$5 or $6` stays two prices.
    dollarmath_plugin(parser, allow_space=False, allow_digits=False, double_inline=True)
    parser.block.ruler.at("math_block", _short_block)
    parser.core.ruler.push("maths", _typeset)
    for kind in _KINDS:
        parser.add_render_rule(kind, lambda _, tokens, at, *rest: _shown(tokens[at]))


def _short_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Otherwise each `$$` that is never closed has the whole page searched."""
    return _BLOCK(state, start, min(end, start + _BLOCK_LINES), silent)


def _typeset(state: StateCore) -> None:
    formulas = []
    for block in state.tokens:
        if block.type == "fence" and block.info.strip() == "math":
            block.type = "math_block"
        for token in (block, *(block.children or ())):
            if token.type in _KINDS and len(token.content) <= _FORMULA_CHARS:
                formulas.append(token)
    if formulas:
        for token, mathml in zip(formulas, _converted(formulas), strict=False):
            token.meta["mathml"] = mathml


def _converted(formulas: list[Token]) -> list[str | None]:
    """In a child process, as deep nesting overflows the converter's stack, which would end ours.

    If the child dies, this has only the formulas before the one that it died of.
    """
    asked = json.dumps([(token.content, token.type != "math_inline") for token in formulas])
    try:
        done = subprocess.run(
            [sys.executable, "-P", _CHILD],
            input=asked.encode(),
            capture_output=True,
            timeout=_CHILD_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [json.loads(line) for line in done.stdout.split(b"\n")[:-1]]


def _shown(token: Token) -> str:
    """A formula that could not be converted shows as it was written."""
    is_inline = token.type == "math_inline"
    signs = "$" if is_inline else "$$"
    content = token.meta.get("mathml") or escape(f"{signs}{token.content}{signs}")
    return content if is_inline else f'<span class="formula">{content}</span>'
