"""A thread that does one job whenever it is woken, and on a timer."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gitmem.errors import GitmemError, os_errors
from gitmem.model.paths import printable

log = logging.getLogger("gitmem")
log.addHandler(logging.NullHandler())

RETRY_SECONDS = 2.0
_LONGEST_SLEEP_SECONDS = 86_400.0


class Loop:
    """`step` returns the seconds until it is next due. A step that fails stops nothing.

    `last` runs on the same thread once it is stopped. `interrupt` ends a step that blocks.
    """

    def __init__(
        self,
        name: str,
        step: Callable[[], float],
        *,
        last: Callable[[], object] = lambda: None,
        interrupt: Callable[[], object] = lambda: None,
    ) -> None:
        self.stopping = threading.Event()
        self._name = name
        self._step = step
        self._last = last
        self._interrupt = interrupt
        self._woken = threading.Event()
        self._troubles: dict[str, str] = {}
        self._thread = threading.Thread(target=self._run, name=f"gitmem-{name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self.stopping.set()
        self._woken.set()
        self._interrupt()

    def join(self, seconds: float) -> None:
        self._thread.join(max(seconds, 0))

    def pause(self, seconds: float) -> None:
        """Sleep, unless the loop is stopped meanwhile."""
        self.stopping.wait(min(seconds, _LONGEST_SLEEP_SECONDS))

    def is_troubled(self, part: str) -> bool:
        return part in self._troubles

    @contextmanager
    def attempt(self, part: str = "") -> Iterator[None]:
        """Keep a failure from the job's other parts. It is logged once, and so is its end."""
        name = f"{self._name} ({part})" if part else self._name
        try:
            with os_errors():
                yield
        except Exception as error:
            is_ours = isinstance(error, GitmemError)
            trouble = printable(_described(error))
            if trouble != self._troubles.get(part):
                level = logging.WARNING if is_ours else logging.ERROR
                log.log(level, "%s: %s", name, trouble, exc_info=not is_ours)
            self._troubles[part] = trouble
        else:
            if self._troubles.pop(part, None):
                log.info("%s: working again", name)

    def _run(self) -> None:
        while not self.stopping.is_set():
            self._woken.clear()
            delay = RETRY_SECONDS
            with self.attempt():
                delay = min(_LONGEST_SLEEP_SECONDS, self._step())
            if not self.stopping.is_set():
                self._woken.wait(delay)
        with self.attempt("stopping"):
            self._last()


def _described(error: Exception) -> str:
    if isinstance(error, GitmemError):
        return "; ".join(filter(None, [error.message, error.hint]))
    return f"a fault in gitmem ({type(error).__name__})"
