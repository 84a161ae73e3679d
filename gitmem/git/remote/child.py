"""Running ssh, git and hooks so that they neither prompt, nor hang us, nor outlive a failure."""

from __future__ import annotations

import atexit
import contextlib
import os
import selectors
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self, cast

from gitmem.git.remote.addresses import quoted

_CHUNK = 1 << 16
_GRACE = 1.0
# Git sets these for its hooks. Inherited, they would point a child at the wrong repository.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_PROTOCOL",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
)
# `GIT_ASKPASS` stays: it is how scripts and CI hand git a token.
_NO_PROMPTS = {
    "GCM_INTERACTIVE": "never",
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
}


def environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    return kept | _NO_PROMPTS


@dataclass(frozen=True)
class Finished:
    failed: bool
    output: bytes
    said: str
    """Its stderr, fit for an error's message."""

    @property
    def printed(self) -> str:
        """Its stdout, fit for an error's message."""
        return quoted(self.output)


def run(
    command: Sequence[str],
    timeout: float,
    *,
    given: bytes = b"",
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> Finished:
    """Run a program to its end. Raises `TimeoutError` after `timeout` s of silence."""
    with Child(command, timeout, folder=folder, variables=variables) as child:
        with contextlib.suppress(BrokenPipeError):
            child.write(given)
        child.wait(0)
        output = b"".join(iter(child.read, b""))
        code = child.wait(timeout)
        if code is None:
            raise TimeoutError
        return Finished(code != 0, output, quoted(child.complaints()))


class Child:
    """A program's pipes. A read or write raises `TimeoutError` after `timeout` s of silence."""

    def __init__(
        self,
        command: Sequence[str],
        timeout: float,
        *,
        folder: Path | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self._timeout = timeout
        # A file, since a pipe that nobody drains would stall the program.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            # Its own session has no terminal to prompt on, and can be ended as a whole.
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                cwd=folder,
                env={**environment(), **(variables or {})},
                start_new_session=True,
            )
        except BaseException:
            self._errors.close()
            raise
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        os.set_blocking(self._input.fileno(), False)
        # A daemon that is told to stop does not wait for a sync's thread.
        atexit.register(self._end_session)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._input.close()
        if failure or self.wait(_GRACE) is None:
            self._end_session()
        atexit.unregister(self._end_session)
        self._output.close()
        self._errors.close()

    def read(self) -> bytes:
        """The next bytes that the program printed; empty at the end."""
        self._await(self._output, selectors.EVENT_READ)
        return os.read(self._output.fileno(), _CHUNK)

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            self._await(self._input, selectors.EVENT_WRITE)
            with contextlib.suppress(BlockingIOError):
                rest = rest[os.write(self._input.fileno(), rest) :]

    def wait(self, seconds: float) -> int | None:
        """Close the program's input, and give its exit code if it ends in time."""
        self._input.close()
        try:
            return self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def complaints(self) -> bytes:
        """The end of what the program printed on stderr."""
        self.wait(_GRACE)
        size = self._complained()
        return os.pread(self._errors.fileno(), _CHUNK, max(0, size - _CHUNK))

    def _await(self, pipe: IO[bytes], event: int) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(pipe, event)
            complained = self._complained()
            while not selector.select(self._timeout):
                # A progress meter is no silence.
                if self._complained() == complained:
                    raise TimeoutError
                complained = self._complained()

    def _complained(self) -> int:
        return os.fstat(self._errors.fileno()).st_size

    def _end_session(self) -> None:
        # SIGTERM first, on which git removes its lock files.
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)
            self.wait(_GRACE)
