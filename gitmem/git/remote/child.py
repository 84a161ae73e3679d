"""Running ssh, git and hooks so that they neither prompt, nor hang us, nor outlive a failure."""

from __future__ import annotations

import atexit
import contextlib
import errno
import os
import queue
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Self, TypeVar, cast

from gitmem import disk, system
from gitmem.git.remote.addresses import quoted

T = TypeVar("T")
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
                **system.apart(),
            )
        except BaseException:
            self._errors.close()
            raise
        self._input = _Pipe(cast(IO[bytes], self._process.stdin))
        self._output = _Pipe(cast(IO[bytes], self._process.stdout))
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
        return self._await(self._output.begin(lambda pipe: os.read(pipe, _CHUNK)))

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), _CHUNK):
            piece = data[start : start + _CHUNK]
            try:
                self._await(self._input.begin(partial(disk.write_all, data=piece)))
            except OSError as error:
                if error.errno == errno.EINVAL:  # As Windows calls a broken pipe.
                    raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
                raise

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
        return system.read_at(self._errors.fileno(), _CHUNK, max(0, size - _CHUNK))

    def _await(self, step: Future[T]) -> T:
        complained = self._complained()
        while not wait([step], self._timeout).done:
            # A progress meter is no silence.
            if self._complained() == complained:
                raise TimeoutError
            complained = self._complained()
        return step.result()

    def _complained(self) -> int:
        return os.fstat(self._errors.fileno()).st_size

    def _end_session(self) -> None:
        # Asked first, so that git removes its lock files.
        for by_force in (False, True):
            system.end_with_children(self._process, by_force=by_force)
            self.wait(_GRACE)


class _Pipe:
    """A pipe that is read, written and closed on a thread, as Windows has no timeout for one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._steps: queue.SimpleQueue[tuple[Callable[[int], Any], Future[Any]] | None]
        self._steps = queue.SimpleQueue()
        self._is_closed = False
        threading.Thread(target=self._work, name="gitmem-pipe", daemon=True).start()

    def begin(self, step: Callable[[int], T]) -> Future[T]:
        """`step` is given the descriptor."""
        if self._is_closed:
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))
        outcome: Future[T] = Future()
        self._steps.put((step, outcome))
        return outcome

    def close(self) -> None:
        """Once the steps that were begun have ended."""
        self._is_closed = True
        self._steps.put(None)

    def _work(self) -> None:
        with self._file:
            for step, outcome in iter(self._steps.get, None):
                try:
                    outcome.set_result(step(self._file.fileno()))
                except OSError as error:
                    outcome.set_exception(error)
