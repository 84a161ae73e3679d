"""Regular expressions mean the same in every Python that gitmem supports."""

import importlib
import re
from pathlib import Path
from re import _constants, _parser

import pytest

PROJECT = Path(__file__).parents[1]
POSSESSIVE_GROUP = re.compile(r"[)}](?:[*+?]|\{[\d,]*\})\+")
SAFE = {"LITERAL", "NOT_LITERAL", "IN", "ANY", "ATOMIC_GROUP"}


def is_portable(node):
    """Before 3.11.5, `(?:ab?c)*+` keeps what a failed round consumed; `(?>ab?c)*+` does not."""
    if not isinstance(node, tuple | list | _parser.SubPattern):
        return True
    parts = list(node)
    if parts and parts[0] is _constants.POSSESSIVE_REPEAT:
        repeated = parts[1][2]
        if len(repeated) != 1 or repeated[0][0].name not in SAFE:
            return False
    return all(map(is_portable, parts))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("(?:ab?c)*+", False), ("x|(y(?:a|bc){2,}+)", False), ("(?>ab?c)*+", True), ("[ab]++", True)],
)
def test_the_check_knows_both_forms(pattern, expected):
    assert is_portable(_parser.parse(pattern)) == expected


def test_a_group_that_repeats_possessively_is_atomic():
    patterns = {}
    for file in (PROJECT / "gitmem").rglob("*.py"):
        if POSSESSIVE_GROUP.search(file.read_text(encoding="utf-8")):
            module = ".".join(file.relative_to(PROJECT).with_suffix("").parts)
            for name, value in vars(importlib.import_module(module)).items():
                if isinstance(value, re.Pattern):
                    patterns[f"{module}.{name}"] = _parser.parse(value.pattern, value.flags)
    assert "gitmem.git.staging._RECORD" in patterns
    assert [name for name, parsed in patterns.items() if not is_portable(parsed)] == []
