"""Ways to reach a git service: here through a program's pipes, in `http_channel` over HTTP."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

from gitmem import system
from gitmem.errors import Code, GitmemError
from gitmem.git.gitconfig import GitConfig
from gitmem.git.remote.addresses import SshAddress, quoted, shown_url, silent, unreachable
from gitmem.git.remote.child import Child
from gitmem.git.remote.packets import FLUSH, HungUp, Reader

_HOST_KEY = re.compile("host key verification failed|identification has changed", re.IGNORECASE)
_DENIED = re.compile(
    r"permission denied \(|authentication fail|permission to .* denied|access denied|not author",
    re.IGNORECASE,
)


class Channel(Protocol):
    """One conversation: the service's greeting, then at most one request and its reply."""

    greeting: Reader

    def send(self, request: Iterable[bytes]) -> Reader: ...

    def quote(self, said: bytes | str) -> str:
        """The remote's words, without any credential that it was given."""


Connect = Callable[[str], AbstractContextManager[Channel]]
"""Opens a channel to `upload-pack` or `receive-pack`."""


class _Pipes:
    def __init__(self, child: Child) -> None:
        self._child = child
        self.greeting = Reader(child.read)
        self.used = False

    def send(self, request: Iterable[bytes]) -> Reader:
        self.used = True
        # A service that stops reading may still have said why.
        with contextlib.suppress(BrokenPipeError):
            for chunk in request:
                self._child.write(chunk)
        return self.greeting

    def quote(self, said: bytes | str) -> str:
        return quoted(said)


@contextmanager
def through_program(url: str, command: list[str], timeout: float) -> Iterator[Channel]:
    try:
        child = Child(command, timeout)
    except (FileNotFoundError, PermissionError) as error:
        raise GitmemError(
            Code.MISSING_DEPENDENCY,
            f"cannot run {command[0]}, which is needed to reach {shown_url(url)}",
            "install OpenSSH's client, or use an https:// remote",
        ) from error
    with child:
        pipes = _Pipes(child)
        try:
            yield pipes
            if not pipes.used:
                pipes.send([FLUSH])
        except TimeoutError:
            raise silent(url, timeout) from None
        except HungUp:
            raise _explain(url, quoted(child.complaints())) from None


def ssh_command(address: SshAddress, service: str, git_dir: Path) -> list[str]:
    custom = os.environ.get("GIT_SSH_COMMAND") or GitConfig(git_dir).text("core", "sshCommand")
    if custom:
        command = [system.shell(), "-c", f'{custom} "$@"', "ssh"]
        program = custom.strip().partition(" ")[0].strip("'\"")
    else:
        program = os.environ.get("GIT_SSH") or "ssh"
        command = [program]
    program = os.path.basename(program).removesuffix(".exe")
    is_putty = "plink" in program.lower()
    # A wrapper may know no options. It cannot prompt either, having no terminal.
    command += ["-batch"] if is_putty else ["-o", "BatchMode=yes"] if program == "ssh" else []
    if address.port:
        command += ["-P" if is_putty else "-p", address.port]
    # Always in quotes, which git-shell insists on.
    path = "'" + re.sub("['!]", r"'\\\g<0>'", address.path) + "'"
    return [*command, address.host, f"git-{service} {path}"]


def _explain(url: str, said: str) -> GitmemError:
    if _HOST_KEY.search(said):
        return GitmemError(
            Code.REMOTE_AUTH,
            f"the host key of {shown_url(url)} is unknown or has changed",
            "connect once with ssh, and check the key that it shows; gitmem never prompts",
        )
    if _DENIED.search(said):
        return GitmemError(
            Code.REMOTE_AUTH,
            f"{shown_url(url)} refused the login: {said}",
            "load a key that the host accepts with ssh-add, or name one in core.sshCommand",
        )
    return unreachable(url, said or "the connection closed early")
