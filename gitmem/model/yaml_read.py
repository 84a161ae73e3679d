"""YAML read as it is written: every scalar is text, so `01234`, `no` and `1.10` survive."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from gitmem.model.limits import FRONTMATTER_BYTES, FRONTMATTER_DEPTH, human_size

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_KEY_AND_VALUE = re.compile(r"\s*(?:- )?([^\s:#][^:]*): +(\S.*?)\s*$")
_NO_BREAK = re.compile(r"[ -]*\xa0|[^:]*:\xa0")
# A key or an item of a list, with a value in a form that leaves YAML nothing to work out.
_SIMPLE_LINE = re.compile(
    r'(?:([A-Za-z][A-Za-z0-9_-]{0,99}):|( *+)-)(?: ++(?:"([^"\\\n]*+)"|([A-Za-z0-9].*+)))?\n'
)
_RETYPE = "a no-break space stands where a space is needed; retype it"


class YamlError(ValueError):
    """Says what is wrong and how to mend it. `line` counts from 0."""

    def __init__(self, message: str, line: int = 0, *, too_large: bool = False) -> None:
        super().__init__(message)
        self.line = line
        self.too_large = too_large


def load_mapping(text: str) -> dict[str, Any]:
    """Keys to text, lists, mappings, or `None` for a value left empty."""
    if len(text.encode(errors="replace")) > FRONTMATTER_BYTES:
        raise _too_large("is larger than", 0)
    if (simple := _load_simple(text)) is not None:
        return simple
    try:
        value = _Reader(text).document()
    except yaml.MarkedYAMLError as error:
        raise _explain(error, text) from None
    except (yaml.YAMLError, UnicodeError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0))
        raise YamlError("a control character is not allowed here; delete it", line) from None
    if value is not None and not isinstance(value, dict):
        raise YamlError(
            _advise(text.strip("\n").partition("\n")[0]) or "expected `key: value` lines"
        )
    return value or {}


def load_nodes(text: str) -> Any:
    """PyYAML's nodes, which know their place and style, for a text that `load_mapping` reads."""
    return yaml.compose(text, Loader=_Loader)


def _load_simple(text: str) -> dict[str, Any] | None:
    """Most frontmatter, far quicker than through PyYAML. `None` in case of any doubt."""
    if not text.replace("\n", "").isprintable():
        return None
    mapping: dict[str, Any] = {}
    open_key = margin = None
    at = 0
    while at < len(text):
        line = _SIMPLE_LINE.match(text, at)
        if not line:
            return None
        key, indent, quoted, plain = line.groups()
        if plain and (": " in plain or " #" in plain or plain.endswith((":", " "))):
            return None
        value, at = plain or quoted, line.end()
        if key and key not in mapping:
            mapping[key] = value
            open_key, margin = key if value is None else None, None
        elif not key and open_key and margin in (None, indent):
            if margin is None:
                mapping[open_key], margin = [], indent
            mapping[open_key].append(value)
        else:
            return None
    return mapping


class _Reader:
    """Builds values from parser events, so that limits apply before anything has grown."""

    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, Loader=_Loader)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = 0
        self._deepest = 0

    def document(self) -> Any:
        next(self._events)
        if isinstance(next(self._events), yaml.StreamEndEvent):
            return None
        value = self._value(next(self._events), 0)
        next(self._events)
        if not isinstance(event := next(self._events), yaml.StreamEndEvent):
            raise YamlError("a second document starts here; remove it", event.start_mark.line)
        return value

    def _value(self, event: Any, depth: int) -> Any:
        line = event.start_mark.line
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise YamlError(f"*{event.anchor} is read as an alias; put it in quotes", line)
            value, size, height = self._anchors[event.anchor or ""]
            self._grow(size, depth + height, line)
            return value
        size_before, deepest_before = self._size, self._deepest
        self._deepest = depth
        if isinstance(event, yaml.ScalarEvent):
            self._grow(len(event.value) + 1, depth, line)
            value = event.value if event.value or event.style else None
        else:
            self._grow(1, depth + 1, line)
            is_list = isinstance(event, yaml.SequenceStartEvent)
            value = self._list(event, depth + 1) if is_list else self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _grow(self, size: int, depth: int, line: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if self._size > FRONTMATTER_BYTES:
            raise _too_large("expands through aliases past", line)
        if depth > FRONTMATTER_DEPTH:
            raise _too_deep(line)

    def _list(self, start: Any, depth: int) -> list[Any] | str:
        items, doubled = [], False
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            doubled = bool(start.flow_style) and event.start_mark.index == start.end_mark.index
            items.append(self._value(event, depth))
        # To YAML an unquoted [[Page]] is a list in a list. Its author meant a wikilink.
        inner = items[0] if doubled and len(items) == 1 else None
        if isinstance(inner, list) and inner and all(isinstance(part, str) for part in inner):
            return f"[[{', '.join(inner)}]]"
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, line = self._value(event, depth), event.start_mark.line
            if not isinstance(key, str):
                message = "a value that starts with { is read as a mapping; put it in quotes"
                raise YamlError(message, line)
            if key in mapping:
                raise YamlError(f"the key `{key[:40]}` is given twice; keep one", line)
            value = self._value(next(self._events), depth)
            if key == "<<" and isinstance(value, dict):
                inherited.update(value)
            else:
                mapping[key] = value
        return inherited | mapping


def _too_large(how: str, line: int) -> YamlError:
    message = f"it {how} the limit of {human_size(FRONTMATTER_BYTES)}; move the data into the body"
    return YamlError(message, line, too_large=True)


def _too_deep(line: int) -> YamlError:
    message = f"it is nested past the limit of {FRONTMATTER_DEPTH} levels; flatten it"
    return YamlError(message, line, too_large=True)


def _explain(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    lines = text.rstrip("\n").split("\n")
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    numbers = [min(mark.line, len(lines) - 1) for mark in marks] or [0]
    context = error.context or ""
    if "nesting depth" in (error.problem or ""):
        return _too_deep(numbers[0])
    if "flow" in context or "quoted" in context:
        what = "quote" if "quoted" in context else "bracket"
        return YamlError(f"a {what} is left open; close it, or quote the whole value", numbers[-1])
    if "simple key" in context:
        numbers.reverse()
    # The parser often notices a fault only on the line after it.
    for number in (numbers[0], max(numbers[0] - 1, 0)):
        if advice := _advise(lines[number]):
            return YamlError(advice, number)
    for number, line in enumerate(lines[: numbers[0] + 1]):
        if _NO_BREAK.match(line):
            return YamlError(_RETYPE, number)
    return YamlError(f"{error.problem}; check the indentation and quotes", numbers[0])


def _advise(line: str) -> str | None:
    if re.match(r" *\t", line):
        return "a tab is used to indent; replace it with spaces"
    if _NO_BREAK.match(line):
        return _RETYPE
    if pair := _KEY_AND_VALUE.match(line[:400]):
        key, value = pair.groups()
        if value[0] in "@`%" or (re.search(r":( |$)", value) and value[0] not in "\"'[{"):
            quoted = value.replace("\\", "\\\\").replace('"', '\\"')
            return f'the value needs quotes; write {key}: "{quoted}"'
        if re.match(r"\[\[.*\]\].|\".*\".|'.*'.|\{\{", value):
            return f"the value of `{key}` needs quotes around all of it"
    elif re.match(r"[\w-]+:\S", line):
        return "a space is missing after the colon; add it"
    elif re.match(r"\w[^:]*$", line):
        return "this line has no `key:`; add one, or move the line below the closing ---"
    return None
