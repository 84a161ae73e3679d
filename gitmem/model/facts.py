"""How a fact is written: one bullet per predicate, on the page of its subject."""

from __future__ import annotations

import html
import json
import re
from dataclasses import dataclass, replace

from gitmem.model.entries import Node, render
from gitmem.model.paths import nfc

DETAILS = ("source", "note", "confidence", "tags")

_FACT = re.compile(r"[-*+][ \t\xa0]+(?:\*\*(.{1,2000}?)(?:\*\*:|:\*\*)|([^:*\n]{1,200}):(?=\s))")
_DETAIL = re.compile(r"\s+[-*+][ \t\xa0]+([a-z ]{1,20}):(.*)")
_STAMP = re.compile(r"<!-- set=(\S{1,40}) -->$")
_RIVAL = "also set to"
_NEEDS_QUOTES = re.compile(r'^["\s]|\s$|<!--|-->|[\x00-\x1f\x7f-\x9f\u2028\u2029]')


@dataclass(frozen=True, order=True)
class Value:
    time: str
    text: str

    def __str__(self) -> str:
        return quote(self.text) + (f" <!-- set={self.time} -->" if self.time else "")


@dataclass(frozen=True)
class FactEntry:
    predicate: str
    value: Value
    details: tuple[tuple[str, str], ...] = ()
    rivals: frozenset[Value] = frozenset()
    """Earlier values from machines that had not seen this one. Setting it again clears them."""
    below: str = ""
    """What else a person wrote under it."""

    def __str__(self) -> str:
        name = html.escape(self.predicate, quote=False).replace("*", "&#42;")
        name = name[:-1] + "&#58;" if name.endswith(":") else name
        lines = [f"- **{name}**: {self.value}".rstrip()]
        lines += [f"  - {key}: {quote(text)}" for key, text in self.details]
        lines += [f"  - {_RIVAL}: {rival}" for rival in sorted(self.rivals)]
        return "\n".join(lines) + "\n" + self.below


def read_fact(node: Node) -> FactEntry | None:
    """The fact that a bullet holds, as gitmem writes it or as plain `- port: 5432`."""
    found = _FACT.match(node.line)
    if not found:
        return None
    name = html.unescape(found[1] or found[2]).strip()
    details, rivals, others = {}, set(), []
    for child in node.children:
        detail = None if child.children else _DETAIL.match(child.line)
        if detail and detail[1] == _RIVAL:
            rivals.add(_value(detail[2]))
        elif detail and detail[1] in DETAILS and detail[1] not in details:
            details[detail[1]] = _unquote(detail[2].strip())
        else:
            others.append(child)
    fact = FactEntry(nfc(name), _value(node.line[found.end() :]), tuple(details.items()))
    return replace(fact, rivals=frozenset(rivals), below=render(others))


def quote(text: str) -> str:
    """The text as it is, or as a JSON string where one line could not hold it."""
    if not _NEEDS_QUOTES.search(text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[<>\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _value(written: str) -> Value:
    written = written.strip()
    stamp = _STAMP.search(written)
    text = written[: stamp.start()].rstrip() if stamp else written
    return Value(stamp[1] if stamp else "", _unquote(text))


def _unquote(written: str) -> str:
    try:
        return str(json.loads(written)) if written.startswith('"') else written
    except ValueError:
        return written
