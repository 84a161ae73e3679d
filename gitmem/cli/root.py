"""The list of commands. A command's module is imported only when that command is wanted."""

from __future__ import annotations

import importlib

import click

from gitmem.cli.frame import Run, shared_options

# By heading. `--help` shows the first two groups, and `--help-all` every one.
COMMANDS = {
    "Start here": "remember recall forget setup",
    "Everyday": "search get edit review history status sync doctor",
    "Pages": "init memoize append ls graph mv rm import commit",
    "Prompts": "think context reindex pinned",
    "History": "diff revert retract restore pin erase",
    "Machines": "clone remote hold conflicts resolve watch",
    "Memory": "note inbox consolidate sweep journal lessons fact episode today jobs",
    "Sharing": "source proposal person",
    "Agents and servers": "connect mcp hook serve token service",
    "Upkeep": "check secrets hooks backup config completion",
}
_SHOW_ALL = "gitmem.help_all"
_EVERYDAY = ("Start here", "Everyday")
_BY_MODULE = {
    "agents": "mcp hook",
    "check": "check secrets",
    "conflicts": "conflicts resolve",
    "connecting": "setup connect",
    "daemon": "watch",
    "doctor": "doctor",
    "erasing": "erase",
    "hooks": "hooks",
    "importing": "import",
    "lifecycle": "revert retract restore pin",
    "memory": "pinned note inbox consolidate sweep journal lessons fact episode today jobs",
    "people": "person backup",
    "read": "get history diff",
    "recall": "search ls graph think context reindex",
    "recalling": "recall",
    "review": "review",
    "server": "serve token",
    "service": "service",
    "setup": "init clone config completion",
    "sources": "source proposal",
    "sync": "sync status commit remote hold",
    "verbs": "remember forget",
    "write": "memoize append edit mv rm",
}
_MODULE_OF = {name: module for module, names in _BY_MODULE.items() for name in names.split()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULE_OF:
            return None
        module = importlib.import_module(f"gitmem.cli.{_MODULE_OF[cmd_name]}")
        found = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in found if command.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULE_OF and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = " or ".join(get_close_matches(args[0], _MODULE_OF, 2))
            ctx.fail(f"there is no command {args[0]!r}" + (near and f"; did you mean {near}?"))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading in COMMANDS if ctx.meta.get(_SHOW_ALL) else _EVERYDAY:
            commands = (self.get_command(ctx, name) for name in COMMANDS[heading].split())
            rows = [(f"{c.name:<11}", c.get_short_help_str(64)) for c in commands if c]
            with formatter.section(heading):
                formatter.write_dl(rows)


def _help_all(context: click.Context, _: click.Parameter, is_given: bool) -> None:
    if is_given and not context.resilient_parsing:
        context.meta[_SHOW_ALL] = True
        click.echo(context.get_help())
        context.exit()


@click.group(
    cls=_Commands,
    params=shared_options(hidden=False),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Start with `gitmem setup`. `gitmem --help-all` lists every command, and "
    "`gitmem COMMAND --help` explains one.",
)
@click.version_option(package_name="gitmem", prog_name="gitmem")
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_help_all,
    help="List every command and exit.",
)
@click.pass_context
def root(context: click.Context) -> None:
    """One memory for all your coding agents: Markdown pages, kept and synced in git."""
    context.ensure_object(Run)
