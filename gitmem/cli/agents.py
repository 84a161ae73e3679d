"""Commands that give an agent its memory. `hook` runs before every prompt: import little here."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import sys
from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.frame import TEXT, Run, command
from gitmem.cli.output import hint, say, style
from gitmem.clients import hook_json
from gitmem.daemon import hook_socket
from gitmem.errors import GitmemError
from gitmem.model import events
from gitmem.model.events import Answer, Event
from gitmem.model.projects import AUTO

if TYPE_CHECKING:
    from gitmem.integrations._claude_code import Connected
    from gitmem.knowledge_base import KnowledgeBase

_ONLY_CAPTURED = (events.TOOL, events.TURN_END, events.END)
"""The kinds of event that need nothing of the base."""

_agent_option = click.option(
    "--agent", type=TEXT, metavar="ID", help="The agent whose memory it is; by default `default`."
)
_project_option = click.option(
    "--project", type=TEXT, help="The project; by default that of the folder the agent works in."
)


@command("connect", "gitmem -C ~/memory connect claude-code --agent ada")
@click.argument("client", type=click.Choice(["claude-code"]))
@_agent_option
@_project_option
@click.option(
    "--dir",
    "place",
    type=click.Path(exists=True, file_okay=False),
    default=".",
    help="The project's folder; by default the current one.",
)
@click.option("--remove", is_flag=True, help="Take gitmem out of the project's settings.")
def connect(
    run: Run, client: str, agent: str | None, project: str | None, place: str, remove: bool
) -> None:
    """Give a project's agent the tools and the prompt hooks."""
    from pathlib import Path

    from gitmem.integrations import _claude_code

    folder = Path(place).absolute()
    if remove:
        run.show(_claude_code.disconnect(folder), _print_removed)
        return
    run.actor = _actor(run, agent)
    done = _claude_code.connect(folder, run.kb, project)
    result = {"client": client, "base": run.kb.root, "actor": run.actor, **vars(done)}
    run.show(result, lambda _: _print_connected(done, run.kb))


@command("mcp", "gitmem -C ~/memory mcp --agent ada --project auto")
@_agent_option
@click.option("--project", type=TEXT, help="Work in this project; `auto` asks the client which.")
@click.option(
    "--tools",
    type=click.Choice(["all", "core"]),
    default="all",
    help="`core` offers only the five tools that most agents need.",
)
def mcp(run: Run, agent: str | None, project: str | None, tools: str) -> None:
    """Serve MCP on stdin and stdout, and sync while no daemon does."""
    from gitmem.cli.daemon import log_to_stderr, stop_on_signals
    from gitmem.daemon.daemon import Daemon
    from gitmem.knowledge_base import KnowledgeBase

    actor = _actor(run, agent)
    with KnowledgeBase.open(run.folder) as operator:
        named = hook_json.client_folder()
        asks_client = project == AUTO and not named
        if project == AUTO:
            project = operator.project_of(named or ".")
        kb = operator.acting_as(actor, user=run.user, thread=run.thread).in_project(project)
        from gitmem.mcp.stdio import serve  # Slow, so a wrong folder or name is refused first.

        log_to_stderr()
        stop = stop_on_signals()
        with Daemon(operator, "mcp", standby=True).running():
            serve(kb, stop, asks_client=asks_client, tools=tools)


@command("hook", """echo '{"prompt": "how do we deploy?"}' | gitmem hook UserPromptSubmit""")
@click.argument("name", metavar="EVENT")
@_agent_option
@_project_option
@click.option("--client", metavar="NAME", help="The coding agent that runs it, such as `codex`.")
@click.option("--capture", is_flag=True, help="Also keep what is said, as `setup` describes.")
def hook(
    run: Run, name: str, agent: str | None, project: str | None, client: str | None, capture: bool
) -> None:
    """Answer a coding agent's hook with what `recall` gives. Always exits 0.

    EVENT is SessionStart, SubagentStart, UserPromptSubmit or PostCompact.
    """
    known = hook_json.hook_named(name)
    if known is None:
        raise click.UsageError(f"the event must be one of {', '.join(hook_json.KINDS)}")
    event = dataclasses.replace(
        hook_json.event_of(known, _hook_input()),
        project=None if project == AUTO else project,
        actor=_actor(run, agent),
        user=run.user,
        thread=run.thread,
        client=client or "",
        capture=capture,
    )
    if event.kind == events.PROMPT and not event.prompt.strip():
        return
    try:
        answer = _answer(run, event)
    except GitmemError as error:
        # A client hides a hook's stderr, so the user would never learn that memory is off.
        if event.kind in (events.START, events.RESTART) and not event.subagent:
            line = " ".join(f"gitmem: memory is off, as {error.message}; {error.hint}".split())
            sys.stdout.write(hook_json.output_of(known, Answer(message=line.rstrip(";"))))
        raise
    sys.stdout.write(hook_json.output_of(known, answer))


def _answer(run: Run, event: Event) -> Answer:
    """From the base's daemon if there is one, which is quicker."""
    start = run.folder or os.environ.get("GITMEM_DIR")
    start = start or hook_socket.base_above(event.folder) or "."
    if event.kind in _ONLY_CAPTURED and _is_spooled(start, event):
        return Answer()
    if answer := hook_socket.ask(start, event):
        return answer
    from gitmem.internal import Internal
    from gitmem.knowledge_base import KnowledgeBase

    with KnowledgeBase.open(start) as kb:
        return Internal(kb).answer(event)


def _is_spooled(start: str, event: Event) -> bool:
    """The agent waits for this hook, so it is spared opening the base."""
    from pathlib import Path

    from gitmem import clock
    from gitmem.features.capture.spool import Spool

    root = hook_socket.base_above(os.path.realpath(os.path.expanduser(start)))
    if root is None or not (local := Path(root, ".git", "gitmem-local")).is_dir():
        return False
    Spool(local).add(event, clock.now())
    return True


def _actor(run: Run, agent: str | None) -> str:
    named = None if agent is None else f"agent:{agent.removeprefix('agent:')}"
    if named and run.actor not in (None, named):
        raise click.UsageError("--as and --agent name different callers")
    return named or run.actor or "agent:default"


def _hook_input() -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        if sys.stdin and not sys.stdin.isatty():
            return hook_json.read_fields(sys.stdin.buffer)
    return {}


def _print_connected(done: Connected, kb: KnowledgeBase) -> None:
    verb = "Connected" if done.changed else "Already connected:"
    say(verb, "Claude Code to", style(kb.root, bold=True), "as", style(kb.actor, bold=True))
    for file in done.files:
        say(style(f"  {file}", dim=True))
    hint("start `claude` in that project, and accept the gitmem server when it asks")


def _print_removed(done: Connected) -> None:
    say("Removed gitmem from" if done.changed else "gitmem was not in", " and ".join(done.files))
