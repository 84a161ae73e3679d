"""`> [!NOTE] Title`, as GitHub and Obsidian show it. A `-` or `+` after the kind lets it fold."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from gitmem.server.markup.tokens import html

TONES = {
    "good": ("tip", "hint", "success", "check", "done"),
    "warning": ("warning", "important", "attention", "question", "help", "faq"),
    "danger": ("caution", "danger", "error", "failure", "fail", "missing", "bug"),
    "aside": ("example", "quote", "cite"),
}
_TONE_OF = {kind: tone for tone, kinds in TONES.items() for kind in kinds}
_FIRST_LINE = re.compile(r"\[!([\w-]{1,40})(?:\|[^\]\n]{0,100})?\](?!\()([+-]?) *(.*)\n?")
_OPENING = ["blockquote_open", "paragraph_open", "inline"]


def callout_plugin(parser: MarkdownIt) -> None:
    # Before the text of paragraphs is parsed, so that the title can be parted from the rest.
    parser.core.ruler.after("block", "callouts", _find_callouts)


def _find_callouts(state: StateCore) -> None:
    tokens: list[Token] = []
    folding: set[int] = set()
    for token in state.tokens:
        if token.type == "blockquote_close" and token.level in folding:
            folding.remove(token.level)
            tokens.append(html("</details>"))
        tokens.append(token)
        if token.type != "paragraph_close" or [t.type for t in tokens[-4:-1]] != _OPENING:
            continue
        quote, _, words, _ = tokens[-4:]
        if line := _FIRST_LINE.match(words.content):
            kind, fold, title = line.groups()
            quote.attrs["class"] = f"callout {_TONE_OF.get(kind.lower(), '')}".strip()
            words.content = words.content[line.end() :]
            paragraph = tokens[-3:] if words.content else []
            tokens[-3:] = [*_title(title or kind.capitalize(), fold), *paragraph]
            if fold:
                folding.add(quote.level)
    state.tokens = tokens


def _title(title: str, fold: str) -> list[Token]:
    words = Token("inline", "", 0, content=title, children=[])
    if not fold:
        return [html('<p class="callout-title">'), words, html("</p>")]
    details = "<details open>" if fold == "+" else "<details>"
    return [html(f'{details}<summary class="callout-title">'), words, html("</summary>")]
