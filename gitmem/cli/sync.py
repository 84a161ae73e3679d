"""Commands that keep machines in step, and say how that is going."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import PAGE, Run, command, group
from gitmem.cli.output import (
    advice,
    count,
    hint,
    local_time,
    print_json,
    print_problems,
    print_table,
    say,
    style,
)
from gitmem.errors import Code, GitmemError

if TYPE_CHECKING:
    from gitmem.features.status import Status
    from gitmem.features.sync import Committed, RemoteInfo, Synced

_COLOURS = dict.fromkeys(("synced", "local"), "green") | dict.fromkeys(("held", "error"), "red")


@command("commit", "gitmem commit")
def commit(run: Run) -> None:
    """Commit the files that were edited by hand."""

    def for_people(done: Committed) -> None:
        if done.changed:
            what = done.paths[0] if len(done.paths) == 1 else count(len(done.paths), "file")
            say("Committed", what, style((done.commit or "")[:8], dim=True))
        else:
            say("Nothing to commit")
        print_problems("Held", done.held)

    with run.progress() as progress:
        done = run.kb.commit(progress=progress)
    run.show(done, for_people)


@command(
    "remote",
    "gitmem remote git@example.com:team/memory.git\n"
    "gitmem remote git@example.com:team/app.git --branch memory",
)
@click.argument("url", required=False)
@click.option("--unset", is_flag=True, help="Stop syncing.")
@click.option("--branch", metavar="NAME", help="Keep the base on this branch, and touch no other.")
def remote(run: Run, url: str | None, unset: bool, branch: str | None) -> None:
    """Show or set the remote to sync with."""
    run.show(run.kb.remote(url, unset=unset, branch=branch), print_remote)
    if branch and not run.json:
        say(f"on its branch {branch}")
    if (url or branch) and not run.json:
        hint("`gitmem sync` syncs with it now, and `gitmem watch` after each change")


@command("sync", "gitmem sync")
@click.option("--join", is_flag=True, help="Merge with a remote that has an unrelated history.")
@click.option("--adopt", is_flag=True, help="After a force-push: replay our work on the remote's.")
@click.option("--republish", is_flag=True, help="After a rewrite on either side: force ours.")
@click.option("--squash", is_flag=True, help="Make unpushed commits one, to drop a secret.")
def sync(run: Run, **options: bool) -> None:
    """Commit hand edits, then pull, merge and push."""

    def for_people(done: Synced) -> None:
        if done.state == "local" and not (done.pulled or done.pushed):
            say("No remote is set, so the pages stay on this machine")
            hint("`gitmem remote URL` sets one")
        elif done.pulled or done.pushed:
            say(f"Pulled {count(done.pulled, 'commit')}, pushed {done.pushed:,}")
        else:
            say("Already in step")
        print_problems("Held", done.held)
        for notice in done.notices:
            say(notice)
        if done.conflicts:
            hint(f"{count(len(done.conflicts), 'conflict')}; see `gitmem conflicts`")

    kb = run.kb
    try:
        run.show(kb.sync(**options), for_people)
    except GitmemError as error:
        if not run.json or error.code in (Code.FORBIDDEN, Code.INVALID_ARGUMENT):
            raise
        now = kb.status()
        known = {"state": now.state, "head": now.head, "conflicts": now.conflicts, "held": now.held}
        print_json({**known, "pulled": 0, "pushed": 0, "error": error.to_dict()})
        run.fail()


@command("status", "gitmem status")
def status(run: Run) -> None:
    """Show the base's health at a glance."""
    run.show(run.kb.status(), _print_status)


hold = group(
    "hold",
    "Answer a mass deletion, or a flagged save.\n\nWhen most pages vanish at once, on disk or in a "
    "pull, gitmem waits for one of these. With a PATH they answer what `status` flags for it.",
    "gitmem hold restore",
)


@command("confirm", "gitmem hold confirm", hold)
@click.argument("path", type=PAGE, required=False)
def confirm(run: Run, path: str | None) -> None:
    """It was meant: let it through."""
    done = run.kb.hold.confirm(path)
    run.show(done, lambda done: say("Confirmed for", count(len(done.paths), "page")))


@command("restore", "gitmem hold restore", hold)
@click.argument("path", type=PAGE, required=False)
def restore(run: Run, path: str | None) -> None:
    """It was a mistake: bring the pages or lines back."""
    done = run.kb.hold.restore(path)
    run.show(done, lambda done: say("Restored", count(len(done.paths), "page")))


def print_remote(remote: RemoteInfo) -> None:
    say(remote.url or "No remote is set")
    if remote.push_urls:
        say("pushes go to", ", ".join(remote.push_urls))


def _print_status(status: Status) -> None:
    state = style(status.state, _COLOURS.get(status.state, "yellow"), bold=True)
    say(state, f"{count(status.pages, 'page')} on {status.branch} at {(status.head or '')[:8]}")
    daemon = status.daemon and f"gitmem {status.daemon.command}, pid {status.daemon.pid}"
    waiting = f"{status.ahead:,} to push, {status.behind:,} to pull"
    rows = {
        "remote": status.remote and f"{status.remote} ({waiting})",
        "member": status.member,
        "last sync": status.synced_at and local_time(status.synced_at),
        "daemon": daemon or "not running",
        "uncommitted": status.uncommitted and ", ".join(status.uncommitted[:5]),
        "proposals": status.proposals
        and advice(f"{status.proposals} waiting; see `gitmem proposal ls`"),
    }
    for other in status.repositories:
        event = other.last_error["message"] if other.last_error else ""
        if other.state == "local":
            event = advice(f"(the only copy; see `gitmem source remote {other.source} URL`)")
        rows[other.source] = f"{other.state} {event}"
    print_table(([style(name, dim=True), text] for name, text in rows.items() if text), "  ")
    if error := status.last_error:
        say()
        say(style(error["message"], "red"))
        say(style("hint:", dim=True), advice(error["hint"]))
    if status.conflicts:
        say()
        say(
            style("Conflicts", bold=True),
            advice("(both versions are kept; `gitmem resolve PATH` settles)"),
        )
        print_table(([conflict.path, conflict.copy.path] for conflict in status.conflicts), "  ")
    print_problems("Held", status.held)
    print_problems("Problems", status.problems)
