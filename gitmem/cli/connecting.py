"""`setup` and `connect`, which write gitmem into coding agents' settings."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem.cli.agents import actor_of, agent_option, project_option
from gitmem.cli.frame import TEXT, Run, command
from gitmem.cli.output import advice, count, hint, say, style
from gitmem.clients.table import CLIENTS

if TYPE_CHECKING:
    from gitmem.clients.setting_up import ClientResult, Removed, SetUp

_CLIENT = click.Choice(list(CLIENTS))
_CAPTURED = """\
  - What you ask to be kept ("remember that...", "from now on..."). It syncs with the base.
  - A record of each conversation: prompts, final answers and files touched, without secrets
    or <private>...</private>. It is yours alone, never goes to the shared remote, and
    {expiry}.
  To stop it: `gitmem config capture.enabled false`, or `gitmem config capture.off_in PROJECT`."""
_VERBS = {
    "made": ("Made", "Would make"),
    "adopted": ("Adopted", "Would adopt"),
    "cloned": ("Cloned", "Would clone"),
    "opened": ("Using", "Would use"),
}


@command("setup", "gitmem setup\ngitmem setup ~/team --remote git@example.com:team/memory.git")
@click.argument("folder", metavar="[DIR]", type=click.Path(), required=False)
@click.option("--remote", metavar="URL", help="Clone the base from there, or publish it there.")
@click.option("--branch", metavar="NAME", help="Keep the base on this branch of the remote.")
@click.option("--client", "names", type=_CLIENT, multiple=True, help="Only this one; repeatable.")
@click.option("--agent", type=TEXT, metavar="ID", help="Your agents' id; by default your name.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Put the clients' settings back. The base stays.")
def setup(
    run: Run,
    folder: str | None,
    remote: str | None,
    branch: str | None,
    names: tuple[str, ...],
    agent: str | None,
    dry_run: bool,
    remove: bool,
) -> None:
    """Give all your coding agents one memory. Safe to repeat.

    Makes or opens the base, by default in ~/memory, makes it your default, and connects each
    client that it finds, for all projects.
    """
    from gitmem.clients import setting_up

    if run.actor or run.user or run.thread:
        raise click.UsageError("setup acts for you; `connect` takes --as, --user and --thread")
    if remove and (remote or branch or agent):
        raise click.UsageError("--remove takes no --remote, --branch or --agent")
    if remove:
        removed = setting_up.remove(names, dry_run)
        run.show(removed, _print_removed)
        if any(result.error for result in removed.clients):
            run.fail()
        return
    if folder and run.folder:
        folder = os.path.join(run.folder, folder)
    request = setting_up.Request(
        folder=folder or run.folder or os.environ.get("GITMEM_DIR"),
        remote=remote,
        branch=branch,
        agent=agent and agent.removeprefix("agent:"),
        clients=names,
        dry_run=dry_run,
    )
    with run.progress() as progress:
        done = setting_up.set_up(request, progress)
    run.show(done, _print_set_up)
    if done.sync_error or any(result.error for result in done.clients):
        run.fail()


@command("connect", "gitmem -C ~/memory connect claude-code --agent ada")
@click.argument("name", metavar="CLIENT", type=_CLIENT)
@agent_option
@project_option
@click.option(
    "--dir",
    "place",
    type=click.Path(exists=True, file_okay=False),
    default=".",
    help="The project's folder; by default the current one.",
)
@click.option("--local", is_flag=True, help="Use files that are yours alone, and never committed.")
@click.option("--remove", is_flag=True, help="Take gitmem out of the project's settings.")
def connect(
    run: Run,
    name: str,
    agent: str | None,
    project: str | None,
    place: str,
    local: bool,
    remove: bool,
) -> None:
    """Give one project's agent the tools and the hooks.

    CLIENT is claude-code, codex, gemini, cursor, opencode or vscode. `setup` does this for all
    projects at once.
    """
    from gitmem.clients.connecting import Connection, ProjectSettings, options_naming
    from gitmem.internal import Internal

    client = CLIENTS[name]
    settings = ProjectSettings(client, Path(place).absolute(), local=local)
    files = list(map(str, settings.files))
    if remove:
        changed = settings.disconnect()
        verb = "Removed gitmem from" if changed else "gitmem was not in"
        run.show({"files": files, "changed": changed}, lambda _: say(verb, " and ".join(files)))
        return
    run.actor = actor_of(run, agent)
    kb = run.kb
    done = settings.connect(Connection(kb.root, options_naming(Internal(kb).caller), project))
    changed = done.changed
    warnings = _warn_of_tracked(done.tracked)

    def for_people(_: object) -> None:
        verb = "Connected" if changed else "Already connected:"
        say(verb, client.title, "to", style(kb.root, bold=True), "as", style(kb.actor, bold=True))
        for file in files:
            say(style(f"  {file}", dim=True))
        if client.step_in_a_project:
            hint(client.step_in_a_project)

    result = {"client": name, "base": kb.root, "actor": run.actor, "files": files}
    run.show(result | {"changed": changed, "warnings": warnings}, for_people)


def _warn_of_tracked(files: list[Path]) -> list[str]:
    warnings = [f"git tracks {file}, which gets this machine's absolute paths" for file in files]
    for warning in warnings:
        say(style("warning:", "yellow"), warning, err=True)
    if warnings:
        hint("they fail for teammates; undo it with --remove, and use `gitmem setup` or --local")
    return warnings


def _print_set_up(done: SetUp) -> None:
    verb = _VERBS[done.action][done.dry_run]
    say(verb, style(done.base, bold=True), "as your default base")
    if done.remote:
        say(f"  Its remote is {done.remote}")
    if done.member:
        say(f"  You are the member {done.member}: what you may not write becomes a proposal")
    say("  Your agents act as", style(f"agent:{done.agent}", bold=True))
    for result in done.clients:
        _print_client(
            result, "Would connect" if done.dry_run else "Connected", "Already connected:"
        )
    if not done.clients:
        hint(f"no coding agent was found; name one with --client: {', '.join(CLIENTS)}")
    if any(result.hooks for result in done.clients):
        _print_capture(done)
    if done.next_steps:
        say(style("\nStill to do", bold=True))
        for step in done.next_steps:
            say(f"  - {step}")
    if done.sync_error:
        _print_error(
            f"the base is not synced: {done.sync_error['message']}", done.sync_error["hint"]
        )
    if done.dry_run:
        say("\nThis was a dry run; nothing was changed.")


def _print_capture(done: SetUp) -> None:
    say(style("\nWhat is captured", bold=True))
    if not done.capture.enabled:
        say("  Nothing. `gitmem config capture.enabled true` turns it on.")
        return
    days = done.capture.days
    expiry = f"expires after {count(days, 'day')}" if days else "never expires"
    for line in _CAPTURED.format(expiry=expiry).splitlines():
        say(line)


def _print_removed(done: Removed) -> None:
    verb = "Would disconnect" if done.dry_run else "Disconnected"
    for result in done.clients:
        _print_client(result, verb, "Not connected by setup:")
    if done.base:
        state = "would no longer be" if done.dry_run else "is no longer"
        say(style(done.base, bold=True), state, "your default base; all that is in it stays")
    if not done.clients and not done.base:
        say("There is nothing to remove")


def _print_client(result: ClientResult, if_changed: str, otherwise: str) -> None:
    title = CLIENTS[result.client].title
    if result.error:
        _print_error(f"{title}: {result.error['message']}", result.error["hint"])
        return
    parts = "(tools and hooks)" if result.hooks else "(tools)"
    say(if_changed if result.changed else otherwise, style(title, bold=True), parts)
    for file in result.changed:
        say(style(f"  {file}", dim=True))


def _print_error(message: str, next_step: str) -> None:
    say(style("error:", "red", bold=True), advice(message), err=True)
    if next_step:
        hint(next_step)
