"""How a lesson is written, and what its evidence adds up to."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from gitmem.model.entries import Node, render, short_hash

KINDS = {"preference": 1, "do-more": 2, "do-less": 2, "correction": 3, "constraint": 4}
"""Each kind, with its worth when a store is full."""
SOURCES = ("behavioral", "self_critique", "explicit")
"""Weakest first, as are the confidences."""
CONFIDENCES = ("low", "medium", "high")

_BULLET = re.compile(r"[-*+][ \t\xa0]+(?:\[(\d{4}-\d\d-\d\d)\][ \t\xa0]*)?")
_COMMENT = re.compile(r"<!--([^<>]*)-->")
_SIGNAL = re.compile(r"([0-9a-f]{8})([ecrsi])(\d{1,4}(?:\.\d{1,4})?)")
_NUMBER = re.compile(r"\d{1,9}(\.\d{1,9})?")
_FIELDS = ("ev", "kind", "src", "conf", "last", "signals", "needs", "provisional")
_BY_PERSON = " <!-- by=person -->"


@dataclass(frozen=True, order=True)
class Unit:
    """The evidence that one signal gave."""

    id: str
    via: str
    """The first letter of how it arrived."""
    weight: float

    def __str__(self) -> str:
        return f"{self.id}{self.via}{number(self.weight)}"


@dataclass(frozen=True)
class LessonEntry:
    text: str
    date: str = ""
    kind: str = "preference"
    src: str = "behavioral"
    conf: str = "medium"
    last: str = ""
    provisional: bool = False
    carried: float = 0.0
    """Evidence with no signal behind it: written by hand, or of signals past their retention."""
    units: frozenset[Unit] = frozenset()
    needs: float = 2.0
    """The evidence at which it becomes active. In the file, since a merge reads no settings."""
    comments: str = ""
    below: str = ""
    """What else a person wrote in comments, and on the lines under it."""

    @property
    def evidence(self) -> float:
        return max(round(self.carried + sum(unit.weight for unit in sorted(self.units)), 4), 0.0)

    @property
    def is_models(self) -> bool:
        """Whether a model worded it, and nobody has since."""
        return f"<!-- model={short_hash(self.text)} -->" in self.comments

    @property
    def is_persons(self) -> bool:
        """Whether a person gave it. An agent's text cannot hold the comment that says so."""
        return _BY_PERSON in self.comments

    def as_persons(self) -> LessonEntry:
        if self.is_persons:
            return self
        return replace(self, comments=self.comments + _BY_PERSON)

    def awaiting(self, evidence: float) -> LessonEntry:
        """Provisional until it has that much evidence, or a person's word."""
        return replace(self, provisional=True, needs=evidence).promoted()

    def promoted(self) -> LessonEntry:
        """Active, if its evidence now suffices."""
        vias = {unit.via for unit in self.units}
        enough = self.evidence >= self.needs and bool(vias - {"i"})
        is_stated = bool(vias & {"e", "c"})
        if enough or is_stated:
            return replace(self, provisional=False)
        return self

    def __str__(self) -> str:
        fields = f"ev={number(self.evidence)} kind={self.kind} src={self.src} conf={self.conf}"
        if self.last:
            fields += f" last={self.last}"
        comments = [fields]
        if self.provisional:
            comments.append("provisional")
        if self.units:
            needs = f" needs={number(self.needs)}" if self.provisional else ""
            comments.append(f"signals={','.join(map(str, sorted(self.units)))}{needs}")
        start = f"- [{self.date}] " if self.date else "- "
        written = "".join(f" <!-- {comment} -->" for comment in comments)
        return f"{start}{self.text}{written}{self.comments}\n{self.below}"


def read_lesson(node: Node) -> LessonEntry | None:
    """The lesson that a bullet holds. Missing and unreadable fields get their defaults."""
    bullet = _BULLET.match(node.line.lstrip())
    if not bullet:
        return None
    wrapped = _wrapped_lines(node)
    whole = " ".join([node.line.lstrip()[bullet.end() :], *(child.line for child in wrapped)])
    text = " ".join(_COMMENT.sub(" ", whole).split())
    fields, comments = _read_comments(_COMMENT.findall(whole))
    units = frozenset(
        Unit(i, v, float(w)) for i, v, w in _SIGNAL.findall(fields.get("signals", ""))
    )
    weight = sum(unit.weight for unit in sorted(units))
    lesson = LessonEntry(
        text,
        date=bullet[1] or "",
        kind=_choice(fields.get("kind"), KINDS, "preference"),
        src=_choice(fields.get("src"), SOURCES, "explicit"),
        conf=_choice(fields.get("conf"), CONFIDENCES, "medium"),
        last=fields.get("last", ""),
        provisional="provisional" in fields,
        carried=round(_number(fields.get("ev"), weight or 1.0) - weight, 4),
        units=units,
        needs=_number(fields.get("needs"), 2.0),
        comments=comments,
        below=render(node.children[len(wrapped) :]),
    )
    return lesson if text else None


def number(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


def _wrapped_lines(node: Node) -> list[Node]:
    lines = []
    for child in node.children:
        if child.gap or child.children or child.is_bullet:
            break
        lines.append(child)
    return lines


def _read_comments(comments: list[str]) -> tuple[dict[str, str], str]:
    """The fields that gitmem reads, and whatever else the comments hold, as comments."""
    fields = {}
    others = ""
    for comment in comments:
        rest = []
        for word in comment.split():
            name, _, value = word.partition("=")
            if name.lower() in _FIELDS and (value or name.lower() == "provisional"):
                fields[name.lower()] = value.strip("\"',").lower()
            else:
                rest.append(word)
        if rest:
            others += f" <!-- {' '.join(rest)} -->"
    return fields, others


def _choice(value: str | None, choices: Iterable[str], default: str) -> str:
    written = (value or "").replace("_", "-")
    return next((choice for choice in choices if choice.replace("_", "-") == written), default)


def _number(value: str | None, default: float) -> float:
    return float(value) if value and _NUMBER.fullmatch(value) else default
