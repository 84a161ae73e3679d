"""Changing JSON text that may have comments, so that all but the changed values stays as it is.

json-five parses it into a model that keeps comments and spaces. Adding an item and then taking it
out gives back the same text.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from json5 import model
from json5.dumper import ModelDumper, dumps
from json5.loader import ModelLoader, loads

_Container = model.JSONObject | model.JSONArray


@dataclass
class _Item:
    gap: str
    """The spaces and comments since the bracket or the comma."""
    text: str


def rewrite(text: str, old: Any, new: Any) -> str:
    """`text`, which holds `old`, changed so that it holds `new`."""
    found = re.search(r'\n([ \t]+)"', text)
    step = found[1] if found else "  "
    # Programs write their files so, and some are large. The model takes seconds for a megabyte.
    plain = _written(old, step, "")
    if text.rstrip() == plain:
        return _written(new, step, "") + text[len(plain) :]
    root = loads(text, loader=ModelLoader())
    before, after = _text_of(root.wsc_before), _text_of(root.wsc_after)
    return before + _changed(root.value, old, new, step, "") + after


def _changed(node: model.Value, old: Any, new: Any, step: str, indent: str) -> str:
    """A value's new text, with the spaces and comments around it."""
    if old == new:
        return _as_it_was(node)
    if isinstance(node, _Container) and type(old) is type(new):
        inner = _changed_container(node, old, new, step, indent)
    else:
        inner = _written(new, step, indent)
    return _text_of(node.wsc_before) + inner + _text_of(node.wsc_after)


def _changed_container(node: _Container, old: Any, new: Any, step: str, indent: str) -> str:
    gaps, tail = _take_gaps(node)
    inner = indent + step
    if gaps and "\n" in gaps[-1]:
        inner = re.split(r"[^ \t]", gaps[-1].rpartition("\n")[2])[0]
    is_object = isinstance(node, model.JSONObject)
    labels = [f"{_as_it_was(key)}:" for key in getattr(node, "keys", ())]
    olds = list(old.values()) if is_object else old
    kept, added = _by_key(old, new) if is_object else _by_place(old, new)
    items = []
    comments = ""
    for place, value in enumerate(node.values):
        gap = _joined(comments, gaps[place])
        if place in kept:
            label = labels[place] if is_object else ""
            items.append(_Item(gap, label + _changed(value, olds[place], kept[place], step, inner)))
            comments = ""
        else:
            comments = gap.rstrip()
    tail = _joined(comments, tail)
    for label, value in added:
        # A comment after the last item stays beside it.
        comments = tail.rstrip()
        tail = tail[len(comments) :]
        if not items and not tail and not comments:
            tail = f"\n{indent}"
        items.append(_Item(f"{comments}\n{inner}", label + _written(value, step, inner)))
    if not items and not tail.strip():
        tail = ""
    comma = "," if items and node.trailing_comma else ""
    opening, closing = "{}" if is_object else "[]"
    return opening + ",".join(item.gap + item.text for item in items) + comma + tail + closing


def _take_gaps(node: _Container) -> tuple[list[str], str]:
    """Move out of the model what stands before each item, and what stands before the end."""
    leading = _text_of(node.leading_wsc)
    if not node.values:
        return [], leading
    gaps = []
    for first in getattr(node, "keys", node.values):
        gaps.append(_text_of(first.wsc_before))
        first.wsc_before = []
    gaps[0] = leading + gaps[0]
    last = node.trailing_comma or node.values[-1]
    tail = _text_of(last.wsc_after)
    last.wsc_after = []
    return gaps, tail


def _by_key(old: Any, new: Any) -> tuple[dict[int, Any], list[tuple[str, Any]]]:
    """The new value of each old member that stays, by its place; and the members to add."""
    kept = {place: new[key] for place, key in enumerate(old) if key in new}
    added = [(f"{_written(key, '', '')}: ", new[key]) for key in new if key not in old]
    return kept, added


def _by_place(old: Any, new: Any) -> tuple[dict[int, Any], list[tuple[str, Any]]]:
    """The same for a list. If it has shrunk, the items that are no longer in it are dropped."""
    places = list(range(len(old)))
    gone = [place for place in places if old[place] not in new]
    for place in gone[::-1][: max(len(old) - len(new), 0)]:
        places.remove(place)
    kept = dict(zip(places, new, strict=False))
    return kept, [("", value) for value in new[len(places) :]]


def _joined(comments: str, gap: str) -> str:
    """A comment that runs to the end of its line must not swallow what follows."""
    if "//" in comments.rpartition("\n")[2] and not gap.startswith("\n"):
        return f"{comments}\n{gap}"
    return comments + gap


def _as_it_was(node: model.Node) -> str:
    dumper: Any = ModelDumper()  # json-five's types do not allow its own dumper.
    return dumps(node, dumper=dumper)


def _text_of(parts: list[str | model.Comment]) -> str:
    return "".join(part if isinstance(part, str) else part.value for part in parts)


def _written(value: Any, step: str, indent: str) -> str:
    text = json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{indent}")
    return text.encode(errors="backslashreplace").decode()
