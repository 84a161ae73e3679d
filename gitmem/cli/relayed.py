"""Running, inside the daemon, the command lines that `relay.py` sends.

It is the same code as in a process of its own, on the daemon's open base. Whatever could come out
otherwise here is declined, and the sender then runs it.
"""

from __future__ import annotations

import io
import os
import socket
from typing import TextIO, cast

import click

from gitmem import origin
from gitmem.cli import entry, likeness, relay
from gitmem.cli.frame import Run
from gitmem.cli.likeness import Request
from gitmem.cli.root import root
from gitmem.core.base import find_root
from gitmem.errors import Code, GitmemError
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase


class _Declined(BaseException):
    """Not an `Exception`, so that no command takes it for an error of its own."""


class Commands:
    """What a daemon does with each connection."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._variables = dict(os.environ)
        self._file_mask = relay.file_mask()

    def __call__(self, connection: socket.socket) -> None:
        if relay.receive_bytes(connection, len(relay.GREETING)) != relay.GREETING:
            return
        request = Request(**relay.receive(connection))
        if not self._suits(request):
            return
        printed: list[tuple[int, str]] = []
        streams = (
            _Input(connection, request.has_piped_input),
            _Output(printed, relay.STDOUT, request.terminals),
            _Output(printed, relay.STDERR, request.terminals),
        )
        stdin, stdout, stderr = cast(tuple[TextIO, ...], streams)
        origin.relayed.set(origin.Origin(request.folder, request.variables, stdin, stdout, stderr))
        try:
            code = _run(request.arguments, _RelayedRun(self._kb, connection, request.run_id))
        except _Declined:
            return
        relay.send(connection, (relay.DONE, code, printed))

    def _suits(self, request: Request) -> bool:
        command = relay.command_in(request.arguments)
        if command == "hook":
            return likeness.suits_a_hook(request, self._variables)
        if command is None or not likeness.suits_a_command(request, self._variables):
            return False
        return command != "remember" or self._writes_alike(request)

    def _writes_alike(self, request: Request) -> bool:
        """No file is to be more open than the sender's, and a key is the sender's to unlock."""
        stores = Internal(self._kb).base_for_daemon().writable_stores()
        signs = any(store.repository.options.effective().flag("commit.gpgSign") for store in stores)
        return not signs and not request.file_mask & ~self._file_mask


def _run(arguments: list[str], run: _RelayedRun) -> int:
    is_hook = relay.command_in(arguments) == "hook"
    try:
        # With no option for it, asking for help is an error, and is left to the sender's terminal.
        code = root.main(arguments, "gitmem", standalone_mode=False, obj=run, help_option_names=[])
    except Exception as error:
        # A fault, or a file that cannot be read, may be this process's alone.
        is_refusal = isinstance(error, GitmemError) and error.code is not Code.IO_ERROR
        if not is_refusal and not run.has_leave:
            raise _Declined from None
        code = entry.report(error, as_json="--json" in arguments and not is_hook)
    return 0 if is_hook else int(code or 0)


class _RelayedRun(Run):
    shows_unasked_work = False

    def __init__(self, kb: KnowledgeBase, connection: socket.socket, run_id: str) -> None:
        super().__init__(id=run_id)
        self._kb = kb
        self._connection = connection
        self.has_leave = False

    def open(self, start: str | None, **caller: str | None) -> KnowledgeBase:
        try:
            if find_root(start) != self._kb.root:
                raise _Declined
            self._begin()
        except (OSError, GitmemError):
            raise _Declined from None
        return self._kb.acting_as(caller.pop("actor", None), **caller)

    def _begin(self) -> None:
        """A sender that has tired of waiting runs the command itself, and so gives no leave."""
        if _is_repeatable(click.get_current_context()):
            relay.send(self._connection, (relay.BEGIN,))
            return
        relay.send(self._connection, (relay.ONCE,))
        self.has_leave = relay.receive(self._connection)


def _is_repeatable(context: click.Context) -> bool:
    """A hook's event has an id, by which it counts once. A `recall` uses up what it gives."""
    if context.command.name == "recall":
        return not context.params["conversation"]
    return context.command.name in ("hook", "search", "get")


class _Input:
    """The sender's standard input, fetched only if it is read: it may be a shell loop's."""

    def __init__(self, connection: socket.socket, is_piped: bool) -> None:
        self._connection = connection
        self._is_piped = is_piped
        self.buffer = self

    def isatty(self) -> bool:
        if not self._is_piped:
            raise _Declined  # An editor may be wanted.
        return False

    def read(self, size: int) -> bytes:
        try:
            relay.send(self._connection, (relay.READ, size))
            return cast(bytes, relay.receive(self._connection))
        except OSError:
            raise _Declined from None


class _Output(io.TextIOBase):
    """One of the sender's streams. Both add to one list, which keeps their order."""

    def __init__(self, printed: list[tuple[int, str]], number: int, terminals: list[int]) -> None:
        self._printed = printed
        self._number = number
        self._is_terminal = number in terminals

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, text: str) -> int:
        self._printed.append((self._number, text))
        return len(text)
