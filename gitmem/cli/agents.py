"""Commands that give an agent its memory. `hook` runs before every prompt: import little here."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from typing import Any

import click

from gitmem import origin
from gitmem.cli.frame import TEXT, Run, command
from gitmem.cli.relay import base_above
from gitmem.clients import hook_json
from gitmem.clients.hook_call import HookCall
from gitmem.config.default_base import default_base
from gitmem.errors import GitmemError
from gitmem.model import events
from gitmem.model.events import Answer, Event
from gitmem.model.projects import AUTO

_ONLY_CAPTURED = (events.TOOL, events.TURN_END, events.END)
"""The kinds of event that need nothing of the base, unless a page bears on a tool's work."""

agent_option = click.option(
    "--agent", type=TEXT, metavar="ID", help="The agent whose memory it is; by default `default`."
)
project_option = click.option(
    "--project", type=TEXT, help="The project; by default that of the folder the agent works in."
)


@command("mcp", "gitmem -C ~/memory mcp --agent ada --project auto")
@agent_option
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
    from gitmem.cli.relayed import Commands
    from gitmem.config.people import PersonSettings
    from gitmem.daemon.daemon import Daemon
    from gitmem.internal import Internal
    from gitmem.knowledge_base import KnowledgeBase

    actor = actor_of(run, agent)
    with KnowledgeBase.open(run.folder) as operator:
        named = hook_json.client_folder()
        asks_client = project == AUTO and not named
        actor = Internal(operator).settings.of(PersonSettings).acting_for(actor)
        kb = operator.acting_as(actor, user=run.user, thread=run.thread)
        kb = kb.in_folder(named or ".") if project == AUTO else kb.in_project(project)
        from gitmem.mcp.stdio import serve  # Slow, so a wrong folder or name is refused first.

        log_to_stderr()
        stop = stop_on_signals()
        with Daemon(operator, "mcp", standby=True, serve=Commands(operator)).running():
            serve(kb, stop, asks_client=asks_client, tools=tools)


@command("hook", """echo '{"prompt": "how do we deploy?"}' | gitmem hook UserPromptSubmit""")
@click.argument("name", metavar="EVENT")
@agent_option
@project_option
@click.option("--client", metavar="NAME", help="The coding agent that runs it, such as `codex`.")
@click.option("--capture", is_flag=True, help="Also keep what is said, as `setup` describes.")
def hook(
    run: Run, name: str, agent: str | None, project: str | None, client: str | None, capture: bool
) -> None:
    """Answer a coding agent's hook with what `recall` gives. Always exits 0.

    EVENT is the client's name for it, such as SessionStart, UserPromptSubmit or Stop.
    """
    known = hook_json.hook_named(name)
    if known is None:
        raise click.UsageError(f"the event must be one of {', '.join(hook_json.KINDS)}")
    options = {"-C": run.folder, "--as": run.actor, "--user": run.user, "--thread": run.thread}
    options |= {"--agent": agent, "--project": project, "--client": client}
    call = HookCall(known, options, _hook_input())
    event = call.event(run.id)
    if event is None or (event.kind == events.PROMPT and not event.prompt.strip()):
        origin.stdout().write(call.output(Answer()))
        return
    event = dataclasses.replace(
        event,
        project=None if project == AUTO else project,
        actor=actor_of(run, agent),
        user=run.user,
        thread=run.thread,
        capture=capture,
    )
    try:
        answer = _answer(run, event)
    except GitmemError as error:
        line = ""
        # A client hides a hook's stderr, so the user would never learn that memory is off.
        if event.kind in (events.START, events.RESTART) and not event.subagent:
            line = " ".join(f"gitmem: memory is off, as {error.message}; {error.hint}".split())
        origin.stdout().write(call.output(Answer(message=line.rstrip(";"))))
        raise
    origin.stdout().write(call.output(answer))


def _answer(run: Run, event: Event) -> Answer:
    start = run.folder or origin.variable("GITMEM_DIR")
    start = start or base_above(event.folder) or base_above(os.path.abspath(origin.path()))
    start = start or str(default_base() or ".")
    if event.kind in _ONLY_CAPTURED and (root := _spooled_in(start, event)):
        from gitmem.features.cited.watch_list import may_concern_a_page

        if event.kind != events.TOOL or not may_concern_a_page(root, event):
            return Answer()
    from gitmem.internal import Internal

    with run.open(start) as kb:
        return Internal(kb).answer(event)


def _spooled_in(start: str, event: Event) -> str | None:
    """The base's folder, if it took the event. The agent waits, so the base is not opened."""
    from pathlib import Path

    from gitmem import clock
    from gitmem.features.capture.spool import Spool

    root = base_above(os.path.realpath(origin.path(os.path.expanduser(start))))
    if root is None or not (local := Path(root, ".git", "gitmem-local")).is_dir():
        return None
    Spool(local).add(event, clock.now())
    return root


def actor_of(run: Run, agent: str | None) -> str:
    named = None if agent is None else f"agent:{agent.removeprefix('agent:')}"
    if named and run.actor not in (None, named):
        raise click.UsageError("--as and --agent name different callers")
    return named or run.actor or "agent:default"


def _hook_input() -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        if origin.stdin() and not origin.stdin().isatty():
            return hook_json.read_fields(origin.stdin().buffer)
    return {}
