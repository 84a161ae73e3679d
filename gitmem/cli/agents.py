"""Commands that give an agent its memory. `hook` runs before every prompt: import little here."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.frame import TEXT, Run, command
from gitmem.cli.output import hint, say, style
from gitmem.daemon import hook_socket
from gitmem.daemon.hook import EVENTS, PROMPT, Question, answer
from gitmem.model.limits import QUERY_BYTES

if TYPE_CHECKING:
    from gitmem.integrations._claude_code import Connected
    from gitmem.knowledge_base import KnowledgeBase

_agent_option = click.option(
    "--agent", type=TEXT, metavar="ID", help="The agent whose memory it is; by default `default`."
)
_project_option = click.option("--project", type=TEXT, help="Recall this project's pages too.")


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


@command("mcp", "gitmem -C ~/memory mcp --agent ada")
@_agent_option
def mcp(run: Run, agent: str | None) -> None:
    """Serve MCP on stdin and stdout, and sync while no daemon does."""
    from gitmem.cli.daemon import log_to_stderr, stop_on_signals
    from gitmem.daemon.daemon import Daemon
    from gitmem.knowledge_base import KnowledgeBase

    actor = _actor(run, agent)
    with KnowledgeBase.open(run.folder) as operator:
        kb = operator.acting_as(actor, user=run.user, thread=run.thread)
        from gitmem.mcp.stdio import serve  # Slow, so a wrong folder or name is refused first.

        log_to_stderr()
        stop = stop_on_signals()
        with Daemon(operator, "mcp", standby=True).running():
            serve(kb, stop)


@command("hook", """echo '{"prompt": "how do we deploy?"}' | gitmem hook UserPromptSubmit""")
@click.argument("event")
@_agent_option
@_project_option
def hook(run: Run, event: str, agent: str | None, project: str | None) -> None:
    """Answer a Claude Code hook with context. Always exits 0.

    EVENT is SessionStart or UserPromptSubmit.
    """
    event, given = _event(event), _hook_input()
    prompt = given.get("prompt", "")[:QUERY_BYTES] if event == PROMPT else ""
    if event == PROMPT and not prompt.strip():
        return
    question = Question(event, prompt, _actor(run, agent), run.user, run.thread, project)
    start = run.folder or os.environ.get("GITMEM_DIR")
    start = start or hook_socket.base_above(given.get("cwd", ".")) or "."
    output = hook_socket.ask(start, question)
    if output is None:
        from gitmem.knowledge_base import KnowledgeBase

        with KnowledgeBase.open(start) as kb:
            output = answer(kb, question)
    sys.stdout.write(output)


def _actor(run: Run, agent: str | None) -> str:
    named = None if agent is None else f"agent:{agent.removeprefix('agent:')}"
    if named and run.actor not in (None, named):
        raise click.UsageError("--as and --agent name different callers")
    return named or run.actor or "agent:default"


def _event(given: str) -> str:
    for event in EVENTS:
        if event.lower() == given.lower().replace("-", "").replace("_", ""):
            return event
    raise click.UsageError(f"the event must be {' or '.join(EVENTS)}")


def _hook_input() -> dict[str, str]:
    """The text fields of the client's JSON, if there is any."""
    given: Any = None
    with contextlib.suppress(OSError, ValueError, RecursionError):
        if sys.stdin and not sys.stdin.isatty():
            given = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"), strict=False)
    fields = given.items() if isinstance(given, dict) else ()
    return {name: value for name, value in fields if isinstance(value, str)}


def _print_connected(done: Connected, kb: KnowledgeBase) -> None:
    verb = "Connected" if done.changed else "Already connected:"
    say(verb, "Claude Code to", style(kb.root, bold=True), "as", style(kb.actor, bold=True))
    for file in done.files:
        say(style(f"  {file}", dim=True))
    hint("start `claude` in that project, and accept the gitmem server when it asks")


def _print_removed(done: Connected) -> None:
    say("Removed gitmem from" if done.changed else "gitmem was not in", " and ".join(done.files))
