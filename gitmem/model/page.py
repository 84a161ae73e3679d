"""A page, parsed."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from gitmem.model import fields, frontmatter, tags
from gitmem.model.comments import without_comments
from gitmem.model.dates import try_date
from gitmem.model.markdown import headings
from gitmem.model.paths import fold, name_of, slug_of
from gitmem.model.problems import Problem
from gitmem.model.text import Text, decode, one_line
from gitmem.model.yaml_read import YamlError
from gitmem.model.yaml_write import split_blocks

_DATE_IN_NAME = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")


@dataclass(frozen=True)
class Page:
    path: str
    text: Text
    parts: frontmatter.Parts
    meta: dict[str, Any]
    """Known keys typed and in lower case; all others as written. Always valid as JSON."""
    error: YamlError | None
    """Why the frontmatter does not parse. `meta` then holds the keys that do."""

    @property
    def body(self) -> str:
        return self.parts.body

    @cached_property
    def title(self) -> str:
        title = self.value("title")
        if not title:
            titles = (heading.text for heading in headings(self.body) if heading.level == 1)
            title = next(filter(None, map(without_comments, titles)), "")
        return one_line(title[:1000]) or slug_of(name_of(self.path))

    @cached_property
    def tags(self) -> list[str]:
        """Those of the frontmatter, then the body's. One spelling of each is kept."""
        spellings: dict[str, str] = {}
        for tag in self.values("tags") + tags.in_body(self.body):
            spellings.setdefault(fold(tag), tag)
        return list(spellings.values())

    @property
    def summary(self) -> str:
        return self.value("summary") or self.value("description")

    @cached_property
    def date(self) -> datetime | None:
        """When it was authored: `date`, else `created`, else a date in its file name."""
        named = _DATE_IN_NAME.search(name_of(self.path))
        return self.when("date") or self.when("created") or (try_date(named[0]) if named else None)

    def value(self, key: str) -> str:
        """A key's text, or `""` if it is absent or not a scalar."""
        value = self.meta.get(key)
        if value is None:
            return ""
        return str(value).strip() if isinstance(value, str | float) else ""

    def values(self, key: str) -> list[str]:
        value = self.meta.get(key)
        return list(value or []) if key in fields.LISTS else fields.as_list(key, value)

    def flag(self, key: str) -> bool:
        return self.value(key).lower() in ("true", "yes", "on", "1")

    def fraction(self, key: str) -> float | None:
        """`confidence` or `importance`, if it is a number from 0 to 1."""
        value = self.meta.get(key)
        return value if isinstance(value, float) and 0 <= value <= 1 else None

    def when(self, key: str) -> datetime | None:
        value = self.value(key)
        return try_date(value) if value else None

    def line_of(self, key: str) -> int:
        """The line on which a top-level key stands, counted from 1; else 1."""
        for block in split_blocks(self.parts.data):
            if block.key and block.key.lower() == key.lower():
                return self.parts.opening.count("\n") + block.line + 1
        return 1

    @cached_property
    def problems(self) -> list[Problem]:
        """What is wrong with the page taken alone, under no settings."""
        found = []
        if self.text.is_guessed:
            message = f"not UTF-8, so it is read as {self.text.encoding}; save it as UTF-8"
            found.append(Problem(self.path, 1, "invalid_encoding", message, "warning"))
        if self.error:
            code = "too_large" if self.error.too_large else "invalid_frontmatter"
            return [*found, Problem(self.path, self.error.line, code, f"frontmatter: {self.error}")]
        for key, code, message in fields.complaints(self.meta):
            found.append(Problem(self.path, self.line_of(key), code, message, "warning"))
        return found


def parse_page(path: str, data: bytes) -> Page:
    """Never fails: whatever cannot be read is left in `problems`."""
    text = decode(data)
    parts = frontmatter.split(text.content)
    raw, error = frontmatter.read(parts)
    meta = fields.typed(raw)
    if "tags" in meta and "#" in parts.data:
        meta["tags"] = list(dict.fromkeys(meta["tags"] + tags.unquoted(parts.data)))
    return Page(path, text, parts, meta, error)
