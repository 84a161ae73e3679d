"""What in `gitmem.yaml` has no effect."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from gitmem.checks.rules import RuleError, parse_rule
from gitmem.config.catalogue import SPECS
from gitmem.config.settings import convert, require_known_format
from gitmem.errors import Code, GitmemError
from gitmem.model import layout
from gitmem.model.paths import printable
from gitmem.model.problems import Problem
from gitmem.model.text import decode
from gitmem.model.yaml_read import YamlError, load_mapping

_SECTIONS = {key.partition(".")[0] for key in SPECS if "." in key}


def settings_problems(data: bytes) -> list[Problem]:
    """Warnings, since gitmem goes on with the default. A file that does not parse is a refusal."""
    text = decode(data).content
    try:
        shared = load_mapping(text)
        require_known_format(shared)
    except YamlError:
        return []
    except GitmemError as error:
        message = f"this gitmem does not know that format; {error.hint}"
        return [Problem(layout.CONFIG, _line_of(text, "format"), error.code.value, message)]
    return [
        setting_warning(text, where, message)
        for key, value in _flattened(shared)
        for where, message in _complaints(key, value)
    ]


def unusable_settings(data: bytes) -> Problem:
    """For a committed file that is empty or does not parse, while an earlier version counts."""
    line = 1
    cause = "it is empty"
    try:
        load_mapping(decode(data).content)
    except YamlError as error:
        line = error.line + 1
        cause = f"it does not parse ({error})"
    message = (
        f"{cause}, so the last good settings still count; "
        "mend it, or set any key with `gitmem config`, which starts from those"
    )
    return Problem(layout.CONFIG, line, Code.INVALID_SETTING.value, printable(message))


def setting_warning(text: str, keys: list[str], message: str) -> Problem:
    """A warning on the line of the last of these nested keys."""
    line = _line_of(text, *keys)
    return Problem(layout.CONFIG, line, Code.INVALID_SETTING.value, printable(message), "warning")


def _flattened(shared: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in shared.items():
        if key in _SECTIONS and isinstance(value, Mapping):
            yield from ((f"{key}.{name}", inner) for name, inner in value.items())
        elif key != "format":
            yield key, value


def _complaints(key: str, value: Any) -> Iterator[tuple[list[str], str]]:
    where = key.split(".")
    if value is None:
        return
    if key not in SPECS:
        close = difflib.get_close_matches(key[:80], SPECS, 1)
        fix = f"did you mean {close[0]}?" if close else "`gitmem config` lists them all"
        yield where, f"{key[:80]} is not a setting; {fix}"
    elif SPECS[key].machine:
        yield where, f"{key} is ignored in a file that syncs; set it with `gitmem config --local`"
    else:
        try:
            typed = convert(key, SPECS[key], value)
        except GitmemError as error:
            yield where, f"{error.message}; {error.hint}"
        else:
            if key == "validate.rules":
                yield from _rule_complaints(typed)


def _rule_complaints(rules: Mapping[str, Any]) -> Iterator[tuple[list[str], str]]:
    for glob, written in rules.items():
        try:
            parse_rule(written)
        except RuleError as error:
            yield ["validate", "rules", glob], f"in the rule for {glob[:80]}, {error}"


def _line_of(text: str, *keys: str) -> int:
    at = 0
    for key in keys:
        if found := re.compile(rf"(?<![\w-]){re.escape(key)}[\"']?[:.]").search(text, at):
            at = found.start()
    return text.count("\n", 0, at) + 1
