"""Where a command gets its text."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from gitmem import origin
from gitmem.cli.frame import TEXT
from gitmem.errors import Code, GitmemError
from gitmem.model.limits import PAGE_BYTES
from gitmem.model.text import decode, unix_lines

text_option = click.option("--text", "-t", type=TEXT, help="The text; else stdin, or $EDITOR.")
file_option = click.option(
    "--file", "-f", type=click.Path(allow_dash=True), help="Read the text from this file."
)
source_option = click.option("--source", type=TEXT, help="Take the path within this source.")
message_option = click.option("--message", "-m", type=TEXT, default="", help="Why, for history.")


def given_bytes(text: str | None, file: str | None = None) -> bytes:
    """From `--text`, else `--file`, else a pipe, else an editor."""
    if text is not None and file is not None:
        raise click.UsageError("give --text or --file, not both")
    if text is not None:
        return text.encode(errors="surrogateescape")
    if file not in (None, "-"):
        with open(file or "", "rb") as opened:
            return opened.read(PAGE_BYTES + 1)
    if file == "-" or not origin.stdin().isatty():
        return _required(origin.stdin().buffer.read(PAGE_BYTES + 1))
    return _required(_from_editor("").encode())


def _required(data: bytes) -> bytes:
    if not data.strip():
        raise GitmemError(
            Code.INVALID_ARGUMENT,
            "no text was given; nothing was written",
            "put the text in the command, as its --help shows, or pipe it in",
        )
    return data


@contextmanager
def given(text: str | None, file: str | None) -> Iterator[bytes]:
    """As `given_bytes`, but what was typed in an editor outlives a refusal."""
    if text is None and file is None and sys.stdin.isatty():
        with edited("") as typed:
            yield _required(typed.encode())
    else:
        yield given_bytes(text, file)


def given_text(text: str | None, file: str | None = None) -> str:
    """As `given_bytes`. Bytes that are not UTF-8 stay as they are, for the library to refuse."""
    data = given_bytes(text, file)
    decoded = decode(data)
    return data.decode(errors="surrogateescape") if decoded.is_guessed else decoded.raw


@contextmanager
def edited(start: str) -> Iterator[str]:
    """Text from the person's editor. If it is then refused, it is kept in a file for them."""
    text = _from_editor(start)
    try:
        yield text
    except GitmemError as error:
        import tempfile

        with tempfile.NamedTemporaryFile(prefix="gitmem-", suffix=".md", delete=False) as kept:
            kept.write(text.encode())
        error.hint += f"; your text is in {kept.name}"
        raise


def _from_editor(start: str) -> str:
    # The default editor would wait for ever for a program that has no terminal.
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        message = "there is no terminal to open an editor in; nothing was written"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "pass --text, or --file (- for a pipe)")
    text = click.edit(start, extension=".md", require_save=False)
    # The editor is handed a final line end, which alone is no edit.
    return start if text is None or text == unix_lines(start) + "\n" else text


def pairs(option: str, given: tuple[str, ...]) -> dict[str, Any]:
    """Repeated `KEY=VALUE` options."""
    if bad := [pair for pair in given if not pair.partition("=")[0].strip() or "=" not in pair]:
        raise click.UsageError(f"{option} takes KEY=VALUE, not {bad[0]!r}")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in given)}
