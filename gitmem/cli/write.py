"""Commands that write pages."""

from __future__ import annotations

import contextlib
import json
import re
from typing import Any

import click

from gitmem.cli import inputs
from gitmem.cli.frame import PAGE, TEXT, Run, command
from gitmem.cli.output import print_written
from gitmem.errors import Code, GitmemError
from gitmem.model.paths import is_page

_version_option = click.option("--if-version", help="Write only if the page is at this version.")


@command("memoize", 'gitmem memoize lessons/deploy --text "Drain the queue first." --tag ops')
@click.argument("path", type=PAGE, required=False)
@inputs.text_option
@inputs.file_option
@click.option("--title", type=TEXT, help="Its title, which also names it if PATH is left out.")
@click.option("--tag", "tags", type=TEXT, multiple=True, help="A tag. Repeat for more.")
@click.option("--set", "keys", type=TEXT, multiple=True, metavar="K=V", help="A frontmatter key.")
@click.option("--supersedes", type=PAGE, multiple=True, help="A page that this one replaces.")
@inputs.source_option
@click.option("--replace", is_flag=True, help="Overwrite the page if it exists.")
@_version_option
@inputs.message_option
def memoize(
    run: Run,
    path: str | None,
    text: str | None,
    file: str | None,
    keys: tuple[str, ...],
    **options: Any,
) -> None:
    """Write a page, as one commit.

    It refuses to overwrite unless told, and the same content again changes nothing.
    """
    meta = {key: _typed(key, value) for key, value in inputs.pairs("--set", keys).items()}
    kb = run.kb
    with inputs.given(text, file) as data:
        run.show(kb.memoize(path, data, meta=meta, **options), print_written)


@command("append", 'gitmem append memory/2026-03-04 --text "- Rotated the staging keys."')
@click.argument("path", type=PAGE)
@inputs.text_option
@inputs.file_option
@click.option("--key", type=TEXT, default="", help="Makes a retry with the same key harmless.")
@inputs.source_option
@inputs.message_option
def append(run: Run, path: str, text: str | None, file: str | None, **options: Any) -> None:
    """Add text to the end of a page."""
    written = run.kb.append(path, inputs.given_text(text, file), **options)
    run.show(written, lambda written: print_written(written, "Appended to"))


@command("edit", "gitmem edit lessons/deploy")
@click.argument("path", type=PAGE)
@click.option("--text", "-t", type=TEXT, help="The new text, in place of opening an editor.")
@inputs.file_option
@_version_option
@click.option("--confirm", is_flag=True, help="Let an operator rewrite the journal.")
@inputs.source_option
@inputs.message_option
def edit(run: Run, path: str, text: str | None, file: str | None, **options: Any) -> None:
    """Open a page in $EDITOR, and commit the result."""
    if text is not None or file is not None:
        run.show(run.kb.edit(path, inputs.given_text(text, file), **options), print_written)
        return
    page = run.kb.get(path, source=options.pop("source"))
    if not is_page(page.path):
        message = f"{page.path} is an attachment, and no page"
        raise GitmemError(Code.NOT_FOUND, message, "change the file with its own program")
    options["if_version"] = options["if_version"] or page.version
    with inputs.edited(page.text) as text:
        run.show(run.kb.edit(page.path, text, **options), print_written)


@command("mv", "gitmem mv lessons/deploy runbooks/deploy")
@click.argument("path", type=PAGE)
@click.argument("to", type=PAGE)
@inputs.source_option
@inputs.message_option
def mv(run: Run, path: str, to: str, **options: Any) -> None:
    """Move a page or folder, and update the links to it."""
    run.show(run.kb.mv(path, to, **options), lambda written: print_written(written, "Moved to"))


@command("rm", "gitmem rm lessons/deploy -m 'Replaced by the runbook'")
@click.argument("path", type=PAGE)
@click.option("--recursive", "-r", is_flag=True, help="Delete a folder with all that is in it.")
@_version_option
@inputs.source_option
@inputs.message_option
def rm(run: Run, path: str, **options: Any) -> None:
    """Delete a page. `restore` brings it back."""
    run.show(run.kb.rm(path, **options), lambda written: print_written(written, "Deleted"))


def _typed(key: str, value: str) -> Any:
    """Left unquoted in the frontmatter only where every YAML reader keeps it as it was typed."""
    if key not in ("title", "id") and re.fullmatch(r"true|false|-?[0-9.]{1,15}", value):
        with contextlib.suppress(ValueError):
            if json.dumps(parsed := json.loads(value)) == value:
                return parsed
    return value
