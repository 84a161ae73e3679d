"""Markdown as HTML that is safe to show. Pages are untrusted, so the sanitiser runs last."""

from __future__ import annotations

import functools
import re

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from gitmem.model.comments import without_comments
from gitmem.model.entries import unmark
from gitmem.server.markup.callouts import callout_plugin
from gitmem.server.markup.code import code_plugin
from gitmem.server.markup.github import github_plugin
from gitmem.server.markup.maths import maths_plugin
from gitmem.server.markup.obsidian import obsidian_plugin
from gitmem.server.markup.raw_html import raw_html_plugin
from gitmem.server.markup.sanitising import Address, Attachment, image_plugin, sanitised

# Pasted text has no-break spaces, and the index takes these lines for headings too.
_PASTED_HEADING = re.compile(r"^(#{1,6})\xa0", re.MULTILINE)


def to_html(body: str, address: Address, image: Attachment, *, allow_html: bool = True) -> str:
    """No image has a `src`. Its `data-src` is `file:PATH`, a web address or inline data.

    Without `allow_html`, the page's own tags and comments show as text.
    """
    text = _PASTED_HEADING.sub(r"\1 ", without_comments(body))
    if not allow_html:
        text = unmark(text)
    # The id keeps a footnote's anchor apart from that of a heading called "fn1".
    return sanitised(_parser(allow_html).render(text, {"docId": "note"}), address, image)


@functools.cache
def _parser(allow_html: bool) -> MarkdownIt:
    return (
        MarkdownIt("commonmark", {"html": allow_html})
        .enable(["table", "strikethrough"])
        .use(raw_html_plugin)
        .use(footnote_plugin)
        .use(callout_plugin)
        .use(code_plugin)
        .use(maths_plugin)
        .use(obsidian_plugin)
        .use(github_plugin)
        .use(image_plugin)
    )
