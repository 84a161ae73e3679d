"""Changing another program's settings without losing any of them."""

from __future__ import annotations

import contextlib
import json
import math
import os
import stat
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any, TypeVar

from gitmem import disk
from gitmem.errors import Code, GitmemError
from gitmem.model.text import decode

T = TypeVar("T")


class SettingsFile:
    """Change `data`, then `save`. The file keeps its comments, layout, encoding, mode and link."""

    def __init__(self, path: Path, *, allows_comments: bool = False) -> None:
        self.path = path
        self._allows_comments = allows_comments
        self._bytes = disk.read(path)
        self._saved = decode(self._bytes or b"")
        self.original = self._parse(self._saved.content)
        """What it held when it was read. Not to be changed."""
        self.data = self._parse(self._saved.content)
        self._blank: str | None = None
        self._is_discarded = False

    @property
    def text(self) -> str | None:
        """As it was read; `None` if there was no file."""
        return None if self._bytes is None else self._saved.content

    @property
    def is_changed(self) -> bool:
        return self.data != self.original

    def expect(self, value: object, kind: type[T], what: str) -> T:
        if not isinstance(value, kind):
            raise self._refusal(f"{what} is not {'an object' if kind is dict else 'a list'}")
        return value

    def table(self, *keys: str) -> dict[str, Any]:
        """The object at the end of these keys, made if it is missing."""
        found = self.data
        for key in keys:
            found = self.expect(found.setdefault(key, {}), dict, key)
        return found

    def if_left_empty(self, text: str | None) -> None:
        """What to save if nothing is left in it, not even a comment. `None` deletes the file."""
        self._blank = text
        self._is_discarded = text is None

    def new_bytes(self) -> bytes | None:
        """What `save` will write; `None` for no file."""
        text = self._toml() if self.path.suffix == ".toml" else self._json()
        # In TOML, a table with no header of its own goes with its last key.
        if _filled(self._parse(text)) != _filled(self.data):
            raise self._refusal("it is laid out in a way that gitmem cannot change safely")
        is_empty = text.strip() in ("", "{}")
        if is_empty and self._is_discarded:
            return None
        if is_empty and self._blank is not None:
            text = self._blank
        return self._saved.encode(text)

    def save(self, data: bytes | None, *, new_mode: int) -> None:
        # Settings are often a link into a repository of dot-files.
        file = Path(os.path.realpath(self.path))
        if disk.read(file) != self._bytes:
            message = f"{self.path} was changed by another program meanwhile, and is left so"
            raise GitmemError(Code.BUSY, message, "run this again")
        if data is None:
            disk.remove(file)
        elif self._bytes is None:
            disk.replace(file, data, mode=new_mode)
        else:
            mode = stat.S_IMODE(file.stat().st_mode)
            disk.replace(file, data, mode=mode)
            file.chmod(mode)

    def _json(self) -> str:
        from gitmem.clients import jsonc

        text = self._saved.content if self._saved.content.strip() else "{}\n"
        return jsonc.rewrite(text, self.original, self.data)

    def _toml(self) -> str:
        import tomlkit

        before = self._saved.content
        # A table that is added at the end disturbs no line of the rest.
        addition = tomlkit.dumps(_additions(self.original, self.data))
        appended = "\n\n".join(filter(None, [before.rstrip("\n"), addition.rstrip("\n")]))
        ending = before[len(before.rstrip("\n")) :] if before else "\n"
        with contextlib.suppress(GitmemError):
            if self._parse(appended) == self.data:
                return appended + ending
        document = tomlkit.parse(before)
        _update_toml(document, self.original, self.data)
        text = _with_comments_kept(before, tomlkit.dumps(document))
        return text.rstrip("\n") + ending

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            return self.expect(self._load(text), dict, "the file")
        except (ValueError, RecursionError) as error:
            form = "valid TOML" if self.path.suffix == ".toml" else "plain JSON"
            raise self._refusal(f"it is not {form}: {error}") from None

    def _load(self, text: str) -> object:
        if self.path.suffix == ".toml":
            import tomllib

            return tomllib.loads(text)
        try:
            return json.loads(
                text.strip() or "{}",
                object_pairs_hook=_each_once,
                parse_float=_finite,
                parse_constant=_finite,
            )
        except json.JSONDecodeError:
            if not self._allows_comments:
                raise
        import json5

        return json5.loads(text, object_pairs_hook=_each_once, parse_float=_finite)

    def _refusal(self, why: str) -> GitmemError:
        message = f"{self.path}: {why}; nothing was written"
        return GitmemError(Code.INVALID_SETTING, message, "mend that file, then run this again")


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value != {}}


def _additions(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    added = {key: value for key, value in new.items() if key not in old}
    for key, value in old.items():
        is_table = isinstance(value, dict) and isinstance(new.get(key), dict)
        if is_table and (inner := _additions(value, new[key])):
            added[key] = inner
    return added


def _update_toml(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if key in old and old[key] == value:
            continue
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update_toml(table[key], old[key], value)
        else:
            table[key] = value


def _with_comments_kept(before: str, after: str) -> str:
    """Put back the lines of comment that went with a removed table.

    Those that lead up to the next table count as the end of the one before it.
    """
    from difflib import SequenceMatcher

    old, new = before.split("\n"), after.split("\n")
    lines = []
    for change, start, end, new_start, new_end in SequenceMatcher(
        None, old, new, autojunk=False
    ).get_opcodes():
        if change in ("delete", "replace"):
            lines += [line for line in old[start:end] if line.lstrip().startswith("#")]
        lines += new[new_start:new_end]
    return "\n".join(lines)


def _each_once(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is there twice")
        found[key] = value
    return found


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):
        raise ValueError(f"{written} is not a number")
    return number
