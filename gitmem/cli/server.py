"""The commands `serve` and `token`."""

from __future__ import annotations

import logging
import os
import sys
from typing import TYPE_CHECKING

import click

from gitmem import clock
from gitmem.cli.daemon import interval_option, log_to_stderr, stop_on_signals
from gitmem.cli.frame import TEXT, Run, command, group
from gitmem.cli.output import hint, local_time, print_table, say, style
from gitmem.model.dates import iso

if TYPE_CHECKING:
    from gitmem.features.tokens import NewToken, TokenList
    from gitmem.server.running import Serving

token = group("token", "Make, list and revoke tokens for the server.", "gitmem token ls")


@command("serve", "gitmem serve --port 7331")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=7331,
    show_default=True,
    help="0 takes a free one.",
)
@click.option("--no-auth", is_flag=True, help="Ask for no token. On loopback only.")
@click.option("--no-link", is_flag=True, help="Make no sign-in link, where the output is kept.")
@interval_option
def serve(
    run: Run, host: str, port: int, no_auth: bool, no_link: bool, interval: float | None
) -> None:
    """Do what `watch` does, and serve the dashboard, API, MCP and git."""
    kb, stop = run.kb, stop_on_signals()

    from gitmem.cli.relayed import Commands
    from gitmem.server.process import tune_for_threads
    from gitmem.server.running import serving

    log = log_to_stderr()
    logging.getLogger("uvicorn").handlers = log.handlers
    tune_for_threads()
    sign_in = not no_link and not _prints_to_journal()
    with serving(
        kb, host, port, auth=not no_auth, sign_in=sign_in, interval=interval, serve=Commands(kb)
    ) as server:
        log.info("serving %s at %s (pid %d)", kb.root, server.url, os.getpid())
        facts = {"url": server.url, "port": server.port, "link": server.link, "token": server.token}
        run.show(facts, lambda _: _print_link(server, no_auth))
        stop.wait()
    log.info("stopped")


@command("create", "gitmem token create ada --role agent", token)
@click.argument("name", type=TEXT)
@click.option("--role", type=click.Choice(["operator", "member", "agent", "guest"]), required=True)
@click.option(
    "--user",
    "users",
    type=TEXT,
    multiple=True,
    help="A person whom this agent may be in private with, or '*'. Repeat for more.",
)
@click.option("--identity", type=TEXT, help="The person or agent that it is; by default NAME.")
@click.option("--person", type=TEXT, help="Whom this agent works for; by default its one --user.")
@click.option(
    "--git",
    is_flag=True,
    help="Let this member clone and push. A clone reads every source but the private ones.",
)
@click.option("--expires", type=TEXT, metavar="WHEN", help="A date, or a span such as 90d.")
def create(
    run: Run,
    name: str,
    role: str,
    users: tuple[str, ...],
    identity: str | None,
    person: str | None,
    git: bool,
    expires: str | None,
) -> None:
    """Make a token, and print it this once."""
    made = run.kb.token.create(
        name, role, users=users, identity=identity, person=person, git=git, expires=expires
    )
    run.show(made, _print_new)


# Here `--user` is the command's own option, not the one that every command has.
create.params = [option for option in create.params if option.name != "user"]


@command("ls", "gitmem token ls", token)
def ls(run: Run) -> None:
    """List the tokens, without their secrets."""
    run.show(run.kb.token.ls(), _print_tokens)


@command("revoke", "gitmem token revoke ada", token)
@click.argument("name", type=TEXT)
def revoke(run: Run, name: str) -> None:
    """End a token. A running server refuses it at once."""
    run.show(run.kb.token.revoke(name), lambda gone: say("Revoked", style(gone.name, bold=True)))


def _prints_to_journal() -> bool:
    """A desktop's terminals inherit the variable, so it counts only if it names our own output."""
    output = os.fstat(sys.stdout.fileno()) if "JOURNAL_STREAM" in os.environ else None
    return output is not None and os.environ["JOURNAL_STREAM"] == f"{output.st_dev}:{output.st_ino}"


def _print_link(server: Serving, is_open: bool) -> None:
    if server.token:
        say("Sign in at", style(server.link, bold=True))
    else:
        how = "anyone on this machine is the operator" if is_open else "sign in with a token"
        say("Open", style(server.link, bold=True), f"({how})")


def _print_new(made: NewToken) -> None:
    say(made.token)
    hint(f"it acts as {made.actor}; copy it now, as only its hash is kept")
    if made.git:
        hint("its bearer runs `gitmem setup --remote https://x:TOKEN@HOST/git`")
        hint("their clone reads every source but the private ones, with all history")


def _print_tokens(found: TokenList) -> None:
    if not found.tokens:
        say("There are no tokens.")
        hint("`gitmem token create NAME --role agent` makes one")
    print_table(
        (
            style(each.name, bold=True),
            f"{each.role}, git" if each.git else each.role,
            each.actor,
            each.created[:10],
            f"used {each.last_used[:10]}" if each.last_used else "no use recorded",
            _until(each.expires),
            " ".join(each.users),
        )
        for each in found.tokens
    )


def _until(expires: str | None) -> str:
    if not expires:
        return ""
    verb = "expired" if expires <= iso(clock.now()) else "expires"
    return f"{verb} {local_time(expires)}"
