"""The list of commands. A command's module is imported only when that command is wanted."""

from __future__ import annotations

import importlib

import click

from gitmem.cli.frame import Run, shared_options

# By heading, then by module.
COMMANDS: dict[str, dict[str, str]] = {
    "Start here": {"connecting": "setup", "verbs": "remember forget", "recalling": "recall"},
    "Everyday": {"setup": "init", "write": "memoize append"}
    | {"recall": "search", "read": "get", "sync": "sync status", "review": "review"},
    "Pages": {"recall": "ls graph", "write": "edit mv rm", "importing": "import", "sync": "commit"},
    "Recall": {"recall": "think context reindex", "memory": "pinned"},
    "History": {"read": "history diff", "lifecycle": "revert retract restore pin"}
    | {"erasing": "erase"},
    "Machines": {"setup": "clone", "sync": "remote hold", "conflicts": "conflicts resolve"}
    | {"daemon": "watch"},
    "Memory": {"memory": "note inbox consolidate sweep journal lessons fact episode today jobs"},
    "Sharing": {"sources": "source proposal", "people": "person"},
    "Agents and servers": {"connecting": "connect", "agents": "mcp hook", "server": "serve token"}
    | {"service": "service"},
    "Upkeep": {"check": "check secrets", "hooks": "hooks", "doctor": "doctor"}
    | {"people": "backup", "setup": "config completion"},
}
_MODULE_OF = {
    name: module
    for modules in COMMANDS.values()
    for module, names in modules.items()
    for name in names.split()
}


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
        for heading, modules in COMMANDS.items():
            commands = (self.get_command(ctx, name) for name in " ".join(modules.values()).split())
            rows = [(f"{c.name:<11}", c.get_short_help_str(64)) for c in commands if c]
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(
    cls=_Commands,
    params=shared_options(hidden=False),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Start with: gitmem setup",
)
@click.version_option(package_name="gitmem", prog_name="gitmem")
@click.pass_context
def root(context: click.Context) -> None:
    """Memory for AI agents and their operators: Markdown pages, kept and synced in git."""
    context.ensure_object(Run)
