"""Finding the markers that git leaves in a conflicted file."""

from __future__ import annotations

import bisect
import re

from gitmem.model.markdown import fenced_spans

_MARKER = re.compile(r"^(?:<{7,}(?: .*)?|={7,}[ \t]*|>{7,}(?: .*)?)$", re.MULTILINE)


def conflict_line(text: str) -> int | None:
    """The line on which the first conflict outside code fences starts, counted from 1.

    It takes all three markers in order, as the second alone underlines a heading and the third
    is a deep quotation. The later ones may lie in a fence, which either side can have opened.
    """
    if "<<<<<<<" not in text:
        return None
    edges = [edge for span in fenced_spans(text) for edge in span]
    start, divided = None, False
    for marker in _MARKER.finditer(text):
        sign = marker[0][0]
        if start is None:
            if sign == "<" and bisect.bisect(edges, marker.start()) % 2 == 0:
                start = marker.start()
        elif sign == "=":
            divided = True
        elif sign == ">" and divided:
            return text.count("\n", 0, start) + 1
    return None
