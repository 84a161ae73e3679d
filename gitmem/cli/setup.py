"""Commands that make a base and set it up."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.frame import TEXT, Run, command
from gitmem.cli.output import count, hint, print_problems, print_table, say, style
from gitmem.errors import Code, GitmemError
from gitmem.internal import Internal

if TYPE_CHECKING:
    from gitmem.features.settings import Setting
    from gitmem.knowledge_base import KnowledgeBase
    from gitmem.model.problems import Problem

_TEMPLATES = re.compile(r".*?templates?(?=/)", re.IGNORECASE)


@command("init", "gitmem init my-kb --from sample-kb\ngitmem init ~/Obsidian/Vault")
@click.argument("folder", metavar="[DIR]", type=click.Path(), required=False)
@click.option(
    "--from", "origin", type=click.Path(), help="Copy this folder's pages in, or restore a backup."
)
@click.option("--yes", "-y", is_flag=True, help="Adopt even a repository of source code.")
def init(run: Run, folder: str | None, origin: str | None, yes: bool) -> None:
    """Make a base, or adopt a folder without changing a page."""
    from gitmem.knowledge_base import KnowledgeBase

    start = run.folder or (None if folder else os.environ.get("GITMEM_DIR"))
    place = os.path.join(start or ".", folder or ".")
    try:
        with run.progress() as progress:
            kb = KnowledgeBase.init(place, from_=origin, yes=yes, progress=progress)
    except GitmemError as error:
        if error.code is not Code.NEEDS_CONFIRMATION or run.json or not sys.stdin.isatty():
            raise
        if not click.confirm(f"{error.message}. Go on?", err=True):
            run.fail()
        with run.progress() as progress:
            kb = KnowledgeBase.init(place, from_=origin, yes=True, progress=progress)
    with kb:
        _show_base(run, kb, Internal(kb).left_out)


@command("clone", "gitmem clone git@example.com:team/memory.git memory")
@click.argument("url")
@click.argument("folder", metavar="DIR", type=click.Path())
@click.option("--branch", metavar="NAME", help="The base's own branch; begun if it is not there.")
def clone(run: Run, url: str, folder: str, branch: str | None) -> None:
    """Copy a base from a remote, and index it."""
    from gitmem.knowledge_base import KnowledgeBase

    with run.progress() as progress:
        place = os.path.join(run.folder or ".", folder)
        kb = KnowledgeBase.clone(url, place, branch=branch, progress=progress)
    with kb:
        _show_base(run, kb, [])
        if not run.json:
            status = Internal(kb).status_of_pages()
            if status.last_error:
                hint(f"{status.last_error['message']}; {status.last_error['hint']}")
            elif branch and status.synced_at is None:
                hint(f"the remote has no branch {branch} yet; `gitmem sync` makes it")
        for source in () if run.json else kb.source.ls().sources:
            if not source.accepted:
                hint(f"`gitmem source mount {source.label}` fetches the wiki at {source.url}")


@command("config", "gitmem config sync.interval 10 --local")
@click.argument("key", required=False)
@click.argument("value", type=TEXT, required=False)
@click.option("--local", is_flag=True, help="Set it for this machine alone.")
@click.option("--unset", is_flag=True, help="Go back to the default.")
def config(run: Run, key: str | None, value: str | None, local: bool, unset: bool) -> None:
    """List, read or change settings."""

    def row(setting: Setting) -> list[str]:
        origin = "" if setting.origin == "default" else setting.origin
        shown = style(_shown(setting.value)[:30], bold=bool(origin))
        return [setting.key, shown, style(origin, "cyan"), style(setting.help, dim=True)]

    if key is None:
        settings = run.kb.settings()
        run.show({"settings": settings}, lambda _: print_table(map(row, settings)))
        return
    setting = run.kb.config(key, value, local=local, unset=unset)
    run.show(setting, lambda setting: say(_shown(setting.value)))
    is_overruled = setting.origin == "machine" and not (local or setting.machine)
    if value is not None and not run.json and (is_overruled or setting.origin == "environment"):
        hint(f"it was stored, but a value from the {setting.origin} overrules it here")


@command("completion", 'eval "$(gitmem completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(run: Run, shell: str) -> None:
    """Print the script that completes commands and paths."""
    from click.shell_completion import get_completion_class

    root = click.get_current_context().find_root().command
    maker = get_completion_class(shell)
    script = maker(root, {}, "gitmem", "_GITMEM_COMPLETE").source() if maker else ""
    run.show({"script": script}, lambda _: click.echo(script))


def _show_base(run: Run, kb: KnowledgeBase, skipped: list[Problem]) -> None:
    status = Internal(kb).status_of_pages()
    held = [*status.held, *skipped]

    def for_people(_: object) -> None:
        say(style(kb.root, bold=True), f"is a knowledge base of {count(status.pages, 'page')}")
        print_problems("Not committed", held)
        here = Path.cwd()
        place = (kb.root.relative_to(here) if kb.root.is_relative_to(here) else kb.root).as_posix()
        inside = f"gitmem -C {shlex.quote(place)}".removesuffix(" -C .")
        if faulty := {problem.path for problem in status.problems if problem.severity == "error"}:
            hint(f"{count(len(faulty), 'page')} with bad frontmatter; see `{inside} check`")
            if (folder := _templates(faulty)) and not kb.config("validate.ignore").value:
                quiet = f"{inside} config validate.ignore {shlex.quote(f'/{folder}/')}"
                hint(f"templates work as they are, and `{quiet}` stops the reports on them")
        if not status.pages:
            hint(f"write the first with `{inside} memoize hello --text 'Hello.'`")

    result = {"path": kb.root, "pages": status.pages, "head": status.head, "held": held}
    run.show(result, for_people)


def _templates(paths: Iterable[str]) -> str | None:
    """The folder of templates that most of these lie in. Their `{{date}}` is not YAML."""
    found = Counter(match[0] for path in paths if (match := _TEMPLATES.match(path)))
    return max(found, key=found.__getitem__, default=None)


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
