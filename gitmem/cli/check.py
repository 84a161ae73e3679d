"""`check` and `secrets`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import TEXT, Run, command, group
from gitmem.cli.output import count, print_written, say, style

if TYPE_CHECKING:
    from gitmem.features.check.validation import Checked
    from gitmem.model.problems import Problem

secrets = group("secrets", "Let a harmless match through.", "gitmem secrets allow 3f2a9c41d07be655")


@command(
    "check",
    "gitmem check\ngitmem check lessons/ --staged\ngitmem check --range origin/main..HEAD --strict",
)
@click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]...")
@click.option("--staged", is_flag=True, help="Check what is staged in git, not what is saved.")
@click.option(
    "--range",
    "commits",
    metavar="A..B",
    help="Check the files of commit B, and search each commit since A for secrets.",
)
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
def check(
    run: Run, paths: tuple[str, ...], staged: bool, commits: str | None, strict: bool
) -> None:
    """Validate pages, in any folder.

    Prints `path:line: code: message`. Exits with 1 on errors, and with 0 on warnings alone
    unless --strict is given.
    """
    from gitmem.features.check import validation

    with run.progress() as progress:
        if run.actor:
            checked = run.kb.check(paths, staged=staged, range=commits, progress=progress)
        else:
            checked = validation.check(
                run.folder, paths, staged=staged, commits=commits, progress=progress
            )
    run.show(checked, _print_checked)
    if checked.errors or (strict and checked.warnings):
        run.fail()


@command("allow", "gitmem secrets allow 3f2a9c41d07be655", secrets)
@click.argument("fingerprint", type=TEXT)
def allow(run: Run, fingerprint: str) -> None:
    """Allow one match, by the fingerprint that its refusal gave.

    It is noted in gitmem.yaml, so it holds on every machine and at the hub.
    """
    run.show(run.kb.secrets.allow(fingerprint), lambda done: print_written(done, "Allowed it in"))


def print_problems(problems: Iterable[Problem], *, err: bool = False) -> None:
    for problem in problems:
        is_error = problem.severity == "error"
        code = style(f"{problem.code}:", "red" if is_error else "yellow")
        note = () if is_error else (style("(warning)", dim=True),)
        where = style(f"{problem.path}:{problem.line}:", bold=True)
        say(where, code, problem.message, *note, err=err)


def _print_checked(checked: Checked) -> None:
    print_problems(checked.problems)
    tally = f"{count(checked.errors, 'error')}, {count(checked.warnings, 'warning')}"
    say(f"Checked {count(checked.files, 'file')}:", tally if checked.problems else "no problems")
