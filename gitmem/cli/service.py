"""The `service` command."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from gitmem import disk
from gitmem.cli.frame import Run, command
from gitmem.cli.output import print_text, say, style
from gitmem.internal import Internal

_EXAMPLE = "gitmem service --install\ngitmem service serve --port 7400 --format systemd"


@command("service", _EXAMPLE)
@click.argument("words", metavar="[watch|serve] [ITS OPTIONS]", nargs=-1, type=click.UNPROCESSED)
@click.option(
    "--format",
    "system",
    type=click.Choice(["systemd", "launchd", "task"]),
    default={"darwin": "launchd", "win32": "task"}.get(sys.platform, "systemd"),
    help="By default, this machine's.",
)
@click.option("--install", is_flag=True, help="Write it where the system looks for it.")
def service(run: Run, words: tuple[str, ...], system: str, install: bool) -> None:
    """Print or install a systemd unit, launchd job or Windows task for the daemon."""
    from gitmem.integrations._service import FORMATS

    arguments = _daemon_command(words)
    Internal(run.kb).require_operator("set up a service")
    made = FORMATS[system](run.kb.root, arguments)
    if install:
        disk.replace(Path(made.file), made.content, mode=0o644)

    def for_people(_: object) -> None:
        if not install:
            print_text(made.text)
            return
        say("Wrote", style(made.file, bold=True))
        say("Start it:", made.start)
        say("Stop it: ", made.stop)

    run.show({**vars(made), "installed": install}, for_people)


service.ignore_unknown_options = True


def _daemon_command(words: tuple[str, ...]) -> list[str]:
    """Checked now, as a mistake would otherwise show only in the service's log."""
    name, *options = words if words and not words[0].startswith("-") else ("watch", *words)
    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    daemon = root.command.get_command(root, name) if name in ("watch", "serve") else None
    if daemon is None:
        raise click.UsageError(f"a service runs watch or serve, not {name!r}")
    # A service's output goes to a log, which is no place for a sign-in token.
    options += ["--no-link"] * (name == "serve" and "--no-link" not in options)
    daemon.make_context(name, list(options), parent=root)
    return [name, *options]
