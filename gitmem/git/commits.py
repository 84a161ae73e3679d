"""Commits, and the trailers that make `git log` an audit trail."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from dulwich import objects

from gitmem.model.text import one_line, unix_lines

if TYPE_CHECKING:
    from gitmem.git.signing import Signer

ACTOR = "Gitmem-Actor"
ACTION = "Gitmem-Action"
PERSON = "Gitmem-Person"
"""The person behind the actor, who is also git's author."""
CLIENT = "Gitmem-Client"
"""The program that the write came through, such as `codex`."""
MOVED = "Gitmem-Moved"
"""A JSON pair: a file's old path and its new one."""
REVIVED = "Gitmem-Revived"
"""A JSON string: a path that one side deleted and the other edited."""
UNMENDED = "Gitmem-Unmended"
"""A JSON string: a page whose links a merge could not make follow a move."""
CONFIRMS = "Gitmem-Confirms"
"""The id of a commit: the mass deletion in its history was meant."""

_TRAILER = re.compile(r"(Gitmem-[A-Za-z]+): (.*)")
_IDENTITY = re.compile(rb"^(author|committer) (.*?) ?<.*> (\d+) ", re.MULTILINE)
LAST_SECOND = 253_370_764_800


@dataclass(frozen=True)
class Author:
    """Who made a commit, and when."""

    name: str
    email: str
    time: datetime

    @property
    def identity(self) -> bytes:
        name, email = (re.sub("[<>]", "", one_line(part)) for part in (self.name, self.email))
        return f"{name.strip() or 'gitmem'} <{email}>".encode()

    @property
    def seconds(self) -> int:
        return max(int(self.time.timestamp()), 0)

    @property
    def zone(self) -> int:
        offset = self.time.utcoffset()
        return int(offset.total_seconds()) // 60 * 60 if offset else 0


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: tuple[str, ...]
    seconds: int
    author: str
    text: str
    """The whole message, with its trailers."""

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.seconds, UTC)

    @property
    def message(self) -> str:
        return self._parts[0]

    @property
    def is_ours(self) -> bool:
        """Made by gitmem, not by plain git."""
        return bool(self.trailers(ACTION))

    @property
    def actor(self) -> str:
        return next(iter(self.trailers(ACTOR)), f"human:{self.author}")

    @property
    def person(self) -> str:
        """Empty for a job, for a merge, and for an agent whose person is not known."""
        if stated := self.trailers(PERSON):
            return stated[0]
        # Plain git names only the author, and so did gitmem 1.0.
        kind, _, name = self.actor.partition(":")
        if kind == "human":
            return name
        if kind == "operator" and self.author != kind:
            return self.author
        return ""

    @property
    def client(self) -> str:
        return next(iter(self.trailers(CLIENT)), "")

    @property
    def action(self) -> str:
        return next(iter(self.trailers(ACTION)), "merge" if len(self.parents) > 1 else "commit")

    @property
    def moves(self) -> dict[str, str]:
        """Old path to new."""
        pairs = (pair for pair in self._json(MOVED) if isinstance(pair, list) and len(pair) == 2)
        return {str(old): str(new) for old, new in pairs}

    @property
    def revived(self) -> list[str]:
        return [str(path) for path in self._json(REVIVED)]

    @property
    def unmended(self) -> list[str]:
        return [str(path) for path in self._json(UNMENDED)]

    def trailers(self, key: str) -> list[str]:
        return [value for name, value in self._parts[1] if name == key]

    def _json(self, key: str) -> list[object]:
        try:
            return [json.loads(value) for value in self.trailers(key)]
        except (ValueError, RecursionError):
            return []

    @cached_property
    def _parts(self) -> tuple[str, list[tuple[str, str]]]:
        # Only the last paragraph counts, and gitmem always writes it: no message can forge one.
        message, _, last = self.text.strip().rpartition("\n\n")
        found = [match for line in last.split("\n") if (match := _TRAILER.fullmatch(line))]
        return (message if found else self.text.strip()), [(m[1], m[2]) for m in found]


def parse_commit(name: str, raw: bytes) -> Commit:
    head, _, text = raw.partition(b"\n\n")
    people = {role: (who, int(seconds)) for role, who, seconds in _IDENTITY.findall(head)}
    parents = re.findall(rb"^parent ([0-9a-f]{40})$", head, re.MULTILINE)
    return Commit(
        id=name,
        tree=head[5:45].decode(errors="replace"),
        parents=tuple(parent.decode() for parent in parents),
        seconds=min(people.get(b"committer", (b"", 0))[1], LAST_SECOND),
        author=people.get(b"author", (b"", 0))[0].decode(errors="replace"),
        text=text.decode(errors="replace"),
    )


def format_commit(
    tree: str,
    parents: Sequence[str],
    author: Author,
    message: str,
    trailers: Iterable[tuple[str, str]],
    signer: Signer | None = None,
) -> bytes:
    subject, _, body = unix_lines(message).strip().partition("\n")
    # Indented, so that a search of the log for a trailer finds only real ones.
    body = re.sub(r"(?im)^(?=gitmem-)", " ", re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", body))
    footer = "\n".join(f"{key}: {one_line(value)}" for key, value in trailers)
    paragraphs = (one_line(subject) or "Update", body.strip("\n"), footer)
    commit = objects.Commit()
    commit.tree = objects.ObjectID(tree.encode())
    commit.parents = [objects.ObjectID(parent.encode()) for parent in parents]
    commit.author = commit.committer = author.identity
    commit.author_time = commit.commit_time = author.seconds
    commit.author_timezone = commit.commit_timezone = author.zone
    commit.message = ("\n\n".join(filter(None, paragraphs)) + "\n").encode(errors="replace")
    if signer:
        commit.committer = signer.committer.identity
        commit.gpgsig = signer.sign(commit.as_raw_string())
    return commit.as_raw_string()


def json_value(value: str | list[str]) -> str:
    """A trailer's value that keeps any path exactly, runs of spaces included."""
    return json.dumps(value).replace("  ", " \\u0020")
