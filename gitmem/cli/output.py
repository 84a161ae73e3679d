"""Printing. Colour appears only on a terminal, and no page's text can steer one."""

from __future__ import annotations

import json
import posixpath
import re
import shlex
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from gitmem import origin
from gitmem.errors import GitmemError
from gitmem.plain import plain

if TYPE_CHECKING:
    from gitmem.core.session import Written
    from gitmem.model.problems import Problem

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MOST_PROBLEMS_SHOWN = 10
_MOST_ALIKE_SHOWN = 3
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
# Not those that make a base, which take their folder as an argument.
_ADVISED = re.compile(r"`gitmem (?!init|clone|setup)(?=[a-z])")

named_base: ContextVar[str | None] = ContextVar("named_base", default=None)
"""What `-C` was given. A command that is advised needs it too, or it would act on another base."""


class Styled(str):
    """Text that `say` prints as it is."""


def style(text: object, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    if origin.variable("NO_COLOR"):
        return Styled(_safe(text))
    return Styled(click.style(_safe(text), fg=colour, bold=bold or None, dim=dim or None))


def say(*pieces: object, err: bool = False, sep: str = " ") -> None:
    """Print a line of plain pieces, and of pieces from `style`."""
    _echo(_as_utf8(sep.join(map(_safe, pieces))), err=err)


def print_json(result: Any) -> None:
    text = json.dumps(
        plain(result), ensure_ascii=False, indent=2 if origin.stdout().isatty() else None
    )
    _echo(_as_utf8(text))


def print_text(text: str) -> None:
    """A page or a context: exactly as it is into a pipe, and defused on a terminal."""
    if origin.stdout().isatty():
        say(text.replace("\r\n", "\n").removesuffix("\n"))
    else:
        origin.stdout().write(text)


def print_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Columns that line up. The last may be as long as it likes."""
    cells = [[_safe(cell) for cell in row] for row in rows]
    widths = [
        max(len(click.unstyle(cell)) for cell in column) for column in zip(*cells, strict=True)
    ]
    for row in cells:
        pads = (" " * (w - len(click.unstyle(cell))) for cell, w in zip(row, widths, strict=True))
        _echo(indent + "  ".join(map(str.__add__, row, pads)).rstrip())


def print_diff(diff: str) -> None:
    if not origin.stdout().isatty():
        origin.stdout().write(diff)
        return
    for line in diff.removesuffix("\n").split("\n"):
        is_header = line.startswith(("--- a/", "+++ b/"))
        say(style(line, None if is_header else _DIFF_COLOURS.get(line[:1]), bold=is_header))


def print_written(written: Written, verb: str = "Wrote") -> None:
    if written.proposal:
        say(style("Not yet stored:", "yellow"), f"{written.path} awaits its owner's approval.")
        hint(f"the owner runs `gitmem proposal approve {written.proposal}`")
    elif written.changed:
        say(verb, style(written.path, bold=True), style((written.commit or "")[:8], dim=True))
    else:
        say(style(written.path, bold=True), "is unchanged")
    print_unmended(written.unmended)
    for notice in written.notices:
        say(style(notice, "yellow"), err=True)


def print_unmended(paths: Sequence[str]) -> None:
    for path in paths:
        warning = "could not be rewritten, so a link in it no longer leads where it did"
        say(style("warning:", "yellow"), path, warning, err=True)


def print_problems(heading: str, problems: Sequence[Problem]) -> None:
    if not problems:
        return
    say()
    say(style(heading, bold=True))
    groups = _alike(problems)
    for problem, *others in groups[:_MOST_PROBLEMS_SHOWN]:
        code = style(f"{problem.code}:", "red" if problem.severity == "error" else "yellow")
        say(f"  {problem.path}:{problem.line}:", code, advice(problem.message))
        if others:
            folder = posixpath.commonpath([posixpath.dirname(p.path.lstrip("/")) for p in others])
            where = f" in {folder}/" if folder else ""
            say(style(f"    and the same for {len(others):,} more{where}", dim=True))
    if rest := sum(map(len, groups[_MOST_PROBLEMS_SHOWN:])):
        say(style(f"  and {rest:,} more; --json lists them all", dim=True))


def _alike(problems: Sequence[Problem]) -> list[list[Problem]]:
    """Many that say the same form one group, so that they cannot crowd out the one that differs."""
    groups: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        groups.setdefault((problem.code, advice(problem.message)), []).append(problem)
    return [
        group
        for same in groups.values()
        for group in ([same] if len(same) > _MOST_ALIKE_SHOWN else [[one] for one in same])
    ]


def who(actor: str, person: str | None, client: str | None = None) -> str:
    """The person where one is known, and what acted for them."""
    if not person:
        return actor
    through = client or (actor if actor.startswith("agent:") else "")
    return f"{person} ({through})" if through else person


def local_time(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S}"


def advice(text: str) -> str:
    """gitmem's own words, with each command in them ready to be pasted."""
    folder = named_base.get()
    if folder is None:
        return text
    return _ADVISED.sub(lambda _: f"`gitmem -C {shlex.quote(folder)} ", text)


def hint(text: str) -> None:
    say(style("hint:", dim=True), advice(text), err=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def fail(error: GitmemError, *, as_json: bool) -> None:
    if as_json:
        print_json({"error": {**error.to_dict(), "hint": advice(error.hint)}})
        return
    say(style("error:", "red", bold=True), error.message, err=True)
    if error.hint:
        hint(error.hint)


def _echo(line: str, *, err: bool = False) -> None:
    if origin.relayed.get():
        click.echo(line, origin.stderr() if err else origin.stdout())
    else:
        click.echo(line, err=err)  # It knows a Windows console.


def _as_utf8(text: str) -> str:
    """Under an ASCII locale, Python holds the name of a folder such as `café` as stray bytes."""
    try:
        return text.encode(errors="surrogateescape").decode()
    except UnicodeError:
        return text


def _safe(piece: object) -> str:
    return piece if isinstance(piece, Styled) else _CONTROL.sub("\ufffd", str(piece))
