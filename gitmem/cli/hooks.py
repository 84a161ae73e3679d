"""`hooks`: installing git's hooks, and the commands that those scripts call."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem.cli.check import print_problems
from gitmem.cli.frame import TEXT, Run, command, group
from gitmem.cli.output import hint, say, style

if TYPE_CHECKING:
    from gitmem.features.git_hooks.installing import Installed
    from gitmem.model.problems import Problem

hooks = group("hooks", "Make plain git check and merge pages.", "gitmem hooks install")
scripts = group("run", "What the installed scripts call.", "gitmem hooks run pre-commit")
scripts.hidden = True
hooks.add_command(scripts)


@command("install", "gitmem hooks install\ngitmem -C hub.git hooks install --server", hooks)
@click.option("--server", is_flag=True, help="In a bare repository: check every push.")
def install(run: Run, server: bool) -> None:
    """Install the hooks and the merge driver.

    They are pre-commit and post-merge, or with --server pre-receive. Hooks that are already there
    are kept, and run first.
    """
    from gitmem.features.git_hooks import installing

    if run.actor and not server:
        run.show(run.kb.hooks.install(), _print_installed)
    else:
        run.show(installing.install(run.folder, server=server), _print_installed)


@command("pre-commit", "gitmem hooks run pre-commit", scripts)
def pre_commit(run: Run) -> None:
    """Check what is staged."""
    from gitmem.features.git_hooks import runs

    checked = runs.pre_commit(Path.cwd())
    _report(run, checked.problems)
    if checked.errors:
        hint("nothing was committed; mend these files, then `git add` them and commit again")
        run.fail()


@command("post-merge", "gitmem hooks run post-merge", scripts)
def post_merge(run: Run) -> None:
    """Index and check what a merge brought."""
    from gitmem.features.git_hooks import runs

    _report(run, runs.post_merge(Path.cwd()).problems)


@command("pre-receive", "echo OLD NEW refs/heads/main | gitmem hooks run pre-receive", scripts)
def pre_receive(run: Run) -> None:
    """Check a push."""
    from gitmem.features.git_hooks import runs

    updates = sys.stdin.buffer.read().decode(errors="replace").split("\n")
    problems = runs.pre_receive(Path.cwd(), updates)
    _report(run, problems)
    if problems:
        hint("a secret must leave every commit that has it; for the rest, a later commit will do")
        run.fail()


@command("merge-driver", "gitmem hooks run merge-driver BASE OURS THEIRS page.md 7", scripts)
@click.argument("files", nargs=3, type=click.Path(exists=True, path_type=Path))
@click.argument("path", type=TEXT)
@click.argument("marker_size", type=int)
def merge_driver(run: Run, files: tuple[Path, Path, Path], path: str, marker_size: int) -> None:
    """Merge one file for git."""
    from gitmem.features.git_hooks import runs

    if not runs.merge_driver(*files, path, marker_size):
        run.fail()


def _report(run: Run, problems: list[Problem]) -> None:
    run.show({"problems": problems}, lambda _: print_problems(problems, err=True))


def _print_installed(done: Installed) -> None:
    say("Installed", ", ".join(done.installed), style(f"(hooks are in {done.folder})", dim=True))
    for name in done.kept:
        say("Your own hook runs first, as", style(name, bold=True))
