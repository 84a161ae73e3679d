"""`validate.rules`: what the pages under a glob must have."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gitmem.checks.secrets import redact
from gitmem.config.core import ValidateSettings
from gitmem.config.settings import Settings
from gitmem.errors import Code
from gitmem.model import fields, layout
from gitmem.model.dates import try_date
from gitmem.model.markdown import headings
from gitmem.model.page import Page
from gitmem.model.paths import matches, name_of
from gitmem.model.problems import Problem

DEFAULT_RULES: dict[str, Any] = {
    f"{layout.PROJECTS}/*.md": {
        "required": ["type", "owner", "updated"],
        "types": {"updated": "date"},
        "allowed": {"type": ["project"], "owner": ["shared"]},
        "h1": "true",
    }
}
_TRUE, _FALSE = ("true", "yes", "on"), ("false", "no", "off")


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | float)


def _spelt(pattern: str) -> Callable[[Any], bool]:
    return lambda value: _is_scalar(value) and bool(re.fullmatch(pattern, str(value).lower()))


_TYPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "text": ("text", _is_scalar),
    "number": ("a number", _spelt(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?")),
    "integer": ("a whole number", _spelt(r"[-+]?\d+(\.0)?")),
    "boolean": ("true or false", _spelt("|".join((*_TRUE, *_FALSE)))),
    "date": ("a date, as YYYY-MM-DD", lambda value: bool(try_date(str(value)))),
    "list": ("a list, as [a, b]", lambda value: isinstance(value, list)),
    "mapping": ("a mapping", lambda value: isinstance(value, dict)),
}
_TYPE_ALIASES = {"string": "text", "str": "text", "int": "integer", "float": "number"}
_TYPE_ALIASES |= {"bool": "boolean", "array": "list"}


class RuleError(ValueError):
    """Says what is wrong with a rule and how to mend it."""


@dataclass(frozen=True)
class Rule:
    required: list[str] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)
    allowed: dict[str, list[str]] = field(default_factory=dict)
    h1: bool = False


def page_problems(page: Page, settings: Settings) -> list[Problem]:
    """What is wrong with the page itself, and which rules it breaks."""
    validate = settings.of(ValidateSettings)
    if is_ignored(page.path, settings):
        return []
    if page.error:
        # The advice quotes the line at fault.
        return [replace(problem, message=redact(problem.message)) for problem in page.problems]
    broken = []
    for glob, written in (DEFAULT_RULES | validate.rules).items():
        # Beside the projects lie pages about them, such as `_index.md`.
        is_exempt = glob not in validate.rules and name_of(page.path).startswith("_")
        if matches(glob, page.path) and not is_exempt:
            broken += _breaches(page, glob, written)
    lines = {problem.line for problem in broken} - {1}
    return [problem for problem in page.problems if problem.line not in lines] + broken


def is_ignored(path: str, settings: Settings) -> bool:
    return any(matches(glob, path) for glob in settings.of(ValidateSettings).ignore)


def parse_rule(written: Any) -> Rule:
    """A rule as `gitmem.yaml` has it. An empty one asks for nothing. Raises `RuleError`."""
    parts = _mapping(written, "a rule")
    if unknown := sorted(parts.keys() - {"required", "types", "allowed", "h1"}):
        raise RuleError(f"`{unknown[0]}` is unknown; use required, types, allowed or h1")
    types = {key: _type_name(name) for key, name in _mapping(parts.get("types"), "`types`").items()}
    allowed = _mapping(parts.get("allowed"), "`allowed`")
    return Rule(
        fields.as_list("required", parts.get("required")),
        types,
        {key: fields.as_list("allowed", values) for key, values in allowed.items()},
        str(parts.get("h1")).lower() in _TRUE,
    )


def _mapping(written: Any, what: str) -> Mapping[str, Any]:
    if written in (None, "~", "null"):
        return {}
    if not isinstance(written, Mapping):
        raise RuleError(f"{what} must be a mapping; write it as `key: value` lines")
    return written


def _type_name(written: Any) -> str:
    name = str(written).lower()
    name = _TYPE_ALIASES.get(name, name)
    if name not in _TYPES:
        raise RuleError(f"the type `{name[:40]}` is unknown; use {', '.join(_TYPES)}")
    return name


def _breaches(page: Page, glob: str, written: Any) -> list[Problem]:
    try:
        rule = parse_rule(written)
    except RuleError:
        # A bad rule is reported once, against gitmem.yaml, and must not hold every page.
        return []
    code = Code.INVALID_FRONTMATTER.value
    return [
        Problem(page.path, page.line_of(key), code, f"{message} (the rule for {glob})")
        for key, message in _complaints(page, rule)
    ]


def _complaints(page: Page, rule: Rule) -> Iterator[tuple[str, str]]:
    meta = {key.lower(): value for key, value in page.meta.items() if value not in (None, "", [])}
    for key in rule.required:
        if key.lower() not in meta:
            example = next(iter(rule.allowed.get(key, [])), "...")
            yield key, f"`{key}` is required; add `{key}: {example}` to the frontmatter"
    for key, name in rule.types.items():
        wanted, fits = _TYPES[name]
        if key.lower() in meta and not fits(meta[key.lower()]):
            yield key, f"`{key}` has the wrong type; give {wanted}"
    for key, choices in rule.allowed.items():
        value = meta.get(key.lower(), [])
        if any(
            str(item) not in choices for item in (value if isinstance(value, list) else [value])
        ):
            yield key, f"`{key}` has a value that is not allowed; use {' or '.join(choices)}"
    if rule.h1 and not _has_h1(page.body):
        yield "", "the page has no top heading; add a `# Title` line"


def _has_h1(body: str) -> bool:
    return any(heading.level == 1 for heading in headings(body))
