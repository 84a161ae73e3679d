"""Finding, reading and editing the frontmatter of a page."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gitmem.errors import Code, GitmemError
from gitmem.model import fields, yaml_write
from gitmem.model.limits import FRONTMATTER_BYTES, human_size
from gitmem.model.text import decode
from gitmem.model.yaml_read import YamlError, load_mapping

_OPENING = re.compile(r"((?:[ \t]*\n){0,20})(---|\+\+\+)[ \t\xa0]*\n")
_CLOSING = {
    "---": re.compile(r"^(?:---|\.\.\.)[ \t\xa0]*(?:\n|\Z)", re.MULTILINE),
    "+++": re.compile(r"^\+\+\+[ \t\xa0]*(?:\n|\Z)", re.MULTILINE),
}
_STARTS_WITH_KEY = re.compile(r"(?:#.*\n){0,20}[\w-]+(?::(?:\s|$)| *=)")
# One word and a colon, whatever is wrong after that. A web address or a time is not one.
_LINE_WITH_KEY = re.compile(
    r"""^[ \t\xa0]*+["']?([\w.-]+)["']? ?(?::(?!//|\d\d\b)|=)""", re.MULTILINE
)
_MOST_KEYS_SALVAGED = 200


@dataclass(frozen=True)
class Parts:
    """A page cut in four; joined in order they are the page. Only `body` is always there."""

    opening: str
    data: str
    closing: str
    body: str

    @property
    def is_toml(self) -> bool:
        return "+" in self.opening

    def __str__(self) -> str:
        return self.opening + self.data + self.closing + self.body


def split(content: str) -> Parts:
    opening = _OPENING.match(content)
    closing = opening and _CLOSING[opening[2]].search(content, opening.end())
    # After a blank line, `---` may as well be a horizontal rule.
    if not opening or not closing or (opening[1] and not _has_key(content, opening)):
        return Parts("", "", "", content)
    data = content[opening.end() : closing.start()]
    if _is_prose(data):
        return Parts("", "", "", content)
    return Parts(opening[0], data, closing[0], content[closing.end() :])


def read(parts: Parts) -> tuple[dict[str, Any], YamlError | None]:
    """The keys as written, and what is wrong, with its line in the page counted from 1.

    Where the whole does not parse, the keys that parse alone are still given: one bad line must
    not bring a retracted page back.
    """
    if not parts.opening:
        opening = _OPENING.match(parts.body)
        if opening and not opening[1] and _has_key(parts.body, opening):
            return {}, YamlError(f"it is never closed; add a {opening[2]} line after it", 1)
        return {}, None
    try:
        return (_load_toml if parts.is_toml else load_mapping)(parts.data), None
    except YamlError as error:
        error.line += parts.opening.count("\n") + 1
        return ({} if parts.is_toml or error.too_large else _salvage(parts.data)), error


def set_keys(content: str, updates: Mapping[str, Any]) -> str:
    """The page with these keys set, or removed where `None`. All else stays as it was."""
    parts = split(content)
    if len(parts.data) > FRONTMATTER_BYTES:
        message = f"the frontmatter is past the limit of {human_size(FRONTMATTER_BYTES)}"
        hint = "move the data into the body"
        raise GitmemError(Code.TOO_LARGE, f"{message}; nothing was written", hint)
    if parts.is_toml:
        return str(Parts(parts.opening, _set_toml(parts.data, updates), parts.closing, parts.body))
    data = yaml_write.set_keys(parts.data, updates)
    if data == parts.data:
        return content
    if not data and not _OPENING.match(parts.body):
        return parts.body
    return str(Parts(parts.opening or "---\n", data, parts.closing or "---\n", parts.body))


def update(data: bytes, updates: Mapping[str, Any]) -> bytes:
    """`set_keys` for a stored file, keeping its encoding and line ends."""
    text = decode(data)
    return text.encode(set_keys(text.content, updates))


def compose(meta: Mapping[str, Any], body: str) -> str:
    """A new page. Keys that are `None` are left out, and the body can never pass for metadata."""
    data = yaml_write.dump_mapping({key: value for key, value in meta.items() if value is not None})
    return f"---\n{data}---\n{body}" if data or _OPENING.match(body) else body


def _has_key(content: str, opening: re.Match[str]) -> bool:
    return _STARTS_WITH_KEY.match(content, opening.end()) is not None


def _is_prose(data: str) -> bool:
    """Whether what stands between two `---` is text between two rules: no line of it is a key."""
    if data.lstrip().startswith(("{", "- ")):
        return False
    for line in _LINE_WITH_KEY.finditer(data):
        # Prose has lines such as `Note: ...` too.
        if not (line.start() and line[1].istitle()) or line[1].lower() in fields.KNOWN:
            return False
    try:
        load_mapping(data)
    except YamlError as error:
        return not error.too_large
    return False


def _salvage(data: str) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    tidied = data.replace("\xa0", " ").replace("\t", "  ")
    for block in yaml_write.split_blocks(tidied)[:_MOST_KEYS_SALVAGED]:
        try:
            keys.update(load_mapping(block.text))
        except YamlError:
            if block.key and block.text.count("\n") == 1:
                keys[block.key] = block.text.partition(":")[2].strip()
    return keys


def _load_toml(data: str) -> dict[str, Any]:
    import tomllib  # Rare, and slow to import.

    if len(data.encode(errors="replace")) > FRONTMATTER_BYTES:
        return load_mapping(data)
    try:
        values = tomllib.loads(data, parse_float=str)
        return load_mapping(yaml_write.dump_mapping(values))
    except (RecursionError, GitmemError):
        raise YamlError("it is nested too deeply; flatten it", too_large=True) from None
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        message = f"it is not valid TOML ({str(error).partition(' (at')[0]}); mend this line"
        raise YamlError(message, int(line[1]) - 1 if line else 0) from None


def _set_toml(data: str, updates: Mapping[str, Any]) -> str:
    table = re.search(r"^\[", data, re.MULTILINE)
    top, tables = (data[: table.start()], data[table.start() :]) if table else (data, "")
    for key, value in updates.items():
        name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key)
        written = json.dumps(value, ensure_ascii=False, default=str)
        line = "" if value is None else f"{name} = {written}\n"
        old = re.search(rf"^{re.escape(name)}[ \t]*=.*\n", top, re.MULTILINE | re.IGNORECASE)
        top = top[: old.start()] + line + top[old.end() :] if old else top + line
    try:
        _load_toml(top + tables)
    except YamlError:
        raise GitmemError(
            Code.INVALID_FRONTMATTER,
            "the page's TOML frontmatter cannot be edited line by line; nothing was written",
            "edit it by hand, or convert it to YAML",
        ) from None
    return top + tables
