"""Setting keys in YAML text, leaving comments, order and quoting as they were."""

from __future__ import annotations

import datetime
import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from gitmem.errors import Code, GitmemError
from gitmem.model.limits import FRONTMATTER_DEPTH
from gitmem.model.text import split_lines
from gitmem.model.yaml_read import YamlError, load_mapping, load_nodes

_KEY = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s#"'\[\]{}].*?)) ?:(?:\s|$)""")
_PLAIN = re.compile(r"\w[\w ./@+()'=;!?&%$*~<>|:,-]*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_TEXT_KEYS = ("title", "id", "summary", "description")
_BARE = re.compile(r"[\w.+~-]*(?::[\w.+-]+)*")


class _Bare(str):
    """A value that was written with no quotes, and is to be written so again."""


@dataclass(frozen=True)
class Block:
    """The lines of one top-level key, or with no `key`, the comments and blanks between two."""

    key: str | None
    text: str
    line: int


def split_blocks(text: str) -> list[Block]:
    """Cut YAML into blocks that join up to the same text. It need not be valid."""
    groups: list[tuple[str | None, list[str], int]] = []
    for number, line in enumerate(split_lines(text)):
        match = None if re.match(r"-(\s|$)", line) else _KEY.match(line)
        is_gap = not line.strip() or line.startswith("#")
        if match:
            groups.append((match[match.lastindex or 0], [line], number))
        elif not groups or (is_gap and groups[-1][0] is not None):
            groups.append((None, [line], number))
        else:
            if not is_gap and groups[-1][0] is None and len(groups) > 1:
                gap = groups.pop()
                groups[-1][1].extend(gap[1])
            groups[-1][1].append(line)
    return [Block(key, "".join(lines), number) for key, lines, number in groups]


def set_keys(text: str, updates: Mapping[str, Any]) -> str:
    """Set top-level keys, matched in either letter case. `None` removes a key."""
    for key, value in updates.items():
        if text.lstrip().startswith("{") and _load(text) is not None:
            text = _set_in_braces(text, key, value)
            continue
        edited = _set_key(text, key, value)
        before, after = _load(text), _load(edited)
        if before is not None and (after is None or _others(after, key) != _others(before, key)):
            # With anchors, or indented as a whole, its lines cannot be edited one by one.
            edited = _set_key(_in_full(text), key, value)
        text = edited
    return text


def set_nested(text: str, keys: Sequence[str], value: Any) -> str:
    """Set a key that lies below others, making its parents, or removing those left empty."""
    if len(keys) == 1:
        return set_keys(text, {keys[0]: value})
    blocks = split_blocks(text)
    block = next((block for block in blocks if block.key == keys[0]), None)
    head, _, rest = block.text.partition("\n") if block else ("", "", "")
    if not block or not re.fullmatch(r"[^:]*:\s*(#.*)?", head):
        current = _typed(text).get(keys[0])
        return set_keys(text, {keys[0]: _nested(current, keys[1:], value)})
    indent = re.search(r"^ +(?=[^\s#])", rest, re.MULTILINE)
    margin = indent[0] if indent else "  "
    below = "".join(line.removeprefix(margin) for line in split_lines(rest))
    below = set_nested(below, keys[1:], value)
    new = f"{head}\n{textwrap.indent(below, margin)}" if below.strip() else ""
    return "".join(new if other is block else other.text for other in blocks)


def dump_mapping(mapping: Mapping[str, Any], depth: int = 0) -> str:
    return "".join(dump_key(key, value, depth) for key, value in mapping.items())


def dump_key(key: str, value: Any, depth: int = 0) -> str:
    """The lines of one key, which any YAML reader reads back as the same value."""
    name = _scalar(str(key))
    if isinstance(value, Mapping) and value and depth < FRONTMATTER_DEPTH:
        return f"{name}:\n{textwrap.indent(dump_mapping(value, depth + 1), '  ')}"
    if value is None:
        return f"{name}:\n"
    if isinstance(value, str) and key not in _TEXT_KEYS and _is_iso_date(value):
        return f"{name}: {value}\n"
    return f"{name}: {_flow(value, depth, in_brackets=False)}\n"


def _require_shallow(depth: int) -> None:
    if depth > FRONTMATTER_DEPTH:
        raise GitmemError(
            Code.TOO_LARGE,
            f"the metadata is nested past the limit of {FRONTMATTER_DEPTH} levels",
            "flatten it, or move it into the body",
        )


def _flow(value: Any, depth: int, *, in_brackets: bool = True) -> str:
    _require_shallow(depth)
    if isinstance(value, _Bare):
        return str(value)
    if isinstance(value, Mapping):
        pairs = (f"{_flow(str(k), depth)}: {_flow(v, depth + 1)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_flow(item, depth + 1) for item in value) + "]"
    if value is None or isinstance(value, bool | int | float):
        return json.dumps(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    return _scalar(str(value), in_brackets=in_brackets)


def _scalar(text: str, *, in_brackets: bool = False) -> str:
    resolved = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    unsafe = r"[,:?]| $" if in_brackets else r": |[ :]$"
    if _PLAIN.fullmatch(text) and not re.search(unsafe, text) and resolved.endswith(":str"):
        return text
    return _quoted(text)


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _is_iso_date(text: str) -> bool:
    try:
        return bool(_ISO_DATE.fullmatch(text) and datetime.datetime.fromisoformat(text))
    except ValueError:
        return False


def _set_key(text: str, key: str, value: Any) -> str:
    pieces, placed = [], value is None
    for block in split_blocks(text):
        if block.key is None or block.key.lower() != key.lower():
            pieces.append(block.text)
        elif not placed:
            pieces.append(_replace(block, value))
            placed = True
    result = "".join(pieces)
    if placed:
        return result
    return result + ("\n" if result and not result.endswith("\n") else "") + dump_key(key, value)


def _replace(block: Block, value: Any) -> str:
    new, old = dump_key(block.key or "", value), _load(block.text)
    if old == _load(new):
        return block.text
    bullet = re.search(r"^ *- ", block.text, re.MULTILINE)
    if bullet and value and isinstance(value, list | tuple):
        items = (f"{bullet[0]}{_flow(item, 1, in_brackets=False)}\n" for item in value)
        return dump_key(block.key or "", None) + "".join(items)
    if old and block.text.count("\n") == new.count("\n") == 1:
        for comment in re.finditer(r"(?<! ) +#", block.text[:2000]):
            if _load(block.text[: comment.start()]) == old:
                return new[:-1] + block.text[comment.start() :]
    return new


def _load(text: str) -> dict[str, Any] | None:
    try:
        return load_mapping(text)
    except YamlError:
        return None


def _others(mapping: Mapping[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if name.lower() != key.lower()}


def _nested(current: Any, keys: Sequence[str], value: Any) -> Any:
    """`current` with a value set below these keys. `None` if nothing is left of it."""
    if not keys:
        return value
    mapping = dict(current) if isinstance(current, dict) else {}
    mapping[keys[0]] = _nested(mapping.get(keys[0]), keys[1:], value)
    if mapping[keys[0]] is None:
        del mapping[keys[0]]
    return mapping or None


def _typed(text: str) -> dict[str, Any]:
    """Like `load_mapping`, for writing back: `false` and `3` stay apart from `"false"`."""
    if not load_mapping(text):  # It checks the limits too.
        return {}
    values: dict[str, Any] = _value_of(load_nodes(text))
    return values


def _value_of(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_value_of(item) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        own = {key.value: _value_of(value) for key, value in node.value}
        return own.pop("<<") | own if isinstance(own.get("<<"), dict) else own
    assert isinstance(node, yaml.ScalarNode)
    if node.style or not _BARE.fullmatch(node.value):
        return node.value
    return _Bare(node.value) if node.value else None


def _in_full(text: str) -> str:
    return dump_mapping(_typed(text))


def _set_in_braces(text: str, key: str, value: Any) -> str:
    """Edit `{"a": 1}` where it stands. What is JSON stays JSON."""
    root = load_nodes(text)
    pairs = [(name.start_mark.index, item.end_mark.index) for name, item in root.value]
    names = [name.value.lower() for name, _ in root.value]
    written = _json(value)
    if key.lower() not in names:
        if value is None:
            return text
        if not pairs:
            at = root.start_mark.index + 1
            return f"{text[:at]}{_json(key)}: {written}{text[at:]}"
        start, end = pairs[-1]
        margin = text[text.rfind("\n", 0, start) + 1 : start]
        gap = " " if margin.strip() else "\n" + margin
        return f"{text[:end]},{gap}{_json(key)}: {written}{text[end:]}"
    number = names.index(key.lower())
    start, end = pairs[number]
    if value is not None:
        name = root.value[number][0]
        return f"{text[: name.end_mark.index]}: {written}{text[end:]}"
    if len(pairs) == 1:
        return ""
    if number:
        return text[: pairs[number - 1][1]] + text[end:]
    return text[:start] + text[pairs[1][0] :]


def _json(value: Any, depth: int = 0) -> str:
    _require_shallow(depth)
    if isinstance(value, Mapping):
        pairs = (f"{_json(str(k))}: {_json(v, depth + 1)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_json(item, depth + 1) for item in value) + "]"
    if value is None or isinstance(value, bool | int | float | _Bare):
        return _flow(value, depth)
    return _quoted(value.isoformat() if isinstance(value, datetime.date) else str(value))
